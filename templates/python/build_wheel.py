"""Builds the source archive beside it into a wheel (PEP 517). It runs inside a runner, and is not in a bundle.

Its report is the wheel, or the packages that the build turns out to need besides those installed.
"""

import base64
import importlib
import json
import os
import shutil
import site
import sys
import tempfile
from pathlib import Path
from typing import Any

here = Path(__file__).resolve().parent
plan = json.loads((here / "plan.json").read_text())
report = Path(os.environ["FAULTCASE_REPORT"])
work = Path(tempfile.mkdtemp())
packages = str(here / "site-packages")
site.addsitedir(packages)
# With no compiler, an optional extension is left out, and a needed one fails at once. The date keeps the hash the same.
os.environ.update(CC="false", CXX="false", SOURCE_DATE_EPOCH="315532800", PYTHONPATH=packages)

shutil.unpack_archive(here / plan["filename"], work / "source")
os.chdir(next(path for path in sorted((work / "source").iterdir()) if path.is_dir()))
sys.path[:1] = [os.path.abspath(path) for path in plan["backend_path"]]
module, _, attributes = plan["backend"].partition(":")
backend: Any = importlib.import_module(module)
for attribute in filter(None, attributes.split(".")):
    backend = getattr(backend, attribute)

needs: Any = getattr(backend, "get_requires_for_build_wheel", list)() if plan["asks_for_needs"] else []
if needs:
    report.write_text(json.dumps({"needs": list(needs)}))
else:
    filename = backend.build_wheel(str(work))
    report.write_text(
        json.dumps({"filename": filename, "base64": base64.b64encode((work / filename).read_bytes()).decode()})
    )
