"""The one reading of dates, for `--since` and for queries, and the terms under which dates are indexed."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from gitmem.base.errors import UsageError
from gitmem.base.text import clip, parse_time
from gitmem.stores.index.spelling import words
from gitmem.stores.index.terms import DATE

_DAY = 86400


def _numbered(names: str) -> dict[str, int]:
    """Number each name, and its first three letters, from 1."""
    return {form: at for at, name in enumerate(names.split(), 1) for form in (name, name[:3])}


_MONTHS = _numbered("january february march april may june july august september october november december")
_MONTHS["sept"] = 9
_WEEKDAYS = _numbered("monday tuesday wednesday thursday friday saturday sunday")
_SPELLED = "one two three four five six seven eight nine ten"
_COUNTS = {"a": 1, "an": 1} | {name: at for at, name in enumerate(_SPELLED.split(), 1)}
_UNITS = {
    spelling: seconds
    for seconds, spellings in (
        (60, "min mins minute minutes"),
        (3600, "h hr hrs hour hours"),
        (_DAY, "d day days"),
        (7 * _DAY, "w wk wks week weeks"),
        (30 * _DAY, "mo mos mon month months"),
        (365 * _DAY, "y yr yrs year years"),
    )
    for spelling in spellings.split()
}
# Each phrase that a query may hold has one of these words. Looking for them first keeps a prompt's hook fast.
_ANCHORS = {*_MONTHS, *_WEEKDAYS, "today", "yesterday", "ago", "this", "last", "past"}
_BEFORE_A_MONTH = ("in", "of", "last", "since", "during", "early", "late")
_LONGEST_PHRASE = 4  # words
_YEARS_BACK = 8
_MOST_DAYS = 62  # a longer period is asked for by its months


class Period(NamedTuple):
    start: float  # what `--since` takes it for
    terms: list[str]  # the days or months that a query favours; they allow for loose usage


def date_terms(when: float) -> list[str]:
    day = date.fromtimestamp(when)
    return [str(day.year), f"{DATE}{day:%Y-%m}", f"{DATE}{day}"]


def parse_since(text: str, now: datetime) -> float:
    """Return the time that the whole of the text names, or raise a UsageError."""
    said = text.strip().lower()
    if re.fullmatch(r"(?:19[7-9]|20\d)\d(?:-\d\d)?", said):  # a year or a month
        said = f"{said}-01-01"[:10]
    if when := parse_time(said.replace("/", "-").upper()):
        return when
    if len(said) < 100 and re.fullmatch(r"\w[\w .,]*", said):
        phrase = re.findall(r"\d+(?:(?:st|nd|rd|th)\b)?|last|[^\d .,]+", said)
        while phrase and phrase[0] in ("since", "in", "on", "the"):
            if phrase[0] == "in" and phrase[1:2] and phrase[1] not in (*_MONTHS, "the"):
                break  # "in 3 days" is still to come
            del phrase[0]
        if len(phrase) == 1 and phrase[0].isdecimal():
            phrase.append("days")
        if period := _relative(phrase, now) or _relative([*phrase, "ago"], now) or _calendar(phrase, now):
            return period.start
    raise UsageError(
        f"cannot read --since {clip(text, 60)!r}; "
        "give a date such as 2026-11-02 or 2 Nov, or 7d, 2w, 3mo, yesterday, last monday"
    )


def named_dates(text: str, now: datetime) -> tuple[list[str], set[str]]:
    """Return the date terms that a text asks for, and the words that served only to name those dates."""
    written = re.findall(r"\d{4}-\d\d(?:-\d\d)?|\d{4}/\d\d/\d\d", text) if "-" in text or "/" in text else []
    found = [DATE + day.replace("/", "-") for day in written]
    spent: set[str] = set()
    said = words(text.lower())
    taken = 0
    for at in (at for at, word in enumerate(said) if word in _ANCHORS):
        for start, end in _spans_around(at, taken, len(said)):
            phrase, before = said[start:end], said[start - 1] if start else ""
            if not _is_date_in_prose(phrase, before):
                continue
            if period := _relative(phrase, now):
                spent.update(phrase)
            if period := period or _calendar(phrase, now):
                found += period.terms
                taken = end
                break
    return found, spent


def _spans_around(at: int, first: int, end: int) -> Iterator[tuple[int, int]]:
    """Yield each run of words between `first` and `end` that holds the word at `at`, longest first."""
    for length in range(_LONGEST_PHRASE, 0, -1):
        for start in range(max(at - length + 1, first), min(at, end - length) + 1):
            yield start, start + length


def _is_date_in_prose(phrase: Sequence[str], before: str) -> bool:
    """Rule out what has another meaning in a sentence: "may" the verb, Jan, "the last day", "on sun"."""
    match phrase:
        case [word] if word in _MONTHS:
            return len(word) > 3 or before in _BEFORE_A_MONTH
        case [word] if word in _WEEKDAYS:
            return len(word) > 3 and before in ("on", "since")
        case ["last" | "past", word] if word in _UNITS:
            return word in ("week", "month", "year")
    return True


def _relative(phrase: Sequence[str], now: datetime) -> Period | None:
    """Read a phrase that counts back from now, such as "yesterday", "last week" or "3 days ago"."""
    today = now.date()
    # How many days of each have gone by before today.
    gone = {"week": today.weekday(), "month": today.day - 1, "year": today.timetuple().tm_yday - 1}
    match phrase:
        case ["today"] | ["this", "morning"]:
            return _days_back(today, 0, 0)
        case ["yesterday"] | ["last", "night"]:
            return _days_back(today, 1, 1)
        case ["day", "before", "yesterday"]:
            return _days_back(today, 2, 2)
        case [name] | ["last", name] if name in _WEEKDAYS:
            back = (today.isoweekday() - _WEEKDAYS[name]) % 7 or 7
            return _days_back(today, back, back)
        case ["this", unit] if unit in gone:
            return _days_back(today, gone[unit], 0)
        case ["last" | "past", unit] if unit in _UNITS:
            # Some people mean the seven days up to today, and others the calendar's week before this one.
            loosely = _days_back(today, gone.get(unit, 0) + _UNITS[unit] // _DAY + (unit == "month"), 1)
            return loosely._replace(start=now.timestamp() - _UNITS[unit])
        case ["last" | "past", count, unit] if seconds := _seconds(count, unit):
            return _days_back(today, seconds // _DAY, 0)._replace(start=now.timestamp() - seconds)
        case [count, unit, "ago"] if (seconds := _seconds(count, unit)) is not None:
            start, slack = max(now.timestamp() - seconds, 0), _UNITS[unit] // _DAY // 2
            back = (today - date.fromtimestamp(start)).days
            return _days_back(today, back + slack, back - slack)._replace(start=start)
    return None


def _seconds(count: str, unit: str) -> int | None:
    number = int(count) if count.isdecimal() and len(count) < 6 else _COUNTS.get(count)
    return number * _UNITS[unit] if number is not None and unit in _UNITS else None


def _days_back(today: date, most: int, least: int) -> Period:
    most = min(most, _YEARS_BACK * 366)
    if most - least < _MOST_DAYS:
        terms = [f"{DATE}{today - timedelta(back)}" for back in range(least, most + 1)]
    else:
        terms = _month_terms(today - timedelta(back) for back in (*range(least, most, 28), most))
    return Period(_midnight(today - timedelta(most)), terms)


def _calendar(phrase: Sequence[str], now: datetime) -> Period | None:
    """Read a month's name, with or without a day and a year: "May 2021", "3rd of May", "last May"."""
    today = now.date()
    years: Sequence[int] = range(today.year, today.year - _YEARS_BACK, -1)
    if has_year := len(phrase) > 1 and re.fullmatch(r"19[7-9]\d|20\d\d", phrase[-1]):
        phrase, years = phrase[:-1], [int(phrase[-1])]
    match phrase:
        case [month] if month in _MONTHS:
            day = ""
        case ["last", month] if month in _MONTHS and not has_year:
            day, today = "", today.replace(day=1) - timedelta(1)
        case [month, day] if month in _MONTHS:
            pass
        case [day, month] | [day, "of", month] if month in _MONTHS:
            pass
        case _:
            return None
    if day and not re.fullmatch(r"\d\d?(?:st|nd|rd|th)?", day):
        return None
    dates = []
    for year in years:
        with suppress(ValueError):  # that year has no such day
            dates.append(date(year, _MONTHS[month], int(day.rstrip("stndrh") or 1)))
    if not (dates := [each for each in dates if has_year or each <= today]):
        return None
    return Period(_midnight(dates[0]), _month_terms(dates) + [f"{DATE}{each}" for each in dates if day])


def _month_terms(days: Iterable[date]) -> list[str]:
    return list(dict.fromkeys(f"{DATE}{day:%Y-%m}" for day in days))


def _midnight(day: date) -> float:
    return datetime.combine(day, time()).timestamp()
