"""Describes an exception as a traceback prints it, since that is what the customer's log holds."""

from __future__ import annotations

import traceback
from typing import Any

MESSAGE_KEPT = 64 * 1024
MOST_CAUSES = 10
TOO_DEEP = "maximum recursion depth exceeded"


def describe(error: BaseException) -> dict[str, Any]:
    frames = [[frame.f_code.co_filename, frame.f_code.co_name] for frame, _ in traceback.walk_tb(error.__traceback__)]
    chain = [error]
    while len(chain) <= MOST_CAUSES:
        last = chain[-1]
        cause = last.__cause__ if last.__cause__ is not None or last.__suppress_context__ else last.__context__
        if cause is None or any(cause is each for each in chain):
            break
        chain.append(cause)
    causes = [[type_of(cause), message_of(cause)] for cause in chain[1:]]
    return {"type": type_of(error), "message": message_of(error), "frames": frames, "causes": causes}


def type_of(error: BaseException) -> str:
    kind = type(error)
    return (
        kind.__qualname__ if kind.__module__ in ("__main__", "builtins") else f"{kind.__module__}.{kind.__qualname__}"
    )


def message_of(error: BaseException) -> str:
    try:
        lines = [
            str(error.msg if isinstance(error, SyntaxError) else error),
            *map(str, getattr(error, "__notes__", ())),
        ]
    except Exception:
        lines = ["<exception str() failed>"]
    # The rest says only at which instruction the limit was met, and tracing moves that.
    if isinstance(error, RecursionError) and lines[0].startswith(TOO_DEEP):
        lines[0] = TOO_DEEP
    # A group's own message is the same for every failure inside it, so its first member follows.
    if any(kind.__name__ == "BaseExceptionGroup" for kind in type(error).__mro__):
        for member in getattr(error, "exceptions", ())[:1]:
            lines.append(f"{type_of(member)}: {message_of(member)}")
    return "\n".join(lines).strip()[:MESSAGE_KEPT]
