"""Runs pip as if inside the image: `pip_for_image.py PIP_FOLDER MARKERS_JSON ARGUMENT...`. Not part of a bundle.

pip's --platform and --python-version choose wheels, but it still evaluates dependency markers for the machine
that it runs on, and it builds a dependency that a wheel names by URL even with --only-binary.
"""

import importlib
import json
import os
import runpy
import sys
from typing import Any

STARTS_A_PROGRAM = ("subprocess.Popen", "os.system", "os.exec", "os.spawn")


def forbid_programs(event: str, args: "tuple[Any, ...]") -> None:
    """Building a package takes a subprocess. Fetching a wheel takes none, but for the user's keyring."""
    if event in STARTS_A_PROGRAM and os.path.basename(str(args[0])) != "keyring":
        raise PermissionError("faultcase-builds-nothing")


pip_folder, image = sys.argv.pop(1), json.loads(sys.argv.pop(1))
sys.path.append(pip_folder)
markers: Any = importlib.import_module("pip._vendor.packaging.markers")
markers.default_environment = lambda: dict(image)
if not markers.Marker(f"platform_version == '{image['platform_version']}'").evaluate():
    sys.exit("ERROR: this version of pip cannot be made to resolve for another machine")
sys.addaudithook(forbid_programs)
runpy.run_module("pip", run_name="__main__", alter_sys=True)
