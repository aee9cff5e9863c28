"""Writes wheels for the tests: `repack.py FOLDER`, with a JSON list of descriptions on standard input.

{"debian": NAME, "modules": [...], "requires": [...]} repacks an installed Debian package.
{"name", "version", "files", "requires", "tag", "holds"} makes one up; `holds` is what its metadata claims to be.
"""

import json
import sys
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
    with zipfile.ZipFile(folder / f"{name}-{spec['version']}-{tag}.whl", "w") as wheel:
        for path, content in files.items():
            wheel.writestr(zipfile.ZipInfo(path), content, zipfile.ZIP_DEFLATED)


for each in json.load(sys.stdin):
    write_wheel(Path(sys.argv[1]), from_debian(each) if "debian" in each else each)
