"""Decides which of the program's connections fail before they can carry a request."""

from __future__ import annotations

import math
import socket
from typing import Any

LOOPBACK = ("127.0.0.1", 0)
# More than a backlog of one can hold.
QUEUE_FILLERS = 4


class Gate:
    def __init__(self, connections: list[dict[str, Any]]) -> None:
        self.rules = [{**rule, "host": rule["host"].lower(), "seen": 0} for rule in connections]
        self.held: list[socket.socket] = []

    def choose(self, is_lookup: bool, host: str, may_be_secure: bool) -> dict[str, Any] | None:
        """The entry of `connections` that fails this lookup or connection, if any does."""
        for rule in self.rules:
            fault, after = rule["fault"], rule.get("after", 0)
            applies = fault.startswith("dns_") == is_lookup and (may_be_secure or not is_certificate_fault(fault))
            if rule["host"] == host and applies:
                rule["seen"] += 1
                if after < rule["seen"] <= after + rule.get("times", math.inf):
                    return rule
        return None

    def closed_port(self) -> int:
        """It is bound, so that nothing else can listen there."""
        closed = self.hold(socket.socket())
        closed.bind(LOOPBACK)
        return int(closed.getsockname()[1])

    def silent_port(self) -> int:
        """The kernel ignores a connection to a listener whose queue is full."""
        address = self.hold(socket.create_server(LOOPBACK, backlog=1)).getsockname()
        for _ in range(QUEUE_FILLERS):
            filler = self.hold(socket.socket())
            filler.setblocking(False)
            filler.connect_ex(address)
        return int(address[1])

    def hold(self, opened: socket.socket) -> socket.socket:
        self.held.append(opened)
        return opened


def is_certificate_fault(fault: str) -> bool:
    return fault.endswith(("_certificate", "_chain"))
