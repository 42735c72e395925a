"""Which turn a commit's lines are matched to, and what becomes of each turn's work."""

import random
import time

import pytest
from harness import code

from gitmem.base.records import FileChange
from gitmem.stores.links.alignment import align, carried
from gitmem.stores.links.fingerprints import Lines
from gitmem.stores.links.work import lines_of, record_change
from gitmem.stores.sessions.session import new_entry

DAY = 86400
PLAIN = (
    "def backoff(attempt):\n    log('retrying the webhook', attempt=attempt)\n    return min(attempt, 300)\n"
)
WRAPPED = PLAIN.replace(
    "log('retrying the webhook', attempt=attempt)", 'log(\n"retrying the webhook",\nattempt=attempt,\n)'
)


def lines(text):
    return Lines.of(text.split("\n"))


def fate(repo, chat, turn=""):
    found = repo.json("show", chat.id)
    return repo.json("show", f"{found['id']}:{turn}")["fate"] if turn else found["fate"]


def author(repo, place):
    return [found["session"] for found in repo.json("why", place)][:1]


@pytest.mark.parametrize(
    "old, new, is_carried",
    [
        (PLAIN, WRAPPED, True),
        (WRAPPED, PLAIN, True),
        ("const limit = 300", "const limit=300;", True),
        ("if attempt < ceiling_seconds:", "if attempt <= ceiling_seconds:", False),
        ("send(order, customer, retry, verbose)", "send(order, customer, retry)", False),
        ("send(order, customer)", "send(customer, order)", False),
    ],
)
def test_formatting_carries_a_line_and_an_edit_does_not(old, new, is_carried):
    origins = carried({"a": lines(new)}, {"a": lines(old)})["a"]
    assert len(origins) == (len(lines(new)) if is_carried else 0)


def test_a_small_edit_is_recognised_but_neither_a_look_alike_nor_the_replaced_line():
    before, written = lines("ceiling_seconds = 60"), lines("ceiling_seconds = backoff_limit(300)")
    assert not align(lines("ceiling_seconds = backoff_limit(600)"), written, before)[0].same
    assert not align(before, written, before)
    assert not align(lines(code("modern")), lines(code("legacy")))


def test_fingerprints_survive_encoding_and_any_wrapping():
    rng = random.Random(1)
    for _ in range(50):
        words = [f"w{rng.randrange(9999)}" for _ in range(rng.randrange(3, 60))]
        one, other = (
            lines("".join(w + rng.choice([" ", ", ", "(", "\n", "'\n"]) for w in words)) for _ in "ab"
        )
        found = align(other, Lines.decode(one.encode()))
        assert len(found) == len(other) and all(match.same for match in found.values())
    with pytest.raises(ValueError):
        Lines.decode(lines(PLAIN).encode()[:-8])


def test_unknown_or_oversized_prints_leave_the_line_hashes():
    entry = new_entry(1)
    record_change(entry, FileChange("a", tuple(PLAIN.split("\n"))), 1)
    record_change(entry, FileChange("big", tuple(code("big", 9000).split("\n"))), 1)
    small, big = entry["files"].values()
    assert lines_of(small)[0].ordered and "prints" not in big and big["added"]
    small["prints"]["version"] = 2
    assert set(lines_of(small)[0].hashes) == lines(PLAIN).telling_set and not lines_of(small)[0].ordered


def test_each_turn_has_its_own_fate_and_a_revert_outlives_a_rebase(repo):
    repo.git("checkout", "-qb", "topic")
    chat = repo.build("Cache in Redis", "redis.py", code("redis"))
    repo.commit(message="Redis")
    repo.git("revert", "--no-edit", "HEAD")
    assert fate(repo, chat) == "reverted"
    chat.user("Cache in memory").write("memory.py", code("memory", 40)).reply("Done.").stop()
    repo.commit(message="Memory")
    repo.git("checkout", "-q", "main")
    repo.commit({"own.py": code("own")})
    assert fate(repo, chat) == "other-branch"
    repo.git("rebase", "-q", "main", "topic")
    assert [fate(repo, chat, turn) for turn in (1, 2, "")] == ["reverted", "present", "present"]
    repo.commit({"memory.py": "", "own.py": code("own") + code("memory", 40)}, "Move it")
    repo.git("cherry-pick", ":/^Redis")
    assert [fate(repo, chat, turn) for turn in (1, 2)] == ["present", "present"]
    repo.commit({"redis.py": code("modern")})
    assert fate(repo, chat, 1) == "rewritten"


def test_a_deletion_has_a_link_and_a_fate(repo):
    repo.commit({"old.py": code("kept") + code("dead")})
    chat = repo.chat().user("Drop the dead code")
    chat.call("Edit", file_path=str(repo.root / "old.py"), old_string=code("dead"), new_string="").result()
    chat.reply("Done.").stop()
    commit = repo.commit({"old.py": code("kept")})
    assert (author(repo, commit), fate(repo, chat)) == ([chat.id], "present")
    repo.commit({"old.py": code("kept") + code("dead")}, "We need that after all")
    assert fate(repo, chat) == "reverted"


def test_the_turn_that_explains_a_stretch_best_gets_it(repo):
    shared, now = "raise_for_status(response)\n", time.time()
    first = repo.build("One", "a.py", code("one") + shared, when=now - 20 * DAY)
    (repo.root / "a.py").unlink()
    second = repo.build("Two", "a.py", code("two") + shared, when=now - 200)
    (repo.root / "a.py").unlink()
    repo.build("Discarded", "a.py", code("two").replace("(5)", "(55)"), when=now - 100)
    repo.commit({"a.py": code("one") + shared + code("two") + shared})
    assert [author(repo, f"a.py:{line}") for line in (7, 9, 14)] == [[first.id], [second.id], [second.id]]


def test_a_renamed_reformatted_file_is_amended_into_an_older_commit(repo):
    repo.write({"own.py": code("own")})
    repo.git("add", "own.py")
    repo.git("commit", "-qm", "Old", f"--date=@{time.time() - 3 * DAY:.0f}")
    chat = repo.build("Back off", "retry.py", PLAIN)
    (repo.root / "retry.py").unlink()
    repo.write({"wait.py": WRAPPED})
    repo.git("add", "wait.py")
    repo.git("commit", "-q", "--amend", "--no-edit")
    assert (author(repo, "wait.py:3"), fate(repo, chat)) == ([chat.id], "present")
