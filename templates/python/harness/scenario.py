"""Runs a scenario. This process is the mock and the judge; the code under test runs in a child process."""

from __future__ import annotations

import json
import os
import shutil
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from .deliveries import answers_to
from .failure import first_line
from .judge import Expected, Judgement, judge
from .lines import executed_ranges
from .mock import Mock
from .program import Program, run_program

ROOT = Path(__file__).resolve().parent.parent
DEFAULT_DEADLINE_SECONDS = 170
REQUESTS_IN_FULL = 200
BODY_REPORTED = 8192
OUTPUT_REPORTED = 2 * 1024 * 1024


def scenario(**spec: Any) -> NoReturn:
    """Exits 0 when the scenario passes, 1 when it fails and 2 when the harness itself broke.

    entry         the file to run
    args, env     its arguments and variables
    stdin         what is typed to it
    expect        what a fixed program does: {prints, sends, writes}
    reference     the same, where it may also log errors on the way
    control       the same, against the fixture's control routes
    throws        the error with which it must end, or False for none
    absent        texts that it must no longer print
    must_run      [module, function] pairs that must still execute
    must_request  whether it must still call the server
    tolerate      logged errors that are not this failure
    plain_errors  whether a line of the form `Type: message`, with no traceback, is a logged error
    clock         the program's time: {start, skew, frozen}
    seed          makes the random module repeat itself
    stall_seconds with no progress for this long, the program has hung
    heartbeats    a line that holds one of these texts is no progress
    check         your own assertions, given .stdout, .stderr, .requests and .files; it raises to fail
    """
    try:
        code = 0 if play(**spec) else 1
    except BaseException as error:
        say(f"the harness broke: {error!r}\n{traceback.format_exc()}")
        code = 2
    with suppress(OSError):
        sys.stdout.flush()
    # The mock's threads may be in the middle of a wait.
    os._exit(code)


def play(control: dict[str, Any] | None = None, **spec: Any) -> bool:
    program = Program(**{key: spec.pop(key) for key in Program._fields if key in spec})
    fixture = json.loads((ROOT / "fixture.json").read_bytes())
    server, expected = fixture, Expected(**spec)
    if os.environ.get("FAULTCASE_SCENARIO") == "control":
        if control is None or "control" not in fixture:
            raise ValueError("this scenario has no control")
        server, expected = fixture["control"], Expected(reference=control)
    deliveries = server.get("deliveries", [])
    # The verifier adds this file when it runs the program against another server.
    settings = ROOT / "variation.json"
    variation = json.loads(settings.read_bytes()) if settings.exists() else {}
    if variation:
        clock = program.clock or {}
        program = program._replace(clock={**clock, "skew": clock.get("skew", 0) + variation["skew"]}, skips_pauses=True)
    if "stall_seconds" in variation:
        program = program._replace(stall_seconds=variation["stall_seconds"], ignores_timers=True)
    mock = Mock(server, ROOT / "tls", variation.get("most_tries"))
    deadline = float(os.environ.get("FAULTCASE_DEADLINE_SECONDS") or 0) or DEFAULT_DEADLINE_SECONDS
    run = run_program(ROOT, program, mock, deliveries, deadline)
    journal = list(mock.journal.entries)
    judgement = judge(expected, deliveries, run, journal)

    report: dict[str, Any] = {
        "oracle": judgement.oracle,
        "runtime_version": ".".join(map(str, sys.version_info[:3])),
        "requests": [reported(index, request) for index, request in enumerate(journal)],
        "stdout": run.stdout[:OUTPUT_REPORTED],
        "files": run.files,
        "logged": judgement.logged,
        "ran": judgement.ran,
        "executed": executed_ranges(run),
        "exited_at": run.exited_at,
        "ended": "stopped" if run.stopped else "failed" if run.code or run.errors["stray"] else "cleanly",
        "skipped": run.skipped,
        "timer_due_in": run.timer_due_in,
        "unmet": judgement.unmet,
        **judgement.stated,
    }
    if deliveries:
        report["deliveries"] = [answer.status for answer in answers_to(deliveries, run)]
    publish(os.environ.get("FAULTCASE_OBSERVED"), judgement.failure)
    publish(os.environ.get("FAULTCASE_REPORT"), report)
    print_summary(journal, judgement)
    return judgement.failure is None


def reported(index: int, request: dict[str, Any]) -> dict[str, Any]:
    in_full = index < REQUESTS_IN_FULL and len(request["body"]) <= BODY_REPORTED
    return {key: value for key, value in request.items() if in_full or key not in ("headers", "body")}


def publish(path: str | None, value: dict[str, Any] | None) -> None:
    """Whatever the program may have put at the path goes first."""
    if not path:
        return
    shutil.rmtree(path, ignore_errors=True)
    # A file that is mounted there can still be written.
    with suppress(OSError):
        os.unlink(path)
    if value:
        Path(path).write_text(json.dumps(value), encoding="ascii")


def print_summary(journal: list[dict[str, Any]], judgement: Judgement) -> None:
    for request in journal:
        asked = f"{request['method']} {request['url']}"
        if request["source"] == "unscripted":
            say(f"{asked} -> no route (nearest: {request.get('nearest_route', 'none')})")
        else:
            fault = f"fault {request['fault']}, " if request["fault"] else ""
            say(f"{asked} -> {request['status'] or 'no response'} ({fault}{request['source']})")
    failure = judgement.failure
    if failure is None:
        say(f"PASS (oracle: {judgement.oracle})")
        return
    if failure["exception_type"] == "faultcase.CheckFailed":
        for line in judgement.unmet[1:]:
            say(line)
    say(f"FAIL {failure['exception_type']}: {first_line(failure['message'])}")


def say(line: str) -> None:
    print(f"[faultcase] {line}", file=sys.stderr, flush=True)
