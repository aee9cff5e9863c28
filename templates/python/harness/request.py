"""Reads one HTTP/1 request from a connection."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from io import BufferedReader
from typing import NamedTuple
from urllib.parse import quote, urlsplit

LONGEST_LINE = 64 * 1024
BODY_BYTES_KEPT = 64 * 1024
REQUEST_LINE = re.compile(r"([A-Z-]+) (\S+) HTTP/(1\.[01])")
DEFAULT_PORTS = {"http": ":80", "https": ":443"}


class Request(NamedTuple):
    method: str
    scheme: str
    host: str
    path: str
    query: str
    headers: dict[str, str]
    body: str
    version: str = "1.1"
    # Whether its connection has carried a request before.
    reused: bool = False

    @property
    def url(self) -> str:
        return f"{self.scheme}://{self.host}{self.path}{'?' if self.query else ''}{self.query}"


def read_request(stream: BufferedReader, scheme: str, send: Callable[[bytes], object]) -> Request:
    """Raises EOFError when the client hangs up, and ValueError for what is not HTTP."""
    start = REQUEST_LINE.fullmatch(read_line(stream) or read_line(stream))
    if not start:
        raise ValueError("not an HTTP request")
    method, target, version = start.groups()
    headers = read_headers(stream)
    if headers.get("expect", "").lower() == "100-continue":
        send(b"HTTP/1.1 100 Continue\r\n\r\n")
    body = b""
    for piece in read_body(stream, headers):
        body += piece[: BODY_BYTES_KEPT - len(body)]

    url = urlsplit(f"{scheme}://{headers.get('host', 'unknown')}{target}" if target.startswith("/") else target)
    host = url.netloc.lower().removesuffix(DEFAULT_PORTS.get(url.scheme, ""))
    # As a URL parser would write them, so that a journal reads the same in every language.
    path = quote(without_dots(url.path), safe="!$%&'()*+,/:;=@[]^|")
    query = quote(url.query, safe="!$%&()*+,/:;=?@[\\]^`{|}")
    return Request(method, url.scheme, host, path, query, headers, body.decode(errors="replace"), version)


def read_line(stream: BufferedReader) -> str:
    line = stream.readline(LONGEST_LINE)
    if not line.endswith(b"\n"):
        raise EOFError
    return line.decode("latin-1").rstrip("\r\n")


def read_headers(stream: BufferedReader) -> dict[str, str]:
    headers: dict[str, str] = {}
    while line := read_line(stream):
        name, value = line.split(":", 1)
        name, value = name.lower(), value.strip()
        headers[name] = f"{headers[name]}{';' if name == 'cookie' else ','} {value}" if name in headers else value
    return headers


def read_body(stream: BufferedReader, headers: dict[str, str]) -> Iterator[bytes]:
    if "chunked" not in headers.get("transfer-encoding", "").lower():
        yield from read_exactly(stream, int(headers.get("content-length", 0)))
        return
    while size := int(read_line(stream).split(";")[0], 16):
        yield from read_exactly(stream, size)
        read_line(stream)
    read_headers(stream)


def read_exactly(stream: BufferedReader, size: int) -> Iterator[bytes]:
    while size > 0:
        piece = stream.read(min(size, BODY_BYTES_KEPT))
        if not piece:
            raise EOFError
        size -= len(piece)
        yield piece


def without_dots(path: str) -> str:
    kept: list[str] = []
    for part in path.split("/")[1:]:
        if part == "..":
            kept = kept[:-1]
        elif part != ".":
            kept.append(part)
    return "/" + "/".join([*kept, ""] if path.endswith(("/.", "/..")) else kept)
