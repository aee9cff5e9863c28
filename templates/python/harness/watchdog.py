"""Decides when a program has hung, from its output, the mock's traffic and the recorder's pulses."""

from __future__ import annotations

import math
from threading import Lock
from time import monotonic, sleep

from .output import Output
from .run import Pulse
from .scheduler import is_runnable, starved_seconds
from .wire import Traffic

POLL_SECONDS = 0.01
# With no pulse for this long, it is stuck where Python cannot run a signal's handler.
BLOCKED_SECONDS = 1
# A timer's effects reach us by other pipes than its news does.
SLACK_SECONDS = 0.05
# A program is at rest after this many pulses in which it did nothing, and had nothing to do soon.
REST_PULSES = 2
REST_CPU_SECONDS = 0.01
SOON_SECONDS = 1
LONGEST_REST_SECONDS = 3


class Watchdog:
    def __init__(
        self, pid: int, traffic: Traffic, output: Output, deadline_seconds: float, stall_seconds: float | None
    ) -> None:
        self.pid = pid
        self.traffic = traffic
        self.output = output
        self.lock = Lock()
        self.deadline = monotonic() + deadline_seconds
        self.stall_seconds = stall_seconds or math.inf
        self.ignores_timers = False
        self.timer_due_in: float | None = None
        self.printed_at = 0.0
        # When it last had a reason to be silent. Until its first pulse, that is that it is starting.
        self.excused_at = math.inf
        self.pulse = Pulse(at=monotonic(), timers=[], working=False, cpu=0, frames=[])
        self.calm_pulses = 0
        self.silent_since = self.starved_before = 0.0

    @property
    def progress_at(self) -> float:
        return max(self.printed_at, self.traffic.moved_at)

    def saw_output(self, stream: int, data: bytes) -> None:
        with self.lock:
            if self.output.add(stream, data):
                self.printed_at = monotonic()

    def saw_pulse(self, pulse: Pulse) -> None:
        # A timer that has already fired once to no effect is a heartbeat.
        dues = [due for due, fired in pulse.timers if fired < self.progress_at + SLACK_SECONDS]

        def acts_before(time: float) -> bool:
            return pulse.working or any(due < time for due in dues) or self.traffic.resumes_before(time)

        self.timer_due_in = min(dues) - pulse.at if dues else None
        if pulse.working if self.ignores_timers else acts_before(self.deadline):
            self.excused_at = pulse.at
        did_nothing = self.progress_at < self.pulse.at and pulse.cpu - self.pulse.cpu < REST_CPU_SECONDS
        self.calm_pulses = self.calm_pulses + 1 if did_nothing and not acts_before(pulse.at + SOON_SECONDS) else 0
        self.pulse = pulse

    def has_hung(self) -> bool:
        now = monotonic()
        if now > self.deadline or self.stall_seconds == math.inf:
            return now > self.deadline
        # Read first, since a new pulse may bring an excuse.
        pulse_at = self.pulse.at
        since, starved = max(self.progress_at, self.excused_at), starved_seconds(self.pid)
        if self.silent_since != since:
            self.silent_since, self.starved_before = since, starved
        limit = since + self.stall_seconds + starved - self.starved_before
        # Only a pulse can show that it has no timer, unless it is too stuck to send one.
        return pulse_at > limit or now > limit + BLOCKED_SECONDS

    def rest(self) -> None:
        """Returns once the program has finished whatever it went on to do after an answer."""
        end = monotonic() + LONGEST_REST_SECONDS
        self.calm_pulses = 0
        while monotonic() < end:
            if self.calm_pulses >= REST_PULSES and not is_runnable(self.pid) and self.progress_at < self.pulse.at:
                return
            sleep(POLL_SECONDS)

    def describe(self, awaited: str | None) -> str:
        with self.lock:
            lines = self.output.last_lines()
        return "\n".join([f"no progress; waiting for {awaited}" if awaited else "no progress", "last output:", *lines])
