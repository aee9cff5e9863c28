"""The program's scratch folder: a writable copy of app/. The dependencies stay where they are, read-only."""

from __future__ import annotations

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

FILE_BYTES_KEPT = 256 * 1024
FILES_KEPT = 20


class Workspace:
    def __init__(self, source: Path) -> None:
        self.root = Path(tempfile.mkdtemp(prefix="scenario-")).resolve()
        self.app = self.root / "app"
        self.home = self.root / "home"
        self.libraries = source / "site-packages"
        self.originals = {path: (source / "app" / path).read_bytes() for path in list_files(source / "app")}
        self.app.mkdir()
        self.home.mkdir()
        for path, content in self.originals.items():
            copy = self.app / path
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
            copy.chmod((source / "app" / path).stat().st_mode | 0o600)

    def name_of(self, path: str) -> str | None:
        """`app/client.py` for the program's files, `requests/models.py` for a package's, None for the runtime's."""
        path = os.path.normpath(path)
        if self.is_app(path):
            return path.removeprefix(f"{self.root}/")
        return path.removeprefix(f"{self.libraries}/") if path.startswith(f"{self.libraries}/") else None

    def module_of(self, path: str) -> str | None:
        name = self.name_of(path)
        return name and name.removesuffix(".py")

    def is_app(self, path: str) -> bool:
        return os.path.normpath(path).startswith(f"{self.app}/")

    def source_of(self, module: str) -> bytes:
        """The text of an app module, given without its extension."""
        return self.originals.get(f"{module.removeprefix('app/')}.py", b"")

    def written_files(self) -> dict[str, str]:
        written: dict[str, str] = {}
        for path in list_files(self.app):
            # What the program left unreadable counts as not written.
            with suppress(OSError):
                if len(written) < FILES_KEPT and (self.app / path).stat().st_size <= FILE_BYTES_KEPT:
                    content = (self.app / path).read_bytes()
                    if content != self.originals.get(path) and b"\0" not in content:
                        written[path] = content.decode(errors="replace")
        return written

    def remove(self) -> None:
        shutil.rmtree(self.root, ignore_errors=True)


def list_files(root: Path) -> list[str]:
    paths = (os.path.join(folder, name) for folder, _, names in os.walk(root) for name in names)
    return sorted(os.path.relpath(path, root) for path in paths if os.path.isfile(path) and not os.path.islink(path))
