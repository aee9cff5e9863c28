"""The positive checks. Each returns what it found wanting, in words."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from .journal import is_answered, is_scripted
from .run import Run

ANY_TEXT = "{*}"
MOST_UNMET = 20


def unmet_reference(reference: dict[str, Any], run: Run, journal: list[dict[str, Any]]) -> list[str]:
    """The run does what the scenario says. It may print more, and in another order."""
    unmet = [f"it did not print {quoted(line)}" for line in missing_lines(reference.get("prints", []), run.stdout)]
    for path, lines in reference.get("writes", {}).items():
        if path in run.files:
            unmet += [f"{path} lacks {quoted(line)}" for line in missing_lines(lines, run.files[path])]
        else:
            unmet.append(f"it did not write {path}")
    # By effect only: a right fix may retry, reorder or change host.
    answered = [spellings_of(request) for request in journal if is_answered(request)]
    for request, count in reference.get("sends", {}).items():
        made = sum(any(matches(request, each) for each in spellings) for spellings in answered)
        if made < count:
            unmet.append(f"{request} succeeded {made} times, not {count}")
    return unmet[:MOST_UNMET]


def spellings_of(request: dict[str, Any]) -> list[str]:
    url = urlsplit(request["url"])
    whole = f"{url.path}?{url.query}" if url.query else url.path
    return [f"{request['method']} {target}" for target in (url.path, whole, f"{whole} {request['body']}")]


def modules_that_ran(must_run: Sequence[Sequence[str]], run: Run) -> list[Sequence[str]]:
    """The entries that executed. `*` stands for any function of the module, and `<anonymous>` for loading it."""
    called: dict[str | None, set[str]] = {}
    for path, names in run.called.items():
        called.setdefault(run.workspace.module_of(path), set()).update(names)

    def ran(module: str, name: str) -> bool:
        names = called.get(module)
        return names is not None and (name == "<anonymous>" or (bool(names) if name == "*" else name in names))

    return [entry for entry in must_run if ran(*entry)]


def unmet_must_run(
    must_run: Sequence[Sequence[str]],
    must_request: bool,
    ran: list[Sequence[str]],
    run: Run,
    journal: list[dict[str, Any]],
) -> list[str]:
    """The code that failed still executes, and still reaches the server if it did before."""
    requested = any(map(is_scripted, journal))
    call_happens = (must_request and requested) or any(name == "*" for _, name in ran)

    def is_excused(module: str, name: str) -> bool:
        # A fix may call another part of a package, but some of it must still run.
        if name == "*":
            return any(
                names and str(run.workspace.module_of(path)).split("/")[0] == module.split("/")[0]
                for path, names in run.called.items()
            )
        # A fix may rename a function, as long as the call that it made still happens.
        return call_happens and name.isidentifier() and name.encode() not in run.workspace.source_of(module)

    unmet = [
        f"the code that failed no longer runs: {f'{name} in ' if name.isidentifier() else ''}{module}"
        for module, name in (entry for entry in must_run if entry not in ran)
        if not is_excused(module, name)
    ]
    if must_request and not requested:
        unmet.append("it no longer makes any request that the fixture answers")
    return unmet


def missing_lines(expected: list[str], text: str) -> list[str]:
    """Each expected line needs a line of its own. Exact ones choose first, so that a pattern cannot take theirs."""
    available = Counter(line.rstrip() for line in text.split("\n"))
    missing = []
    for wanted in sorted(expected, key=lambda line: (1, -len(line)) if ANY_TEXT in line else (0, 0)):
        candidates = available if ANY_TEXT in wanted else [wanted]
        found = next((line for line in candidates if available[line] > 0 and matches(wanted, line)), None)
        if found is None:
            missing.append(wanted)
        else:
            available[found] -= 1
    return missing


def matches(pattern: str, text: str) -> bool:
    if ANY_TEXT not in pattern:
        return text == pattern
    first, *middle, last = pattern.split(ANY_TEXT)
    at = len(first)
    for part in middle:
        found = text.find(part, at)
        if found < 0:
            return False
        at = found + len(part)
    return text.startswith(first) and text.endswith(last) and len(text) - len(last) >= at


def quoted(line: str) -> str:
    return json.dumps(line, ensure_ascii=False)
