"""All that was seen of one run of the program."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from .workspace import Workspace

ERRORS_KEPT = 100


class Error(NamedTuple):
    """An exception as a traceback shows it. Frames are (path, function), outermost first."""

    type: str
    message: str
    frames: list[tuple[str, str]]
    causes: list[tuple[str, str]]


class Run:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.stdout = ""
        self.stderr = ""
        self.code = 0
        self.files: dict[str, str] = {}
        # The type and message of the failure, where we ended the program.
        self.stopped: tuple[str, str] | None = None
        # What ended the program, what ended one of its threads or tasks, and what it caught and logged.
        self.errors: dict[str, list[Error]] = {"thrown": [], "stray": [], "logged": []}
        self.exited_at: dict[str, Any] | None = None
        # By path. They arrive as the program ends, so `finished` is false where it was cut short.
        self.finished = False
        self.called: dict[str, set[str]] = {}
        self.lines: dict[str, set[int]] = {}

    def note(self, line: bytes) -> None:
        """The recorder shares a process with the program, so nothing here may trust an event's shape."""
        try:
            kind, value = json.loads(line)
            if kind in self.errors:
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
