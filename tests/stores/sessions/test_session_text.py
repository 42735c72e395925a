"""Seeded properties of the session file parser."""

import random

from gitmem.stores.sessions.documents import document
from gitmem.stores.sessions.markdown import SessionText
from gitmem.stores.sessions.session import Session
from gitmem.stores.sessions.turns import Turn

PIECES = ["\n", "\n", "---\n", "## Summary\n", "## Live log\n", "\n- 09:14 — User: \"a\"", "\n- 99:99 — User: ",
          " · tools: Edit", " · files: a,b +3 more", " · err(2)", " · +1/-2", "\n  - turn: 4 · 2026-01-01T00:00:00Z · x",
          "\n  - turn: ²", "\n  - reply: b", "<private>", "</private>", "started: 9999-99-99\n", "é", " ", '"', ":"]  # fmt: skip


def samples():
    choose = random.Random(7)
    return ("".join(choose.choices(PIECES, k=choose.randint(0, 30))) for _ in range(2000))


def test_blocks_join_up_to_the_same_text():
    for body in samples():
        text = f"---\nsession_id: s\n---\n{body}\n"
        assert SessionText.parse(text).render() == text


def test_rendering_a_parsed_turn_is_stable():
    turns = [Turn.parse(block).render() for body in samples() for block in SessionText({}, body).turns]
    assert len(turns) > 500
    assert [Turn.parse(turn).render() for turn in turns] == turns


def test_any_text_becomes_a_document_with_unique_anchors_and_no_private_text():
    for body in samples():
        session = Session.new("s", "claude", "", ".", imported=True)
        session.take_edit(SessionText.parse(f"---\nsession_id: s\n---\n{body}<private>walrus"))
        found = document(Session.decode("s", session.encode()), "")
        assert len({part.anchor for part in found.parts}) == len(found.parts)
        assert "walrus" not in repr(found)
