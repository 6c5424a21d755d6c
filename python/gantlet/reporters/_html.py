"""One page that needs no server and no network."""

from __future__ import annotations

from .._core import VERSION
from .._pages.listing import Listing, in_ascii
from .._pages.templates import TEMPLATES
from ._base import ReporterBase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._core import Bundle
    from .._run import Run


class Html(ReporterBase):
    """Another kind of report names a template that extends this one, and adds to `_context`."""

    _template = "report.html"

    def render_run_start(self, ctx: Run) -> None:
        self._bundles: list[Bundle] = []

    def render_bundle_end(self, bundle: Bundle) -> None:
        self._bundles.append(bundle)

    def render_summary(self, ctx: Run) -> None:
        for piece in TEMPLATES.get_template(self._template).generate(self._context(ctx)):
            self.write(in_ascii(piece))
        self.write("\n")

    def _listing(self, run: Run) -> Listing:
        return Listing(run)

    def _context(self, run: Run) -> dict[str, object]:
        listing = self._listing(run)
        return {"run": run, "bundles": self._bundles, "listing": listing, "scripts": ["report.js"], "version": VERSION}
