"""Turns what the program raised or printed into {exception_type, message, frames}."""

from __future__ import annotations

import re
from typing import Any

from .run import Error, Run

LONGEST_LINE = 8000
COLOUR = re.compile(r"\x1b\[[\d;]*m")
FRAME = re.compile(r'\s*File "([^"]+)", line \d+, in (\S+)')
AFTER_FRAMES = re.compile(r"(?:__main__\.)?([A-Za-z_][\w.<>]*)(?:: (.*))?$")
ON_ITS_OWN = re.compile(r"(?:^|[\s\[(])((?:\w{1,80}\.){0,9}(?:[A-Z]\w{0,80})?(?:Error|Exception)): (.*)")
CHAINED = ("The above exception was the direct cause", "During handling of the above exception")


def to_failure(error: Error, run: Run) -> dict[str, Any]:
    """A printed traceback is only text, so a package that never loaded is left out."""
    workspace = run.workspace
    frames = [
        [module, name]
        for path, name in error.frames
        if (module := workspace.module_of(path)) and (workspace.is_app(path) or not run.finished or path in run.called)
    ]
    failure: dict[str, Any] = {"exception_type": error.type, "message": error.message, "frames": frames}
    if error.causes:
        failure["causes"] = [{"exception_type": type_, "message": message} for type_, message in error.causes]
    return failure


def errors_in_output(output: str) -> list[Error]:
    """Errors that reached the output as text: a subprocess's traceback, or a line of the form `Type: message`."""
    errors: list[Error] = []
    frames: list[tuple[str, str]] = []
    is_chained = False
    for whole in COLOUR.sub("", output).split("\n"):
        line = whole[:LONGEST_LINE].rstrip()
        if frame := FRAME.match(line):
            frames.append((frame[1], frame[2]))
        elif line.startswith(CHAINED):
            is_chained = bool(errors)
        elif frames and line and not line[0].isspace():
            if header := AFTER_FRAMES.match(line):
                cause = errors.pop() if is_chained else None
                causes = [(cause.type, cause.message), *cause.causes] if cause else []
                errors.append(Error(header[1], header[2] or "", frames, causes))
            frames, is_chained = [], False
        elif not frames and ("Error" in line or "Exception" in line) and (header := ON_ITS_OWN.search(line)):
            # In `print("Error:", text)` the first word is the program's label, and no type of Python's.
            header = ON_ITS_OWN.match(header[2]) if header[1] == "Error" else header
            if header:
                errors.append(Error(header[1], header[2], [], []))
    return errors


def summarise(error: Error) -> str:
    """The same for every occurrence of an error, whatever its ids and addresses."""
    message = re.sub(r"(?<= at 0x)[0-9a-f]+", "0", first_line(error.message))
    return f"{error.type}: {re.sub(r'[0-9]+', '0', message)}"


def first_line(message: str) -> str:
    return re.split(r"[\r\n]", message.strip(), maxsplit=1)[0].strip()
