"""gitmem keeps out of git's way, and takes nothing that git does to a file for the user's own act."""

import os
import shutil
import time

import pytest

REF = "refs/gitmem/local"
AUTO = {"MB_AUTO_CAPTURE": "auto"}


def lose_object(repo, revision):
    name = repo.git("rev-parse", revision).strip()
    (repo.root / ".git/objects" / name[:2] / name[2:]).unlink()


@pytest.fixture
def chat(repo):
    chat = repo.remember("Walrus care").end()
    repo.mem("flush")
    return chat


@pytest.mark.parametrize("lost", ["commit", "tree", "blob", "the ref's own file"])
def test_a_broken_backup_ref_heals_at_the_next_save(repo, chat, lost):
    revisions = {"commit": REF, "tree": f"{REF}:sessions", "blob": f"{REF}:sessions/{chat.id}.md"}
    if lost in revisions:
        lose_object(repo, revisions[lost])
    else:
        repo.write({f".git/{REF}": ""})
    assert "has lost objects" in repo.mem("doctor", code=1)
    repo.mem("flush")
    repo.git("gc", "-q")
    assert "Walrus care" in repo.saved_text()


def test_doctor_mends_every_ref_of_gitmems_even_without_the_store(repo, chat):
    repo.git("update-ref", "refs/gitmem/shared/abc", REF)
    lose_object(repo, f"{REF}:sessions")
    shutil.rmtree(repo.state / "store")
    assert "Removed refs/gitmem/shared/abc" in repo.mem("doctor", "--fix")
    repo.git("gc", "-q")
    assert repo.found("walrus") == [chat.id]


@pytest.mark.parametrize("paths", [[], ["--", ".memory-bank/session/*.md"]])
def test_a_stash_of_ignored_files_pops_after_more_turns_and_loses_nothing(repo, chat, paths):
    repo.git("stash", "push", "--all", *paths)
    chat.turn("Feed the penguin").end()
    other = repo.remember("Zebra care")
    repo.mem("flush")
    repo.mem("restore")
    assert repo.found("walrus") == [chat.id] and repo.is_clean()
    assert "a stash holds 1 session file" in repo.mem("doctor")
    repo.git("stash", "pop")
    assert repo.found("walrus penguin") == [chat.id] and repo.found("zebra") == [other.id]
    assert len(chat.bullets) == 2 and repo.is_clean()


def test_a_file_that_came_back_from_a_kept_stash_can_be_deleted(repo, chat):
    repo.git("stash", "--all")
    repo.mem("flush")
    repo.git("stash", "apply")
    repo.mem("flush")
    chat.file.unlink()
    assert repo.found("walrus") == []


def test_a_dropped_stash_frees_its_files(repo, chat):
    repo.git("stash", "--all")
    repo.mem("flush")
    repo.git("stash", "drop")
    assert len(chat.turn("Feed the penguin").bullets) == 2


def diverge(repo):
    repo.git("switch", "-qc", "topic")
    repo.commit({"README.md": "theirs\n"})
    repo.git("switch", "-q", "main")
    repo.commit({"README.md": "ours\n"})


@pytest.mark.parametrize("operation", ["rebase", "merge", "cherry-pick"])
def test_the_bank_waits_for_git_to_finish(repo, operation):
    diverge(repo)
    repo.git(operation, "topic", code=1)
    repo.remember("Resolve the conflict", "We chose both sides.").end(env=AUTO)
    repo.mem("flush")
    assert f"a {operation} is in progress" in repo.refusal("done", "-m", "Resolved")
    assert repo.git("status", "--porcelain", ".memory-bank") == ""
    repo.write({"README.md": "both\n"})
    repo.git("add", "README.md")
    repo.git(operation, "--continue", GIT_EDITOR="true")
    repo.mem("flush")
    assert "Auto-capture" in repo.read(".memory-bank/progress.md")


def track(repo, chat):
    repo.git("add", "-f", chat.file)
    repo.git("commit", "-qm", "Track a session")
    repo.mem("flush")


def test_a_session_that_a_merge_removes_is_not_deleted(repo, chat):
    track(repo, chat)
    repo.git("switch", "-qc", "topic")
    repo.git("rm", "-q", chat.file)
    repo.git("commit", "-qm", "Drop it")
    repo.git("switch", "-q", "main")
    repo.git("merge", "--no-ff", "--no-commit", "topic")
    assert repo.found("walrus") == [chat.id]
    repo.git("commit", "-qm", "Merge")
    assert repo.found("walrus") == [chat.id]


def test_checking_out_an_old_version_does_not_undo_an_edit(repo, chat):
    track(repo, chat)
    chat.hand_edit("Walrus", "Zebra")
    repo.git("add", "-u")
    assert repo.found("zebra") == [chat.id]
    repo.git("commit", "-qm", "Edit it")
    repo.git("checkout", "HEAD~", "--", ".")
    assert repo.found("walrus") == [] and repo.found("zebra") == [chat.id]


def test_a_session_outside_a_sparse_checkout_goes_on_in_a_new_file(repo, chat):
    track(repo, chat)
    repo.git("sparse-checkout", "set", "--no-cone", "/README.md")
    chat.turn("Feed the penguin")
    assert repo.found("walrus") == [chat.id] and repo.is_clean()
    repo.git("sparse-checkout", "disable")
    assert repo.found("penguin") == [chat.id] and repo.is_clean()


def test_no_setting_of_the_users_changes_what_is_parsed(repo, chat):
    # A made-up signature is enough for `git log` to print lines about it.
    repo.git("switch", "-qc", "topic")
    track(repo, chat)
    head, _, message = repo.git("cat-file", "commit", "HEAD").partition("\n\n")
    signature = "gpgsig -----BEGIN SSH SIGNATURE-----\n x\n -----END SSH SIGNATURE-----"
    signed = repo.git("hash-object", "-wt", "commit", "--stdin", stdin=f"{head}\n{signature}\n\n{message}")
    repo.git("reset", "-q", "--soft", signed.strip())
    repo.git("switch", "-q", "main")
    repo.build("Add the cache", "cache.py", "entries_by_address = load_every_entry()\n")
    repo.commit(message="Add the café cache")
    settings = {
        "log.showSignature": "true", "log.follow": "true", "log.showRoot": "false", "color.ui": "always",
        "i18n.logOutputEncoding": "UTF-16", "diff.orderFile": "missing", "diff.noprefix": "true",
        "gpg.ssh.allowedSignersFile": os.devnull,
    }  # fmt: skip
    repo.git("switch", "-q", "topic")
    repo.mem("flush")
    repo.git("switch", "-q", "main")
    for key, value in settings.items():
        repo.git("config", key, value)
    assert repo.found("walrus") == [chat.id]
    assert "Add the cache" in repo.mem("why", "cache.py:1")
    repo.mem("update")
    assert "Add the café cache" in repo.read(".memory-bank/status.md")


def test_what_git_prints_on_stderr_is_not_config(repo, chat):
    (repo.home / ".gitconfig").write_text("")
    assert repo.recall("walrus", GIT_TRACE="1")[0]["session"] == chat.id


def test_a_session_from_the_future_is_listed_by_when_it_was_recorded(repo):
    ahead = repo.remember("Walrus care", when=time.time() + 5 * 365 * 86400)
    later = repo.remember("Zebra care")
    assert [row["session"] for row in repo.json("log")] == [later.id, ahead.id]


def test_a_save_lists_only_the_newest_sessions_again_and_all_come_back(repo, chat):
    stored = repo.state / "store/sessions"
    for number in range(130):
        shutil.copy(stored / f"{chat.id}.md", stored / f"copy-{number}.md")
    repo.mem("flush")
    assert len(repo.git("ls-tree", f"{REF}:sessions").splitlines()) == 101
    assert repo.git("show", f"{REF}:version") == "2\n"
    shutil.rmtree(repo.state / "store")
    assert repo.json("status")["sessions"] == 131
    chat.turn("Feed the penguin")
    repo.mem("flush")
    paths = repo.git("ls-tree", "-r", "--name-only", REF, "sessions").split()
    assert len(paths) == 131 and f"sessions/{chat.id}.md" in paths
    older = next(path for path in paths if "/older/" in path)
    repo.mem("forget", "--id", older.rpartition("/")[2].removesuffix(".md"), "--yes")
    assert older not in repo.git("ls-tree", "-r", "--name-only", REF).split()


@pytest.mark.parametrize("state", ["bisect", "abandoned rebase", "discarded squash"])
def test_what_git_leaves_lying_about_does_not_block_a_command(repo, state):
    diverge(repo)
    if state == "bisect":
        repo.git("bisect", "start")
    elif state == "abandoned rebase":
        repo.git("rebase", "topic", code=1)
        repo.git("checkout", "-qf", "main")
    else:
        repo.git("merge", "--squash", "topic", code=1)
        repo.git("restore", "--staged", "--worktree", "--source=HEAD", ".")
    repo.mem("done", "-m", "Found the walrus")
    assert "Found the walrus" in repo.read(".memory-bank/progress.md")


def test_a_plain_copy_of_a_linked_worktree_deletes_nothing(repo):
    side = repo.worktree("side")
    side.remember("Walrus care")
    repo.mem("flush")
    repo.run("cp", "-a", side.root, "../copy")
    copy, later = repo.at(repo.root.with_name("copy")), side.remember("Giraffe care")
    own = copy.build("Zebra care", "zebra.py", "stripes = 1\n")
    assert "copy of the worktree" in copy.refusal("uninstall", "--purge", "--yes")
    for each in (copy, side):
        assert each.found("giraffe") == [later.id] and each.found("zebra", "--file", "zebra.py") == [own.id]
