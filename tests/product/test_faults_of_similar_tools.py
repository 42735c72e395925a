"""Faults that other memory tools have had, where no test of a feature covers the whole case."""

import subprocess

import pytest
from harness import CHECKOUT, code


def workers(repo):
    return repo.run("ps", "-eo", "args", "-ww").stdout.count(f"--worker {repo.root} ")


def test_many_endings_with_a_hanging_model_leave_one_worker_and_no_child(repo):
    program = repo.home / "hanging-model"
    program.write_text(f"#!/bin/sh\ntail -f {program} >/dev/null &\nwait\n")
    program.chmod(0o755)
    repo.env.update(MB_SUMMARY_BACKEND="command", MB_SUMMARIZE_BIN=str(program), MB_MODEL_TIMEOUT="1")
    for number in range(5):
        repo.remember(f"Task {number}").end()
        assert workers(repo) <= 2  # one, and its child between fork and exec
    repo.mem("flush")
    assert workers(repo) == 0 and str(program) not in repo.run("ps", "-eo", "args", "-ww").stdout
    assert repo.saved_text().count('User: "Task') == 5


def test_links_follow_an_autosquash_and_a_squash_made_elsewhere(repo):
    repo.git("config", "core.hooksPath", "/dev/null")
    repo.git("checkout", "-q", "-b", "topic")
    chats = []
    for word in ("redis", "queue"):
        chats.append(repo.build(f"Add {word}", f"{word}.py", code(word)))
        repo.commit(message=f"Add {word}")
    repo.mem("flush")
    repo.commit({"redis.py": code("redis") + "by_hand = 1\n"}, "fixup! Add redis")
    repo.git("rebase", "-q", "-i", "--autosquash", "main", GIT_SEQUENCE_EDITOR="true")
    commits = repo.git("rev-list", "--reverse", "main..").split()
    assert [repo.json("show", chat.id)["commits"] for chat in chats] == [[commit] for commit in commits]

    other = repo.clone(repo.root, "other")
    other.git("checkout", "-q", "main")
    other.git("merge", "-q", "--squash", "topic")
    squash = other.commit(message="Both (#7)")
    repo.git("checkout", "-q", "main")
    repo.git("branch", "-q", "-D", "topic")
    repo.git("pull", "-q", other.root, "main")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    assert [repo.json("show", chat.id)["commits"] for chat in chats] == [[squash], [squash]]


def test_two_clones_annotate_one_commit_at_once(repo):
    repo.git("clone", "-q", "--bare", ".", remote := repo.root.with_name("remote.git"))
    repo.git("remote", "add", "origin", remote)
    other = repo.clone(remote, "other")
    other.mem("init", "--agent", "none")
    chats = [
        repo.build("Add redis", "redis.py", code("redis")),
        other.build("Add queue", "queue.py", code("queue")),
    ]
    commit = repo.commit({"redis.py": code("redis"), "queue.py": code("queue")})
    repo.git("push", "-q", "origin", "main")
    other.git("fetch", "-q")
    env = {"MB_NOTES": "on"}
    runs = [
        subprocess.Popen(["git", "mem", "sync", "--yes"], cwd=c.root, env=c.env | env) for c in (repo, other)
    ]
    assert [run.wait() for run in runs] == [0, 0]
    note = repo.git("-C", remote, "notes", "--ref=gitmem", "show", commit)
    assert all(chat.id in note for chat in chats)
    other.mem("flush")


def test_work_from_a_removed_worktree_is_found_and_marked(repo):
    side = repo.worktree("side")
    chat = side.chat().user("Cache pages in Redis").write("src/cache.py", code("redis")).reply("Done.")
    chat.stop(env={"CLAUDE_PROJECT_DIR": str(side.root / "src")})
    side.commit(message="Add it")
    repo.git("worktree", "remove", side.root)
    assert "[other branch] Cache pages" in repo.mem("recall", "redis")


def test_capture_during_a_rebase_and_notes_on_two_branches_block_nothing(repo):
    for branch in ("one", "two"):
        repo.git("checkout", "-q", "-b", branch, "main")
        repo.remember(f"Work on {branch}").end()
        repo.mem("flush")
        assert repo.is_clean()
        repo.write({f".memory-bank/notes/2026-01-01_{branch}.md": f"# About {branch}\n"})
        repo.mem("done", "-m", f"Finished {branch}")
        repo.commit(message=f"Notes of {branch}")
    repo.git("rebase", "-i", "main", GIT_SEQUENCE_EDITOR="sed -i s/^pick/edit/")
    repo.remember("Work during the rebase").end()
    repo.mem("flush")
    assert repo.is_clean()
    repo.git("rebase", "--continue")
    repo.git("merge", "-q", "--no-edit", "one")
    repo.mem("update")  # on a side branch, `done` leaves status.md to this
    for name in ("progress.md", "status.md"):
        assert all(f"Finished {branch}" in repo.read(f".memory-bank/{name}") for branch in ("one", "two"))


def test_a_great_many_matches_are_still_matches(repo):
    for number in range(40):
        chat = repo.chat()
        for turn in range(40):
            chat.user(f"Webhook retries, round {number}.{turn}").reply("More webhook detail. " * 10)
    repo.mem("import", repo.home / "transcripts")
    assert len(set(repo.found("retry webhook", "-k", "50"))) == 40 and "Webhook" in repo.mem(
        "search", "webhook"
    )


@pytest.mark.parametrize("script", [*CHECKOUT.glob("*-hooks/**/*.sh")], ids=lambda path: path.name)
def test_shipped_scripts_parse(script):
    assert subprocess.run(["sh", "-n", script]).returncode == 0
