"""Decides which reply of the fixture answers a request."""

from __future__ import annotations

import re
from os.path import commonprefix
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode

from .request import Request

WEIGHTS = {"path": 4, "host": 3, "method": 2, "query": 1, "headers": 1, "body": 1, "state": 1, "connection": 1}


class Router:
    def __init__(self, routes: list[dict[str, Any]]) -> None:
        self.routes = routes
        self.used = [0] * len(routes)
        self.passed = [0] * len(routes)
        self.state: dict[str, str] = {}

    def choose(self, request: Request) -> dict[str, Any] | None:
        """Gives {route, reply, source}, or None where no route matches."""
        chosen = self.pick(request)
        if chosen:
            self.state.update(self.routes[chosen["route"]]["script"][chosen["reply"]].get("set", {}))
        return chosen

    def pick(self, request: Request) -> dict[str, Any] | None:
        still_failing = None
        for index, route in enumerate(self.routes):
            if differences(route["match"], request, self.state):
                continue
            self.passed[index] += 1
            if self.passed[index] <= route.get("after", 0):
                continue
            script = route["script"]
            if self.used[index] < len(script):
                self.used[index] += 1
                return {"route": index, "reply": self.used[index] - 1, "source": route["source"]["kind"]}
            again = "stated" if route["source"]["kind"] == "stated" else "inferred"
            if route.get("repeat"):
                return {"route": index, "reply": len(script) - 1, "source": again}
            if route.get("repeat") is False:
                continue
            # Past its script, a route repeats its last healthy reply. With none, a later route gets its turn.
            healthy = [position for position, reply in enumerate(script) if not reply.get("fault")]
            if healthy:
                return {"route": index, "reply": healthy[-1], "source": again}
            still_failing = still_failing or {"route": index, "reply": len(script) - 1, "source": "inferred"}
        return still_failing

    def nearest(self, request: Request) -> str:
        """The route that the request came closest to, and how they differ."""

        def distance(match: dict[str, Any]) -> float:
            shared = len(commonprefix([match.get("path", ""), request.path]))
            return sum(WEIGHTS[part] for part in differences(match, request, self.state)) - shared / 1000

        match = min((route["match"] for route in self.routes), key=distance)
        query = {name: ",".join(as_list(value)) for name, value in match.get("query", {}).items()}
        search = f"?{urlencode(query, safe='*')}" if "query" in match else ""
        target = f"{match.get('method', '*')} {match.get('host', '*')}{match.get('path', '/**')}{search}"
        return f"{target}, which differs in {' and '.join(differences(match, request, self.state))}"


def differences(match: dict[str, Any], request: Request, state: dict[str, str]) -> list[str]:
    given = parse_qsl(request.query, keep_blank_values=True)
    headers = {name.lower(): value for name, value in match.get("headers", {}).items()}
    same = {
        "scheme": match.get("scheme", request.scheme) == request.scheme,
        "host": match.get("host", request.host).lower() == request.host,
        "method": match.get("method", request.method).upper() == request.method,
        "path": "path" not in match or same_path(match["path"], request.path),
        "query": all(
            [value for key, value in given if key == name] == as_list(wanted)
            for name, wanted in match.get("query", {}).items()
        ),
        "headers": not (match.get("only_headers") and set(request.headers) - set(headers))
        and all(
            name in request.headers if value == "*" else fits(value, request.headers.get(name))
            for name, value in headers.items()
        ),
        "body": fits(match.get("body", request.body), request.body) and match.get("body_contains", "") in request.body,
        "state": all(state.get(name) == value for name, value in match.get("state", {}).items()),
        "connection": match.get("reused", request.reused) == request.reused,
    }
    return [part for part, agrees in same.items() if not agrees]


def fits(pattern: str | None, text: str | None) -> bool:
    """`{*}` stands for one value that differs from run to run, such as a nonce."""
    if pattern is None or text is None or pattern == text:
        return pattern == text
    return re.fullmatch(r'[^"&\s]*'.join(map(re.escape, pattern.split("{*}"))), text) is not None


def same_path(pattern: str, path: str) -> bool:
    wanted, given = pattern.split("/"), path.split("/")
    return len(wanted) == len(given) and all(
        theirs != "" if ours == "*" else decode(ours) == decode(theirs) for ours, theirs in zip(wanted, given)
    )


def decode(part: str) -> str:
    return unquote(part, errors="surrogateescape")


def as_list(value: str | list[str]) -> list[str]:
    return value if isinstance(value, list) else [value]
