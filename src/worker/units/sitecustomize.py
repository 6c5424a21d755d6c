"""Python imports this as it starts. If it is starting pytest, this adds the plugin beside it."""

import os
import sys


class KeepOut:
    """Takes the working folder off the path, so that no file in it can stand in for a part of pytest.

    `python -m` adds the folder only after this module has run, so this waits for the next import.
    """

    def __init__(self):
        self.folder = None

    def find_spec(self, *_):
        if self.folder is None and sys.path[0] in ("", os.getcwd()):
            self.folder = sys.path.pop(0)

    def end(self):
        sys.meta_path.remove(self)
        if self.folder is not None:
            sys.path.insert(0, self.folder)


def add(variable, words, separator):
    os.environ[variable] = separator.join(filter(None, [words, os.environ.get(variable)]))


def start():
    here = os.path.dirname(__file__)
    sys.path[:] = [folder for folder in sys.path if folder != here]
    ours = sys.modules.pop(__name__)
    try:
        # The installation may have one of its own.
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = ours
    program = getattr(sys, "orig_argv", sys.argv)
    program = program[: len(program) - len(sys.argv) + 1]
    if os.path.basename(program[-1]) in ("pytest", "py.test", "-mpytest"):
        sys.path.append(here)
        add("PYTEST_PLUGINS", "gantlet_cases", ",")
        add("PYTEST_ADDOPTS", "-p no:gantlet", " ")
        if sys.argv[0] == "-m":
            sys.meta_path.insert(0, KeepOut())


start()
