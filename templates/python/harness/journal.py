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
    def __init__(self, most_tries: int | None) -> None:
        self.most_tries = most_tries or REQUEST_BUDGET
        self.entries: list[Entry] = []
        # The reason, once the client shows that it will not stop.
        self.gave_up: str | None = None

    def add(self, request: Request, outcome: dict[str, Any]) -> Entry:
        entry = {key: getattr(request, key) for key in ("method", "url", "headers", "body")} | UNANSWERED | outcome
        entry["at"] = time() * 1000
        if len(self.entries) >= REQUEST_BUDGET:
            self.give_up(f"the program made more than {REQUEST_BUDGET} requests")
        else:
            self.entries.append(entry)
        repeats = (each["url"] == request.url and not is_scripted(each) for each in self.entries)
        if not is_scripted(entry) and sum(repeats) >= UNSCRIPTED_REPEATS:
            self.give_up(f"the program keeps asking for {request.method} {request.url}, which no route matches")
        tries = (each["url"] == request.url and each["body"] == request.body for each in self.entries if each["fault"])
        if entry["fault"] and sum(tries) > self.most_tries:
            self.give_up(f"the program tried more than {self.most_tries} times")
        return entry

    def give_up(self, reason: str) -> None:
        self.gave_up = self.gave_up or reason


def is_scripted(entry: Entry) -> bool:
    return bool(entry["source"] != "unscripted")


def is_answered(entry: Entry) -> bool:
    """The client had a healthy reply, or took the whole of a usable fault."""
    return is_scripted(entry) and (not entry["fault"] or "taken" in entry)
