"""The gantlet that goes in an autograder's zip. It must load on Gradescope's machine, whatever this one is."""

from __future__ import annotations

import os
import re
import zipfile
import zlib
from pathlib import Path

from .. import _core
from .._util.errors import problem
from .._util.files import StrPath
from ._needed import files_in

EXTENSION = "gantlet/_core.abi3.so"
# That of Ubuntu 22.04, which is the oldest of Gradescope's Ubuntu images with a Python that gantlet supports.
SITE_GLIBC = "2.35"
GLIBC_VARIABLE = "GANTLET_AUTOGRADER_GLIBC"
# How a 64-bit little-endian ELF file for x86-64 starts.
X86_64_ELF = re.compile(rb"\x7fELF\x02\x01.{12}\x3e\0", re.S)
GET_A_WHEEL = (
    f"give `--wheel` a file like gantlet-{_core.VERSION}-*manylinux_2_17_x86_64*.whl, "
    "which `.ci/wheels x86_64-unknown-linux-gnu` builds in a clone of gantlet"
)


def library(wheel: StrPath | None) -> dict[str, bytes]:
    """The files of the wheel, or else of the gantlet that is running, by their names."""
    if wheel is None:
        package = Path(__file__).parents[1]
        files = {str(path.relative_to(package.parent)): path.read_bytes() for path in files_in(package)}
    else:
        files = files_of_wheel(wheel)
    check_loads(files.get(EXTENSION, b""), "this gantlet" if wheel is None else os.fspath(wheel))
    return files


def files_of_wheel(wheel: StrPath) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(wheel) as archive:
            archive.getinfo("gantlet/exports/__init__.py")
            files = {name: archive.read(name) for name in archive.namelist()}
    except FileNotFoundError:
        raise problem("missing-path", f"cannot find the wheel {os.fspath(wheel)}", GET_A_WHEEL) from None
    except (OSError, KeyError, zipfile.BadZipFile, zlib.error):
        raise problem("bad-value", f"{os.fspath(wheel)} is not a wheel of gantlet", GET_A_WHEEL) from None
    # Another version might read the zip's course differently, and nothing here could check that.
    if f"gantlet-{_core.VERSION}.dist-info/METADATA" not in files:
        message = f"{os.fspath(wheel)} is not gantlet {_core.VERSION}, which is the version that makes the zip"
        raise problem("bad-value", message, GET_A_WHEEL)
    return files


def check_loads(extension: bytes, name: str) -> None:
    """Reads the extension itself, since the tag of a wheel that pip built says nothing of glibc."""
    site = os.environ.get(GLIBC_VARIABLE) or SITE_GLIBC
    if not re.fullmatch(r"2\.[0-9]{1,3}", site):
        raise problem("bad-value", f"{GLIBC_VARIABLE} cannot be `{site}`", f"give a version such as {SITE_GLIBC}")
    needed = glibc_needed(extension) if X86_64_ELF.match(extension) else None
    if needed is None:
        message = f"{name} would not run on Gradescope, since it is not built for x86-64 Linux with glibc"
        raise problem("bad-value", message, GET_A_WHEEL)
    if needed > int(site.partition(".")[2]):
        message = f"{name} would not run on Gradescope, since it needs glibc 2.{needed} and the image has {site}"
        fix = f"{GET_A_WHEEL}; or, if you choose an image that is new enough, set {GLIBC_VARIABLE}=2.{needed}"
        raise problem("bad-value", message, fix)


def glibc_needed(extension: bytes) -> int | None:
    """The x of the newest glibc 2.x in its table of strings. None if it is not linked with glibc."""
    versions = [int(minor) for minor in re.findall(rb"\0GLIBC_2\.(\d+)(?=[.\0])", extension)]
    # Packed relocations came with 2.36, and have a name in place of a number.
    versions += [36] if b"\0GLIBC_ABI_DT_RELR\0" in extension else []
    return max(versions, default=None)
