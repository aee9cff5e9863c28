"""The mock server: HTTP and HTTPS on loopback, scripted by the fixture, with a journal of every request."""

from __future__ import annotations

import json
import re
import socket
import ssl
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from io import BufferedReader
from pathlib import Path
from threading import Lock, Thread
from typing import Any
from weakref import WeakSet

from .connections import LOOPBACK, Gate, is_certificate_fault
from .journal import Entry, Journal, is_answered
from .request import Request, read_request
from .routes import Router
from .steps import play_steps, status_of
from .wire import Traffic, Wire

TLS_HANDSHAKE = b"\x16"
POLL_SECONDS = 0.005
LOCAL_HOST = re.compile(r"(localhost|127(\.\d+){3}|\[::1?\]|0\.0\.0\.0)(:\d+)?", re.IGNORECASE)


class Mock:
    def __init__(self, server: dict[str, Any], tls_folder: Path, most_tries: int | None = None) -> None:
        self.journal = Journal(most_tries)
        self.traffic = Traffic()
        self.router = Router(server["routes"])
        self.gate = Gate(server.get("connections", []))
        # The preload asks the gate about these.
        self.gated = list(dict.fromkeys(rule["host"] for rule in self.gate.rules))
        named = {route["match"].get("host", "") for route in server["routes"]} | set(self.gated)
        # These reach the program in a variable, which holds little. Any other host is mocked without being named.
        self.hosts = sorted(host for host in named if LOCAL_HOST.fullmatch(host))
        self.lock = Lock()
        # A client names its host twice where the handshake needs a second try.
        self.turned_away: WeakSet[object] = WeakSet()
        self.certificate = ssl.PEM_cert_to_DER_cert((tls_folder / "server.pem").read_text().strip())
        tls = tls_context(tls_folder, "server")
        tls.set_servername_callback(lambda client, host, _context: self.note_host(client, host or ""))
        self.ports = {"healthy": self.listen(partial(self.serve, tls)), "gate": self.listen(self.admit)}
        for fault in {rule["fault"] for rule in self.gate.rules}:
            if is_certificate_fault(fault):
                self.ports[fault] = self.listen(partial(self.serve, tls_context(tls_folder, fault)))
            else:
                self.ports[fault] = self.gate.silent_port() if fault == "connect_stall" else self.gate.closed_port()

    def listen(self, serve: Callable[[socket.socket], None]) -> int:
        listener = socket.create_server(LOOPBACK, backlog=511)

        def serve_quietly(connection: socket.socket) -> None:
            # Whatever a client sends, and however it hangs up, the mock goes on.
            with suppress(OSError, EOFError, ValueError), connection:
                serve(connection)

        def accept() -> None:
            try:
                while True:
                    Thread(target=serve_quietly, args=(listener.accept()[0],), daemon=True).start()
            except (OSError, RuntimeError) as error:
                self.journal.give_up(f"the program opened more connections than the mock can hold: {error}")

        Thread(target=accept, daemon=True).start()
        return int(listener.getsockname()[1])

    def admit(self, connection: socket.socket) -> None:
        """Tells the preload the fault of a lookup or a connection, or nothing."""
        with connection.makefile("rb") as stream:
            is_lookup, host, port = json.loads(stream.readline())
        with self.lock:
            self.traffic.moved()
            rule = self.gate.choose(is_lookup, host, may_be_secure=port != "80")
            if rule:
                # The client has not yet said which it speaks.
                scheme = "https" if port.endswith("443") or is_certificate_fault(rule["fault"]) else "http"
                outcome = {"source": rule["source"]["kind"], "fault": rule["fault"]}
                self.journal.add(Request("CONNECT", scheme, host, "/", "", {}, ""), outcome)
        connection.sendall(rule["fault"].encode() if rule else b"")

    def serve(self, tls: ssl.SSLContext, connection: socket.socket) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # A Python client connects first and starts TLS afterwards, so only its first byte tells which it speaks.
        if connection.recv(1, socket.MSG_PEEK) != TLS_HANDSHAKE:
            self.converse(Wire(connection, self.traffic), "http")
            return
        with tls.wrap_socket(connection, server_side=True) as secure:
            self.converse(Wire(secure, self.traffic), "https")

    def converse(self, wire: Wire, scheme: str) -> None:
        stream: BufferedReader = BufferedReader(wire)
        ending = "open"
        self.traffic.wires.append(wire)
        try:
            while ending == "open":
                request = read_request(stream, scheme, wire.send)._replace(reused=wire.entry is not None)
                wire.is_replying = True
                wire.entry, reply = self.record(request)
                ending = play_steps(reply["steps"], request, wire)
                if reply.get("usable"):
                    wire.entry["taken"] = True
                wire.is_replying = False
        finally:
            self.traffic.wires.remove(wire)
        if ending == "reset":
            wire.reset_on_close()
        else:
            wire.close_gently()

    def record(self, request: Request) -> tuple[Entry, dict[str, Any]]:
        """Puts the request in the journal, and gives the reply to it."""
        with self.lock:
            if chosen := self.router.choose(request):
                reply = self.router.routes[chosen["route"]]["script"][chosen["reply"]]
                outcome = {**chosen, "status": status_of(reply["steps"]), "fault": reply.get("fault")}
            else:
                error = {"error": f"faultcase: no route for {request.url}"}
                reply = {"steps": [{"respond": {"status": 501, "json": error}}]}
                outcome = {"nearest_route": self.router.nearest(request)} if self.router.routes else {}
            return self.journal.add(request, {**outcome, "connections": len(self.traffic.wires)}), reply

    def note_host(self, client: object, host: str) -> None:
        """A client that our certificate does not fit is about to hang up, so this is all that we see of it."""
        name = host.lower().encode()
        # How a certificate lists a DNS name. The standard library has no public parser.
        listed = (b"\x82" if len(name) < 128 else b"\x82\x81") + bytes([len(name) % 256]) + name
        if re.fullmatch(r"[\w.-]+", host) and listed not in self.certificate and client not in self.turned_away:
            self.turned_away.add(client)
            request = Request("CONNECT", "https", host.lower(), "/", "", {}, "")
            with self.lock:
                self.journal.add(request, {"nearest_route": self.router.nearest(request)} if self.router.routes else {})

    def awaited(self) -> Entry | None:
        """The request that has waited longest for its reply, or else the last, if a fault left it open."""
        wires = list(self.traffic.wires)
        replying = {id(wire.entry) for wire in wires if wire.is_replying}
        left_open = {id(wire.entry) for wire in wires}
        entries = list(self.journal.entries)
        unfinished = [entry for entry in entries if id(entry) in replying] + [
            entry
            for entry in entries[-1:]
            if entry["fault"] == "connect_stall" or (id(entry) in left_open and not is_answered(entry))
        ]
        return unfinished[0] if unfinished else None

    def finish_replies(self, until: float) -> None:
        """The client may have read a reply's last byte before its thread could note that."""
        while time.monotonic() < until and any(wire.is_replying for wire in list(self.traffic.wires)):
            time.sleep(POLL_SECONDS)


def tls_context(folder: Path, certificate: str) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / f"{certificate}.pem", folder / "server-key.pem")
    # A session ticket would race with a reset, and a client would see now one and now the other.
    context.num_tickets = 0
    context.set_alpn_protocols(["http/1.1"])
    return context
