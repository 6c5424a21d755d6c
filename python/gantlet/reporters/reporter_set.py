"""The reporters of one run, and their files."""

from __future__ import annotations

import os

from .._core import Problem
from .._engine.options import listed
from .._engine.run_data import RunData
from .._util.errors import ConfigError, problem
from .._util.files import PendingFile, protect_inputs, unwritable
from .base import HOOKS, ReporterBase
from .registry import resolve

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from .._util.files import Inputs
    from .registry import Reporters


class ReporterSet:
    def __init__(self, reporters: Reporters, inputs: Inputs) -> None:
        self._reporters = [resolve(reporter) for reporter in listed(reporters or ())]
        self._files: list[PendingFile] = []
        self._hooks: dict[str, list[Callable[[object], None]]] = {name: [] for name in HOOKS}
        self._events_sent = 0
        self._unwritten: list[Problem] = []
        # The hooks that have yet to get the latest event, and its value.
        self._pending: tuple[Iterator[Callable[[object], None]], object] = iter(()), None
        try:
            for reporter in self._reporters:
                self._register(reporter, inputs)
        except BaseException:
            self.discard()
            raise

    def _register(self, reporter: ReporterBase, inputs: Inputs) -> None:
        destination, file = reporter._destination, None
        if isinstance(destination, str | os.PathLike):
            if any(os.path.realpath(other.path) == os.path.realpath(destination) for other in self._files):
                raise problem("bad-reporter", f"two reporters write to {destination}", "give each a file of its own")
            protect_inputs(destination, inputs)
            file = PendingFile(destination)
            self._files.append(file)
            destination = file.stream
        reporter._stream = destination
        for name, hooks in self._hooks.items():
            hook = getattr(reporter, name)
            if getattr(hook, "__func__", None) is not getattr(ReporterBase, name):
                hooks.append(
                    self._into_file(hook, file, reporter._owns_stdout, name == "render_summary") if file else hook
                )

    def _into_file(
        self, hook: Callable[[object], None], file: PendingFile, owns_stdout: bool, is_last: bool
    ) -> Callable[[object], None]:
        """Only the command line, which has the process to itself, may send a reporter's `print` to its file."""
        from contextlib import nullcontext, redirect_stdout

        def call(value: object) -> None:
            if file.stream.closed:
                return
            try:
                with redirect_stdout(file.stream) if owns_stdout else nullcontext():
                    hook(value)
            except KeyboardInterrupt:
                # A report whose last hook is interrupted is not whole, so it must not replace the old one.
                if is_last:
                    file.discard()
                raise
            except OSError as error:
                import errno

                if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) or error.filename is not None:
                    raise
                # The run and its other reports go on.
                self._unwritten += unwritable(file.path, error).problems
                file.discard()

        return call

    def has_news_for_terminal(self, run: RunData) -> bool:
        return len(self._reporters) > len(self._files) and run._record.event_count > self._events_sent

    def is_mid_line(self) -> bool:
        """Whether a progress bar would now erase what a reporter wrote."""
        return any(reporter._is_mid_line and reporter.out.isatty() for reporter in self._reporters)

    def catch_up(self, run: RunData) -> None:
        """Passes on the events that are new."""
        self._call_pending()
        while self._reporters and (events := run._record.events(self._events_sent)):
            for name, value in events:
                self._pending = iter(self._hooks[name]), run if value is None else value
                self._events_sent += 1
                self._call_pending()
        for reporter in self._reporters:
            if not isinstance(reporter._destination, str | os.PathLike):
                reporter.out.flush()

    def _call_pending(self) -> None:
        """Calls are queued, so that the other reporters still get an event after an interrupt in one hook."""
        hooks, value = self._pending
        for hook in hooks:
            hook(value)

    def close(self) -> None:
        """Puts each file in place that can be, and then raises for those that cannot."""
        for file in self._files:
            try:
                if not file.stream.closed:
                    file.commit()
            except ConfigError as error:
                self._unwritten += error.problems
        if self._unwritten:
            raise ConfigError(self._unwritten)

    def discard(self) -> None:
        for file in self._files:
            file.discard()


def replay(run: RunData, reporters: Reporters) -> None:
    chosen = ReporterSet(reporters, lambda: [("the run file", run._file), *run._inputs()])
    try:
        chosen.catch_up(run)
        chosen.close()
    finally:
        chosen.discard()
