"""Run while pasted code is being completed, and never part of a bundle.

For each name that the code lacks, it finds the export, or the client made from one, that has the members which the
code uses.
"""

from __future__ import annotations

import inspect
import json
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module, metadata
from pathlib import Path
from typing import Any, NamedTuple

settings = json.loads("SETTINGS")
COMMON = """typing datetime pathlib io collections dataclasses enum decimal functools pprint time uuid contextlib
urllib.parse urllib.request urllib.error concurrent.futures base64 tempfile itertools copy abc threading http getpass""".split()
CLIENT = re.compile(r"client|api|sdk|session|service")
MOST_MAKERS = 12
LIBRARIES = Path(json.loads(os.environ["FAULTCASE_PRELOAD"])["libraries"])

Need = dict[str, Any]


class Found(NamedTuple):
    name: str
    value: Any
    text: str
    imports: list[str]
    is_made: bool = False


def attempt(action: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    try:
        return action(*args, **kwargs)
    except BaseException:
        return None


def squeeze(name: str) -> str:
    return re.sub(r"[^a-z\d]", "", name.lower())


def resembles(a: str, b: str) -> bool:
    return min(len(a), len(b)) > 1 and (a in b or b in a)


@cache
def modules_of(package: str) -> dict[str, Path]:
    """The package's public modules, the shallowest first."""
    distribution = next(iter(metadata.distributions(name=package, path=[str(LIBRARIES)])), None)
    files = [path for path in (distribution and distribution.files) or [] if path.suffix == ".py"]
    named = {".".join(path.with_suffix("").parts).removesuffix(".__init__"): LIBRARIES / path for path in files}
    usable = [name for name in named if re.fullmatch(r"[\w.]+", name) and not re.search(r"\b(tests?|examples?|__main__)\b", name)]
    return {name: named[name] for name in sorted(usable, key=lambda name: (name.count("."), name))}


def roots_of(package: str) -> list[str]:
    modules = modules_of(package)
    return [name for name in modules if name.rpartition(".")[0] not in modules and not name.startswith("_")][:4]


def as_module(name: str) -> Found:
    return Found(name.rpartition(".")[2], attempt(import_module, name), name, [f"import {name}"])


def as_member(module: str, name: str) -> Found:
    return Found(name, attempt(getattr, as_module(module).value, name), f"{module}.{name}", [f"import {module}"])


def defined_as(package: str, pattern: str) -> Iterator[Found]:
    """What the package's source defines, each under the shortest name by which it can be had."""
    wanted = re.compile(pattern, re.MULTILINE)
    for module, path in modules_of(package).items():
        for match in wanted.finditer(path.read_text(errors="replace")):
            parts = module.split(".")
            exact = as_member(module, match["name"])
            shorter = (as_member(".".join(parts[:count]), match["name"]) for count in range(1, len(parts) + 1))
            yield next((each for each in shorter if each.value is exact.value), exact)


def depth_of(value: Any, chains: list[list[str]]) -> int:
    """How many of the members along the code's chains the value has."""
    depth = 0
    for chain in chains:
        owner = value
        for name in chain:
            owner = attempt(getattr, owner, name)
            if owner is None:
                break
            depth += 1
    return depth


def by_name(need: Need) -> Found | None:
    name, packages = need["name"], settings["packages"]
    roots = [root for package in packages for root in roots_of(package)]
    modules = [module for package in packages for module in modules_of(package)]
    installed = [each.metadata["Name"] for each in metadata.distributions(path=[str(LIBRARIES)])]
    others = [root for package in sorted(installed) if package not in packages for root in roots_of(package)]
    is_standard = name in getattr(sys, "stdlib_module_names", [name]) and name not in ("this", "antigravity", "code", "token")
    defining = rf"^(?:class|def|async def) (?P<name>{name})\b"
    groups: list[Callable[[], list[Found]]] = [
        lambda: [as_module(root) for root in roots if root.rpartition(".")[2] == name],
        lambda: [
            *([as_module(name)] if is_standard or name in others else []),
            *(as_member(module, name) for module in [*roots, *COMMON] if not inspect.ismodule(as_member(module, name).value)),
            *(as_module(module) for module in modules if module.endswith(f".{name}") and module.count(".") < 4 and need["chains"]),
        ],
        lambda: [found for package in packages for found in defined_as(package, defining) if name[0].isupper() or found.text.count(".") < 3],
        lambda: [as_member(root, name) for root in others if name[0].isupper() and re.search(rf"\b{name}\b", source_of(root))],
        # An alias, as in `import package as pk`.
        lambda: [as_module(root) for root in roots if need["chains"] and len(name) < 6 and name[0] in root.rpartition(".")[2][:1]],
    ]
    for group in groups:
        fitting = [each for each in group() if fits(each.value, need)]
        if fitting:
            return max(fitting, key=lambda each: (depth_of(each.value, need["chains"]), is_hinted(each)))
    return None


def source_of(module: str) -> str:
    return attempt((LIBRARIES / module.replace(".", "/") / "__init__.py").read_text) or ""


def fits(value: Any, need: Need) -> bool:
    if value is None or need["isCalled"]:
        return callable(value)
    # A member that a module lacks may be what the ticket is about.
    is_blamed = inspect.ismodule(value) and f"module '{value.__name__}'" in settings["message"]
    return not need["chains"] or is_blamed or depth_of(value, need["chains"]) > 0


def is_hinted(found: Found) -> bool:
    module = getattr(type(found.value) if found.is_made else found.value, "__module__", None)
    return found.name in settings["hints"] or str(module).replace(".", "/") in settings["hints"]


def sample_for(name: str) -> str | None:
    return next((value for pattern, value in settings["samples"] if re.search(pattern, name, re.IGNORECASE)), None)


def arguments_for(maker: Any, need: Need) -> Iterator[dict[str, str]]:
    signature = attempt(inspect.signature, maker)
    kinds = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    parameters = [each for each in (signature.parameters.values() if signature else []) if each.kind not in kinds]
    required = {each.name: sample_for(each.name) or f"sample-{each.name}".replace("_", "-") for each in parameters if each.default is each.empty}
    optional = {each.name: sample for each in parameters if each.default in (None, "") and (sample := sample_for(each.name))}
    address = dict([each for each in optional.items() if each[1].startswith("https:")][:1])
    credential = dict([each for each in optional.items() if re.search(r"key$|token$|^auth$", each[0]) and "idempot" not in each[0]][:1])
    yield {**required, **credential, **(address if need["takesPath"] else {})}
    yield {**required, **credential, **address}
    yield {**required, **optional}
    yield required
    yield {"api_key": sample_for("api_key") or ""}


def instance_of(maker: Found, need: Need) -> Found | None:
    for kwargs in arguments_for(maker.value, need):
        made = attempt(maker.value, **kwargs)
        if made is not None:
            listed = ", ".join(f"{key}={json.dumps(value)}" for key, value in kwargs.items())
            return maker._replace(value=made, text=f"{maker.text}({listed})", is_made=True)
    return None


def from_factory(root: str, need: Need) -> Iterator[Found]:
    """As `package.client("name")`, for the name of the variable or one that the ticket mentions."""
    names = [*re.split(r"_+", need["name"].lower()), *settings["words"]]
    for factory in (as_member(root, name) for name in ("client", "resource")):
        for name in names if inspect.isfunction(factory.value) else []:
            made = attempt(factory.value, name)
            if depth_of(made, need["chains"]) > 0:
                yield factory._replace(value=made, text=f"{factory.text}({json.dumps(name)})", is_made=True)
                return


def parts_of(client: Found, need: Need) -> Iterator[Found]:
    """What a client hands out under a name like the variable's, as `hub.get_repo(name)` does."""
    wanted = squeeze(need["name"])
    for name in sorted(dir(client.value), key=len):
        method = attempt(getattr, client.value, name) if name[0] != "_" and resembles(squeeze(name), wanted) else None
        returns = str(getattr(method, "__annotations__", {}).get("return")).rpartition(".")[2].strip("'>")
        kinds = [each for package in settings["packages"] for each in defined_as(package, rf"^class (?P<name>{re.escape(returns)})\b")] if method else []
        kwargs = next(arguments_for(method, need))
        listed = ", ".join(f"{key}={json.dumps(value)}" for key, value in kwargs.items())
        # The class stands in for the instance, which may take a request to get.
        value = kinds[0].value if kinds else attempt(method, **kwargs)
        if value is not None:
            yield client._replace(name=name, value=value, text=f"{client.text}.{name}({listed})")


def affinity_of(found: Found, need: Need) -> float:
    own, package = squeeze(found.name), squeeze(found.text.split(".")[0])
    first = [attempt(getattr, found.value, chain[0]) for chain in need["chains"]]
    is_async = "async" in own or any(inspect.iscoroutinefunction(each) for each in first)
    is_main = resembles(own.removeprefix("async"), package) or bool(CLIENT.search(own))
    is_named = resembles(squeeze(need["name"]), own) or resembles(squeeze(need["name"]), package)
    return 2 * is_named + 2 * is_hinted(found) + is_main - 3 * (is_async != need["isAwaited"]) - len(own) / 100


def as_client(need: Need) -> Found | None:
    roots = [root for package in settings["packages"] for root in roots_of(package)]
    exported = [as_member(root, name) for root in roots for name in dir(as_module(root).value) if name[0].isupper()]
    named = [each for package in settings["packages"] for each in defined_as(package, r"^class (?P<name>[A-Z]?\w{0,20}Client)\b")] if len(exported) < 5 else []
    hinted = "|".join(map(re.escape, [hint for hint in settings["hints"] if hint[:1].isupper()])) or "$^"
    named += [each for package in settings["packages"] for each in defined_as(package, rf"^class (?P<name>{hinted})\b")]
    classes = [each for each in [*exported, *named] if inspect.isclass(each.value) and not issubclass(each.value, BaseException)]

    def score(found: Found) -> float:
        return 4 * depth_of(found.value, need["chains"]) + affinity_of(found, need)

    def promise(found: Found) -> float:
        members = getattr(getattr(found.value.__init__, "__code__", None), "co_names", ())
        return score(found) + 4 * any(chain[0] in members for chain in need["chains"])

    makers = sorted(classes, key=promise, reverse=True)[:MOST_MAKERS]
    clients = [client for maker in makers if promise(maker) > 0 and (client := instance_of(maker, need))]
    candidates = [*clients, *(each for root in roots for each in from_factory(root, need))]
    if not any(depth_of(each.value, need["chains"]) for each in candidates):
        candidates += [as_module(root) for root in roots]
    # An object that a client hands out is better got from the client than made.
    parts = [part for client in clients if CLIENT.search(squeeze(client.name)) or affinity_of(client, need) > 0.5 for part in parts_of(client, need)]
    # A misspelt member is on no client, and the error is then what the ticket is about.
    plausible = [
        each
        for each in [*parts, *candidates]
        if depth_of(each.value, need["chains"]) > 0 or (each.is_made and each not in parts and need["isClientLike"] and affinity_of(each, need) > 0.5)
    ]
    return max(plausible, key=lambda each: score(each) + 2 * any(each is part for part in parts), default=None)


def main() -> None:
    sys.settrace(None)
    warnings.simplefilter("ignore")
    found: dict[str, Any] = {}
    for need in settings["needs"]:
        if any(need["key"].startswith((f"{key}.", f"{key}(")) for key in found):
            continue
        match = attempt(by_name, need) if need["mayBeExport"] else None
        match = match or (attempt(as_client, need) if need["mayBeClient"] else None)
        if match:
            found[need["key"]] = {"text": match.text, "imports": match.imports}
    Path(settings["report"]).write_text(json.dumps(found))
    os._exit(0)


main()
