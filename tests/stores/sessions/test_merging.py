"""Merging two versions of a session, after random histories on each side."""

import random
import re

import pytest

from gitmem.stores.sessions.markdown import SessionText
from gitmem.stores.sessions.merging import merged
from gitmem.stores.sessions.session import Session, new_entry
from gitmem.stores.sessions.turns import number_of


def copy(session):
    return Session.decode(session.key, session.encode())


def words(session):
    return set(re.findall(r"\bw[a-z]{8}\b", session.text.render() + session.ledger["deleted"]))


def change(session, chance, taken_back):
    def word():
        return "w" + "".join(chance.choices("abcdefghij", k=8))

    action, turns = chance.choice("aaaaerfspd"), session.text.turns
    before = words(session.public())
    if action == "a" or not turns:
        number = session.ledger["last_number"] = session.ledger["last_number"] + 1
        session.ledger["turns"][f"{word()}/1"] = new_entry(number) | {"seen": "aa"}
        head = f'- 09:00 — User: "{word()} {word()}" · tools: (none) · files: (none) · ok · +0/-0\n'
        session.text.add_turns(
            [f"{head}  - turn: {number} · 2026-01-01T09:00:0{chance.randrange(2)}Z · main\n"]
        )
        session.text.fields["turns"] = str(number)
    elif action == "f":
        session.erase(chance.choice(turns))
    elif action == "d":
        session.delete()
        if chance.random() < 0.5:
            session.undelete()
    elif action == "s":
        if not session.text.summary and not session.ledger["deleted"]:
            session.text.blocks += ["\n## Summary\nAbout the work\n"]
            session.text = SessionText.parse(session.text.render())
    else:
        turn = chance.choice(turns)
        old = chance.choice(re.findall(r"\bw[a-z]{8}\b", turn) or ["nothing"])
        new = {"e": turn.replace(old, word()), "r": "", "p": turn.replace(old, f"<private>{old}</private>")}
        if "<private>" not in turn:
            edited = SessionText.parse(session.text.render().replace(turn.strip(), new[action].strip()))
            last = session.ledger["last_number"]
            session.take_edit(edited)
            session.ledger["last_number"] = last
    taken_back |= before - words(session.public())


@pytest.mark.parametrize("seed", range(3))
def test_a_merge_is_the_same_in_either_order_and_again_and_keeps_what_is_new(seed):
    for case in range(150):
        chance, taken_back = random.Random(f"{seed} {case}"), set()
        base = Session.new("chat", "claude", "Dev", ".", False)
        for _ in range(chance.randrange(1, 6)):
            change(base, chance, taken_back)
        sides = copy(base), copy(base)
        for side in sides:
            for _ in range(chance.randrange(4)):
                change(side, chance, taken_back)
        one, two = (side.public() for side in sides)
        result, other_way = (copy(merged(copy(a), copy(b))[0]) for a, b in ((one, two), (two, one)))
        assert words(result) == words(other_way) and not words(result) & taken_back, case
        assert bool(result.ledger["deleted"]) == bool(other_way.ledger["deleted"]), case
        assert [*map(str.strip, result.text.turns)] == [*map(str.strip, other_way.text.turns)], case
        for side in (one, two):
            new = [turn for turn in side.text.turns if number_of(turn) > base.ledger["last_number"]]
            assert set(re.findall(r"\bw[a-z]{8}\b", "".join(new))) <= words(result), case
        for again in (one, two, base.public()):
            twice, loses_text = merged(copy(result), copy(again))
            assert twice.text.render() == result.text.render() and not loses_text, case
