"""Every request and failed connection, in order, and the limits past which a program is stopped."""

from __future__ import annotations

from time import time
from typing import Any

from .request import Request

REQUEST_BUDGET = 2000
UNSCRIPTED_REPEATS = 5
UNANSWERED = {"route": None, "reply": None, "source": "unscripted", "status": None, "fault": None}

Entry = dict[str, Any]


class Journal:
    def __init__(self, budget: int | None) -> None:
        self.budget = budget or REQUEST_BUDGET
        self.entries: list[Entry] = []
        # The reason, once the client shows that it will not stop.
        self.gave_up: str | None = None

    def add(self, request: Request, outcome: dict[str, Any]) -> Entry:
        entry = {key: getattr(request, key) for key in ("method", "url", "headers", "body")} | UNANSWERED | outcome
        entry["at"] = time() * 1000
        if len(self.entries) >= self.budget:
            self.give_up(f"the program made more than {self.budget} requests")
        else:
            self.entries.append(entry)
        repeats = (each["url"] == request.url and not is_scripted(each) for each in self.entries)
        if not is_scripted(entry) and sum(repeats) >= UNSCRIPTED_REPEATS:
            self.give_up(f"the program keeps asking for {request.method} {request.url}, which no route matches")
        return entry

    def give_up(self, reason: str) -> None:
        self.gave_up = self.gave_up or reason


def is_scripted(entry: Entry) -> bool:
    return bool(entry["source"] != "unscripted")


def is_answered(entry: Entry) -> bool:
    """The client had a healthy reply, or took the whole of a usable fault."""
    return is_scripted(entry) and (not entry["fault"] or "taken" in entry)
