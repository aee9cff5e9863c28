"""The mock server: HTTP and HTTPS on one loopback port, scripted by the fixture, with a journal of every request."""

from __future__ import annotations

import re
import socket
import ssl
import struct
import time
from base64 import b64decode
from contextlib import suppress
from pathlib import Path
from threading import Lock, Thread
from typing import Any
from weakref import WeakSet

from .request import Request, read_request
from .response import render_response
from .routes import Router

REQUEST_BUDGET = 2000
UNSCRIPTED_REPEATS = 5
TLS_HANDSHAKE = b"\x16"


class Mock:
    def __init__(self, routes: list[dict[str, Any]], tls_folder: Path) -> None:
        self.journal: list[dict[str, Any]] = []
        # The reason, once the client shows that it will not stop.
        self.gave_up: str | None = None
        self.hosts = [route["match"]["host"] for route in routes if "host" in route["match"]]
        self.router = Router(routes)
        self.lock = Lock()
        # A client names its host twice where the handshake needs a second try.
        self.turned_away: WeakSet[object] = WeakSet()
        self.certificate = ssl.PEM_cert_to_DER_cert((tls_folder / "server.pem").read_text().strip())
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(tls_folder / "server.pem", tls_folder / "server-key.pem")
        # A session ticket would race with a reset, and a client would see now one and now the other.
        self.tls.num_tickets = 0
        self.tls.set_alpn_protocols(["http/1.1"])
        self.tls.set_servername_callback(lambda client, host, _context: self.note_host(client, host or ""))
        self.listener = socket.create_server(("127.0.0.1", 0), backlog=511)
        self.port: int = self.listener.getsockname()[1]
        Thread(target=self.accept, daemon=True).start()

    def accept(self) -> None:
        while True:
            try:
                Thread(target=self.serve, args=(self.listener.accept()[0],), daemon=True).start()
            except (OSError, RuntimeError) as error:
                self.gave_up = self.gave_up or f"the program opened more connections than the mock can hold: {error}"
                return

    def serve(self, connection: socket.socket) -> None:
        # Whatever a client sends, and however it hangs up, the mock goes on.
        with suppress(OSError, EOFError, ValueError), connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            # A Python client connects first and starts TLS afterwards, so only its first byte tells which it speaks.
            if connection.recv(1, socket.MSG_PEEK) != TLS_HANDSHAKE:
                self.converse(connection, "http")
                return
            with self.tls.wrap_socket(connection, server_side=True) as secure:
                self.converse(secure, "https")

    def converse(self, connection: socket.socket, scheme: str) -> None:
        with connection.makefile("rb") as stream:
            while self.answer(connection, read_request(stream, scheme, connection.sendall)):
                pass

    def answer(self, connection: socket.socket, request: Request) -> bool:
        """Plays one reply, and says whether the connection is still open."""
        stays_open = True
        for step in self.record(request):
            if "respond" in step:
                data, stays_open = render_response(step["respond"], request)
                connection.sendall(data)
            elif "bytes" in step:
                connection.sendall(b64decode(step["bytes"]))
            elif "wait" in step:
                time.sleep(step["wait"] / 1000)
            elif "reset" in step:
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                return False
            if "close" in step or not stays_open:
                close_gently(connection)
                return False
        return True

    def record(self, request: Request) -> list[dict[str, Any]]:
        """Puts the request in the journal, and gives the steps that answer it."""
        entry: dict[str, Any] = {key: getattr(request, key) for key in ("method", "url", "headers", "body")}
        with self.lock:
            chosen = self.router.choose(request)
            reply = self.router.routes[chosen["route"]]["script"][chosen["reply"]] if chosen else {}
            statuses = [step["respond"]["status"] for step in reply.get("steps", []) if "respond" in step]
            entry.update(chosen or {"route": None, "reply": None, "source": "unscripted"})
            entry.update(status=statuses[0] if statuses else None, fault=reply.get("fault"))
            if not chosen and self.router.routes:
                entry["nearest_route"] = self.router.nearest(request)
            if len(self.journal) >= REQUEST_BUDGET:
                self.gave_up = self.gave_up or f"the program made more than {REQUEST_BUDGET} requests"
            else:
                self.journal.append(entry)
            if chosen:
                return list(reply["steps"])
            if sum(each["url"] == request.url and each["route"] is None for each in self.journal) >= UNSCRIPTED_REPEATS:
                asked = f"{request.method} {request.url}"
                self.gave_up = self.gave_up or f"the program keeps asking for {asked}, which no route matches"
        return [{"respond": {"status": 501, "json": {"error": f"faultcase: no route for {request.url}"}}}]

    def note_host(self, client: object, host: str) -> None:
        """A client that our certificate does not fit is about to hang up, so this is all that we see of it."""
        name = host.lower().encode()
        # How a certificate lists a DNS name. The standard library has no public parser.
        listed = (b"\x82" if len(name) < 128 else b"\x82\x81") + bytes([len(name) % 256]) + name
        if re.fullmatch(r"[\w.-]+", host) and listed not in self.certificate and client not in self.turned_away:
            self.turned_away.add(client)
            self.record(Request("CONNECT", "https", host.lower(), "/", "", {}, ""))


def close_gently(connection: socket.socket) -> None:
    """Closing with unread data would send a reset, so it ends its own side and waits for the client's."""
    if isinstance(connection, ssl.SSLSocket):
        # Sends close_notify without waiting for the client's.
        connection.setblocking(False)
        with suppress(OSError):
            connection.unwrap()
        connection.setblocking(True)
    connection.shutdown(socket.SHUT_WR)
    while connection.recv(65536):
        pass
