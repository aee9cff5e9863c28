"""The mock as a client: sends the fixture's deliveries to the program, and says which were answered wrongly."""

from __future__ import annotations

from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from typing import Any

from .run import Answer, Run
from .watchdog import Watchdog

BODY_SHOWN = 200
# Many handlers turn a forged request down by letting the check's error go uncaught.
STATUS_CLASSES = {"accepted": (2,), "rejected": (4, 5)}
NEVER_LISTENED = "the program never listened on a port, so nothing could be delivered"


def deliver(deliveries: list[dict[str, Any]], address: tuple[str, int], run: Run, watchdog: Watchdog) -> None:
    """Sends each in turn, noting in `run` the one that is `delivering`, and its answer."""
    # What it logs as it starts belongs to no delivery.
    watchdog.rest()
    for delivery in deliveries:
        run.delivering = delivery
        watchdog.traffic.moved()
        run.answers.append(send(delivery, *address))
        watchdog.traffic.moved()
        watchdog.rest()


def send(delivery: dict[str, Any], host: str, port: int) -> Answer:
    body = delivery.get("text", "").encode(errors="replace")
    headers = {"Host": f"localhost:{port}", "Connection": "close", "Content-Length": len(body)}
    fields = {name.lower(): (name, value) for name, value in (headers | delivery.get("headers", {})).items()}
    status, start = None, b""
    with suppress(OSError, HTTPException), closing(HTTPConnection(host, port)) as connection:
        connection.putrequest(delivery["method"], delivery["path"], skip_host=True, skip_accept_encoding=True)
        for name, value in fields.values():
            connection.putheader(name, value)
        connection.endheaders(body)
        response = connection.getresponse()
        status = response.status
        start = response.read()[: 4 * BODY_SHOWN]
    return Answer(status, start.decode(errors="replace")[:BODY_SHOWN])


def unmet_deliveries(deliveries: list[dict[str, Any]], run: Run) -> list[str]:
    if deliveries and not run.listening:
        return [NEVER_LISTENED]
    unmet = []
    for delivery, (status, body) in zip(deliveries, answers_to(deliveries, run)):
        if (status or 0) // 100 not in STATUS_CLASSES[delivery["expect"]]:
            answer = " ".join([str(status), *body.split()]) if status else "no answer"
            unmet.append(f"{delivery['method']} {delivery['path']} should be {delivery['expect']}, but got {answer}")
    return unmet


def answers_to(deliveries: list[dict[str, Any]], run: Run) -> list[Answer]:
    return (run.answers + [Answer(None, "")] * len(deliveries))[: len(deliveries)]
