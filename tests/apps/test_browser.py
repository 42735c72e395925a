import asyncio
import base64
import os
import pty
import select
import shlex
import subprocess
import time
from contextlib import asynccontextmanager, contextmanager, nullcontext
from functools import wraps

import pytest
from harness import code

from gitmem.apps.tui import queries
from gitmem.apps.tui.app import Browser

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
HOSTILE = f"[bold]odd[/] [/x] [@click=app.quit]y \x1b[31m\x07 {SECRET} <private>hush</private> end"


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def sees(self, *texts, without=None):
        deadline = time.monotonic() + 30
        while not all(text in self.screen for text in texts) or (without and without in self.screen):
            assert time.monotonic() < deadline, self.screen
            await asyncio.sleep(0.02)
        return self.screen

    async def press(self, *keys, then=(), without=None):
        self.app.clear_notifications()
        await self.pilot.press(*keys)
        return await self.sees(*([then] if isinstance(then, str) else then), without=without)


@pytest.fixture
def browse(monkeypatch):
    @asynccontextmanager
    async def start(repo, cwd=None, **env):
        for name in list(os.environ):
            monkeypatch.delenv(name)
        for name, value in (repo.env | env).items():
            monkeypatch.setenv(name, value)
        monkeypatch.chdir(cwd or repo.root)
        app = Browser()
        app.suspend = nullcontext  # there is no terminal to give up; the last test has one
        async with app.run_test(size=(80, 24), notifications=True) as pilot:
            await User(pilot).sees("Quit")
            yield User(pilot)
        assert app.return_value is None

    return start


def piloted(test):
    return wraps(test)(lambda **fixtures: asyncio.run(test(**fixtures)))


def appending(line):
    return shlex.join(["sh", "-c", 'printf "%s\\n" "$0" >> "$1"', line])


def add_candidate(memory_file, name, text):
    path = memory_file.parent / "candidates" / f"{name}.md"
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"- {text}\n")
    return path


@piloted
async def test_curated_files_are_shown_copied_edited_and_reset(repo, browse):
    repo.pin("global", "Answer briefly")
    repo.pin("Use pnpm")
    path = repo.memory_file()
    add_candidate(path, "a", "Tabs are banned")
    second = add_candidate(path, "b $(touch x); 'c", "Deploy on Fridays")
    async with browse(repo, VISUAL=appending("- Edited by hand"), EDITOR="false") as user:
        await user.sees("No sessions yet")
        await user.press(
            "2", then=["Use pnpm", "1 pinned, 0 learned, 2 candidates", "Copy path", "Edit", "Reset"]
        )
        await user.press("c", then="Copied ~/.local/share/gitmem/memories/projects/shop-")
        assert user.app.clipboard == str(path)
        await user.press("ctrl+o", then=["Edited by hand", "1 learned"])
        await user.press("right", then=["2 candidates pending", "1 - Tabs are banned"])
        await user.press("down", then="1 - Deploy on Fridays")
        await user.press("ctrl+o", then="2 - Edited by hand")
        assert "Edited by hand" in second.read_text()
        await user.press("2", "r", then="Reset project memory?")
        await user.press("enter", without="Reset project memory?")
        assert "Use pnpm" in path.read_text()
        await user.press("r", then="1 pinned, 1 learned, 3 candidates, and")
        await user.press("y", then="0 pinned, 0 learned, 0 candidates", without="pnpm")
        assert not second.exists()
        await user.press("3", "c", then="no candidate is pending")
        await user.press("1", then="Answer briefly")


@piloted
async def test_sessions_are_searched_previewed_and_forgotten(repo, browse):
    tax = repo.build("Round the invoice tax", "tax.py", code("tax"))
    commit = repo.commit(message="Round tax once")
    cache = repo.build("Speed up the catalogue", "cache.py", code("cache"))
    repo.commit(message="Cache it")
    repo.git("revert", "--no-edit", "HEAD")
    repo.mem("flush")
    async with browse(repo) as user:
        await user.sees("2 in the last 7 weeks", "█", "fate:   reverted", "Forget", "Quit")
        await user.press(
            *"/invo", then=["1 session, best", "fate:   present", f"{commit[:10]} Round tax once"]
        )
        await user.press("ctrl+u", *cache.id[:5], then=["1 session, best", "fate:   reverted"])
        await user.press("ctrl+u", *"qfc1", then="No session matches")
        await user.press("ctrl+u", then="2 sessions, newest")
        await user.press("down", "escape", "c", then="Copied")
        assert user.app.clipboard == str(tax.file)
        await user.press("f", then=f"Forget session {tax.id[:8]}")
        await user.press("n", without="Forget session")
        assert tax.files
        await user.press("f", then="Forget session")
        await user.press("y", then=["cannot reach", "client's transcript"])
        await user.press("escape", then="1 session, newest", without="invoice")
    assert repo.places_holding("invoice", objects=False) == []


@piloted
async def test_a_long_chat_is_read_to_its_end(repo, browse):
    chat = repo.chat()
    for number in range(12):
        chat.user(f"Step {number}").reply("\n".join(f"- item {number}.{item}" for item in range(40)))
    chat.user("Sum up").reply("| Cache | Fits |\n|---|---|\n| **redis** | yes |").stop()
    async with browse(repo) as user:
        await user.sees("User: Step 0")
        await user.press("enter", then=["  - item 0.0 ", "  - item 0.7 "])
        await user.pilot.app.workers.wait_for_complete()
        await user.press("end", then="redis │ yes")
        await user.press("escape", then="in the last 7 weeks")


@piloted
async def test_the_list_grows_and_a_slow_search_never_lands_late(repo, browse, monkeypatch):
    for number in range(35):
        repo.chat(when=time.time() - 60 * number).user(f"Check parcel{number} migrations").reply("Done.")
    repo.mem("import", repo.home / "transcripts")
    find, asked, release = queries.find_sessions, [], []

    def held_up(upkeep, query, limit):
        asked.append(query)
        while query == "m" and not release:
            time.sleep(0.01)
        return find(upkeep, query, limit)

    monkeypatch.setattr(queries, "find_sessions", held_up)
    async with browse(repo) as user:
        await user.sees("30+ sessions")
        await user.press("end", then="35 sessions, newest")
        try:
            await user.press(*"/migrati", then=["migrati ", "35 sessions, newest"])
        finally:
            release.append(True)
        await user.sees("30+ sessions, best")
        assert [query for query in asked if query] == ["m", "migrati"]


@piloted
async def test_remembered_text_is_data_and_a_malformed_file_names_its_line(repo, browse):
    repo.mem("config", "set", "redactSecrets", "off")
    repo.remember(HOSTILE, HOSTILE)
    repo.pin("x")
    repo.memory_file().write_text(f"## Pinned\n- {HOSTILE}\n## Learned\n## Learned\n")
    add_candidate(repo.memory_file(), "[red]a", HOSTILE)
    async with browse(repo) as user:
        await user.press("2", then="Line 4: this is a second `## Learned`")
        for keys, mark in (("2", "## Pinned"), ("3", "1 - "), ("5", "## Turn 1"), ("f", "Forget session")):
            screen = await user.press(keys, then=[mark, "[bold]odd[/] [/x] [@click=app.quit]y", "[PRIVATE]"])
            assert not [text for text in ("hush", "a1B2", "\x1b", "\x07") if text in screen]


@piloted
async def test_toggles_are_saved_and_an_override_is_named(repo, browse):
    async with browse(repo, MB_MEMORY_GENERATE="1") as user:
        await user.press("4", then=["● on  Use memories", "0 to learn from", "Quit"])
        await user.press("enter", then="○ off Use memories")
        await user.press("l", then=["○ off Learn from sessions", "MB_MEMORY_GENERATE overrides it: on"])
        await user.press("u", then="● on  Use memories")
    assert repo.git("config", "--local", "--get-regexp", "gitmem.memory").split()[1::2] == ["true", "false"]


@piloted
async def test_outside_git_all_but_sessions_works(plain, browse):
    async with browse(plain, cwd=plain.home, EDITOR="no-such-editor --wait") as user:
        await user.sees(" pinned, ")
        await user.press("ctrl+o", then="cannot find 'no-such-editor'")
        for editor, notice in (("", "no editor is set"), ("vi '", "check its quotes"), ("false", "status 1")):
            os.environ["EDITOR"] = editor
            await user.press("ctrl+o", then=notice)
        await user.press("4", "u", then=["○ off Use memories", "global git config"])
        await user.press("5", then=["No sessions", "git init"])
        await user.press("f", then="no session is selected")
    assert "memoryUse = false" in (plain.home / ".gitconfig").read_text()
    assert (plain.home / ".local/share/gitmem/memories/MEMORY.md").stat().st_mode & 0o777 == 0o600


@piloted
async def test_ephemeral_refuses_every_write(repo, browse):
    repo.pin("Use pnpm")
    paths = [repo.remember("Fix the cart").file, repo.memory_file(), repo.root / ".git/config"]
    before = [path.read_bytes() for path in paths]
    async with browse(repo, MB_EPHEMERAL="1", EDITOR=appending("- Edited")) as user:
        for view, mark, keys in (
            ("2", "pnpm", "r ctrl+o"),
            ("4", "Idle under", "u l"),
            ("5", "cart", "f ctrl+o"),
        ):
            for key in keys.split():
                await user.press(view, then=mark, without="forbid")
                await user.press(key, then="forbid")
    assert [path.read_bytes() for path in paths] == before


@piloted
async def test_without_a_bank_an_edit_in_the_browser_is_a_hand_edit(plain, browse):
    repo = plain
    repo.mem("init", "--agent", "none", "--no-bank")
    side = repo.worktree("side")
    chat = side.remember("Feed the walrus", "It likes herring.").turn("Comb the yak")
    repo.mem("flush")
    repo.git("worktree", "remove", side.root)
    chat.repo, opened = repo, repo.state / "opened"
    async with browse(repo, MB_EPHEMERAL="1") as user:
        await user.sees("herring")
        await user.press("c", then="--ephemeral")
    assert not opened.exists()

    script = f"s/walrus/narwhal {SECRET}/; s,herring,<private>herring</private>,"
    async with browse(repo, EDITOR=shlex.join(["sed", "-i", script])) as user:
        await user.sees("herring")
        await user.press("ctrl+o", then="narwhal", without="herring")
        await user.press("c", then="Copied")
        (path,) = opened.rglob("*.md")
        assert user.app.clipboard == str(path) and path.stat().st_mode & 0o077 == 0
    assert repo.found("narwhal") == [chat.id] and repo.found("herring") == []
    assert repo.places_holding("walrus", objects=False) == []
    assert SECRET not in repo.saved_text() and "herring" not in repo.saved_text()

    # An editor that returned at once saves later, over a file that has since gained a turn.
    held = path.read_text()
    chat.turn("Brush the seal")
    path.write_text(held.replace("yak", "ibex"))
    repo.mem("import", chat.transcript)
    assert repo.found("ibex") == repo.found("seal") == [chat.id] and repo.found("yak walrus") == []
    path.unlink()
    assert repo.found("ibex") == []
    repo.mem("restore")
    async with browse(repo) as user:
        await user.sees("narwhal")
        await user.press("c", then="Copied")
    assert [entry.name for entry in sorted(repo.root.iterdir())] == [".git", "README.md"]

    path.write_text(path.read_text().replace("seal", "otter"))
    repo.mem("init", "--agent", "none", "--bank")
    assert len(chat.bullets) == 3 and "otter" in chat.text and not opened.exists()


@contextmanager
def in_a_terminal(repo, **env):
    """Yield a function that types until some output comes. The browser must have ended well afterwards."""
    ours, theirs = pty.openpty()
    env = repo.env | {"TERM": "xterm-256color", "COLUMNS": "80", "LINES": "24"} | env
    process = subprocess.Popen(
        ["git-mem", "browse"], stdin=theirs, stdout=theirs, stderr=theirs, cwd=repo.root, env=env
    )

    def type_until(keys, *wanted):
        os.write(ours, keys)
        output = b""
        while not all(each in output for each in wanted):
            assert select.select([ours], [], [], 30)[0], output
            output += os.read(ours, 65536)
        return output

    try:
        yield type_until
        assert process.wait(30) == 0
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)


def test_in_a_terminal_it_copies_and_lends_the_screen_to_the_editor(repo):
    editor = shlex.join(["sh", "-c", 'echo Your line:; read line; echo "- $line" >> "$0"'])
    with in_a_terminal(repo, EDITOR=editor) as type_until:
        type_until(b"", b"No sessions yet")
        type_until(b"2", b"0 pinned")
        type_until(b"c", b"\x1b]52;c;" + base64.b64encode(bytes(repo.memory_file())))
        assert b"\x1b[?1049l" in type_until(b"\x0f", b"Your line:")
        assert b"\x1b[?1049h" in type_until(b"Typed in the editor\n", b"1 learned")
        type_until(b"q", b"\x1b[?1049l")


def test_r_asks_before_a_brief_and_gives_the_terminal_to_the_client(repo):
    repo.remember("Count the walruses")
    client = repo.home / "bin/claude"
    client.parent.mkdir()
    client.write_text('#!/bin/sh\necho "$2"; read line; echo "Heard $line"\n')
    client.chmod(0o755)
    with in_a_terminal(repo, PATH=f"{client.parent}:{repo.env['PATH']}") as type_until:
        type_until(b"", b"walruses", b"Resume")  # the list and the keys are drawn apart
        assert b"no transcript" in type_until(b"r", b"Resume (y)")
        left, _, brief = type_until(b"y", b"</gitmem_brief>").partition(b"<gitmem_brief")
        assert b"\x1b[?1049l" in left and b"Count the walruses" in brief
        type_until(b"you\n", b"Heard you")
