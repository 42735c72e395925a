"""How far the bank is behind: one answer from pygit2, the CLI and a hook's capped search."""

import os
import time

import pytest
from repository_kinds import KINDS, repository_of

from gitmem.adapters.git.discovery import find_workspace
from gitmem.adapters.git.engine import open_engine
from gitmem.adapters.git.freshness import CommitsBehind, Probe

STATUS = ".memory-bank/status.md"


def advance(repo, commits):
    for _ in range(commits):
        repo.git("-c", "core.hooksPath=/dev/null", "commit", "-q", "--allow-empty", "-m", "Code")


@pytest.fixture
def figures(monkeypatch):
    def agreed(repo, by_pygit2=True):
        for name, value in repo.env.items():
            monkeypatch.setenv(name, value)
        worktree = find_workspace(repo.root).worktree
        engine = open_engine(worktree)
        found = engine.measure_freshness()
        assert found == Probe(worktree, 50).result() and found.behind == CommitsBehind(worktree).count()
        assert (engine.name == "pygit2") == by_pygit2
        return found[:2]

    return agreed


@pytest.mark.parametrize("kind", KINDS)
def test_commits_and_lines(kind, request, make_repo, figures):
    repo, by_pygit2 = repository_of(kind, request, make_repo), kind in ("plain", "linked worktree")
    repo.write({STATUS: "a\nb\nc\n"})
    assert figures(repo, by_pygit2) == (2, 3)
    repo.commit({STATUS: "a\nb\nc\n", ".memory-bank/gone.md": "1\n2\n", ".memory-bank/.gitignore": "*.tmp\n"})
    assert figures(repo, by_pygit2) == (0, 0)
    advance(repo, 2)
    repo.commit({".memory-bank/session/one.md": "x\n"})
    repo.write({STATUS: "a\nB\nc\n", ".memory-bank/staged.md": "1\n"})
    repo.git("add", ".memory-bank")
    (repo.root / ".memory-bank/gone.md").unlink()
    repo.write({STATUS: "a\nB\nc\nd\n", ".memory-bank/notes/é\t1.md": "1\n2", ".memory-bank/bin": b"\0\n"})
    repo.write({f".memory-bank/{name}": "1\n" * 9 for name in ("session/one.md", "session/two.md", "a.tmp")})
    assert figures(repo, by_pygit2) == (3, 3 + 1 + 2 + 2)
    repo.git("checkout", "-q", "--orphan", "unborn")
    assert figures(repo, by_pygit2) == (0, 4 + 1 + 2 + 1)


def test_merges_shallow_clones_and_the_cap(plain, figures):
    plain.commit({STATUS: "a\n"})
    plain.git("checkout", "-q", "-b", "topic")
    plain.commit({STATUS: "b\n"})
    plain.git("checkout", "-q", "main")
    advance(plain, 3)
    plain.git("merge", "-q", "--no-edit", "topic")
    assert figures(plain) == (4, 0)
    advance(plain, 3)
    assert Probe(find_workspace(plain.root).worktree, 2).result() == (2, 0, True, 0)
    plain.git("clone", "-q", "--depth=2", plain.root.as_uri(), "../shallow")
    shallow = plain.at(plain.root.parent / "shallow")
    assert figures(shallow) == figures(shallow.worktree("side"), by_pygit2=False) == (1, 0)


def test_the_command_works_anywhere_and_before_init(plain):
    plain.write({".memory-bank/session/one.md": "x\n"})
    assert plain.json("freshness") == {"behind": 0, "dirty": 0, "stale": False, "bank": False}
    plain.commit({STATUS: "a\n", "src/a.py": ""})
    advance(plain, 5)
    assert plain.mem("freshness", "--porcelain", cwd=plain.root / "src") == "behind=5 dirty=0\n"
    assert "stale: 5 commits" in plain.mem("freshness")
    assert "fresh: 5 commits" in plain.mem("freshness", MB_DRIFT_WARN_COMMITS="6")
    assert "not a git worktree" in plain.refusal("freshness", code=0, cwd=plain.home)
    assert not plain.state.exists()


def test_the_banner_comes_first_and_the_nudge_once(repo):
    chat = repo.chat().user("Walrus care")
    advance(repo, 4)
    assert chat.fire("Stop") == {} and "freshness" not in chat.start()
    advance(repo, 1)
    banner, rest = repo.chat().start().split("\n\n", 1)
    assert banner.startswith("# Memory Bank freshness\n- The bank is stale: 5 commits") and "Walrus" in rest
    assert "freshness" not in chat.start(env={"MB_FRESHNESS_BANNER": "off"})
    assert chat.fire("Stop", env={"MB_SESSION_CAPTURE": "off"}) == chat.fire("StopFailure") == {}
    assert chat.fire("Stop")["systemMessage"].startswith("[MEMORY BANK] ")
    chat.start("compact")
    assert chat.fire("Stop") == repo.chat().user("Again").fire("Stop") == {}
    assert banner.endswith("uncommitted lines.") and "git" not in banner


def test_a_new_bank_is_as_old_as_init(plain, figures):
    plain.commit({STATUS: "An earlier bank\n"})
    plain.git("rm", "-qr", ".memory-bank")
    plain.git("commit", "-qm", "Drop it")
    for branch in ("older", "newer"):
        plain.git("checkout", "-q", "-b", branch, "main")
        plain.commit(message=branch)
        advance(plain, 5)
    plain.mem("init", "--agent", "none", "--no-import")
    assert figures(plain)[0] == 0 and "freshness" not in plain.chat().start()
    for lines, stale in ((49, False), (50, True)):
        plain.write({".memory-bank/more.md": "line\n" * lines})
        assert plain.json("freshness")["stale"] == stale
    plain.write({".memory-bank/more.md": ""})
    plain.git("checkout", "-q", "older")
    plain.git("branch", "-qD", "newer")
    plain.git("reflog", "expire", "--expire=all", "--all")
    plain.git("gc", "-q", "--prune=now")
    advance(plain, 5)
    plain.mem("init", "--agent", "none", "--no-import")
    assert figures(plain)[0] == 5 and "stale: 5 commits" in plain.chat().start()
    (plain.state / "bank-origin-v1").unlink()  # which the first release did not write
    assert "freshness" not in plain.chat().start() and figures(plain)[0] == 0
    advance(plain, 5)
    assert "stale: 5 commits" in plain.chat().start()


def test_a_clone_is_nudged_seldom_and_told_how_to_stop_it(repo):
    def said(place, **env):
        return place.run("git", "commit", "-q", "--allow-empty", "-m", "Code", **env).stderr

    def hours_pass(hours):
        os.utime(repo.state / "nudged/commit", (time.time() - hours * 3600,) * 2)

    advance(repo, 5)
    assert said(repo, MB_NUDGES="off") == said(repo, MB_EPHEMERAL="1") == ""
    (nudge,) = said(repo).splitlines()
    hours_pass(23)
    assert said(repo) == said(repo.worktree("side")) == ""
    hours_pass(25)
    assert "stale" in said(repo)
    hours_pass(6 * 24)
    assert said(repo) == ""
    hours_pass(7 * 24 + 1)
    assert "stale" in said(repo)
    hours_pass(7 * 24 + 1)
    repo.run(*nudge.split("`")[-2].split())
    chat = repo.chat().user("Walrus care")
    assert said(repo) == "" and chat.fire("Stop") == {} and "freshness" not in chat.start()
    assert "stale" in repo.mem("freshness")


def test_silence_in_a_rebase_and_on_a_branch_without_a_bank(repo):
    repo.commit({"a": "1"})
    repo.env["MB_DRIFT_WARN_COMMITS"] = "1"
    said = repo.run("git", "rebase", "-f", "--exec", "false", "HEAD~", code=1).stderr
    assert "MEMORY BANK" not in said and "freshness" not in repo.chat().start()
    repo.git("rebase", "--abort")
    assert "freshness" in repo.chat().start()
    repo.git("checkout", "-q", "HEAD~2")
    assert repo.chat().user("Walrus care").fire("Stop") == {} and "freshness" not in repo.chat().start()


def test_a_failure_costs_neither_capture_nor_injection(repo):
    blob = repo.git("rev-parse", f"HEAD:{STATUS}").strip()
    (repo.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    repo.write({STATUS: "changed\n"})
    assert len(repo.remember("Walrus care").bullets) == 1 and "Walrus care" in repo.chat().start()
    assert {failure["where"] for failure in repo.json("status")["failures"]} == {"freshness"}
    assert "diff-index" in repo.refusal("freshness", code=0)
