"""Writes wheels for the tests: `repack.py FOLDER`, with a JSON list of descriptions on standard input.

{"debian": NAME, "modules": [...], "requires": [...]} repacks an installed Debian package.
{"name", "version", "files", "requires", "tag", "holds"} makes one up; `holds` is what its metadata claims to be.
With "backend", it is a source archive instead, which holds that wheel and that text as its own build backend.
"""

import io
import json
import sys
import tarfile
import zipfile
from importlib.metadata import distribution
from pathlib import Path


def from_debian(spec):
    installed = distribution(spec["debian"])
    root = Path(installed.locate_file(""))
    # Compiled speed-ups are left out: they are for one Python and one machine, and each has a fallback.
    files = {
        str(path.relative_to(root)): path.read_bytes()
        for module in spec["modules"]
        for path in [root / module, *(root / module).rglob("*")]
        if path.is_file() and path.suffix not in (".so", ".pyc")
    }
    return {"name": installed.metadata["Name"], "version": installed.version, **spec, "files": files}


def write_wheel(folder, spec):
    name, tag = spec["name"].replace("-", "_"), spec.get("tag", "py3-none-any")
    claimed_name, claimed_version = spec.get("holds", [spec["name"], spec["version"]])
    info = f"{name}-{spec['version']}.dist-info"
    fields = [f"Name: {claimed_name}", f"Version: {claimed_version}"]
    fields += [f"Requires-Dist: {each}" for each in spec.get("requires", [])]
    fields += [f"Provides-Extra: {each}" for each in spec.get("extras", [])]
    files = {
        **spec.get("files", {}),
        f"{info}/METADATA": "\n".join(["Metadata-Version: 2.1", *fields, ""]),
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    target = folder / f"{name}-{spec['version']}-{tag}.whl"
    with zipfile.ZipFile(target, "w") as wheel:
        for path, content in files.items():
            wheel.writestr(zipfile.ZipInfo(path), content, zipfile.ZIP_DEFLATED)
    if "backend" in spec:
        write_source(target, f"{name}-{spec['version']}", spec["backend"])


def write_source(wheel, root, backend):
    settings = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    files = {"pyproject.toml": settings.encode(), "backend.py": backend.encode(), wheel.name: wheel.read_bytes()}
    wheel.unlink()
    with tarfile.open(wheel.with_name(f"{root}.tar.gz"), "w:gz") as archive:
        for path, content in files.items():
            info = tarfile.TarInfo(f"{root}/{path}")
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))


for each in json.load(sys.stdin):
    write_wheel(Path(sys.argv[1]), from_debian(each) if "debian" in each else each)
