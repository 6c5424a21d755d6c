"""The templates in this folder, and what they can call."""

from __future__ import annotations

import json
from base64 import b64encode
from collections.abc import Iterable
from functools import cache, lru_cache
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from ..._core import Result
from ..._util.text import command_line, from_here, safe
from .. import bugs
from ..failure import actual_title, bare_reason, finding_lines, location, rerun_command, step_script
from ..order import naturally
from ..summary import coverage, failure_count
from ..timings import TimeTable
from . import shapes

LONGEST_TEXT = 4000
CONTROLS = "NUL SOH STX ETX EOT ENQ ACK BEL BS HT LF VT FF CR SO SI DLE DC1 DC2 DC3 DC4 NAK SYN ETB CAN EM SUB ESC"
CONTROLS += " FS GS RS US SP DEL"
CONTROL_TAGS = {picture: f"<abbr>{name}</abbr>" for picture, name in enumerate(CONTROLS.split(), ord("␀"))}

TO_JSON = json.JSONEncoder(separators=(",", ":")).encode


def as_text(value: object) -> object:
    """Jinja passes every value through this, so no template can show a control code or an endless text."""
    if isinstance(value, Markup) or not isinstance(value, str):
        return value
    return shapes.clipped(safe(value), LONGEST_TEXT)


def with_controls_named(text: str) -> Markup:
    """Many fonts lack pictures such as `␍`, and the rest draw them too small to read."""
    html = escape(as_text(text))
    return html if text.isascii() else Markup(str(html).translate(CONTROL_TAGS))


def with_code(message: str, of: Result | None = None) -> Markup:
    """A message of ours, with its backticks as `code` tags. Give `of` if the message is that result's reason."""
    text = str(as_text(message))
    found = shapes.reason_pieces(of, text) if of else shapes.pieces(text)
    return Markup("".join(f"<code>{escape(one)}</code>" if at % 2 else escape(one) for at, one in enumerate(found)))


def table_row(cells: Iterable[str], tag: str) -> Markup:
    """Built by hand, since a large class's feedback has as many rows as its heat map has cells."""
    return Markup(f"<tr>{''.join(f'<{tag}>{table_cell(one)}</{tag}> ' for one in cells)}</tr>")


@lru_cache(maxsize=4096)
def table_cell(text: str) -> str:
    return str(with_code(text))


def as_json(value: object) -> Markup:
    """For the inside of a script tag, which nothing can end without a `<`."""
    return Markup(TO_JSON(value).replace("<", "\\u003c"))


def whole_lines(lines: Iterable[str]) -> Markup:
    """For text that is bounded already, and must not be cut again."""
    return escape("\n".join(map(safe, lines)))


@cache
def asset(name: str) -> Markup:
    return Markup(files(__package__).joinpath(name).read_text(encoding="ascii"))


def script_hash(name: str) -> Markup:
    """What lets this script, and no other, run under the page's content security policy."""
    return Markup(f"'sha256-{b64encode(sha256(asset(name).encode()).digest()).decode()}'")


TEMPLATES = Environment(
    loader=PackageLoader(__package__, ""),
    autoescape=True,
    finalize=as_text,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.globals |= {"asset": asset, "script_hash": script_hash, "rerun_command": rerun_command, "bug_views": bugs}
TEMPLATES.filters |= {
    "as_text": as_text,
    "command_line": command_line,
    "counted": shapes.counted,
    "coverage": coverage,
    "duration": shapes.duration,
    "excerpt": shapes.excerpt,
    "failure_count": failure_count,
    "finding_lines": finding_lines,
    "from_here": from_here,
    "location": location,
    "bare_reason": bare_reason,
    "actual_title": actual_title,
    "step_script": step_script,
    "naturally": lambda items, name: sorted(items, key=lambda item: naturally(getattr(item, name))),
    "number": "{:,}".format,
    "side_by_side": shapes.side_by_side,
    "table_row": table_row,
    "tallies": shapes.tallies,
    "time_table": TimeTable,
    "unindented": lambda lines: whole_lines(line.removeprefix("  ") for line in lines),
    "verdict": shapes.verdict,
    "whole_lines": whole_lines,
    "with_code": with_code,
    "with_controls_named": with_controls_named,
}


@cache
def macros_of(template: str) -> object:
    return TEMPLATES.get_template(template).module


def call_macro(template: str, name: str, *arguments: object) -> Markup:
    return Markup(getattr(macros_of(template), name)(*arguments))
