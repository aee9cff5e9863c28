"""Runs pip as if inside the image: `pip_for_image.py PIP_FOLDER PLAN_FILE REPORT_FILE ARGUMENT...`. Not in a bundle.

pip's --platform and --python-version choose wheels, but it still evaluates dependency markers for the machine
that it runs on, and it builds a dependency that a wheel names by URL even with --only-binary.
"""

import importlib
import json
import os
import runpy
import sys
from pathlib import Path
from typing import Any

from pip_preferences import Preferences
from pip_sources import Sources

STARTS_A_PROGRAM = ("subprocess.Popen", "os.system", "os.exec", "os.spawn")


def forbid_programs(event: str, args: "tuple[Any, ...]") -> None:
    """Building a package takes a subprocess. Fetching a wheel takes none, but for the user's keyring."""
    if event in STARTS_A_PROGRAM and os.path.basename(str(args[0])) != "keyring":
        raise PermissionError("faultcase-builds-nothing")


sys.path.append(sys.argv.pop(1))
plan = json.loads(Path(sys.argv.pop(1)).read_text())
report = Path(sys.argv.pop(1))
markers: Any = importlib.import_module("pip._vendor.packaging.markers")
markers.default_environment = lambda: dict(plan["markers"])
if not markers.Marker(f"platform_version == '{plan['markers']['platform_version']}'").evaluate():
    sys.exit("ERROR: this version of pip cannot be made to resolve for another machine")
sys.addaudithook(forbid_programs)
# pip's modules import one another in a circle, which only this order gets through.
importlib.import_module("pip._internal.commands.download")
preferences = Preferences(plan["wishes"], plan.get("dates"))
sources = Sources(plan["unbuildable"], report.parent)
try:
    runpy.run_module("pip", run_name="__main__", alter_sys=True)
finally:
    report.write_text(json.dumps({"datings": preferences.datings, "unknown": sources.unknown, "sdist": sources.wanted}))
