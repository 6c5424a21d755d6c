"""Writing users' files so that each is whole, or else untouched."""

from __future__ import annotations

import os

from .errors import ConfigError, problem

StrPath = str | os.PathLike[str]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import TextIO, TypeAlias

    # A function that lists the files that a run reads, each with its description.
    Inputs: TypeAlias = Callable[[], Iterable[tuple[str, StrPath | None]]]

OWN_STREAMS = ("/dev/stdout", "/dev/stderr")
TEST = "the test"


def unwritable(path: StrPath, error: OSError) -> ConfigError:
    fix = "free some space, or name a file in a folder that you can write to"
    return problem("unwritable", f"cannot write {os.fspath(path)}: {error.strerror}", fix)


def protect_inputs(path: StrPath, inputs: Inputs) -> None:
    """Refuses to write over an input, by any of its names, or over a test's companion, such as `a.out` beside `a.c`."""
    if not os.path.isfile(path):
        return
    from contextlib import suppress

    target = os.stat(path)
    stem, suffix = os.path.splitext(os.path.basename(os.path.realpath(path)))

    def check(what: str, file: StrPath) -> None:
        with suppress(OSError):
            if os.path.samestat(target, os.stat(file)):
                message = f"writing {os.fspath(path)} would overwrite {what} {os.fspath(file)}"
                raise problem("overwrite", message, "name another file")

    for what, file in dict.fromkeys(inputs()):
        if file is not None:
            check(what, file)
            if what == TEST and os.path.splitext(os.path.basename(file))[0] == stem:
                check("a test's input or expected output,", os.path.splitext(file)[0] + suffix)


class PendingFile:
    """Text that replaces `path` on `commit`. Until then it is in an unnamed file, which no crash can leave behind."""

    def __init__(self, path: StrPath) -> None:
        import tempfile

        self.path = path
        self._target = os.path.realpath(path)
        # A device or a pipe cannot be replaced. A folder is refused by `open`.
        self._is_direct = (os.path.exists(path) and not os.path.isfile(path)) or os.fspath(path) in OWN_STREAMS
        try:
            if self._is_direct:
                self.stream: TextIO = open(path, "a", encoding="utf-8", newline="")  # noqa: SIM115
            else:
                folder = os.path.dirname(self._target)
                os.makedirs(folder, exist_ok=True)
                self.stream = tempfile.TemporaryFile("w+", encoding="utf-8", newline="", dir=folder)  # noqa: SIM115
        except OSError as error:
            raise unwritable(path, error) from None

    def commit(self) -> None:
        try:
            self.stream.flush()
            if not self._is_direct:
                self._replace()
        except OSError as error:
            raise unwritable(self.path, error) from None
        finally:
            self.discard()

    def discard(self) -> None:
        from contextlib import suppress

        with suppress(OSError):
            self.stream.close()

    def _replace(self) -> None:
        import shutil
        from contextlib import suppress

        folder = os.path.dirname(self._target)
        draft = os.path.join(folder, f".gantlet-{os.urandom(8).hex()}")
        try:
            with open(draft, "xb") as copy:
                self.stream.buffer.seek(0)
                shutil.copyfileobj(self.stream.buffer, copy)
            with suppress(FileNotFoundError):
                shutil.copymode(self._target, draft)
            os.replace(draft, self._target)
        finally:
            with suppress(FileNotFoundError):
                os.remove(draft)


class writing:
    """A UTF-8 stream that becomes `path` if the block ends well. Its `buffer` takes bytes."""

    def __init__(self, path: StrPath) -> None:
        self._path = path

    def __enter__(self) -> TextIO:
        self._pending = PendingFile(self._path)
        return self._pending.stream

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if error is None:
            self._pending.commit()
            return
        self._pending.discard()
        if isinstance(error, OSError):
            raise unwritable(self._path, error) from None


def write_file(path: StrPath, content: str | bytes) -> None:
    with writing(path) as file:
        file.buffer.write(content.encode() if isinstance(content, str) else content)


def try_lock(descriptor: int) -> bool:
    """False if another process holds the lock. It lasts until the file is closed, or this process ends."""
    import fcntl

    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        # Any other error is from a file system that has no locks, as some network ones do.
        return not isinstance(error, BlockingIOError)
    return True
