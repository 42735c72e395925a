import fcntl
import json
import os
import random
import socket
import subprocess
import sys
from contextlib import chdir

import pytest
from conftest import require
from harness import CHECKOUT
from storm.audit import Turns, audit
from storm.user import User

from gitmem.base import files
from gitmem.base.settings import Settings
from gitmem.base.workspace import Workspace, Worktree
from gitmem.stores.queue.jobs import JobKind, Queue

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux")


@pytest.fixture
def turns():
    return Turns()


@pytest.fixture
def chat(repo, turns):
    chat, chance = repo.chat(), random.Random(1)
    for _ in range(3):
        turns.add(chat, chance).stop()
    repo.mem("flush")
    return chat


@linux_only
@pytest.mark.slow
def test_a_storm_of_kills_loses_nothing(plain):
    done = plain.run(sys.executable, CHECKOUT / "benchmarks/crashes.py", "--kills", "30", "--seed", "7")
    report = json.loads(done.stdout)
    assert report["problems"] == [] and report["kills"] >= 30 and report["sessions"] >= 16


@linux_only
@pytest.mark.slow
@pytest.mark.parametrize("case", ["full_disk", "read_only_store", "read_only_git_folder", "read_only_copies"])
def test_recovery_from_a_disk_that_refuses(case, plain, tmp_path):
    private = ("unshare", "--map-root-user", "--mount")
    require(subprocess.run([*private, "true"]).returncode and "this needs a mount namespace")
    plain.run(*private, sys.executable, "-m", "storm.disks", case, tmp_path, cwd=CHECKOUT / "tests")


@pytest.mark.parametrize("share", [0, 0.001, 0.3, 0.6, 0.99])
def test_recovery_from_a_truncated_index(share, repo, chat, turns):
    index = repo.state / "index.sqlite"
    os.truncate(index, int(index.stat().st_size * share))
    turns.add(chat, random.Random(2)).stop()
    repo.mem("flush")
    assert audit([repo], turns) == []


def test_the_audit_sees_a_dropped_turn_and_a_doubled_one(repo, chat, turns):
    first, second, _ = turns.owners
    chat.hand_edit(f"Look into {first}", f"Look into {second}")
    chat.hand_edit(f"Dealt with {first}", "Nothing")
    repo.mem("flush")
    problems = "\n".join(audit([repo], turns))
    for place in ("store", "copies", "ref", "index"):
        assert f"{place}: 'Look into {first}' of {chat.id} is there 0 times" in problems
        assert f"{place}: 'Look into {second}' of {chat.id} is there 2 times" in problems
    assert f"recall: {first} of {chat.id} is found in []" in problems


def test_the_audit_sees_leftovers_a_broken_repository_and_changed_work(repo, turns):
    user = User(repo, random.Random(1))
    turns.add(repo.chat(), random.Random(1)).stop()
    user.step()
    repo.mem("flush")
    assert audit(user.trees, turns) == list(user.differences()) == []
    repo.git("stash", "drop")
    repo.write({"untracked.txt": "Theirs\n", ".git/index.lock": "", ".git/refs/tags/lost": "1" * 40})
    assert {"fsck", "left behind"} <= {problem.partition(":")[0] for problem in audit(user.trees, turns)}
    repo.git("update-ref", "-d", "refs/tags/lost")
    assert {"the user's files in shop changed", "the user's stash in shop changed"} <= {*user.differences()}


def test_flush_clears_what_a_killed_worker_leaves(repo, chat, turns):
    turns.add(chat, random.Random(2))
    job = {"kind": "capture", "session": chat.id, "root": str(repo.root), "variables": {}}
    left = [
        ".git/refs/gitmem/local.lock",
        ".git/gitmem/saving",
        ".git/objects/tmp_object_git2_a1",
        ".git/gitmem/.commit.1-2.tmp/0",
        f".git/gitmem/store/sessions/.{chat.id}.md.1-2.tmp",
        ".memory-bank/.progress.md.1-2.tmp",
        ".memory-bank/session/._recent.md.1-2.tmp",
    ]
    repo.write(dict.fromkeys(left, "") | {f".git/gitmem/queue/capture.{chat.id}.taken": json.dumps(job)})
    with chdir(repo.state), socket.socket(socket.AF_UNIX) as dead:
        dead.bind("worker.sock")
    repo.mem("flush")
    assert audit([repo], turns) == []


def test_a_draft_that_is_being_written_stays_and_so_does_another_programs(repo, chat):
    theirs = repo.root / ".git/objects/tmp_object_git2_a1"
    theirs.touch()
    with files.scratch_folder(repo.state / "commit") as draft:
        for path in (draft, theirs):
            os.utime(path, (0, 0))
        repo.mem("flush")
        assert draft.exists() and theirs.exists()


def test_a_draft_that_another_cleaner_is_looking_at_still_goes(repo):
    draft = repo.state / ".index.1-2.tmp"
    draft.write_text("half written")
    with draft.open() as other_cleaner:
        fcntl.flock(other_cleaner, fcntl.LOCK_SH)
        repo.mem("flush")
    assert not draft.exists()


def test_removed_text_leaves_a_killed_writers_draft_too(repo):
    chat = repo.remember("Visit zanzibar")
    repo.write({f".git/gitmem/store/sessions/.{chat.id}.md.1-2.tmp": chat.text})
    chat.hand_edit("zanzibar", "home")
    assert repo.found("zanzibar") == repo.places_holding("zanzibar", objects=False) == []


def test_a_job_survives_the_later_of_two_takers_being_killed(repo):
    queue = Queue(
        Workspace(Worktree(".", repo.root, repo.state.parent), repo.state.parent, Settings({}, {}), "")
    )
    queue.add(JobKind.ERASE)
    with queue.taken(job := queue.find(JobKind.ERASE)):
        queue.add(JobKind.ERASE)
        with pytest.raises(KeyboardInterrupt), queue.taken(job):
            raise KeyboardInterrupt
    assert queue.find(JobKind.ERASE)
    repo.mem("flush")
    assert queue.jobs() == []


def test_an_append_that_is_cut_short_is_an_error(plain, tmp_path):
    program = (
        "import resource, sys, pathlib; from gitmem.base import files;"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (5, 5)); files.append(pathlib.Path(sys.argv[1]), 'a' * 9)"
    )
    assert "File too large" in plain.run(sys.executable, "-Bc", program, tmp_path / "claims", code=1).stderr
