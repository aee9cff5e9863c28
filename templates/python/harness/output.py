"""Tells output that says something new from a heartbeat, and keeps the last of it."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .failure import COLOUR

LINES_SHOWN = 5
LINES_REMEMBERED = 10_000
LONGEST_LINE = 500
# Times of day, Unix times and durations.
TIME = re.compile(r"\d\d?:\d\d:\d\d(?:[.,]\d+)?|\b\d{10}(?:\d{3}|\.\d+)?\b|\b\d+(?:\.\d+)? ?(?:ms|s|secs?|seconds?)\b")


class Output:
    def __init__(self, heartbeats: Sequence[str]) -> None:
        """A line that holds one of the `heartbeats` is never news."""
        self.heartbeats = heartbeats
        self.unfinished: dict[int, bytes] = {}
        self.seen: set[str] = set()
        self.latest: dict[str, str] = {}

    def add(self, stream: int, data: bytes) -> bool:
        """Whether the data held a line that differs from the earlier ones by more than the time."""
        parts = re.split(rb"[\r\n]", self.unfinished.get(stream, b"") + data)
        self.unfinished[stream] = parts[-1][-LONGEST_LINE:]
        lines = [tidy(part) for part in parts]
        if len(self.seen) > LINES_REMEMBERED:
            self.seen.clear()
        known = len(self.seen)
        news = [line for line in lines if line and not any(text in line for text in self.heartbeats)]
        self.seen.update(TIME.sub("", line) for line in news)
        self.latest = last_distinct([*self.latest.values(), *lines[:-1]])
        return len(self.seen) > known

    def last_lines(self) -> list[str]:
        # A heartbeat may be caught halfway through its line.
        unfinished = map(tidy, self.unfinished.values())
        new = [line for line in unfinished if not any(key.startswith(TIME.sub("", line)) for key in self.latest)]
        return list(last_distinct([*self.latest.values(), *new]).values())


def last_distinct(lines: list[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for line in filter(None, reversed(lines)):
        found.setdefault(TIME.sub("", line), line)
        if len(found) == LINES_SHOWN:
            break
    return dict(reversed(found.items()))


def tidy(line: bytes) -> str:
    return COLOUR.sub("", line[:LONGEST_LINE].decode(errors="replace")).rstrip()
