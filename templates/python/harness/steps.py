"""Plays the steps of one reply on its connection."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, Literal

from .request import Request
from .response import body_of, render_response
from .wire import Wire

BATCH_BYTES = 64 * 1024
STATUS_LINE = re.compile(rb"HTTP/\d(?:\.\d)? (\d{3})(?!\d)")
STATUS_LINE_BYTES = 16


def play_steps(steps: list[dict[str, Any]], request: Request, wire: Wire) -> Literal["open", "close", "reset"]:
    """Gives what is to become of the connection. Raises OSError or EOFError where the client left before the end."""
    for step in steps:
        if "respond" in step:
            data, stays_open = render_response(step["respond"], request)
            wire.send(data)
            if not stays_open:
                return "close"
        elif "bytes" in step:
            for batch in batches_of(step["bytes"]):
                wire.send(batch)
        elif "wait" in step:
            wire.wait(step["wait"] / 1000)
        else:
            return "close" if "close" in step else "reset"
    return "open"


def status_of(steps: list[dict[str, Any]]) -> int | None:
    """The status that the client will read."""
    start = b""
    for step in steps:
        if "respond" in step:
            return int(step["respond"]["status"])
        if "bytes" in step and len(start) < STATUS_LINE_BYTES:
            start += body_of(step["bytes"])[:STATUS_LINE_BYTES]
    line = STATUS_LINE.match(start)
    return int(line[1]) if line else None


def batches_of(data: dict[str, Any]) -> Iterator[bytes]:
    """Repeated bytes may come to more than fits in memory."""
    piece = body_of(data)
    together = BATCH_BYTES // (len(piece) or 1) + 1
    for left in range(data.get("times", 1), 0, -together):
        yield piece * min(left, together)
