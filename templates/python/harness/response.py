"""Turns a `respond` step into bytes. They are the same on every Python, since an error message may quote them."""

from __future__ import annotations

import json
from base64 import b64decode
from decimal import Decimal
from http import HTTPStatus
from typing import Any

from .request import Request
from .routes import as_list

# Python has reworded some of these between releases.
REASONS = {
    **{status.value: status.phrase for status in HTTPStatus},
    413: "Payload Too Large",
    414: "URI Too Long",
    416: "Range Not Satisfiable",
    418: "I'm a Teapot",
    422: "Unprocessable Entity",
    509: "Bandwidth Limit Exceeded",
}


def render_response(response: dict[str, Any], request: Request) -> tuple[bytes, bool]:
    """Gives the bytes, and whether the connection stays open after them."""
    status, body = response["status"], body_of(response)
    fields = {"content-type": ("content-type", ["application/json"])} if "json" in response else {}
    for name, value in response.get("headers", {}).items():
        fields[name.lower()] = (name, as_list(value))

    def says(name: str, word: str) -> bool:
        return name in fields and word in ",".join(fields[name][1]).lower()

    asked = request.headers.get("connection", "").lower()
    is_modern = request.version == "1.1"
    stays_open = "close" not in asked if is_modern else "keep-alive" in asked and "content-length" in fields
    if "connection" in fields:
        stays_open = not says("connection", "close")
    else:
        fields["connection"] = ("Connection", ["keep-alive" if stays_open else "close"])

    if request.method == "HEAD" or status in (204, 304):
        body = b""
    elif says("transfer-encoding", "chunked"):
        body = (b"%x\r\n%b\r\n" % (len(body), body) if body else b"") + b"0\r\n\r\n"
    elif is_modern and "transfer-encoding" not in fields:
        fields.setdefault("content-length", ("Content-Length", [str(len(body))]))
    lines = [f"{name}: {value}" for name, values in fields.values() for value in values]
    reason = response.get("reason", REASONS.get(status, "unknown"))
    head = "\r\n".join([f"HTTP/1.1 {status} {reason}", *lines, "", ""])
    return head.encode("latin-1") + body, stays_open


def body_of(response: dict[str, Any]) -> bytes:
    if "base64" in response:
        return b64decode(response["base64"])
    text: str = to_json(response["json"]) if "json" in response else response.get("text", "")
    return text.encode(errors="backslashreplace")


def to_json(value: object) -> str:
    """Compact, and with numbers as JavaScript writes them: a fixture's `json` is defined by that."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{to_json(key)}:{to_json(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(to_json, value)) + "]"
    if not isinstance(value, float):
        return json.dumps(value, ensure_ascii=False)
    if value == 0:
        return "0"
    if 1e-6 <= abs(value) < 1e21:
        return format(Decimal(repr(value)), "f").removesuffix(".0")
    return repr(value).replace("e-0", "e-")
