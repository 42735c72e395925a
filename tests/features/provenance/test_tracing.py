"""`why` follows a line back through the commits that only carried it."""

import time

import pytest
from harness import code

from gitmem.adapters.git.history import FileDiff
from gitmem.features.provenance.carrying import sources

COMPACT = """def backoff(attempt, jitter):
    settings = {'ceiling_seconds': 300, 'base_seconds': 2, 'label': 'webhook'}
    logger.info('retrying the webhook', attempt=attempt)
    return min(settings['base_seconds'] ** attempt, settings['ceiling_seconds'])
"""
WRAPPED = """def backoff(attempt, jitter):
    settings = {
        "ceiling_seconds": 300,
        "base_seconds": 2,
        "label": "webhook",
    }
    logger.info("retrying the webhook", attempt=attempt)
    return min(settings["base_seconds"] ** attempt, settings["ceiling_seconds"])
"""
WROTE = "wrote this line"


def behind(repo, target):
    return [(found["session"], found["relation"]) for found in repo.json("why", target)]


def editing(repo, name, old, new):
    return repo.chat().user(f"Tidy the file {name} up, please").edit(name, old, new).reply("Done.").stop()


def test_the_author_comes_before_the_chats_that_formatted_and_moved_the_line(repo):
    repo.commit({"retry.py": code("own"), "util.py": code("util")})
    author = editing(repo, "retry.py", code("own"), code("own") + COMPACT)
    assert behind(repo, "retry.py:8") == [(author.id, WROTE)]
    assert repo.json("why", "retry.py:8")[0]["commit"] is None
    assert "(not committed yet)" in repo.mem("why", "retry.py") and behind(repo, "retry.py:1") == []
    first = repo.commit()
    formatter = editing(repo, "retry.py", COMPACT, WRAPPED)
    both = [(author.id, WROTE), (formatter.id, "formatted this line")]
    assert behind(repo, "retry.py:10") == both
    formatting = repo.commit()
    assert behind(repo, "retry.py:10") == both and behind(repo, "retry.py:12") == both[:1]
    assert [found["commit"] for found in repo.json("why", "retry.py:10")] == [first, formatting]
    assert behind(repo, formatting)[0][1].startswith("formatted or moved ")
    mover = repo.chat().user("Move the backoff to the utilities").edit("retry.py", WRAPPED, "")
    mover.edit("util.py", code("util"), WRAPPED + code("util")).reply("Done.").stop()
    repo.commit()
    assert behind(repo, "util.py:4") == [*both, (mover.id, "moved this line")]
    assert behind(repo, "util.py")[0] == (author.id, "wrote 8 lines of this file")
    time.sleep(1)  # only its date tells that the last commit lacks the next change
    line = WRAPPED.splitlines(keepends=True)[6]
    indenter = editing(repo, "util.py", line, "\t" + line.lstrip())
    repo.commit()
    assert behind(repo, "util.py:7")[0] == (author.id, WROTE)
    assert (indenter.id, "formatted this line") in behind(repo, "util.py:7")
    (repo.root / "util.py").rename(repo.root / "untracked.py")
    assert behind(repo, "untracked.py:4")[0] == (author.id, WROTE) and behind(repo, "untracked.py:10") == []


def test_what_a_person_rewrites_is_not_the_chats(repo):
    lines = ["limit = settings.ceiling\n", "if attempt < most_attempts:\n", "wait_for(300, seconds)\n"]
    common = "raise NotImplementedError\n"
    chat = repo.build("Retry", "retry.py", common + code("retry") + "".join(lines))
    first = repo.commit({"retry.py": repo.read("retry.py"), "own.py": code("own")})
    assert behind(repo, "own.py:2") == behind(repo, "own.py") == [] != behind(repo, first)
    rewritten = "limit = settings[ceiling]\nif attempt <= most_attempts:\nwait_for(600, seconds)\n"
    repo.commit({"retry.py": code("retry") + rewritten + code("mine") + common})
    assert behind(repo, "retry.py") == [(chat.id, "wrote 6 lines of this file")]


def test_commits_that_blame_ignores_are_passed_over(repo):
    chat = repo.build("Retry", "retry.py", COMPACT)
    repo.commit()
    renaming = repo.commit({"retry.py": COMPACT.replace("attempt", "tries") + "unrelated_addition = 1\n"})
    repo.git("config", "blame.ignoreRevsFile", "absent")
    assert behind(repo, "retry.py:3") == []
    listed = f"\ufeff# Renames\r\n\r\nnonsense\r\n{'f' * 40}\r\n{renaming.upper()} # tries\r\n"
    for name in (".git-blame-ignore-revs", "absent"):
        repo.write({name: listed})
        assert behind(repo, "retry.py:3") == [(chat.id, WROTE)] and behind(repo, "retry.py:5") == []
        (repo.root / name).unlink()


def test_a_line_that_comes_back_keeps_its_author(repo):
    chat = repo.build("Retry", "retry.py", code("retry", 20))
    repo.commit({"retry.py": code("retry", 18)}, "Most of it")
    rest = repo.commit({"retry.py": code("retry", 20)}, "The rest")
    repo.git("revert", "--no-edit", rest)
    for coming_back in (("revert", "--no-edit", "HEAD"), ("cherry-pick", rest)):
        repo.git(*coming_back)
        (found,) = repo.json("why", "retry.py:20")
        assert (found["session"], found["relation"], found["commit"]) == (chat.id, WROTE, rest)
        repo.git("revert", "--no-edit", "HEAD")


def test_work_that_is_formatted_and_renamed_before_its_commit_keeps_its_author(repo):
    author = repo.build("Retry the webhook", "retry.py", COMPACT)
    editing(repo, "retry.py", COMPACT, WRAPPED)
    (repo.root / "retry.py").rename(repo.root / "backoff.py")
    for step in (("status",), ("add", "."), ("commit", "-qm", "Retry")):
        repo.git(*step)
        assert behind(repo, "backoff.py:3")[0] == (author.id, WROTE)
    repo.git("mv", "backoff.py", "waiting.py")
    assert behind(repo, "waiting.py:3")[0] == (author.id, WROTE)
    (repo.root / "link.py").symlink_to("waiting.py")
    repo.commit()
    assert behind(repo, "link.py:3")[0] == (author.id, WROTE)


def test_a_change_of_whitespace_is_credited_before_it_is_committed(repo):
    author = repo.build("Retry the webhook", "retry.py", COMPACT)
    repo.commit()
    time.sleep(1)  # as above
    indenter = editing(repo, "retry.py", COMPACT, COMPACT.replace("    ", "\t"))
    assert behind(repo, "retry.py:3") == [(author.id, WROTE), (indenter.id, "formatted this line")]
    assert behind(repo, "retry.py:1") == [(author.id, WROTE)]
    repo.commit({"old_mac.txt": b"one\rtwo\r"})
    assert "has 1 line" in repo.refusal("why", "old_mac.txt:2", code=2)


@pytest.mark.parametrize(
    ("old", "new", "is_formatting"),
    [
        ("total = price + tax * count", "total = (price + tax) * count", False),
        ("if paid and (late or lost):", "if (paid and late) or lost:", False),
        ("call(first, second, third)", "call(first(second), third)", False),
        ("total=(price+tax)*count", "total = (price + tax) * count;", True),
        ("ready = paid && late || lost", "ready = (paid && late) || lost;", True),
        ("type Order = { id: string, total: number, }", "type Order = { id: string; total: number };", True),
    ],
)
def test_parentheses_and_commas_that_change_the_meaning_are_no_formatting(old, new, is_formatting):
    diff = FileDiff("a", [new.encode()], [old.encode()], [b"@@ -1 +1 @@\n"])
    assert bool(sources({"a": diff}, "a", [1])) == is_formatting
