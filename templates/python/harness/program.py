"""Runs the code under test in a child process, from a scratch copy that it may write to."""

from __future__ import annotations

import json
import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import IO, Any, NamedTuple

from .clock import resolve_clock
from .mock import Mock
from .output import Output
from .run import Run
from .supervise import supervise
from .watchdog import Watchdog
from .workspace import Workspace

LONGEST_EVENT = 32 * 1024 * 1024
DRAIN_SECONDS = 1
CA_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "AWS_CA_BUNDLE")


class Program(NamedTuple):
    entry: str
    args: Sequence[str] = ()
    env: Mapping[str, str] = {}
    stdin: str = ""
    clock: dict[str, Any] | None = None
    seed: int | None = None
    stall_seconds: float | None = None
    heartbeats: Sequence[str] = ()
    skips_pauses: bool = False
    ignores_timers: bool = False


def run_program(root: Path, program: Program, mock: Mock, deliveries: list[dict[str, Any]], deadline: float) -> Run:
    """Returns once the program has ended or been stopped."""
    workspace = Workspace(root)
    run = Run(workspace)
    ours, theirs = socket.socketpair()
    mark = os.urandom(16).hex().encode()
    ours.sendall(mark)
    recording = {
        "descriptor": theirs.fileno(),
        "watches_timers": bool(deliveries or program.stall_seconds),
        "gets_deliveries": bool(deliveries),
        "skips_pauses": program.skips_pauses,
    }
    typed = workspace.root / "stdin"
    typed.write_text(program.stdin, encoding="utf-8")
    with theirs, typed.open("rb") as stdin:
        child = subprocess.Popen(
            [sys.executable, *start_of(program.entry, workspace), *program.args],
            cwd=workspace.app,
            env={**variables(root, workspace, program, mock), "FAULTCASE_RECORD": json.dumps(recording)},
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=[theirs.fileno()],
        )
    watchdog = Watchdog(child.pid, mock.traffic, Output(program.heartbeats), deadline, program.stall_seconds)
    watchdog.ignores_timers = program.ignores_timers
    stdout, stderr = Stream(sys.stdout.fileno()), Stream(sys.stderr.fileno())
    readers = [
        in_background(stdout.relay, child.stdout, run, watchdog),
        in_background(stderr.relay, child.stderr, run, watchdog),
        in_background(listen, ours, mark, run, watchdog),
    ]
    run.stopped = supervise(child, run, mock, watchdog, deliveries)
    run.timer_due_in = watchdog.timer_due_in
    child.kill()
    run.code = child.wait()
    # A process that it left behind may hold the pipes open for ever.
    drained = time.monotonic() + DRAIN_SECONDS
    for reader in readers:
        reader.join(max(0, drained - time.monotonic()))
    mock.finish_replies(drained)

    run.stdout, run.stderr = stdout.whole.decode(errors="replace"), stderr.whole.decode(errors="replace")
    run.judged = (stdout.judged + b"\n" + stderr.judged).decode(errors="replace")
    run.files = workspace.written_files()
    workspace.remove()
    return run


def start_of(entry: str, workspace: Workspace) -> list[str]:
    """A file with relative imports runs only as a module of its package."""
    module = entry.removesuffix(".py")
    if module.count("/") > 1 and re.search(rb"(?m)^\s*from\s+\.", workspace.source_of(module)):
        return ["-m", module.removeprefix("app/").replace("/", ".")]
    return [str(workspace.root / entry)]


def variables(root: Path, workspace: Workspace, program: Program, mock: Mock) -> dict[str, str]:
    env = program.env
    authority = str(root / "tls" / "ca.pem")
    settings = {
        "ports": mock.ports,
        "gated": mock.gated,
        "hosts": mock.hosts,
        "authority": authority,
        "clock": program.clock and resolve_clock(program.clock),
        "seed": program.seed,
        "app": str(workspace.app),
        "libraries": str(workspace.libraries),
    }
    return {
        "PATH": os.environ.get("PATH", os.defpath),
        "HOME": str(workspace.home),
        "TMPDIR": str(workspace.home),
        "TZ": "UTC",
        "LANG": "C.UTF-8",
        # So that a set prints in the same order in every run.
        "PYTHONHASHSEED": "0",
        **env,
        **dict.fromkeys(CA_VARIABLES, authority),
        **dict.fromkeys(("PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE", "PYTHONNOUSERSITE"), "1"),
        "PYTHONPATH": os.pathsep.join(filter(None, [str(root / "harness" / "preload"), env.get("PYTHONPATH")])),
        "FAULTCASE_PRELOAD": json.dumps(settings),
    }


class Stream:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.whole, self.judged = bytearray(), bytearray()

    def relay(self, pipe: IO[bytes], run: Run, watchdog: Watchdog) -> None:
        while data := os.read(pipe.fileno(), 65536):
            for kept in [self.whole] if run.is_rejecting else [self.whole, self.judged]:
                kept += data
            watchdog.saw_output(self.descriptor, data)
            with suppress(OSError):
                while data:
                    data = data[os.write(self.descriptor, data) :]


def listen(channel: socket.socket, mark: bytes, run: Run, watchdog: Watchdog) -> None:
    with suppress(OSError), channel.makefile("rb") as stream:
        while line := stream.readline(LONGEST_EVENT):
            if line.startswith(mark):
                run.note(line[len(mark) :], watchdog.saw_pulse)


def in_background(work: Callable[..., None], *args: object) -> Thread:
    thread = Thread(target=work, args=args, daemon=True)
    thread.start()
    return thread
