"""One of the mock's connections, and what the watchdog needs to know of them all."""

from __future__ import annotations

import socket
import ssl
import struct
from contextlib import suppress
from io import RawIOBase
from time import monotonic
from typing import Any

from .journal import Entry

READ_BYTES = 64 * 1024


class Traffic:
    def __init__(self) -> None:
        self.moved_at = 0.0
        self.wires: list[Wire] = []

    def moved(self) -> None:
        self.moved_at = monotonic()

    def resumes_before(self, time: float) -> bool:
        return any(wire.resumes_at is not None and wire.resumes_at < time for wire in list(self.wires))


class Wire(RawIOBase):
    def __init__(self, connection: socket.socket, traffic: Traffic) -> None:
        self.connection = connection
        self.traffic = traffic
        # What the client sent during a wait.
        self.early = bytearray()
        self.resumes_at: float | None = None
        # Its latest request, and whether the reply is still being played.
        self.entry: Entry | None = None
        self.is_replying = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.early[: len(buffer)] or self.connection.recv(len(buffer))
        del self.early[: len(data)]
        buffer[: len(data)] = data
        if data:
            self.traffic.moved()
        return len(data)

    def send(self, data: bytes) -> None:
        self.connection.sendall(data)
        self.traffic.moved()

    def wait(self, seconds: float) -> None:
        """Raises EOFError as soon as the client hangs up."""
        end = self.resumes_at = monotonic() + seconds
        try:
            while (left := end - monotonic()) > 0:
                self.connection.settimeout(left)
                with suppress(socket.timeout):
                    data = self.connection.recv(READ_BYTES)
                    if not data:
                        raise EOFError
                    self.early += data
        finally:
            self.resumes_at = None
            self.connection.settimeout(None)

    def reset_on_close(self) -> None:
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    def close_gently(self) -> None:
        """Closing with unread data would send a reset, so it ends its own side and waits for the client's."""
        if isinstance(self.connection, ssl.SSLSocket):
            # Sends close_notify without waiting for the client's.
            self.connection.setblocking(False)
            with suppress(OSError):
                self.connection.unwrap()
            self.connection.setblocking(True)
        self.connection.shutdown(socket.SHUT_WR)
        while self.connection.recv(READ_BYTES):
            pass
