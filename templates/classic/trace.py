"""Stands in for a classic bundle's failing_test.py: runs it, and reports which lines of app/ execute."""

from __future__ import annotations

import base64
import json
import os
import sys
import threading
from types import FrameType
from typing import Any

ROOT = os.path.dirname(os.path.abspath(__file__)) + os.sep
executed: dict[str, list[list[int]]] = {}
lock = threading.RLock()


def save() -> None:
    report: dict[str, Any] = {
        "oracle": "asserted",
        "runtime_version": sys.version.split()[0],
        "requests": [],
        "stdout": "",
        "files": {},
        "logged": [],
        "ran": [],
        "executed": executed,
        "exited_at": None,
        "unmet": [],
    }
    path = os.environ["FAULTCASE_REPORT"]
    with open(path + ".part", "w") as file:
        json.dump(report, file)
    os.replace(path + ".part", path)


def trace(frame: FrameType, event: str, _: Any) -> Any:
    path = os.path.abspath(frame.f_code.co_filename)
    if not path.startswith(ROOT + "app" + os.sep):
        return None
    with lock:
        lines = executed.setdefault(path[len(ROOT) :].replace(os.sep, "/"), [])
        # Saved at once, because the next line may be os._exit.
        if event == "line" and [frame.f_lineno, frame.f_lineno] not in lines:
            lines.append([frame.f_lineno, frame.f_lineno])
            save()
    return trace


def main(test: str) -> None:
    save()
    threading.settrace(trace)
    sys.settrace(trace)
    code = compile(base64.b64decode(test), __file__, "exec", dont_inherit=True)
    exec(code, {"__name__": "__main__", "__file__": __file__})
