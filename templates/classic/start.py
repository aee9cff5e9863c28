"""Starts a classic bundle's test as its Dockerfile would, for a runner that reads none."""

import os
import runpy
import shutil
import site
import sys
import tempfile

ROOT = os.path.dirname(os.path.abspath(__file__))
PACKAGES = os.path.join(ROOT, "site-packages")

if os.environ.get("PYTHONPATH") != PACKAGES:
    # The hash seed is read only as Python starts.
    os.environ.update(PYTHONPATH=PACKAGES, PYTHONHASHSEED="0", TZ="UTC", PYTHONUNBUFFERED="1")
    os.execv(sys.executable, [sys.executable, "-B", "-S", __file__])

# In its image the test owns its folder, and may write there.
folder = os.path.join(tempfile.mkdtemp(), "bundle")
shutil.copytree(ROOT, folder, ignore=lambda at, _: ["site-packages", "vendor"] if at == ROOT else [])
os.chdir(folder)
sys.path[0] = folder
site.addsitedir(PACKAGES)
site.setquit()
runpy.run_path(os.path.join(folder, "failing_test.py"), run_name="__main__")
