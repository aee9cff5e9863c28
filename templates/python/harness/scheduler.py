"""What Linux knows of a process's turns on a processor. A busy machine must not make a program look idle."""

from pathlib import Path


def starved_seconds(pid: int) -> float:
    """How long its main thread has been kept waiting for one."""
    try:
        return int(Path(f"/proc/{pid}/schedstat").read_text().split()[1]) / 1e9
    except (OSError, LookupError, ValueError):
        return 0


def is_runnable(pid: int) -> bool:
    """Whether any of its threads has one, or wants one."""
    try:
        return any(b") R " in (task / "stat").read_bytes() for task in Path(f"/proc/{pid}/task").iterdir())
    except OSError:
        return False
