"""Turns every outbound connection to the mock, below TLS and HTTP, so that names, certificates and sockets are real."""

from __future__ import annotations

import re
import socket
import ssl
from collections.abc import Callable
from typing import Any

LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1?|0\.0\.0\.0", re.IGNORECASE)
# What every mocked name resolves to. Clients keep their own port, so the address is what marks the connection.
MOCKED = "127.255.255.254"


def install(port: int, hosts: list[str], authority: str) -> None:
    def is_mocked(host: str | bytes | None, asked_port: object) -> bool:
        """The program may run a server of its own, so loopback is left alone unless the fixture names it."""
        name = (host.decode() if isinstance(host, bytes) else host) or "localhost"
        if name == MOCKED or not LOOPBACK.fullmatch(name):
            return True
        name = f"[{name}]" if ":" in name else name
        return f"{name}:{asked_port}" in hosts or (str(asked_port) in ("80", "443") and name in hosts)

    def getaddrinfo(original: Callable[..., Any]) -> Callable[..., Any]:
        def resolve(host: Any, port: Any, family: int = 0, type: int = 0, proto: int = 0, flags: int = 0) -> Any:
            if is_mocked(host, port):
                return original(MOCKED, port, socket.AF_INET, type, proto, socket.AI_NUMERICHOST)
            return original(host, port, family, type, proto, flags)

        return resolve

    def gethostbyname(original: Callable[..., Any]) -> Callable[..., Any]:
        return lambda host: MOCKED if is_mocked(host, None) else original(host)

    def connect(original: Callable[..., Any]) -> Callable[..., Any]:
        loopback = {socket.AF_INET: "127.0.0.1", socket.AF_INET6: "::ffff:127.0.0.1"}

        def redirected(self: socket.socket, address: Any) -> Any:
            if self.family in loopback and isinstance(address, tuple) and is_mocked(*address[:2]):
                address = (loopback[self.family], port)
            return original(self, address)

        return redirected

    def load_verify_locations(original: Callable[..., Any]) -> Callable[..., Any]:
        # Many clients bring a list of authorities of their own, and read no variable.
        def load(self: ssl.SSLContext, *args: Any, **kwargs: Any) -> None:
            original(self, *args, **kwargs)
            original(self, authority)

        return load

    for owner, name, wrap in (
        (socket, "getaddrinfo", getaddrinfo),
        (socket, "gethostbyname", gethostbyname),
        (socket.socket, "connect", connect),
        (socket.socket, "connect_ex", connect),
        (ssl.SSLContext, "load_verify_locations", load_verify_locations),
    ):
        setattr(owner, name, wrap(getattr(owner, name)))
