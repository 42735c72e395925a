"""`init --no-bank`: a memory that puts nothing in the work tree. test_browser.py has its editing."""

import re
import shutil

import pytest
from fake_model import FakeModel
from harness import code

from gitmem.apps.cli.app import MODULES

INIT = ("init", "--agent", "none", "--no-import")
WAY_OUT = "`git mem init --bank` adds one"
THEIRS = {
    ".memory-bank/status.md": "# Theirs\n\n**Focus:** the aardvark\n",
    ".memory-bank/progress.md": "# Progress\n",
    ".memory-bank/notes/aardvark.md": "# The aardvark\n\nIt digs.\n",
    ".memory-bank/session/2026-01-05_0900_0a1b2c3d.md": (
        '---\nsession_id: 0a1b2c3d\n---\n## Live log\n- 09:00 — User: "Feed the aardvark" · tools: Bash\n'
    ),
    ".githooks/post-commit": "#!/bin/sh\n",
    ".claude/skills/mb/SKILL.md": "<!-- Installed by `git mem init`, which keeps it current. -->\n",
}


def work_trees(*repos):
    """Every file and folder outside `.git`, with each file's content."""
    paths = ((repo, path) for repo in repos for path in repo.root.rglob("*"))
    return {
        path: path.is_file() and path.read_bytes()
        for repo, path in paths
        if path.relative_to(repo.root).parts[0] != ".git"
    }


def complaints(repo):
    checks = repo.json("doctor", code=None)
    return [c["message"] for c in checks if c["level"] != "ok" and c["name"] not in ("hooks", "install")]


@pytest.fixture
def guest(plain):
    plain.mem(*INIT, "--no-bank")
    return plain


@pytest.mark.parametrize("theirs", [{}, THEIRS], ids=["no bank", "someone else's bank and hooks"])
def test_memory_works_and_no_work_tree_changes(plain, theirs):
    repo = plain
    repo.commit({"cache.py": "", **theirs})
    if theirs:
        repo.git("config", "core.hooksPath", ".githooks")
        repo.git("config", "advice.ignoredHook", "false")
    side = repo.worktree("side")
    expected = work_trees(repo, side) | {repo.root / "cache.py": code("redis").encode()}
    repo.env |= {"MB_AUTO_CAPTURE": "auto", "MB_AUTO_COMMIT": "1", "MB_TRACK_SESSIONS": "1"}
    repo.env |= {"MB_DRIFT_WARN_COMMITS": "0"}
    said = repo.mem("init", "--agent", "claude", "--no-bank")
    assert ".githooks" not in said and "Commit the bank" not in said and "pre-commit" not in said

    reason = "I chose Redis because the pages must outlive a restart."
    built = repo.build("Cache the checkout pages in Redis", "cache.py", code("redis"), reason).end()
    assert repo.run("git", "commit", "-qam", "Add the cache").stderr == ""
    other = side.remember("Feed the walrus").turn("Brush the walrus").end()
    repo.pin("Indent with tabs")
    repo.mem("flush")

    assert side.found("checkout pages") == [built.id] and repo.found("walrus") == [other.id]
    assert repo.found("aardvark") == []
    assert [row["session"] for row in repo.json("why", "cache.py:2")] == [built.id]
    chat = repo.chat()
    start, relevant = chat.start(), chat.ask("Why did we cache the checkout pages in Redis?")
    assert "Indent with tabs" in start and "walrus" in start and built.id[:8] in relevant
    edit = {"old_string": code("redis"), "new_string": "pass\n"}
    repo.write({"cache.py": "pass\n"})
    assert built.id[:8] in chat.after("Edit", file_path=str(repo.root / "cache.py"), **edit)
    repo.write({"cache.py": code("redis")})

    assert complaints(repo) == [] and repo.json("status")["bank"] is None
    assert "or edit it in `git mem browse`" in repo.refusal("forget", "--yes", "walrus")
    repo.refusal("show", "session", code=3)
    commands = ("log", "recent", "status", "doctor --fix", "restore", f"show {built.id}", "why cache.py")
    printed = [start, relevant, *(repo.mem(*command.split()) for command in commands)]
    printed += [repo.mem("forget", "--yes", "--id", other.id)]
    for text in printed:
        assert not re.search(r"memory-bank|session/|status\.md|aardvark|stale|/mb context", text), text
    assert repo.places_holding("walrus", objects=False) == []
    assert work_trees(repo, side) == expected
    assert (".memory-bank" in repo.mem("uninstall", "--purge", "--yes")) == bool(theirs)
    assert work_trees(repo, side) == expected


def test_a_hooks_folder_that_links_into_the_work_tree_is_left_alone(plain):
    plain.commit({"hooks/pre-commit": "#!/bin/sh\n# gitmem: managed hook\n"})
    shutil.rmtree(plain.root / ".git/hooks", ignore_errors=True)
    (plain.root / ".git/hooks").symlink_to("../hooks")
    before = work_trees(plain)
    for command in ((*INIT, "--no-bank"), ("doctor", "--fix"), ("uninstall",)):
        plain.mem(*command, code=None)
        assert work_trees(plain) == before, command


def test_summaries_and_auto_notes_stay_with_their_session(guest):
    guest.commit(THEIRS)
    before, model = work_trees(guest), FakeModel(guest)
    guest.env |= {"MB_AUTO_CAPTURE": "auto", "MB_JUDGE_MIN_TURNS": "1"}
    model.on("notes", '[{"title": "Walruses need ice", "body": "- They rest on floes."}]')
    chat = guest.remember("Feed the walrus").end()
    guest.mem("flush")
    assert guest.found("floes") == [chat.id] and "## Summary" in guest.mem("show", "--raw", chat.id)
    assert work_trees(guest) == before and complaints(guest) == []


def test_sessions_travel_to_and_from_a_clone_without_a_bank(guest, make_repo, tmp_path):
    host, before = make_repo(name="host").init(), work_trees(guest)
    theirs, ours = host.remember("Comb the yak"), guest.remember("Feed the walrus")
    assert [(row["session"], row["source"]) for row in host.recall("walrus", "--all-repos")] == [
        (ours.id, "session")
    ]
    for giver, taker in ((host, guest), (guest, host)):
        giver.mem("export", file := tmp_path / f"{giver.root.name}.memory")
        taker.mem("import", "--force", file)  # the two are different projects
    assert [(row["session"], row["source"]) for row in guest.recall("yak")] == [(theirs.id, "session")]
    assert (host.root / ".memory-bank" / host.recall("walrus")[0]["source"]).is_file()
    brief = guest.mem("resume", "--print", ours.id)
    assert "walrus" in brief and "memory-bank" not in brief and "session/" not in brief
    assert work_trees(guest) == before


def test_each_command_that_needs_a_bank_says_how_to_add_one(guest):
    guest.commit(THEIRS)
    chat, before = guest.remember("Feed the walrus").end(), work_trees(guest)
    refused = ["search x", "index", "conflicts", "consolidate --apply", "prune --apply", "drift", "update"]
    refused += ["done -m x", "work README.md", "work --status", f"recap {chat.id}", "recent --rebuild"]
    exit_codes = dict.fromkeys(refused, 1) | dict.fromkeys(["context", "freshness", "commit --force"], 0)
    assert {command.split()[0] for command in exit_codes} <= set(MODULES)
    for command, exit_code in exit_codes.items():
        done = guest.run("git", "mem", *command.split(), code=exit_code)
        assert WAY_OUT in done.stdout + done.stderr and "aardvark" not in done.stdout, command
    assert guest.json("context") == [] and not guest.json("freshness")["bank"]
    assert work_trees(guest) == before


@pytest.mark.parametrize("flag", ["--local", "--track-sessions"])
def test_flags_that_need_the_work_tree_are_refused(plain, flag):
    before, config = work_trees(plain), plain.read(".git/config")
    assert flag in plain.refusal("init", "--no-bank", flag, code=2)
    assert plain.read(".git/config") == config
    plain.mem(*INIT, "--no-bank")
    assert "add --bank" in plain.refusal("init", flag)
    assert work_trees(plain) == before


def test_only_the_flag_adds_a_bank_and_then_every_session_gets_its_file(guest):
    before, side, gone = work_trees(guest), guest.worktree("side"), guest.worktree("gone")
    chats = [each.remember("Feed the <private>shy</private> walrus") for each in (guest, side, gone)]
    guest.mem("flush")
    guest.git("worktree", "remove", gone.root)
    assert "nothing changed" in guest.mem(*INIT)
    guest.mem("uninstall")
    assert "`git mem init --bank`" in guest.mem(*INIT)
    assert work_trees(guest) == before

    said = guest.mem(*INIT, "--bank")
    assert "Wrote 3 session files" in said and "Created the bank" in said and "pre-commit" in said
    chats[2].repo = guest
    sources = {row["session"]: row["source"] for row in guest.recall("walrus")}
    assert sources == {chat.id: f"session/{chat.file.name}" for chat in chats}
    assert complaints(guest) == [] and side.is_clean()
    assert "nothing changed" in guest.mem(*INIT)
    guest.mem("done", "-m", "Fed the walrus")


def test_a_global_setting_takes_no_bank_away(repo):
    repo.git("config", "--global", "gitmem.bank", "false")
    assert repo.remember("Feed the walrus").file.is_file()


def test_giving_up_a_bank_keeps_each_edit_and_leaves_only_the_users_files(repo):
    side = repo.worktree("side")
    before = work_trees(repo, side)
    repo.mem("init", "--agent", "claude", "--local", "--no-import")
    edited, deleted = repo.remember("Feed the walrus"), repo.remember("Wash the quagga")
    other = side.remember("Comb the yak daily").end()
    repo.mem("flush")
    text = edited.text
    (path := edited.file).write_bytes(text.encode("utf-16"))
    assert "would be lost" in repo.refusal(*INIT, "--no-bank")
    assert repo.json("status")["bank"]
    path.write_text(text.replace("walrus", "narwhal"))
    deleted.file.unlink()

    said = repo.mem(*INIT, "--no-bank")
    assert "Took 2 session files" in said and "neither recalls from .memory-bank/" in said
    edited.turn("And the seal").end()
    repo.mem("flush")
    assert work_trees(repo, side) == before
    assert not (repo.root / ".git/hooks/pre-commit").exists() and "merge." not in repo.git("config", "-l")
    assert [(row["session"], row["source"]) for row in repo.recall("narwhal seal")] == [
        (edited.id, "session")
    ]
    assert repo.found("yak") == [other.id] and repo.found("quagga") == [] == repo.places_holding(
        "walrus", objects=False
    )
    assert "Brought back 1" in repo.mem("restore") and repo.found("quagga") == [deleted.id]
    assert work_trees(repo, side) == before and complaints(repo) == []

    repo.commit({".memory-bank/notes/yak.md": "Comb the yak daily\n"})
    assert ".memory-bank/notes/yak.md:1: mentions it" in repo.mem("forget", "--yes", "--id", other.id)
    repo.mem(*INIT, "--bank")
    assert len(edited.bullets) == 2 and "narwhal" in edited.text and "quagga" in deleted.text


def test_giving_up_a_bank_leaves_tracked_and_foreign_files(repo):
    chat = repo.remember("Feed the walrus")
    repo.git("add", "-f", chat.file)
    repo.commit(message="Track a session")
    chat.turn("Brush the seal")
    tracked = chat.files[0]
    (repo.sessions / "mine.md").write_text("My own jottings\n")
    repo.mem(*INIT, "--no-bank")
    assert chat.files == [tracked] and (repo.sessions / "mine.md").exists() and repo.is_clean()
    assert "nothing changed" in repo.mem(*INIT)
    repo.mem(*INIT, "--bank")
    assert len(chat.files) == 2 and repo.found("walrus") == repo.found("seal") == [chat.id]
