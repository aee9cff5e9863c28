"""Decides whether a run passed: it ended cleanly, no failure was recorded, and the oracle holds."""

from __future__ import annotations

import signal
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from .deliveries import unmet_deliveries
from .failure import errors_in_output, first_line, summarise, to_failure
from .journal import is_answered
from .oracles import matches, modules_that_ran, quoted, unmet_must_run, unmet_reference
from .run import Error, Run


class Expected(NamedTuple):
    reference: dict[str, Any] | None = None
    expect: dict[str, Any] | None = None
    absent: Sequence[str] = ()
    throws: str | bool | None = None
    check: Callable[[SimpleNamespace], object] | None = None
    must_run: Sequence[Sequence[str]] = ()
    must_request: bool = False
    tolerate: Sequence[str] = ()
    plain_errors: bool = False


class Judgement(NamedTuple):
    oracle: str
    # None when the run passed.
    failure: dict[str, Any] | None
    unmet: list[str]
    ran: list[Sequence[str]]
    logged: list[str]
    # What became of `expect` and `absent`, for the report.
    stated: dict[str, list[str]]


def judge(expected: Expected, deliveries: list[dict[str, Any]], run: Run, journal: list[dict[str, Any]]) -> Judgement:
    oracle = "asserted" if expected.check else "no_failure" if expected.reference is None else "reference"
    ran = modules_that_ran(expected.must_run, run)
    stated = {}
    if expected.expect is not None:
        stated["unmet_expect"] = unmet_reference(expected.expect, run, journal)
    if expected.absent:
        stated["still_printed"] = [text for text in expected.absent if text in run.stdout or text in run.stderr]
    unmet = [
        *([] if run.finished else ["the program was cut short before it could finish"]),
        *(wrong_output(text, expected.expect or {}) for text in stated.get("still_printed", [])),
        *unmet_deliveries(deliveries, run),
        *unmet_reference(expected.reference or {}, run, journal),
        *unmet_must_run(expected.must_run, expected.must_request, ran, run, journal),
        *stated.get("unmet_expect", []),
        *(unmet_check(expected.check, run, journal) if expected.check else []),
    ]
    logged = logged_errors(run, expected.plain_errors)
    unexpected, stray = (
        [error for error in errors if summarise(error) not in expected.tolerate]
        for errors in (logged, run.errors["stray"])
    )
    # A right fix may log the error while it retries, so a logged error alone fails only where nothing shows success.
    may_log = run.code == 0 and not unmet and (oracle != "no_failure" or recovered(journal))
    # Python exits 0 after a thread or a task has died, but nobody handled that error.
    errors = run.errors["thrown"] or stray or ([] if may_log or run.stopped else unexpected)
    failure = to_failure(errors[-1], run) if errors else failure_of_ours(run, unmet, bool(stated.get("still_printed")))
    if expected.throws is not None:
        headline = f"{failure['exception_type']}: {first_line(failure['message'])}" if failure else ""
        is_stated = matches(f"{{*}}{expected.throws}{{*}}", headline) if expected.throws else not failure
        wanted = f"throw {quoted(str(expected.throws))}" if expected.throws else "end cleanly"
        missing = [] if is_stated else [f"it did not {wanted}"]
        unmet += missing
        stated["unmet_expect"] = [*stated.get("unmet_expect", []), *missing]
        if is_stated or not failure:
            failure = {"exception_type": "faultcase.CheckFailed", "message": unmet[0], "frames": []} if unmet else None
    summaries = dict.fromkeys(map(summarise, [*logged, *run.errors["stray"]]))
    return Judgement(oracle, failure, unmet, ran, list(summaries), stated)


def wrong_output(text: str, expect: dict[str, Any]) -> str:
    prints = expect.get("prints", [])
    if len(prints) == 1:
        return f"It prints {quoted(text)} for {quoted(prints[0])}"
    return f"it still prints {quoted(text)}"


def failure_of_ours(run: Run, unmet: list[str], still_prints: bool) -> dict[str, Any] | None:
    if run.stopped:
        return to_failure(run.stopped, run)
    if run.code < 0:
        names = {each.value: each.name for each in signal.Signals}
        kind, message = "faultcase.Exit", f"killed by {names.get(-run.code, -run.code)}"
    # A program may log its error's message and then exit, and the message says more.
    elif run.code > 0 and not still_prints:
        kind, message = "faultcase.Exit", f"exited with code {run.code}"
    elif unmet:
        kind, message = "faultcase.CheckFailed", unmet[0]
    else:
        return None
    return {"exception_type": kind, "message": message, "frames": []}


def logged_errors(run: Run, plain_errors: bool) -> list[Error]:
    """Errors that were caught and logged, the best described last."""
    recorded = [error for errors in run.errors.values() for error in errors]
    headlines = [each for error in recorded for each in [(error.type, error.message), *error.causes]]
    known = {first_line(message) for _, message in headlines}
    # A group's message holds its first member, and a traceback may add a suggestion to a message.
    known.update(line.partition(": ")[2] for _, message in headlines for line in message.split("\n")[1:])
    printed = [
        error
        for error in errors_in_output(run.judged)
        if first_line(error.message).split(". Did you ")[0] not in known
        # Without a traceback it may be anything, such as the server's data, unless the customer's error was logged so.
        and (error.frames or plain_errors)
    ]
    return [*sorted(printed, key=lambda error: bool(error.frames)), *run.errors["logged"]]


def recovered(journal: list[dict[str, Any]]) -> bool:
    """Whether there was a fault, and every request that met one was later sent again and answered."""
    waiting: set[object] = set()
    for request in journal:
        url = urlsplit(request["url"])
        # Any answer from its host makes up for a connection that failed.
        target = url.netloc if request["method"] == "CONNECT" else (request["method"], url.path, url.query)
        if is_answered(request):
            waiting -= {target, url.netloc}
        elif request["fault"]:
            waiting.add(target)
    return not waiting and any(request["fault"] and not is_answered(request) for request in journal)


def unmet_check(check: Callable[[SimpleNamespace], object], run: Run, journal: list[dict[str, Any]]) -> list[str]:
    try:
        result = check(SimpleNamespace(stdout=run.stdout, stderr=run.stderr, files=run.files, requests=journal))
    except (Exception, SystemExit) as error:
        return [str(error) or f"the check raised {type(error).__name__}"]
    if hasattr(result, "__await__"):
        raise TypeError("the check must be a plain function, or its assertions never run")
    # None is what a function of assertions returns.
    return [] if result or result is None else ["the check returned false"]
