"""Prints what faultcase needs to know about the Python that runs this. Not part of a bundle."""

import glob
import importlib.util
import json
import os
import platform
import ssl  # noqa: F401 (a Python that was built without it cannot run the mock)
import sys
import sysconfig


def find_pip() -> "str | None":
    """The package's folder, or else the wheel that `ensurepip` would install."""
    spec = importlib.util.find_spec("pip")
    if spec and spec.origin:
        return os.path.dirname(os.path.realpath(spec.origin))
    bundled = os.path.join(sysconfig.get_path("stdlib"), "ensurepip", "_bundled")
    folder = sysconfig.get_config_var("WHEEL_PKG_DIR") or bundled
    return max(glob.glob(os.path.join(folder, "pip-*.whl")), default=None)


if sys.implementation.name != "cpython" or sysconfig.get_config_var("Py_GIL_DISABLED"):
    sys.exit("not the build of Python that the images hold")
# A virtual environment's own folder may be anywhere, and holds the user's packages.
base = os.path.join(sys.base_prefix, "bin", "python{}.{}".format(*sys.version_info))
libc, libc_version = platform.libc_ver()
facts = {
    "version": "{}.{}.{}".format(*sys.version_info),
    "launcher": sys.executable,
    "executable": os.path.realpath(base if sys.prefix != sys.base_prefix and os.path.exists(base) else sys.executable),
    "prefix": os.path.realpath(sys.base_prefix),
    "stdlib": os.path.realpath(os.path.dirname(os.__file__)),
    "glibc": libc_version if libc == "glibc" else None,
    "pip": find_pip(),
}
print(json.dumps(facts))
