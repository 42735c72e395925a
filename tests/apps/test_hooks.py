"""A hook exits 0 on anything, says nothing it should not, and stays light."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from harness import code
from servers import run_hook, start_server

EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd")
# What the hooks may import from the standard library. Measure a module before you add it.
FOR_EVERY_HOOK = "collections.abc, contextlib, datetime, fcntl, gc, json, pathlib, select, typing, zlib"
FOR_SEARCH = f"{FOR_EVERY_HOOK}, array, encodings.utf_8_sig, math, mmap, sqlite3, unicodedata"
SLOW_MODULES = {"dataclasses", "hashlib", "inspect", "logging", "random", "shutil", "signal", "socket",
                "subprocess", "tempfile", "threading", "traceback"}  # fmt: skip
BAD_INPUT = ("", "{", "[]", "{}", '{"session_id": 7, "cwd": [], "prompt": null}', "[" * 100_000,
             '{"session_id": "../../x", "transcript_path": "/", "prompt": "\\ud83d\\u0000"}')  # fmt: skip


@pytest.mark.parametrize("event", EVENTS)
def test_bad_input_is_logged_not_raised(repo, event):
    for stdin in BAD_INPUT:
        done = repo.run("git-mem", "hook", "claude", event, stdin=stdin)
        assert done.stderr == "" and (done.stdout == "" or json.loads(done.stdout))
    assert f"hook claude {event} failed" in repo.mem("doctor")
    assert "this week" in repo.mem("status") and repo.is_clean()


def test_bad_arguments_and_places(repo):
    for arguments in ([], ["claude"], ["--what"], ["nobody", "Stop"], ["claude", "Unheard", "--flag"]):
        for folder in (repo.root, repo.home):
            assert repo.run("git-mem", "hook", *arguments, stdin="{}", cwd=folder).stdout == ""


def test_a_store_that_cannot_be_written(repo):
    shutil.rmtree(repo.state)
    repo.state.write_text("in the way")
    chat = repo.chat()
    assert chat.start() == chat.ask("Anything about walruses?") == ""
    chat.turn("Anything").end()
    assert "fail store" in repo.mem("doctor", code=1)
    repo.state.unlink()


def test_stdin_held_open(repo):
    chat = repo.chat().user("Walrus care")
    command = ["git-mem", "hook", "claude", "Stop"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, cwd=repo.root, env=repo.env) as hook:
        hook.stdin.write(json.dumps(chat.payload("Stop")).encode())
        hook.stdin.flush()
        assert hook.wait(60) == 0
    assert len(chat.bullets) == 1


def test_the_locale_does_not_matter(repo):
    env = {"PYTHONIOENCODING": "cp1252", "LANG": "C"}
    repo.chat().turn("Đà Nẵng 修复 🎉", env=env)
    assert "Đà Nẵng 修复 🎉" in repo.chat().start(env=env) and "Đà Nẵng 修复 🎉" in repo.mem("log", **env)


def test_the_project_folder_wins_over_the_agents_cd_and_an_inherited_git_dir(repo, make_repo):
    other = make_repo(name="other").init()
    chat = repo.chat().turn("Walrus care", cwd=str(other.root), env={"GIT_DIR": str(other.root / ".git")})
    assert repo.found("walrus") == [chat.id] and other.found("walrus") == []


def test_a_global_setting_switches_no_clone_on(plain):
    plain.git("config", "--global", "gitmem.enabled", "true")
    plain.remember("Walrus care")
    assert not plain.state.exists()


@pytest.mark.parametrize(("event", "changed"), [*((event, 6) for event in EVENTS), ("Stop", 1)])
def test_what_each_hook_imports(repo, event, changed):
    repo.remember("Add retries to the payment webhook")
    repo.mem("flush")
    chat = repo.chat().user("Edit by shell").shell(f"for n in $(seq {changed}); do echo x > $n.txt; done")
    payload = json.dumps(chat.payload(event, prompt="payment webhook retries"))
    traced = repo.run(
        sys.executable, "-X", "importtime", "-m", "gitmem", "hook", "claude", event, stdin=payload
    )
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in traced.stderr.splitlines()[1:]}
    outside = {name for name in loaded - sys.stdlib_module_names if not name.startswith("_")}
    for_diffs = {"pygit2", "unidiff"} if changed > 5 else {"unidiff"}
    allowed = for_diffs if event in ("Stop", "SessionEnd") else set()
    assert outside - {"sitecustomize", "usercustomize", "org"} == {"gitmem"} | allowed


def beyond(repo, loaded, allowed):
    """Return the loaded modules that are neither gitmem's nor needed by the allowed ones."""
    needed = repo.run(sys.executable, "-PES", "-c", f"import os, sys, {allowed}; print(*sys.modules)").stdout
    return {name for name in loaded - set(needed.split()) if not name.startswith("gitmem")}


@pytest.mark.parametrize(
    ("event", "expected", "allowed"),
    [
        ("SessionStart", "payment webhook", FOR_SEARCH),
        ("UserPromptSubmit", "payment webhook", FOR_SEARCH),
        ("PreToolUse", "deny", FOR_EVERY_HOOK),
    ],
)
def test_the_hooks_that_a_user_waits_for_load_only_fast_modules(repo, event, expected, allowed):
    repo.remember("Add retries to the payment webhook")
    repo.pin("global", "Answer briefly")
    repo.mem("flush")
    payload = repo.chat().payload(
        event, prompt="payment webhook retries", tool_name="mcp__gitmem__memory_add"
    )
    answer, loaded = run_hook(repo, event, payload)
    assert expected in answer
    assert loaded & SLOW_MODULES == set()
    assert beyond(repo, loaded, allowed) == set()


def test_a_tool_hook_with_nothing_to_say_starts_no_git_and_loads_little(repo):
    repo.build("Add the cart", "cart.py", code("cart"))
    repo.mem("flush")
    payload = repo.chat().payload("PostToolUse", tool_name="Read", tool_input={"file_path": "cart.py"})
    answer, loaded = run_hook(repo, "PostToolUse", payload)
    assert answer == "" and "gitmem.features.tool_notes.file_clues" in loaded
    assert "gitmem.adapters.git.process" not in loaded
    assert beyond(repo, loaded, "fcntl, gc, json, select, sqlite3, zlib") == set()


def test_odd_tool_calls_get_no_note_and_cause_no_fault(repo):
    repo.build("Add the cart", "cart.py", code("cart"))
    os.mkfifo(repo.root / "pipe")
    odd = [None, 7, [], {}, "", "\ud83d\0", "pipe", "..", "/", "x" * 5000, "cat 'a", [{"lines": 3}, 4]]
    for number, value in enumerate(odd):
        client, event, tool = [
            ("claude", "PostToolUse", "Read"), ("gemini", "AfterTool", "replace"), ("codex", "PostToolUse", "Bash"),
            ("claude", "PostToolUse", "Edit"),
        ][number % 4]  # fmt: skip
        given = dict.fromkeys(
            ("file_path", "offset", "limit", "edits", "command")[: 4 + (tool == "Bash")], value
        )
        fields = {"tool_name": tool, "tool_input": given, "tool_response": {"structuredPatch": value}}
        payload = json.dumps(repo.chat().payload(event, **fields))
        assert repo.run("git-mem", "hook", client, event, stdin=payload).stdout == ""
    assert repo.json("status")["failures"] == []


def test_a_prompt_that_the_server_answers_loads_next_to_nothing(repo):
    repo.remember("Add retries to the payment webhook")
    repo.mem("flush")
    start_server(repo)
    payload = repo.chat().payload("UserPromptSubmit", prompt="payment webhook retries")
    answer, loaded = run_hook(repo, "UserPromptSubmit", payload)
    assert "payment webhook" in answer and beyond(repo, loaded, "gc, select, _socket") == set()
    assert "os" not in loaded
    assert {name.removeprefix("gitmem.") for name in loaded if name.startswith("gitmem.")} == {
        "__main__", "apps", "apps.hooks", "apps.hooks.entry", "apps.hooks.relay",
        "base", "base.fast_start", "base.layout", "base.server_socket",
    }  # fmt: skip


def test_session_end_saves_through_a_worker_that_flush_outwaits(repo):
    for number in range(4):
        repo.remember(f"Task {number}").end()
    repo.mem("flush")
    running = repo.run("ps", "-eo", "args", "-ww").stdout
    assert f"--worker {repo.root}" not in running
    assert repo.saved_text().count('User: "Task') == 4
    assert repo.json("status")["queued"] == repo.json("status")["open_chats"] == 0


def test_a_failed_job_is_kept_shown_and_retried(repo):
    blocker = "refs/gitmem/local/in-the-way"
    repo.git("update-ref", blocker, "HEAD")
    repo.remember("Walrus care").end(env={"ANTHROPIC_API_KEY": "not-for-the-queue"})
    repo.refusal("flush")
    assert "waits for a retry" in repo.mem("doctor") and repo.places_holding("not-for-the-queue") == []
    repo.git("update-ref", "-d", blocker)
    repo.mem("flush")
    assert "Walrus care" in repo.saved_text()
