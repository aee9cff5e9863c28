"""Runs the code under test in a child process, from a scratch copy that it may write to."""

from __future__ import annotations

import json
import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import IO

from .mock import Mock
from .run import Run
from .workspace import Workspace

OUTPUT_KEPT = 2 * 1024 * 1024
LONGEST_EVENT = 32 * 1024 * 1024
DRAIN_SECONDS = 1
POLL_SECONDS = 0.01
CA_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "AWS_CA_BUNDLE")


def run_program(root: Path, entry: str, args: list[str], env: dict[str, str], mock: Mock, deadline: float) -> Run:
    """Returns once the program has ended or been stopped."""
    workspace = Workspace(root)
    run = Run(workspace)
    ours, theirs = socket.socketpair()
    mark = os.urandom(16).hex().encode()
    ours.sendall(mark)
    with theirs:
        child = subprocess.Popen(
            [sys.executable, *start_of(entry, workspace), *args],
            cwd=workspace.app,
            env={**variables(root, workspace, env, mock), "FAULTCASE_RECORD": str(theirs.fileno())},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=[theirs.fileno()],
        )
    stdout, stderr = bytearray(), bytearray()
    readers = [
        in_background(relay, child.stdout, sys.stdout.fileno(), stdout, False),
        in_background(relay, child.stderr, sys.stderr.fileno(), stderr, True),
        in_background(listen, ours, mark, run),
    ]
    run.stopped = watch(child, mock, deadline)
    child.kill()
    run.code = child.wait()
    # A process that it left behind may hold the pipes open for ever.
    drained = time.monotonic() + DRAIN_SECONDS
    for reader in readers:
        reader.join(max(0, drained - time.monotonic()))
    mock.finish_replies(drained)

    run.stdout, run.stderr = stdout.decode(errors="replace"), stderr.decode(errors="replace")
    run.files = workspace.written_files()
    workspace.remove()
    return run


def start_of(entry: str, workspace: Workspace) -> list[str]:
    """A file with relative imports runs only as a module of its package."""
    module = entry.removesuffix(".py")
    if module.count("/") > 1 and re.search(rb"(?m)^\s*from\s+\.", workspace.source_of(module)):
        return ["-m", module.removeprefix("app/").replace("/", ".")]
    return [str(workspace.root / entry)]


def variables(root: Path, workspace: Workspace, env: dict[str, str], mock: Mock) -> dict[str, str]:
    authority = str(root / "tls" / "ca.pem")
    settings = {
        "ports": mock.ports,
        "gated": mock.gated,
        "hosts": mock.hosts,
        "authority": authority,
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


def watch(child: subprocess.Popen[bytes], mock: Mock, deadline: float) -> tuple[str, str] | None:
    """Waits for the program to end. Gives a failure's type and message where it has to be stopped."""
    end = time.monotonic() + deadline
    while child.poll() is None and not mock.journal.gave_up:
        if time.monotonic() >= end:
            return "faultcase.Hang", f"still running after {deadline:g} s"
        time.sleep(POLL_SECONDS)
    return ("faultcase.CheckFailed", mock.journal.gave_up) if mock.journal.gave_up else None


def relay(pipe: IO[bytes], descriptor: int, kept: bytearray, keeps_end: bool) -> None:
    """The end of stderr holds the failure; the start of stdout holds what the reference compares."""
    while data := os.read(pipe.fileno(), 65536):
        if keeps_end:
            del kept[:-OUTPUT_KEPT]
        if keeps_end or len(kept) < OUTPUT_KEPT:
            kept += data
        with suppress(OSError):
            while data:
                data = data[os.write(descriptor, data) :]


def listen(channel: socket.socket, mark: bytes, run: Run) -> None:
    with suppress(OSError), channel.makefile("rb") as stream:
        while line := stream.readline(LONGEST_EVENT):
            if line.startswith(mark):
                run.note(line[len(mark) :])


def in_background(work: Callable[..., None], *args: object) -> Thread:
    thread = Thread(target=work, args=args, daemon=True)
    thread.start()
    return thread
