"""Times that mean the same on every marker's machine."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from .._core import nearest
from .._util.errors import printable

# dateutil knows no place names, and reads an offset after a bare date as a time.
ZONE = re.compile(r"(?:\s+|(?<=\d)(?=utc|gmt|z$))([a-z]+/[a-z]\S*|[-+]\d[\d:]*|(?:utc|gmt)\S*|z)$", re.I)
OFFSET = re.compile(r"([-+])([01]?\d|2[0-3]):?([0-5]\d)?")
SPAN = re.compile(r"\+?(\d{1,4}(?:[.,]\d{1,2})?)\s*(d|days?|h|hrs?|hours?|m|mins?|minutes?)", re.I)
EXAMPLE = "2025-10-03 23:59 America/Edmonton"


class BadTime(ValueError):
    """Its arguments are the cause and the fix."""


class NoDate(BadTime):
    """The text does not even look like a date."""


@dataclass(frozen=True)
class Written:
    """The parts of a time that a text gives. A part that it leaves out is None."""

    day: date
    clock: time | None
    has_seconds: bool
    zone: tzinfo | None


def moment(text: str, usual_zone: tzinfo | None = None, *, whole_minute: bool = True) -> datetime:
    """A date with no time lasts to the end of its day. With `whole_minute`, 23:59 lasts until 23:59:59."""
    said = written(text)
    place = said.zone or usual_zone
    if place is None:
        raise BadTime(f"`{text}` has no time zone", f"add a place or an offset, as in `{EXAMPLE}` or `... -06:00`")
    if said.clock is None:
        return datetime.combine(said.day, time(23, 59, 59, fold=1), place)
    clock = said.clock.replace(second=59) if whole_minute and not said.has_seconds else said.clock
    found = datetime.combine(said.day, clock, place)
    if found.utcoffset() != found.replace(fold=1).utcoffset():
        raise BadTime(f"the clocks change at `{text}`, so it is not one time", "give an offset, such as `-06:00`")
    return found


def written(text: str) -> Written:
    from dateutil.parser import parse, parserinfo

    def own_zone(name: str | None, offset: int | None) -> tzinfo | None:
        return zone(name) if name else None if offset is None else timezone(timedelta(seconds=offset))

    def read(default: datetime, *, dayfirst: bool = False) -> datetime:
        try:
            return parse(rest, default=default, dayfirst=dayfirst, tzinfos=own_zone)
        except BadTime:
            raise
        except (ValueError, ArithmeticError) as error:
            cause = f": {error.__cause__}" if error.__cause__ else ""
            raise NoDate(f"`{text}` is not a date and a time{cause}", fix) from None

    fix = f"write it as in `{EXAMPLE}`"
    rest = re.sub(r"(?<![a-z])([ap])\. ?m\b\.?", r"\1m", " ".join(text.split()), flags=re.I)
    last = ZONE.search(rest)
    rest = rest[: last.start()] if last else rest
    # The parser fills missing parts from a default, so a part that differs between two defaults is missing.
    one, other = read(datetime(2000, 1, 1, 0, 0, 0)), read(datetime(2004, 3, 28, 1, 1, 1))
    if (one.month, one.day) != (other.month, other.day):
        raise NoDate(f"`{text}` is not a date and a time", fix)
    if one.year != other.year or not 1970 <= one.year < 3000 or str(one.year) not in rest:
        raise BadTime(f"`{text}` does not give its year in full", fix)
    is_year_first = re.match(rf"\D*{one.year}", rest)
    if not is_year_first and (swapped := read(one, dayfirst=True)).date() != one.date():
        message = f"`{text}` is ambiguous: it could be {one.day} {one:%B} or {swapped.day} {swapped:%B}"
        raise BadTime(message, f"name the month, or put the year first, as in `{EXAMPLE}`")
    if set(map(parserinfo().weekday, re.findall(r"[A-Za-z]+", rest))) - {None, one.weekday()}:
        raise BadTime(f"`{text}` names the wrong weekday, since {one.date()} is a {one:%A}", "correct one of them")
    has_hour, has_minute = one.hour == other.hour, one.minute == other.minute
    has_seconds, has_half = one.second == other.second, re.search(r"\d ?[ap]m\b", rest, re.I)
    # It also lets a second time replace the first, and takes the year of a second date for a time.
    clocks = re.findall(r"(?<![-+\d:])\d\d?[:h]\d\d|\dT\d{4}", rest)
    is_whole = has_hour and (len(clocks) == 1 or (has_half and not clocks))
    if (has_hour or has_minute or has_seconds or has_half) and not is_whole:
        raise BadTime(f"`{text}` does not give one time of day, with its hour and its minute", fix)
    # The parser would reverse the sign of `UTC+2`.
    if one.tzinfo and (last or re.search(r"(utc|gmt|z) ?[-+]", rest, re.I)):
        raise BadTime(f"`{text}` gives its time zone in two ways", "give just a place or an offset")
    clock = one.time().replace(microsecond=0) if has_hour else None
    return Written(one.date(), clock, has_seconds, zone(last[1]) if last else one.tzinfo)


def zone(name: str) -> tzinfo:
    if name.upper() in ("Z", "UTC", "GMT"):
        return timezone.utc
    if found := OFFSET.fullmatch(name):
        size = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return timezone(-size if found[1] == "-" else size)
    # Not `EST`, which people also write in summer.
    places = {place.lower(): place for place in available_timezones() if "/" in place}
    if name.lower() not in places:
        near = nearest(printable(name), sorted(places.values())) if "/" in name else None
        usual = "give a place, such as `America/Edmonton`, or an offset, such as `-06:00`"
        raise BadTime(f"`{name}` is not a time zone", f"did you mean `{near}`?" if near else usual)
    return ZoneInfo(places[name.lower()])


def later(start: datetime, text: str) -> datetime:
    """`start` moved on by a span such as `48h` or `2d`, or else the time that `text` gives."""
    found = SPAN.fullmatch(text.strip())
    if not found:
        try:
            return moment(text, start.tzinfo)
        except NoDate:
            fix = "write it as `48h`, `2d` or `2025-10-05 23:59`"
            raise BadTime(f"`{text}` is neither a span nor a time", fix) from None
    amount, unit = float(found[1].replace(",", ".")), found[2][0].lower()
    if unit == "d":
        # By the calendar, so that it ends at the same time of day even if the clocks change.
        return start + timedelta(days=amount)
    span = timedelta(minutes=amount * (60 if unit == "h" else 1))
    return (start.astimezone(timezone.utc) + span).astimezone(start.tzinfo)
