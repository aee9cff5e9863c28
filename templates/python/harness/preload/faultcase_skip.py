"""In a variation, a sleep ends at once, and the program's clocks jump over it."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from typing import Any

import faultcase_clock
from faultcase_patch import replace

# Long enough for other threads and tasks to get their turn.
SLEPT_SECONDS = 0.015


def install(send: Callable[[str, object], None]) -> None:
    real_sleep, real_async_sleep = time.sleep, asyncio.sleep
    loop_ahead = 0.0

    def shortened(seconds: float) -> float:
        pause = max(0, seconds - SLEPT_SECONDS)
        if pause:
            send("skipped", [faultcase_clock.advance(pause) * 1000, pause * 1000])
        return seconds - pause

    async def async_sleep(delay: float, result: Any = None) -> Any:
        nonlocal loop_ahead
        left = shortened(delay)
        # Beside other tasks the loop keeps real time, or one task's sleep would run out another's timeout.
        if len(asyncio.all_tasks()) == 1:
            loop_ahead += delay - left
        return await real_async_sleep(left, result)

    def ahead(read: Callable[[], float]) -> Callable[[], float]:
        return lambda: read() + faultcase_clock.skipped

    real_monotonic = time.monotonic
    replace(asyncio.BaseEventLoop, "time", lambda _loop: real_monotonic() + loop_ahead)
    replace(asyncio, "sleep", async_sleep)
    replace(time, "sleep", lambda seconds: real_sleep(shortened(seconds)))
    for name in ("monotonic", "perf_counter"):
        replace(time, name, ahead(getattr(time, name)))
