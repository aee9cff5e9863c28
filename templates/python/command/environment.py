"""A virtual environment that sees the locked packages, and the project as if it were installed for editing."""

from __future__ import annotations

import shlex
import sys
import venv
from collections.abc import Mapping, Sequence
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

# The image has none of these. All that they do with `run` is to start a program in the environment.
MANAGERS = ("uv", "poetry", "pipenv", "pdm", "hatch")
MANAGER = """\
case "$1" in sync|install) exit 0;; run) shift;; *) echo "$0: only run works in a bundle" >&2; exit 127;; esac
while :; do
  case "$1" in --with|--extra|--group|--python|-p) shift 2;; -m) exec python "$@";; -*) shift;; *) break;; esac
done
case "$1" in *.py) exec python "$@";; esac
exec "$@"
"""


def make_environment(folder: Path, libraries: Path, app: Path, installed: Sequence[Mapping[str, Any]]) -> Path:
    """Returns its site-packages."""
    venv.create(folder, symlinks=True)
    packages = next(folder.glob("lib/python*/site-packages"))
    roots = "".join(f"{app / each['folder']}\n" for each in installed)
    (packages / "bundle.pth").write_text(f"{roots}import site; site.addsitedir({str(libraries)!a})\n")
    for each in installed:
        info = packages / f"{each['name'].replace('-', '_')}-{each['version']}.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {each['name']}\nVersion: {each['version']}\n")
        (info / "entry_points.txt").write_text(each.get("entry_points", ""), encoding="utf-8")

    # First, since a locked package may bring the real one, which would go to the network.
    for name in MANAGERS:
        write_program(folder / "bin" / name, f"#!/bin/sh\n{MANAGER}")
    python = folder / "bin" / "python"
    for distribution in distributions(path=[str(libraries), str(packages)]):
        for point in distribution.entry_points:
            if point.group == "console_scripts":
                start = f"import sys\nimport {point.module} as module\n\nif __name__ == '__main__':\n"
                write_program(folder / "bin" / point.name, f"#!{python}\n{start}    sys.exit(module.{point.attr}())\n")
    # Some wheels bring a compiled program.
    for program in libraries.glob("bin/*"):
        write_program(folder / "bin" / program.name, f'#!/bin/sh\nexec {shlex.quote(str(program))} "$@"\n')
    write_program(folder / "bin" / "python{}.{}".format(*sys.version_info), f'#!/bin/sh\nexec "{python}" "$@"\n')
    return packages


def write_program(path: Path, text: str) -> None:
    if not path.exists():
        path.write_text(text, encoding="utf-8")
        path.chmod(0o755)
