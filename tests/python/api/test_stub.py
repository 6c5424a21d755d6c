"""`_core.pyi` is made from the extension itself. `GANTLET_BLESS=1` rewrites it."""

import os
import re
import subprocess

from projects import ROOT

from gantlet import _core

STUB = ROOT / "python/gantlet/_core.pyi"
IS_BLESSING = os.environ.get("GANTLET_BLESS") == "1"
HEAD = '''"""Generated from the extension by tests/python/api/test_stub.py. Do not edit it."""
from collections.abc import Iterable, Mapping
from typing import Literal, TypedDict, type_check_only
'''
# What PyO3 cannot work out, and what only makes the file long.
REPLACEMENTS = {
    r'\A""".*?"""\n': HEAD,
    r"options: dict\b": "options: Options",
    r"(def status\(self, /\) -> )str": r'\1Literal["pass", "fail", "invalid", "error", "skip", "cancelled"]',
    r"SupportsFloat \| SupportsIndex": "float",
    r"(?<![,\w] )SupportsIndex\b|(?<=int, )SupportsIndex\b": "int",
    r"(?:    @staticmethod\n)?    def (?:__ne__|__repr__|__reduce__|_restore)\([^\n]*\n": "",
    r'"""\n *([^\n]*)\n *"""': r'"""\1"""',
    r"\b(self|cls), /": r"\1",
}


def ruff(*words, text):
    command = ["ruff", *words, "--stdin-filename", STUB, "--quiet"]
    return subprocess.run(command, input=text, text=True, stdout=subprocess.PIPE, cwd=ROOT).stdout


def test_the_stub_is_that_of_the_extension(tmp_path):
    subprocess.run(["pyo3-introspection", _core.__file__, "_core", tmp_path], check=True)
    text = (tmp_path / "__init__.pyi").read_text()
    for pattern, replacement in REPLACEMENTS.items():
        text = re.sub(pattern, replacement, text, flags=re.S)
    text = re.sub(r"__all__ = [^\n]*\n", "", text)
    text += "@type_check_only\nclass Options(TypedDict, total=False):\n"
    text += "".join(f"    {option.name}: {option.annotation}\n" for option in _core.run_options())
    text = ruff("format", text=ruff("check", "--fix-only", text=text))
    if IS_BLESSING:
        STUB.write_text(text)
    assert text == STUB.read_text()
