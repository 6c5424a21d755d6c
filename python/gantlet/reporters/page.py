"""One page that needs no server and no network."""

from __future__ import annotations

from .._core import VERSION, Bundle
from .._engine.run_data import RunData
from .._views.pages.listing import Listing, in_ascii
from .._views.pages.templates import TEMPLATES
from .base import ReporterBase


class Html(ReporterBase):
    """Another kind of report names a template that extends this one, and adds to `_context`."""

    _template = "report.html"
    _scripts: tuple[str, ...] = ("page.js", "report.js")

    def render_run_start(self, ctx: RunData) -> None:
        self._bundles: list[Bundle] = []

    def render_bundle_end(self, bundle: Bundle) -> None:
        self._bundles.append(bundle)

    def render_summary(self, ctx: RunData) -> None:
        for piece in TEMPLATES.get_template(self._template).generate(self._context(ctx)):
            self.write(in_ascii(piece))
        self.write("\n")

    def _listing(self, run: RunData) -> Listing:
        return Listing(run)

    def _context(self, run: RunData) -> dict[str, object]:
        listing = self._listing(run)
        return {"run": run, "bundles": self._bundles, "listing": listing, "scripts": self._scripts, "version": VERSION}
