"""Python loads this before the program, and before any Python process that the program starts."""

import json
import os
import site
import sys


def preload() -> None:
    settings = json.loads(os.environ["FAULTCASE_PRELOAD"])
    import faultcase_redirect

    faultcase_redirect.install(settings["ports"], settings["hosts"], settings["gated"], settings["authority"])
    if settings["clock"]:
        import faultcase_clock

        faultcase_clock.install(**settings["clock"])
    if settings["seed"] is not None:
        import random

        random.seed(settings["seed"])
    # Subprocesses inherit this preload, but not the descriptor.
    recording = os.environ.pop("FAULTCASE_RECORD", None)
    if recording:
        import faultcase_fragment
        import faultcase_recorder

        vars(sys.modules["builtins"])["faultcase"] = faultcase_fragment
        faultcase_recorder.install(settings["app"], settings["libraries"], **json.loads(recording))

    # Only the lock's packages can be imported, whatever else this machine or image has.
    installed = tuple(site.getsitepackages())
    sys.path[:] = [
        entry for entry in sys.path if not entry.startswith(installed) and entry != os.path.dirname(__file__)
    ]
    site.addsitedir(settings["libraries"])
    sys.path.insert(0, settings["app"])


try:
    preload()
except Exception as error:
    # Python would print this and go on, with a program that nothing redirects.
    sys.exit(f"[faultcase] the harness broke: {error!r}")
