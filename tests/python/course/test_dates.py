"""Times as people, sites and spreadsheets write them."""

from zoneinfo import ZoneInfo

import pytest

from gantlet.course.deadlines import BadTime, moment

ZONE = ZoneInfo("America/Edmonton")


@pytest.mark.parametrize(
    ("text", "time"),
    [
        ("Oct 3, 2025 at 11:59pm", "23:59:59-06:00"),
        ("Oct 3, 2025 at 11pm", "23:00:59-06:00"),
        ("Friday, 3 October 2025, 11:59 PM", "23:59:59-06:00"),
        ("October 3rd, 2025 12:05\u202fAM", "00:05:59-06:00"),
        ("2025-10-03 9:30 p.m.", "21:30:59-06:00"),
        ("2025-10-03 9:30 P.M. UTC", "21:30:59+00:00"),
        ("3-Oct-2025 21:30", "21:30:59-06:00"),
        ("2025/10/3 21:30:00", "21:30:00-06:00"),
        ("2025.10.03 21:30", "21:30:59-06:00"),
        ("2025-10-03T21:30:05.123Z", "21:30:05+00:00"),
        ("2025-10-03T21:30:05+05:30", "21:30:05+05:30"),
        ("2025-10-03T21:30-0400", "21:30:59-04:00"),
        ("20251003T213005Z", "21:30:05+00:00"),
        ("Fri Oct 3 21:30:05 2025 -0400", "21:30:05-04:00"),
        ("Fri, 03 Oct 2025 21:30:05 GMT", "21:30:05+00:00"),
        ("2025-10-03 21:30 america/port-au-prince", "21:30:59-04:00"),
        ("2025-10-03 21:30 Etc/GMT+2", "21:30:59-02:00"),
        ("2025-10-03", "23:59:59-06:00"),
        ("2025-10-03 -04:00", "23:59:59-04:00"),
        ("3 Oct 2025 Asia/Tokyo", "23:59:59+09:00"),
    ],
)
def test_a_time_is_read_in_any_spelling(text, time):
    assert moment(text, ZONE).isoformat() == f"2025-10-03T{time}"


@pytest.mark.parametrize("text", ["13/10/2025", "10/13/2025", "13.10.2025"])
def test_numbers_that_can_be_only_one_date_are_read(text):
    assert str(moment(f"{text} 21:30", ZONE)) == "2025-10-13 21:30:59-06:00"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("03/10/2025", "ambiguous: it could be 10 March or 3 October"),
        ("3.10.2025 21:30", "ambiguous"),
        ("21:30 03-10-2025", "ambiguous"),
        ("Oct 3 at 11:59pm", "year in full"),
        ("3-Oct-25", "year in full"),
        ("25-10-03 20:25", "year in full"),
        ("0001-01-01 00:00", "year in full"),
        ("October 2025", "not a date"),
        ("Friday 11:59pm", "not a date"),
        ("Friday, October 2025", "not a date"),
        ("23:59", "not a date"),
        ("45933.5", "not a date"),
        ("", "not a date"),
        ("9" * 30, "not a date"),
        ("Oct 33, 2025 at 9:30pm", "not a date"),
        ("2025-02-30 12:00", "not a date"),
        ("2025-10-03 midnight", "not a date"),
        ("Thursday, 3 October 2025, 11:59 PM", "2025-10-03 is a Friday"),
        ("2025-10-03 11", "its hour and its minute"),
        ("2025-10-03 9:00 to 17:00", "not a date"),
        ("2025-10-03 2025-10-05", "one time of day"),
        ("2025-10-03 9:00 17:00", "one time of day"),
        ("2025-10-03 21:30 MDT", "`MDT` is not a time zone"),
        ("2025-10-03 21:30 est", "not a date"),
        ("2025-10-03 21:30 UTC+2", "not a time zone"),
        ("2025-10-03 21:30 GMT+2 2025", "not a date|two ways"),
        ("2025-10-03 21:30Z -06:00", "two ways"),
        ("2025-10-03T21:30+99:00", "not a date"),
    ],
)
def test_a_time_that_is_not_certain_is_refused(text, said):
    with pytest.raises(BadTime, match=said):
        moment(text, ZONE)
