"""Asks the mock what becomes of a lookup or a connection, and fails it as the network would."""

from __future__ import annotations

import _socket
import errno
import json
import os
import socket
from collections.abc import Callable
from typing import Any
from weakref import WeakSet

LOOKUP_ERRORS = {
    "dns_not_found": (socket.EAI_NONAME, "Name or service not known"),
    "dns_try_again": (socket.EAI_AGAIN, "Temporary failure in name resolution"),
}


class Gate:
    def __init__(self, ports: dict[str, int], gated: list[str]) -> None:
        self.ports = ports
        self.gated = gated
        # The kernel takes minutes to time out, so these are refused, and the error is renamed.
        self.timing_out: WeakSet[socket.socket] = WeakSet()

    def look_up(self, name: str, port: object) -> None:
        if fault := self.ask(True, name, port):
            raise socket.gaierror(*LOOKUP_ERRORS[fault])

    def port_for(self, client: socket.socket, name: str, port: object) -> int:
        fault = self.ask(False, name, port)
        if fault == "connect_timeout":
            self.timing_out.add(client)
        return self.ports[fault or "healthy"]

    def ask(self, is_lookup: bool, name: str, port: object) -> str:
        number = {"https": "443", "http": "80"}.get(str(port), str(port or 443))
        host = name.lower() if number in ("80", "443") else f"{name.lower()}:{number}"
        if host not in self.gated:
            return ""
        # Beneath the class that is redirected.
        gate = _socket.socket()
        try:
            gate.settimeout(None)
            gate.connect(("127.0.0.1", self.ports["gate"]))
            gate.sendall(f"{json.dumps([is_lookup, host, number])}\n".encode())
            return gate.recv(100).decode()
        finally:
            gate.close()

    def renaming_refusal(self, original: Callable[..., Any]) -> Callable[..., Any]:
        """For each method of a socket that may raise or return the result of connecting."""

        def call(client: socket.socket, *args: Any) -> Any:
            try:
                result = original(client, *args)
            except ConnectionRefusedError:
                if client not in self.timing_out:
                    raise
            else:
                return errno.ETIMEDOUT if result == errno.ECONNREFUSED and client in self.timing_out else result
            raise OSError(errno.ETIMEDOUT, os.strerror(errno.ETIMEDOUT))

        return call
