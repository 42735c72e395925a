"""A chat's texts keep their line breaks, and no line of them can pass for the file's own structure."""

import random

from gitmem.base.private import private_spans
from gitmem.base.records import TURN_LABELS
from gitmem.base.text import one_line
from gitmem.features.capture.cleaning import Cleaner
from gitmem.stores.sessions.markdown import SessionText
from gitmem.stores.sessions.redaction import with_request_redacted
from gitmem.stores.sessions.turns import Turn, number_of

PIECES = [
    *TURN_LABELS, "\n", "\n", "\n", "\r\n", "\r", "\u2028", "\x0c", " ", "  ", "\t", "- ", ": ", ":", "\\", "7",
    "word", "## Summary", "---", "```", '- 09:14 — User: "', "<private", "</private", ">", "\n  - turn: 9",
]  # fmt: skip


def test_any_text_comes_back_as_it_was_stored_and_forges_nothing():
    chance = random.Random(1)
    for _ in range(1500):
        texts = ("".join(chance.choices(PIECES, k=12)) for _ in range(2))
        request, reply = (Cleaner(redacts=False).prose(text) or "x" for text in texts)
        turn = Turn("09:14", "")
        turn.details = [("turn", "1"), ("reply", reply), ("ran", "`ls` → ok")]
        turn.set_request(request)
        stored = turn.render()
        assert SessionText({}, stored).blocks == [stored]
        assert number_of(stored) == 1
        assert not private_spans(stored)
        read = Turn.parse(stored)
        assert (read.details, read.render()) == (turn.details, stored)
        assert read.typed_request in (request, one_line(request))
        # The first release takes any indented line that starts with a label for a detail.
        labels = [line.strip().removeprefix("- ").partition(": ")[0] for line in stored.split("\n")[1:]]
        assert sum(label in TURN_LABELS for label in labels) <= len(turn.details)


def test_lines_added_by_hand_stay_where_they_are():
    stored = (
        '- 09:14 — User: "Go" · tools: (none) · files: (none) · ok · +0/-0\n'
        "  - reply: One\n\n    two\n\nMy remark\n    and more\n  - ran: `ls` → ok\n    mine too\n"
    )
    turn = Turn.parse(stored)
    assert turn.closing_reply == "One\n\ntwo"
    assert turn.render() == stored


def test_a_secret_is_found_although_its_name_is_on_the_turns_first_line():
    turn = Turn("09:14", "")
    turn.details = [("turn", "1")]
    turn.set_request("the database password is:\n\n    Xk29!vbq7Lm\n\nplease connect")
    redacted = with_request_redacted(turn.render())
    assert "Xk29" not in redacted and "\n    please connect" in redacted


def test_a_chat_is_stored_with_its_lines_and_its_whole_closing_reply(repo):
    chat = repo.chat()
    chat.user("Compare these:\r\n- redis\r\n- <private>zebra\nfarm</private> memcached")
    chat.reply("I will read the settings first. " * 80)
    chat.shell("true")
    closing = (
        "| Cache | Fits |\n|---|---|\n| redis | yes |\n\n" + "It holds. " * 600 + "\n- ran: the walrus test"
    )
    chat.reply(closing)
    chat.stop(last_assistant_message=closing)
    assert 'User: "Compare these:…"' in chat.text
    assert "  - request: …\n    - redis\n    - [PRIVATE] memcached\n  - narration: I will" in chat.text
    assert "  - reply:\n    | Cache | Fits |\n    |---|---|\n    | redis | yes |\n\n    It" in chat.text
    assert chat.text.endswith("holds.\n    \\- ran: the walrus test\n")
    assert repo.recall("walrus")
    chat.hand_edit("the walrus test", "<private>the walrus test</private>")
    assert not repo.recall("walrus")
