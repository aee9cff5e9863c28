"""Watches over a running program, and ends it: when it has hung, will not stop asking, or has had its deliveries."""

from __future__ import annotations

import signal
import subprocess
from threading import Thread
from time import monotonic, sleep
from typing import Any

from .deliveries import NEVER_LISTENED, deliver
from .mock import Mock
from .run import Error, Run
from .watchdog import BLOCKED_SECONDS, POLL_SECONDS, Watchdog

# The recorder handles both. Programs have no use for either.
SEND_PULSE, STOP = signal.SIGURG, signal.SIGIO
PULSE_SECONDS = 0.1


def supervise(
    child: subprocess.Popen[bytes], run: Run, mock: Mock, watchdog: Watchdog, deliveries: list[dict[str, Any]]
) -> Error | None:
    """Waits for the program to end. Gives the failure where it has to be stopped."""

    def deliver_and_stop(address: tuple[str, int]) -> None:
        deliver(deliveries, address, run, watchdog)
        child.send_signal(STOP)

    sender, asked_at = None, 0.0
    needs_pulses = deliveries or watchdog.stall_seconds < watchdog.deadline - monotonic()
    while child.poll() is None and not mock.journal.gave_up:
        if watchdog.has_hung():
            return hang(child, run, mock, watchdog, deliveries)
        if deliveries and run.listening and not sender:
            sender = Thread(target=deliver_and_stop, args=(run.listening,), daemon=True)
            sender.start()
        if needs_pulses and monotonic() - max(asked_at, watchdog.progress_at) > PULSE_SECONDS:
            asked_at = monotonic()
            child.send_signal(SEND_PULSE)
        sleep(POLL_SECONDS)
    return Error("faultcase.CheckFailed", mock.journal.gave_up, [], []) if mock.journal.gave_up else None


def hang(
    child: subprocess.Popen[bytes], run: Run, mock: Mock, watchdog: Watchdog, deliveries: list[dict[str, Any]]
) -> Error:
    asked_at = monotonic()
    child.send_signal(SEND_PULSE)
    while watchdog.pulse.at < asked_at and monotonic() < asked_at + BLOCKED_SECONDS:
        sleep(POLL_SECONDS)
    frames = watchdog.pulse.frames if watchdog.pulse.at >= asked_at else []
    request = mock.awaited()
    awaited = f"{request['method']} {request['url']}" if request else None
    if deliveries and not run.listening and not awaited:
        return Error("faultcase.CheckFailed", NEVER_LISTENED, frames, [])
    if not awaited and run.delivering and any(each is run.delivering for each in deliveries[len(run.answers) :]):
        awaited = f"{run.delivering['method']} {run.delivering['path']}"
    return Error("faultcase.Hang", watchdog.describe(awaited), frames, [])
