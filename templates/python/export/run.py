"""Runs an exported test as a project would, in a writable copy of app/."""

import os
import shutil
import site
import sys
import tempfile

site.addsitedir(os.path.abspath("site-packages"))
site.setquit()
del sys.path[0]
os.chdir(shutil.copytree("app", os.path.join(tempfile.mkdtemp(), "app")))

import pytest  # noqa: E402

sys.exit(pytest.main(["-vv", "--tb=native", "-p", "no:cacheprovider", "test_faultcase_exported.py"]))
