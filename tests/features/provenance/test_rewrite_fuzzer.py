"""A short run of the rewrite fuzzer, and checks of the fuzzer itself. benchmarks/rewrite_fuzzer.py runs longer."""

import pytest
from rewrites.judge import Judge
from rewrites.run import run, unknown_share

SEED, STEPS = 413, 50
# Each of these seeds once gave a wrong statement at that step.
FINDINGS = {
    "a shell edit, committed in its turn and then fixed up": (402, 31),
    "uncommitted lines that a tool moved out of a removed file": (408, 38),
    "formatted lines that were deleted and came back": (418, 35),
    "an uncommitted deletion of the session's own committed lines": (419, 4),
    "a program's move out of a file that is then gone": (420, 16),
    "a revert of lines that had been brought back": (424, 47),
    "two moves through one file": (439, 9),
    "a restored deletion of lines that a formatter had wrapped": (510, 28),
    "a deletion that was amended away, and whose lines were picked again": (548, 36),
    "a formatted statement with a line that the diff takes for an old one": (554, 22),
    "a common line in new code, which a chat had once moved": (562, 26),
    "a heredoc that takes formatted lines from a file that a person had edited": (9004, 14),
    "a part of an edit in an amended commit": (9027, 7),
    "a cherry-pick of lines that a chat had once moved": (9036, 44),
}


def test_no_statement_is_wrong_through_random_rewrites(repo):
    report = run(repo, SEED, STEPS, copies=False)
    assert not report.counts["wrong"], report.story
    assert unknown_share(report.counts) < 0.2  # in so short a run, one unknown fate is asked for often
    assert all(step in report.story for step in ("chat", "commit", "amend", "rebase", "--squash", "revert"))


@pytest.mark.parametrize("finding", FINDINGS)
def test_an_earlier_finding_stays_fixed(repo, finding):
    report = run(repo, *FINDINGS[finding], copies=False)
    assert not report.counts["wrong"], report.story


def test_copied_code_is_not_taken_for_its_original(repo):
    report = run(repo, 234, 6, copies=True)
    assert "add_look_alike" in report.story and not report.counts["wrong"], report.story


def claim_every_line(ask, command, *arguments):
    """Name the newest chat's first turn as the author of any line."""
    if command != "why":
        return ask(command, *arguments)
    rows = ask("log")[:1]
    return [row | {"id": "any:1", "relation": "wrote this line", "fate": "unknown"} for row in rows]


def call_all_reverted(ask, command, *arguments):
    answer = ask(command, *arguments)
    return [row | {"fate": "reverted"} for row in answer] if command == "log" else answer


@pytest.mark.parametrize(
    "lie, said", [(claim_every_line, "wrote this line"), (call_all_reverted, "is reverted")]
)
def test_the_judge_catches_a_lie(repo, monkeypatch, lie, said):
    monkeypatch.setattr(Judge, "ask", lambda judge, *command: lie(judge.repo.json, *command))
    report = run(repo, SEED, 6, copies=False)
    assert report.counts["wrong"] and said in report.story
