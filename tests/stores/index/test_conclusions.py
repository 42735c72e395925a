"""Replies as sentences, whether they were stored with their line breaks or on one line."""

import random

import pytest

from gitmem.base.records import REPLY_BREAK, Part
from gitmem.base.text import one_line
from gitmem.stores.index.conclusions import conclusion
from gitmem.stores.index.excerpts import answer
from gitmem.stores.index.passages import passages
from gitmem.stores.index.terms import terms

REASON = "The retry waits 30 seconds, because the bank locks a card after three quick attempts."


@pytest.mark.parametrize("stored", [str, one_line])
@pytest.mark.parametrize(
    ("reply", "concluded"),
    [
        (f"Now let me check the tests. Perfect! Here's a summary:\n\n## Summary\n\n{REASON}", REASON),
        (f"```go\nif n > 0 {{ wait(n). }}\n```\n{REASON} Want me to commit this?", REASON),
        (f"| Case | Result |\n|---|---|\n\n> {REASON.replace('30 seconds', '**30 seconds**')}", REASON),
        ("Good catch — the lock is taken in [the store](a/b.py), e.g. by `save()`.",
         "the lock is taken in the store, e.g. by save()."),
        ("**Changes:**\n- Renamed the flag to `--dry`\n- Removed the unused cache\n\n",
         "Renamed the flag to --dry. Removed the unused cache."),
        ("Build it with:\n```sh\nmake release\n```", "Build it with: make release."),
        ("重试会等待三十秒。因为银行会锁卡。", "重试会等待三十秒。 因为银行会锁卡。"),
        ("Let me read the file first. I'll fix it next.", ""),
    ],
)  # fmt: skip
def test_a_conclusion_has_no_narration_markup_or_code(stored, reply, concluded):
    assert conclusion(stored(reply), 200) == concluded


def test_the_closing_reply_beats_what_was_said_on_the_way():
    body = REPLY_BREAK.join(["The delay may be short because of the clock on the test machine.", REASON])
    assert conclusion(body, 100) == REASON


@pytest.mark.parametrize("padding", [0, 200])
def test_a_row_leads_with_the_title_and_holds_the_answer(padding):
    filler = "The ledger has one row for each order.\n" * padding
    part = Part(
        "2", 0, "yes", f"Let me look at the retry.\n{filler}```\nretry(wait)\n```\n{REASON}\n{filler}"
    )
    passage = next(place for place, text in enumerate(passages(part)) if "30 seconds" in text)
    row = answer(part, passage, dict.fromkeys(terms("retry wait"), 1.0), 130, "Card payments fail")
    assert row == f"Card payments fail → {REASON}"


def test_any_text_gives_one_line_that_fits():
    chance = random.Random(1)
    pieces = [
        "retry", "The", "because", "word " * 30, "x" * 150, " ", " ", "\n", REPLY_BREAK, "```", "`", "**", "## ",
        "- ", "1. ", "|", ". ", ": ", ", ", "(", "[", "](", "—", "。", "\x1b[31m", "/", "ok ", "can you ",
    ]  # fmt: skip
    for _ in range(1500):
        request, body, title = ("".join(chance.choices(pieces, k=chance.randrange(25))) for _ in range(3))
        width, part = chance.choice([92, 240]), Part("1", 0, request, body, edited=("a/retry.py",))
        row = answer(part, chance.randrange(2), dict.fromkeys(terms("retry"), 1.0), width, title[:80])
        for line in (row, conclusion(body, width)):
            assert len(line) <= width and line.isprintable()
