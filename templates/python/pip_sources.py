"""Fetches the source archive of a release that has no wheel, and stops pip. Nothing in the archive is run here."""

import hashlib
import io
import re
import sys
import tarfile
import zipfile
from pathlib import Path
from typing import Any, Optional

from pip_preferences import canonical, internal

SOURCE = re.compile(r"[\w.-]+?-(\d[\w.!+]*)\.(?:tar\.gz|zip)")
COMPILED = re.compile(r"[^-]+-([^-]+)-.*(?:linux|macosx)[^-]*\.whl")
LARGEST_SETTINGS = 1024 * 1024


class Sources:
    def __init__(self, unbuildable: "list[str]", folder: Path) -> None:
        self.unbuildable = unbuildable
        self.folder = folder
        self.links: dict[str, list[Any]] = {}
        # The packages of which no index has any file.
        self.unknown: list[str] = []
        self.wanted: Optional[dict[str, Any]] = None
        self.note_links()
        self.fall_back()

    def note_links(self) -> None:
        evaluator = internal("_internal.index.package_finder").LinkEvaluator
        evaluate_link = evaluator.evaluate_link

        def noting(own: Any, link: Any) -> Any:
            name = canonical(own.project_name)
            # A folder of wheels is offered for every package.
            if canonical(link.filename).startswith(f"{name}-"):
                self.links.setdefault(name, []).append(link)
            return evaluate_link(own, link)

        evaluator.evaluate_link = noting

    def fall_back(self) -> None:
        finder = internal("_internal.index.package_finder").PackageFinder
        find_best = finder.find_best_candidate

        def or_source(own: Any, project_name: str, specifier: Any = None, hashes: Any = None) -> Any:
            result = find_best(own, project_name, specifier, hashes)
            name = canonical(project_name)
            if name not in self.links:
                self.unknown.append(name)
            link = result.best_candidate is None and self.source_of(name, specifier)
            if link:
                self.fetch(name, link, own._link_collector.session)
                sys.exit(1)
            return result

        finder.find_best_candidate = or_source

    def source_of(self, name: str, specifier: Any) -> Any:
        """The newest that fits. A release with a compiled wheel for some other machine is not pure Python."""
        versions = internal("_vendor.packaging.version")
        links = self.links.get(name, [])
        compiled = {match[1] for match in (COMPILED.fullmatch(link.filename) for link in links) if match}
        found = {}
        for link in links:
            match = SOURCE.fullmatch(link.filename)
            if not match or match[1] in compiled or link.is_yanked or name in self.unbuildable:
                continue
            try:
                found[versions.Version(match[1])] = link
            except versions.InvalidVersion:
                continue
        fitting = list(found if specifier is None else specifier.filter(found))
        return fitting and found[max(fitting)]

    def fetch(self, name: str, link: Any, session: Any) -> None:
        response = session.get(link.url_without_fragment, headers={"Accept-Encoding": "identity"})
        response.raise_for_status()
        if link.hash_name and hashlib.new(link.hash_name, response.content).hexdigest() != link.hash:
            sys.exit(f"ERROR: {link.filename} does not have the hash that the index states")
        (self.folder / "sdist").write_bytes(response.content)
        self.wanted = {"name": name, "filename": link.filename, "build_system": build_system(response.content)}


def build_system(archive: bytes) -> Any:
    """That table of its pyproject.toml (PEP 518). An archive that cannot be read is left for the build to fail on."""
    toml = internal("_vendor.tomli") if sys.version_info < (3, 11) else __import__("tomllib")
    try:
        return toml.loads(settings_in(archive).decode()).get("build-system", {})
    except (ValueError, OSError, EOFError, tarfile.TarError, zipfile.BadZipFile):
        return {}


def settings_in(archive: bytes) -> bytes:
    is_settings = re.compile(r"[^/]+/pyproject\.toml").fullmatch
    if archive.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(archive)) as zipped:
            return b"".join(zipped.open(path).read(LARGEST_SETTINGS) for path in filter(is_settings, zipped.namelist()))
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        files = [tar.extractfile(each) for each in tar if each.isfile() and is_settings(each.name)]
        return b"".join(file.read(LARGEST_SETTINGS) for file in files if file)
