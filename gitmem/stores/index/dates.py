"""Dates as terms: those of a part, and those that a query names."""

import re
from datetime import date, timedelta

from gitmem.stores.index.terms import DATE

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTH_NUMBERS = {name: at for at, full in enumerate(_MONTHS.split(), 1) for name in (full, full[:3])}
_BEFORE_A_MONTH = ("in", "of", "last", "since", "during", "early", "late")
_YEARS_BACK = 8


def date_terms(when: float) -> list[str]:
    day = date.fromtimestamp(when)
    return [str(day.year), f"{DATE}{day:%Y-%m}", f"{DATE}{day}"]


def named_dates(text: str, today: date) -> tuple[list[str], set[str]]:
    """Return the date terms that a text asks for, and the words that served only to name those dates."""
    found = [DATE + day for day in re.findall(r"\d{4}-\d\d(?:-\d\d)?", text)] if "-" in text else []
    spent: set[str] = set()
    words = ["", "", *re.findall(r"\w+", text.lower()), "", ""]
    for at in range(2, len(words) - 2):
        if words[at] in _MONTH_NUMBERS:
            found += _calendar_date(words[at - 1 : at + 3], today)
        elif days := _days_back(words[at - 2], words[at - 1], words[at], today):
            found += [f"{DATE}{today - timedelta(back)}" for back in days]
            spent.update(words[at - 2 : at + 1] if words[at] == "ago" else (words[at], "last", "past"))
    return found, spent


def _calendar_date(words: list[str], today: date) -> list[str]:
    before, name, *after = words
    numbers = [int(n) for word in (before, *after) if (n := word.rstrip("stndrh")[:5]).isdecimal()]
    if len(name) == 3 and not numbers and before not in _BEFORE_A_MONTH:
        return []  # "may" the verb, Jan the colleague
    years = [number for number in numbers if number > 1900] or range(today.year, today.year - _YEARS_BACK, -1)
    months = [f"{DATE}{year}-{_MONTH_NUMBERS[name]:02}" for year in years]
    return months + [f"{month}-{day:02}" for month in months for day in numbers if day <= 31]


def _days_back(first: str, second: str, word: str, today: date) -> range:
    """Return how many days ago the phrase that ends in `word` may mean, allowing for loose usage."""
    if word in ("today", "yesterday"):
        return range(1) if word == "today" else range(1, 2)
    if word in _WEEKDAYS and second in ("on", "last"):
        back = (today.weekday() - _WEEKDAYS.index(word)) % 7 or 7
        return range(back, back + 1)
    if word in ("week", "month") and second in ("this", "last", "past"):
        begun = today.weekday() + 1 if word == "week" else today.day
        return range(begun) if second == "this" else range(1, begun + (7 if word == "week" else 31))
    if word == "ago" and second in ("day", "days", "week", "weeks"):
        spelled = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4}
        count = int(first) if first.isdecimal() and len(first) < 4 else spelled.get(first, 0)
        if count:
            return range(count, count + 1) if "day" in second else range(7 * count - 3, 7 * count + 4)
    return range(0)
