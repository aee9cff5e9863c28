"""Finds where a program is blocked, among its threads and its asyncio tasks."""

from __future__ import annotations

import gc
import os
import sys
import threading
from traceback import walk_stack
from types import FrameType
from typing import Any

Stack = list[tuple[str, str]]

PRELOAD = os.path.dirname(__file__)
NETWORK = ("/socket.py", "/ssl.py", "/http/client.py", "/asyncio/streams.py", "/asyncio/selector_events.py")
# Whatever these wait for has a stack of its own, or is only time.
BYSTANDERS = ("join", "_shutdown", "result", "as_completed", "_run_once", "serve_forever", "sleep", "wait_for", "_wait")


def all_stacks(interrupted: FrameType | None) -> list[Stack]:
    """Each is outermost first. The main thread's leads."""
    frames = {**sys._current_frames(), threading.get_ident(): interrupted}
    order = [thread.ident for thread in threading.enumerate() if thread.ident and frames.get(thread.ident)]
    stacks = []
    for ident in order:
        outward = [frame for frame, _ in walk_stack(frames[ident])]
        stacks.append(named(outward[::-1]))
        for at, frame in enumerate(outward):
            if frame.f_code.co_name == "_run_once" and "asyncio" in sys.modules:
                tasks = sys.modules["asyncio"].all_tasks(frame.f_locals["self"])
                # By default their names are numbered.
                ordered = sorted(tasks, key=lambda task: (len(task.get_name()), task.get_name()))
                stacks += [named(outward[:at:-1] + awaiting(task.get_coro())) for task in ordered]
    return stacks


def most_telling(stacks: list[Stack], app: str, libraries: str) -> Stack:
    def rank(stack: Stack) -> tuple[bool, bool, bool]:
        own = max((at for at, (path, _) in enumerate(stack) if path.startswith(app)), default=-1)
        called = stack[own + 1 :]
        # An event loop that is running one of the app's callbacks is no bystander, since that frame comes later.
        stands_by = any(name in BYSTANDERS for path, name in called[-3:] if not path.startswith(libraries))
        calls_out = any(path.startswith(libraries) or path.endswith(NETWORK) for path, _ in called)
        return own >= 0, not stands_by, calls_out

    return max(stacks, key=rank, default=[])


def awaiting(coroutine: Any) -> list[FrameType]:
    frames = []
    while coroutine is not None:
        frame = getattr(coroutine, "cr_frame", None) or getattr(coroutine, "gi_frame", None)
        frame = frame or getattr(coroutine, "ag_frame", None)
        if frame:
            frames.append(frame)
            links = (getattr(coroutine, name, None) for name in ("cr_await", "gi_yieldfrom", "ag_await"))
        else:
            # What `__await__` and `__anext__` return shows its coroutine only to the collector.
            links = (
                each for each in gc.get_referents(coroutine) if hasattr(each, "cr_frame") or hasattr(each, "ag_frame")
            )
        coroutine = next((link for link in links if link is not None), None)
    return frames


def named(frames: list[FrameType]) -> Stack:
    codes = (frame.f_code for frame in frames)
    return [(code.co_filename, code.co_name) for code in codes if not code.co_filename.startswith(PRELOAD)]
