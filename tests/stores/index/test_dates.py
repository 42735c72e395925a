import random
from contextlib import suppress
from datetime import datetime

import pytest

from gitmem.base.errors import UsageError
from gitmem.stores.index.dates import named_dates, parse_since

NOW = datetime(2024, 2, 14, 12)  # a Wednesday
SHARED = {
    "today": "2024-02-14", "Yesterday": "2024-02-13", "the day before yesterday": "2024-02-12",
    "last monday": "2024-02-12", "on Monday": "2024-02-12", "last Wed": "2024-02-07", "since friday": "2024-02-09",
    "this week": "2024-02-12", "this month": "2024-02-01", "this year": "2024-01-01",
    "last week": "2024-02-07 12:00", "last month": "2024-01-15 12:00", "last year": "2023-02-14 12:00",
    "3 days ago": "2024-02-11 12:00", "two weeks ago": "2024-01-31 12:00", "2.weeks.ago": "2024-01-31 12:00",
    "a month ago": "2024-01-15 12:00", "an hour ago": "2024-02-14 11:00", "the last 5 days": "2024-02-09 12:00",
    "in May 2021": "2021-05-01", "december": "2023-12-01", "february": "2024-02-01", "last february": "2023-02-01",
    "Feb 3": "2024-02-03", "3rd of March": "2023-03-03", "Nov 2, 2022": "2022-11-02", "29 feb": "2020-02-29",
    "2023-11-02": "2023-11-02", "2023/11/02": "2023-11-02", "2023-11": "2023-11-01",
}  # fmt: skip
SINCE_ONLY = {
    "7": "2024-02-07 12:00", "7d": "2024-02-07 12:00", "0d": "2024-02-14 12:00", "2 wks": "2024-01-31 12:00",
    "90min": "2024-02-14 10:30", "2hrs": "2024-02-14 10:00", "1mo": "2024-01-15 12:00", "1y": "2023-02-14 12:00",
    "last hour": "2024-02-14 11:00", "last day": "2024-02-13 12:00", "monday": "2024-02-12", "may": "2023-05-01",
    "2023": "2023-01-01", "20231102": "2023-11-02", "2023-11-02T14:30Z": "2023-11-02 14:30+00:00",
}  # fmt: skip


@pytest.mark.parametrize(("phrase", "start"), (SHARED | SINCE_ONLY).items())
def test_since_starts_where_the_phrase_says(phrase, start):
    assert parse_since(phrase, NOW) == datetime.fromisoformat(start).timestamp()


@pytest.mark.parametrize(("phrase", "start"), SHARED.items())
def test_a_query_favours_the_time_at_which_since_starts(phrase, start):
    found, spent = named_dates(f"the walrus, {phrase}, again", NOW)
    assert {f"#{start[:10]}", f"#{start[:7]}"} & set(found)
    assert "walrus" not in spent


@pytest.mark.parametrize("phrase", [
    "last", "last deploy", "3 dogs", "2 weekends", "3m", "1.5d", "-3d", "next monday", "tomorrow", "feb 30",
    "2024-13", "2024-02-30", "01/02/2026", "yesterday 3pm", "2 days 3 hours", "the", " ", "in 3 days", "9" * 5000,
], ids=lambda phrase: phrase[:20])  # fmt: skip
def test_since_refuses_what_it_does_not_understand(phrase):
    with pytest.raises(UsageError, match="cannot read --since"):
        parse_since(phrase, NOW)


@pytest.mark.parametrize("text", ["it may fail", "ask Jan", "the last day", "runs on sun", "keep it 30 days"])
def test_ordinary_words_name_no_date(text):
    assert named_dates(text, NOW) == ([], set())


def test_no_phrase_raises_anything_else():
    chance = random.Random(3)
    pieces = [
        "last",
        "past",
        "this",
        "ago",
        "of",
        "may",
        "feb",
        "mon",
        "years",
        "d",
        "0",
        "1st",
        "31",
        "99999",
        "2024",
        "1970",
        "٣",
        "²",
        "a",
        "today",
    ]
    for _ in range(3000):
        text = " ".join(chance.choices(pieces, k=chance.randrange(5)))
        assert all(term.startswith("#") for term in named_dates(text, NOW)[0])
        with suppress(UsageError):
            assert isinstance(parse_since(text, NOW), float | int)
