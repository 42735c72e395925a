"""`recall --all-repos`, `--author`, and `show` of another clone's session."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest
from harness import all_files, code


@pytest.fixture
def other(repo, make_repo):
    return make_repo(name="zoo").init()


def across(repo, query, *flags, **options):
    return [(hit["session"], hit["repo"]) for hit in repo.recall(query, "--all-repos", *flags, **options)]


def snapshot(repo):
    times = {path: path.stat().st_mtime_ns for path in repo.root.rglob("*")}
    return all_files(repo.root), times


@contextmanager
def held_open(database):
    program = "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute('PRAGMA user_version'); input('.')"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program, database], **pipes) as holder:
        holder.stdout.read(1)
        yield
        holder.kill()


def test_one_list_from_anywhere_and_show_opens_each_row(repo, other):
    theirs = other.build("Feed the walrus herring", "feed.py", code("herring"), "Twice a day.")
    commit = other.commit({"feed.py": code("herring")})
    other.commit({".memory-bank/notes/a.md": "# Walrus herring\n"})
    other.mem("flush")
    ours = repo.remember("Draw a walrus")
    before, both = snapshot(other), [(theirs.id, str(other.root)), (ours.id, str(repo.root))]
    assert repo.found("walrus herring") == [ours.id] and "repo" not in repo.recall("walrus")[0]
    assert "herring" not in repo.chat().start() + repo.chat().ask("How do we feed the walrus herring?")
    for folder in (repo.root, repo.home):
        assert across(repo, "walrus herring", cwd=folder) == both
        assert across(repo, "", cwd=folder) == both[::-1]
        assert across(repo, "", "--file", other.root / "feed.py", cwd=folder) == both[:1]
        row = repo.mem("recall", "--all-repos", "herrnig", cwd=folder).strip().split(" · ")
        assert row[3] == f"zoo:session/{theirs.file.name}"
        for wanted in (row[0], row[3], theirs.id):
            shown = repo.mem("show", wanted, cwd=folder)
            assert f"repo: {other.root}" in shown and "Twice a day." in shown and "fate: present" in shown
        assert "unknown id" in repo.refusal("show", f"{theirs.id}:9", code=3, cwd=folder)
    [hit] = repo.recall("herring", "--all-repos", "--full")
    assert (hit["fate"], hit["commits"]) == ("present", [commit]) and "Twice a day." in hit["text"]
    assert "--all-repos" in repo.refusal("recall", "walrus", cwd=repo.home)
    repo.pin("global", "Walruses get tabs")
    assert (None, None) in across(repo, "walruses get tabs")
    for command in (["forget", "--yes", "--id"], ["resume", "--print"]):
        assert f"a session of {other.root}" in repo.refusal(*command, theirs.id, code=3)
    assert snapshot(other) == before


def test_a_word_is_weighed_by_all_clones_together(repo, other):
    """Each clone alone would think the other's everyday word rare."""
    for number in range(4):
        other.remember(f"Tune the cache number {number}")
    rare = other.remember("Tune the walrus")
    repo.remember("Tune the cache")
    for number in range(6):
        repo.remember(f"Paint fence {number}")
    assert across(repo, "walrus cache")[0][0] == rare.id


@pytest.mark.parametrize("change", ["remove", "private", "delete"])
def test_a_hand_edit_there_is_obeyed_before_it_is_reconciled(repo, other, change):
    chat, kept = other.remember("The walrus earns ninety"), other.remember("The walrus swims")
    other.mem("flush")
    if change == "delete":
        chat.file.unlink()
    else:
        chat.hand_edit("ninety", "<private>ninety</private>" if change == "private" else "")
    kept.file.touch()
    before = snapshot(other)
    assert across(repo, "walrus ninety") == across(repo, "") == [(kept.id, str(other.root))]
    assert "git mem flush" in (said := repo.refusal("show", chat.id)) and "ninety" not in said
    assert snapshot(other) == before
    other.mem("flush")
    assert across(repo, "ninety") == [] and len(across(repo, "walrus")) == (1 if change == "delete" else 2)


def test_any_state_of_the_index_there_is_read_and_left_alone(repo, other):
    chat, index = other.remember("Feed the walrus"), other.state / "index.sqlite"
    other.mem("flush")

    def check(*chats):
        before = snapshot(other)
        assert {key for key, _ in across(repo, "walrus")} == {each.id for each in chats}
        assert "walrus" in repo.mem("show", chats[-1].id) and snapshot(other) == before

    # While another process has the index open, new text is only in SQLite's log.
    with held_open(index):
        later = other.remember("Wash the walrus")
        assert index.with_name("index.sqlite-wal").stat().st_size
        check(chat, later)
    check(chat, later)  # the holder was killed, and left its side files
    index.with_name("index.sqlite-shm").unlink()
    check(chat, later)
    for damage in ("DROP TABLE texts", "PRAGMA user_version = 1"):
        with closing(sqlite3.connect(index)) as db:
            db.execute(damage)
        check(chat, later)
    index.write_bytes(b"rubbish" * 999)
    check(chat, later)
    index.unlink()
    shutil.rmtree(other.sessions)  # as `git clean` does, which deletes no session
    check(chat, later)
    assert "rebuilt" not in repo.mem("doctor", code=None)
    (other.state / "store/version").write_text("99\n")
    done = repo.run("git", "mem", "recall", "--all-repos", "walrus")
    assert "no matches" in done.stdout and "passed over" in done.stderr and "upgrade gitmem" in done.stderr


def test_a_large_clone_with_an_outdated_index_is_named_with_its_cure(repo, other):
    chats = [other.chat().user(f"Feed walrus {number}").reply("Done.") for number in range(20)]
    other.mem("import", chats[0].transcript.parent)
    other.mem("flush")
    with closing(sqlite3.connect(other.state / "index.sqlite")) as db:
        db.execute("PRAGMA user_version = 1")
    slow = repo.run("git", "mem", "recall", "--all-repos", "walrus")
    repo.run("sh", "-c", slow.stderr.split("`")[1])
    fast = repo.run("git", "mem", "recall", "--all-repos", "walrus")
    assert "Feed walrus" in slow.stdout and "Feed walrus" in fast.stdout and fast.stderr == ""


def test_a_clone_keeps_itself_out(repo, other):
    chat = other.remember("Feed the walrus")
    for key, value in (("allRepos", "off"), ("memoryUse", "off"), ("noMemory", "on")):
        other.git("config", f"gitmem.{key}", value)
        assert across(repo, "walrus", MB_ALL_REPOS="on", MB_MEMORY_USE="on", MB_NO_MEMORY="0") == []
        repo.refusal("show", chat.id, code=3)
        if key == "allRepos":
            assert across(other, "walrus") == [(chat.id, str(other.root))]
        other.git("config", "--unset", f"gitmem.{key}")
    assert len(across(repo, "walrus")) == 1
    assert "memory is off" in repo.refusal("--no-memory", "recall", "--all-repos", "walrus")
    other.mem("log", MB_ALL_REPOS="off")
    assert across(repo, "walrus") == []


def test_the_list_follows_use_moves_and_uninstall(repo, other):
    chat, listed = other.remember("Feed the walrus"), repo.home / ".local/share/gitmem/clones-v1"
    for use in (lambda: other.mem("log"), lambda: other.mem("status", code=None), other.chat().start):
        shutil.rmtree(listed)  # as the first release left it
        other.mem("--ephemeral", "log")
        assert across(repo, "walrus") == []
        use()
        assert len(across(repo, "walrus")) == 1
    other.mem("flush")
    moved = other.at(other.root.rename(other.root.with_name("moved")))
    done = repo.run("git", "mem", "recall", "--all-repos", "--json", "walrus")
    assert (done.stdout, done.stderr) == ("[]\n", "")
    moved.worktree("side").mem("log")
    assert across(repo, "walrus") == [(chat.id, str(moved.root))]
    moved.mem("uninstall")
    moved.mem("log")
    assert across(repo, "walrus") == [] and not any("moved" in path.read_text() for path in listed.iterdir())
    repo.mem("uninstall")
    assert "no clone to search" in repo.mem("recall", "--all-repos", "walrus", cwd=repo.home)
    moved.root.rename(other.root)


def test_a_clone_without_a_bank(repo, make_repo):
    guest = make_repo(name="guest")
    guest.mem("init", "--agent", "none", "--no-import", "--no-bank")
    chat = guest.remember("Feed the walrus")
    guest.mem("flush")
    before = snapshot(guest)
    assert across(repo, "walrus") == [(chat.id, str(guest.root))] and "Feed" in repo.mem("show", chat.id)
    assert snapshot(guest) == before


def test_a_session_in_two_clones_comes_once_and_not_where_it_was_forgotten(repo):
    chat = repo.remember("Feed the walrus")
    repo.mem("flush")
    twin = repo.at(shutil.copytree(repo.root, repo.home / "shop"))
    longer = twin.remember("Wash the walrus")
    assert set(across(repo, "walrus")) == {(chat.id, str(repo.root)), (longer.id, str(twin.root))}
    assert " · home/shop:session/" in repo.mem("recall", "--all-repos", "wash")
    assert "Feed" in repo.mem("show", chat.id, cwd=repo.home)
    repo.mem("forget", "--yes", "--id", chat.id)
    assert across(repo, "feed") == []
    repo.refusal("show", chat.id, code=3)


def test_author(repo, other):
    repo.git("init", "-q", "--bare", "-b", "main", "../remote.git")
    repo.git("remote", "add", "origin", repo.root.with_name("remote.git"))
    repo.git("push", "-q", "origin", "main")
    teammate = repo.clone(repo.root.with_name("remote.git"), "Éva [ops]")
    teammate.mem("init", "--agent", "none")
    theirs, ours = teammate.remember("Feed the walrus").end(), repo.remember("Wash the walrus")
    teammate.mem("flush")
    teammate.mem("sync", "--yes", "--all")
    repo.mem("sync", "--fetch")
    repo.pin("A walrus has tusks")
    for name, chats in {"éVA": [theirs], "[ops]": [theirs], "dev": [ours], "*": [], "^?%'": []}.items():
        keys = [chat.id for chat in chats]
        assert repo.found("walrus", "--author", name) == keys
        assert [hit["session"] for hit in repo.json("log", "--author", name)] == keys
    assert across(other, "walrus", "--author", "éva") == [(theirs.id, str(repo.root))]
    assert "author: Éva" in other.mem("show", theirs.id)
    assert "pass those filters" in repo.mem("log", "--author", "nobody")
