"""Settings for Sphinx, which builds the manual as a site."""

import re

project = html_title = "gantlet"
extensions = ["myst_parser"]
include_patterns = ["*.md"]
# Headings get the anchors that GitHub gives them, so one link serves both.
myst_heading_anchors = 4
# Typographic dashes would change a `--flag` that is not set as code.
smartquotes = False
html_theme = "furo"
html_show_copyright = html_show_sphinx = html_copy_source = False


def add_sidebar(app, page, source):
    """The index's own lists of links make the sidebar, so that it stays plain Markdown."""
    if page == "index":
        for section in source[0].split("\n## ")[1:]:
            caption, pages = section.partition("\n")[0], re.findall(r"^- \[.*?\]\((.*?)\.md\)", section, re.M)
            source[0] += "\n".join(["", "```{toctree}", ":hidden:", f":caption: {caption}", *pages, "```", ""])


def setup(app):
    app.connect("source-read", add_sidebar)
