"""Works out the program's time once, so that every process that it starts has the same."""

from __future__ import annotations

import re
import time
from datetime import datetime, timezone
from typing import Any


def resolve_clock(clock: dict[str, Any]) -> dict[str, float]:
    now = time.time()
    start = (parse_time(clock["start"]) if "start" in clock else now) + clock.get("skew", 0)
    return {"frozen_at": start} if clock.get("frozen") else {"offset": start - now}


def parse_time(text: str) -> float:
    """Before 3.11, Python reads neither a Z nor a fraction of any length. A time with no zone is in UTC."""
    padded = re.sub(r"\.(\d+)", lambda fraction: f".{fraction[1]:0<6.6}", text.replace("Z", "+00:00"))
    moment = datetime.fromisoformat(padded)
    return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()
