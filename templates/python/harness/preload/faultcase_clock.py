"""Gives the program the scenario's date. Monotonic clocks and timers stay real."""

from __future__ import annotations

import datetime
import gc
import sys
import time
from collections.abc import Callable
from typing import Any

from faultcase_patch import replace

# The real methods of the date classes, which the interpreter may still point to.
REPLACED: list[object] = []
real_time = time.time
skipped = 0.0


def advance(seconds: float) -> float:
    """Moves the program's time on, and gives the real one."""
    global skipped
    skipped += seconds
    return real_time()


def install(frozen_at: float | None = None, offset: float = 0) -> None:
    real_strftime, real_asctime = time.strftime, time.asctime

    def now() -> float:
        return real_time() + offset + skipped if frozen_at is None else float(frozen_at)

    def from_now(convert: Callable[[float], object]) -> Callable[..., object]:
        return lambda seconds=None: convert(now() if seconds is None else seconds)

    replace(time, "time", now)
    replace(time, "time_ns", lambda: round(now() * 1e6) * 1000)
    for name in ("gmtime", "localtime", "ctime"):
        replace(time, name, from_now(getattr(time, name)))
    replace(time, "strftime", lambda pattern, moment=None: real_strftime(pattern, moment or time.localtime()))
    replace(time, "asctime", lambda moment=None: real_asctime(moment or time.localtime()))

    utc = datetime.timezone.utc
    set_class_method(datetime.date, "today", lambda cls: cls.fromtimestamp(now()))
    set_class_method(datetime.datetime, "now", lambda cls, tz=None: cls.fromtimestamp(now(), tz))
    set_class_method(datetime.datetime, "utcnow", lambda cls: cls.fromtimestamp(now(), utc).replace(tzinfo=None))
    (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()


def set_class_method(kind: type, name: str, method: Callable[..., Any]) -> None:
    """In the built-in class itself: a subclass in its place would print, pickle and compare as another type."""
    attributes = gc.get_referents(vars(kind))[0]
    REPLACED.append(attributes[name])
    attributes[name] = classmethod(method)
