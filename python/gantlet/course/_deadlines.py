"""Times that mean the same on every marker's machine."""

from __future__ import annotations

import re
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from .._core import suggest
from .._errors import printable

MOMENT = re.compile(
    r"(\d{4})[-/](\d\d?)[-/](\d\d?)[T\s]+(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)?\s*([ap]m\b)?\s*(.*)", re.I
)
OFFSET = re.compile(r"([-+])([01]?\d|2[0-3]):?([0-5]\d)?")
SPAN = re.compile(r"\+?(\d{1,4}(?:[.,]\d{1,2})?)\s*(d|days?|h|hrs?|hours?|m|mins?|minutes?)", re.I)
EXAMPLE = "2025-10-03 23:59 America/Edmonton"


class BadTime(ValueError):
    """Its arguments are the cause and the mend."""


def moment(text: str, usual_zone: tzinfo | None = None, *, whole_minute: bool = True) -> datetime:
    """With `whole_minute`, 23:59 lasts until 23:59:59."""
    found = MOMENT.fullmatch(text.strip())
    if not found:
        raise BadTime(f"`{text}` is not a date and a time", f"put the year first, as in `{EXAMPLE}`")
    year, month, day, hour, minute = map(int, found.groups()[:5])
    second, half, zone_name = found.groups()[5:]
    if half and hour <= 12:
        hour = hour % 12 + 12 * (half.lower() == "pm")
    place = zone(zone_name) if zone_name else usual_zone
    if place is None:
        raise BadTime(f"`{text}` has no time zone", f"add a place or an offset, as in `{EXAMPLE}` or `... -06:00`")
    try:
        time = datetime(year, month, day, hour, minute, int(second or 59 * whole_minute), tzinfo=place)
    except ValueError as error:
        raise BadTime(f"`{text}` is not a time: {error}", "give the year, the month and then the day") from None
    if time.utcoffset() != time.replace(fold=1).utcoffset():
        raise BadTime(f"the clocks change at `{text}`, so it is not one time", "give an offset, such as `-06:00`")
    return time


def zone(name: str) -> tzinfo:
    if name.upper() in ("Z", "UTC", "GMT"):
        return timezone.utc
    if found := OFFSET.fullmatch(name):
        size = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return timezone(-size if found[1] == "-" else size)
    # Not `EST`, which people also write in summer.
    places = {place.lower(): place for place in available_timezones() if "/" in place}
    if name.lower() not in places:
        near = suggest(printable(name), sorted(places.values())) if "/" in name else ""
        usual = "give a place, such as `America/Edmonton`, or an offset, such as `-06:00`"
        raise BadTime(f"`{name}` is not a time zone", near if near.startswith("did") else usual)
    return ZoneInfo(places[name.lower()])


def later(start: datetime, text: str) -> datetime:
    """`start` moved on by a span such as `48h` or `2d`, or else the time that `text` gives."""
    found = SPAN.fullmatch(text.strip())
    if not found:
        if not MOMENT.fullmatch(text.strip()):
            raise BadTime(f"`{text}` is neither a span nor a time", "write it as `48h`, `2d` or `2025-10-05 23:59`")
        return moment(text, start.tzinfo)
    amount, unit = float(found[1].replace(",", ".")), found[2][0].lower()
    if unit == "d":
        # By the calendar, so that it ends at the same time of day even if the clocks change.
        return start + timedelta(days=amount)
    span = timedelta(minutes=amount * (60 if unit == "h" else 1))
    return (start.astimezone(timezone.utc) + span).astimezone(start.tzinfo)
