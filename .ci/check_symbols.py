"""Refuses a manylinux wheel that calls a function which its glibc lacks.

The linker leaves such a symbol without a version, as it leaves Python's own, so auditwheel does not notice it.
"""

import io
import sys
import zipfile

from elftools.elf.elffile import ELFFile


def unresolved(wheel: str) -> list[str]:
    with zipfile.ZipFile(wheel) as archive:
        elf = ELFFile(io.BytesIO(archive.read("gantlet/_core.abi3.so")))
    versions = elf.get_section_by_name(".gnu.version")
    return [
        symbol.name
        for at, symbol in enumerate(elf.get_section_by_name(".dynsym").iter_symbols())
        if (symbol["st_shndx"], symbol["st_info"]["bind"]) == ("SHN_UNDEF", "STB_GLOBAL")
        and versions.get_symbol(at)["ndx"] in ("VER_NDX_LOCAL", "VER_NDX_GLOBAL")
        and not symbol.name.startswith(("Py", "_Py"))
    ]


if __name__ == "__main__" and (names := unresolved(sys.argv[1])):
    sys.exit(f"The wheel's glibc lacks {', '.join(names)}. Make each call through rustix or `libc::syscall`.")
