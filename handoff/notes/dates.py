"""Dates as people write them."""

from __future__ import annotations

import re
from functools import lru_cache
from unicodedata import normalize

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = r"(?P<m>jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:t|[a-z]{0,5}(?:y|ch|il|e|ust|ber))?\.?"
_YEAR = r"(?P<y>(?:19|20)\d\d)"
_SPELLINGS = (
    rf"(?<!\d){_YEAR} ?[-/.年–] ?(?P<m>\d\d?) ?[-/.月–] ?(?P<d>\d\d?)(?!\d)(?: ?[日号])?",
    rf"(?<!\d)(?P<d>\d\d?)(?:st|nd|rd|th|\.)?[ -](?:of )?{_MONTH},?[ -]{_YEAR}(?!\d)",
    rf"\b{_MONTH} (?P<d>\d\d?)(?:st|nd|rd|th)?,? {_YEAR}(?!\d)",
    rf"(?<![\d.])(?P<d>\d\d?)(?P<either>[-/.])(?P<m>\d\d?)(?P=either){_YEAR}(?!\d)",
    rf"(?<![\w.]){_YEAR}(?P<m>[01]\d)(?P<d>[0-3]\d)(?![\da-su-z])",
)
_TIME = r"[t ,_(]{1,3}(?:at )?(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)? ?([ap]m\b)?(?: ?(z\b|utc\b|[+-]\d\d:?\d\d))?"
# Every spelling has a year, which is far cheaper to look for.
_may_be_dated = re.compile(r"[12１２](?<!\d.)[90９０]\d\d(?:\d{4})?(?!\d)").search
_LEAD = r"[\W_]*(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"


class Date:
    """`day` is YYYYMMDD. `05/03/2026` has a second reading, month first, in `other_day`; 0 is no reading."""

    __slots__ = ("day", "other_day", "seconds", "utc_offset")

    def __init__(self, day: int, other_day: int | None, seconds: int | None, utc_offset: int | None) -> None:
        self.day = day
        self.other_day = other_day
        self.seconds = seconds
        self.utc_offset = utc_offset

    def __str__(self) -> str:
        day = self.day or self.other_day or 0
        return f"{day // 10000}-{day // 100 % 100:02}-{day % 100:02}"


def find_date(text: str) -> Date | None:
    """The first date anywhere in a short text, such as a heading."""
    return _read(text[:200], False) if _may_be_dated(text, 0, 200) else None


def leading_date(text: str) -> Date | None:
    """The date that the text starts with, after any emphasis, bracket or weekday."""
    return _read(text[:60], True) if _may_be_dated(text, 0, 60) else None


@lru_cache(maxsize=4096)
def _read(text: str, at_start: bool) -> Date | None:
    text = normalize("NFKC", text).lower()
    best: tuple[re.Match[str], int, int | None] | None = None
    for spelling in _SPELLINGS:
        for match in re.finditer(spelling, text, re.ASCII):
            day, other_day = _days(match)
            if day or other_day:
                best = best if best and best[0].start() < match.start() else (match, day, other_day)
                break
        if best and best[0].start() < 8:
            break
    if best is None or (at_start and best[0].start() and not re.fullmatch(_LEAD, text[: best[0].start()])):
        return None
    return Date(best[1], best[2], *_time(text[best[0].end() :]))


def _days(match: re.Match[str]) -> tuple[int, int | None]:
    year, day = int(match["y"]), int(match["d"])
    month = int(match["m"]) if match["m"].isdigit() else _MONTHS.index(match["m"]) + 1
    # With dots the day comes first everywhere; with slashes or dashes it depends on the writer.
    two_readings = "either" in match.re.groupindex and match["either"] != "."
    return _day(year, month, day), _day(year, day, month) if two_readings else None


def _day(year: int, month: int, day: int) -> int:
    return year * 10000 + month * 100 + day if 1 <= month <= 12 and 1 <= day <= 31 else 0


def _time(rest: str) -> tuple[int | None, int | None]:
    match = re.match(_TIME, rest, re.ASCII) if ":" in rest[:10] else None
    if not match:
        return None, None
    hour, minute, second, half, zone = match.groups()
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    offset = None if not zone else 0 if zone[0] in "zu" else int(zone[:3]) * 3600 + int(zone[0] + zone[-2:]) * 60
    return hours * 3600 + int(minute) * 60 + int(second or 0), offset
