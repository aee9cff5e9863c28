"""All that was seen of one run of the program."""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from time import monotonic
from typing import Any, NamedTuple

from .workspace import Workspace

ERRORS_KEPT = 100


class Error(NamedTuple):
    """An exception as a traceback shows it. Frames are (path, function), outermost first."""

    type: str
    message: str
    frames: list[tuple[str, str]]
    causes: list[tuple[str, str]]


class Pulse(NamedTuple):
    """What the program was doing at one moment. Times are those of `time.monotonic`."""

    at: float
    # When each is due, and when it last fired.
    timers: list[tuple[float, float]]
    working: bool
    cpu: float
    frames: list[tuple[str, str]]


class Answer(NamedTuple):
    status: int | None
    body: str


class Run:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.stdout = ""
        self.stderr = ""
        # The output, less what was printed about a delivery that ought to be rejected.
        self.judged = ""
        self.code = 0
        self.files: dict[str, str] = {}
        # The failure, where we ended the program.
        self.stopped: Error | None = None
        self.timer_due_in: float | None = None
        self.listening: tuple[str, int] | None = None
        self.delivering: dict[str, Any] | None = None
        self.answers: list[Answer] = []
        # When each pause was skipped, and how long it was, in milliseconds.
        self.skipped: list[tuple[float, float]] = []
        # What ended the program, what ended one of its threads or tasks, and what it caught and logged.
        self.errors: dict[str, list[Error]] = {"thrown": [], "stray": [], "logged": []}
        self.exited_at: dict[str, Any] | None = None
        # By path. They arrive as the program ends, so `finished` is false where it was cut short.
        self.finished = False
        self.called: dict[str, set[str]] = {}
        self.lines: dict[str, set[int]] = {}

    @property
    def is_rejecting(self) -> bool:
        return self.delivering is not None and self.delivering["expect"] == "rejected"

    def note(self, line: bytes, on_pulse: Callable[[Pulse], None]) -> None:
        """The recorder shares a process with the program, so nothing here may trust an event's shape."""
        try:
            kind, value = json.loads(line)
            if kind == "pulse":
                at = monotonic()
                timers = [(at + due_in, at - (fired_ago or math.inf)) for due_in, fired_ago in value["timers"]]
                on_pulse(Pulse(at, timers, bool(value["working"]), float(value["cpu"]), pairs(value["frames"])))
            elif kind == "skipped":
                self.skipped.append((float(value[0]), float(value[1])))
            elif kind == "listening":
                self.listening = self.listening or (str(value[0]), int(value[1]))
            elif kind in self.errors and (kind == "thrown" or not self.is_rejecting):
                error = Error(str(value["type"]), str(value["message"]), pairs(value["frames"]), pairs(value["causes"]))
                self.errors[kind] = [*self.errors[kind][1 - ERRORS_KEPT :], error]
            elif kind == "exit":
                self.exited_at = {"file": self.workspace.name_of(value["path"]) or "", "line": int(value["line"])}
            elif kind in ("finished", "child_finished"):
                for path, file in value.items():
                    self.called.setdefault(path, set()).update(map(str, file["called"]))
                    self.lines.setdefault(path, set()).update(map(int, file["lines"]))
                self.finished = self.finished or kind == "finished"
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
            pass


def pairs(values: list[Any]) -> list[tuple[str, str]]:
    return [(str(first), str(second)) for first, second in values]
