"""A decision that a later turn reversed is never handed back without that turn."""

import time

import pytest

from benchmarks.reversals import is_reversal, pairs
from gitmem.base.records import Document, Entry, Hit, Part
from gitmem.stores.index.index import Index
from gitmem.stores.index.reversals import later_words

CHOICE = ("Which store for the session cache?", "We will use Redis for the session cache.")
REVERSAL = ("Ops refuses another server", "Redis is out. Everything goes into Postgres.")
QUESTION = "what did we decide about the session cache store?"


def test_most_written_reversals_are_found_and_hardly_any_look_alike():
    assert sum(map(is_reversal, pairs("reversals"))) >= 84
    assert len(list(filter(is_reversal, pairs("look-alikes")))) <= 2


def document(number, *turns, kind="session", worktree=""):
    parts = tuple(Part(str(at), number * 100 + at, *turn) for at, turn in enumerate(turns))
    return Document(Entry(f"d{number}", kind, f"d{number}", number, "", worktree=worktree), parts, "1")


@pytest.mark.parametrize(
    ("later", "of_first", "of_second"),
    [
        ([document(1, REVERSAL)], ["d1:0"], []),
        ([document(1, REVERSAL, kind="note")], ["d1:0"], []),
        ([document(1, REVERSAL, kind="note", worktree="elsewhere")], [], []),
        ([document(1, REVERSAL, kind="team")], [], []),
        ([document(-1, REVERSAL)], [], []),
        ([document(1, ("commit", "Committed: Replace Redis in the session cache"))], [], []),
        ([document(0, CHOICE, ("Thanks", "Done."), REVERSAL)], ["d0:2"], []),
        ([document(0, CHOICE, ("No, scrap that.", "Undone."))], ["d0:1"], []),
        ([document(0, CHOICE, ("Fix the typo", "Done."), ("Scrap that.", "Undone."))], [], []),
        ([document(1, REVERSAL), document(2, ("Ops gave in", "We are back to Redis."))], [], ["d2:0"]),
        ([document(1, REVERSAL), document(2, ("Ops gave in", "We will use Redis."))], [], ["d2:0"]),
        ([document(1, REVERSAL), document(2, ("Queue?", "We will use Redis for mail."))], ["d1:0"], []),
        ([document(1, REVERSAL), document(2, ("Slow", "Postgres is out."))], ["d1:0", "d2:0"], ["d2:0"]),
    ],
)
def test_which_later_parts_come_with_a_decision(tmp_path, later, of_first, of_second):
    with Index(tmp_path / "db") as index:
        index.put([document(0, CHOICE), *later])
        for number, expected in enumerate((of_first, of_second)):
            hit = Hit(document(number).entry, "0", 0, "", False)
            if (number, later[0].entry.worktree) != (1, "elsewhere"):
                assert [found.id for found in later_words(index, hit, "", "team")] == expected


def test_the_later_turn_comes_first_everywhere_until_it_is_forgotten(repo):
    repo.remember(*CHOICE, when=time.time() - 9000)
    repo.remember(*REVERSAL, when=time.time() - 5000)
    later, earlier = repo.recall("session cache")
    assert (later["summary"], later["reversed_by"], earlier["reversed_by"]) == (
        REVERSAL[1],
        None,
        later["id"],
    )
    assert repo.found("session cache", "-k", "1") == [later["session"]]
    printed = [repo.mem("recall", *flags, "session cache") for flags in ([], ["--full"])]
    for text in (*printed, repo.chat().ask(QUESTION), repo.chat().start()):
        assert text.index(REVERSAL[1]) < text.index("[reversed later]") < text.index(CHOICE[1])

    repo.mem("config", "set", "MB_SEMANTIC_TOPK", "1")
    chat = repo.chat()
    alone = chat.ask(QUESTION)
    assert REVERSAL[1] in alone and CHOICE[1] not in alone
    assert not chat.ask(QUESTION)

    repo.mem("forget", "--id", later["id"].partition(":")[0], "--yes")
    assert [hit["reversed_by"] for hit in repo.recall("session cache")] == [None]
    assert not repo.places_holding("Redis is out")


def test_a_chat_is_not_told_of_what_it_reversed_and_private_words_reverse_nothing(repo):
    repo.remember(*CHOICE, when=time.time() - 9000)
    repo.remember("<private>Redis is out.</private> Tidy the readme", when=time.time() - 7000)
    told = repo.chat().ask(QUESTION)
    assert CHOICE[1] in told and "reversed" not in told
    assert CHOICE[1] not in repo.remember(*REVERSAL).ask(QUESTION)
