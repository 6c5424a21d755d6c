"""The progress bar of a kernel."""

from __future__ import annotations

from importlib.util import find_spec
from typing import Any

from tqdm import notebook, std


def kind_of_bar() -> type:
    """A text bar, unless widgets can be shown. Without ipywidgets, `tqdm.auto` would print a warning."""
    if find_spec("ipywidgets") is None:
        return std.tqdm
    from tqdm.auto import tqdm

    return Widget if issubclass(tqdm, notebook.tqdm) else std.tqdm


class Widget(notebook.tqdm):  # type: ignore[type-arg]
    """tqdm's widget would stay in the saved notebook, and would turn red unless its count reached the total."""

    def __init__(self, **options: Any) -> None:
        from IPython.display import display

        super().__init__(display=False, **options)
        self._output = display(self.container, display_id=True)  # type: ignore[no-untyped-call]

    def close(self) -> None:
        if not self.disable:
            self.n = self.total or 0
            super().close()
            self._output.update({"text/plain": ""}, raw=True)
