"""The real interactive clients, whose background servers run hooks with another terminal's variables."""

import json

import pytest
from conftest import require
from drive import claude
from drive.interactive import leave, open_claude, open_codex, say, stage_for
from harness import bullets_of, until

pytestmark = pytest.mark.slow

NO_MEMORY, EPHEMERAL = (("git", "mem", flag, "exec", "--") for flag in ("--no-memory", "--ephemeral"))


@pytest.fixture(autouse=True)
def clients():
    for name in ("claude", "codex"):
        require(claude.unavailable(name))


def prompts(repo):
    bullets = (bullet for path in repo.sessions.glob("2*.md") for bullet in bullets_of(path.read_text()))
    return sorted(bullet.split('"')[1] for bullet in bullets)


def recorded(repo):
    """The prompts that are in memory once every transcript has been offered to it."""
    repo.mem("flush")
    repo.mem("import")
    assert repo.json("status")["failures"] == []
    return prompts(repo)


def requests_with(stage, text):
    return [body for body in map(json.dumps, stage.sent_to_model()) if text in body]


def calls(prompt, tool, **arguments):
    """A reply with which Codex calls a tool. Its request for the chat's title may use up one play."""
    program = f"text(await tools.{tool}({json.dumps(arguments)}))"
    return {"when": prompt, "times": 2, "tools": [{"name": "exec", "input": program}]}


def chat_in_codex(stage, prompt, *command, **env):
    leave(say(open_codex(stage, *command, **env), prompt))


def test_codex_stays_off_the_record_while_its_server_runs(repo):
    repo.pin("Feed the quagga")
    script = [
        calls("Wrapped pelican", "exec_command", cmd="touch made"),
        calls("Handmade heron", "mcp__gitmem__memory_search", query="feed"),
    ]
    with stage_for(repo, script) as stage:
        chat_in_codex(stage, "Plain walrus", "codex")
        assert (repo.home / ".codex/app-server-daemon/daemon.pid").exists()
        chat_in_codex(stage, "Wrapped pelican", *NO_MEMORY, "sh", "-c", "env codex")
        chat_in_codex(stage, "Handmade heron", "codex", MB_NO_MEMORY="1")
        chat_in_codex(stage, "Plain otter", "codex")
        assert (repo.root / "made").exists() and requests_with(stage, "memory is off in this run")
        for prompt, gets_memory in (
            ("Wrapped pelican", False),
            ("Handmade heron", False),
            ("Plain otter", True),
        ):
            assert any("quagga" in body for body in requests_with(stage, prompt)) == gets_memory, prompt
    assert recorded(repo) == ["Plain otter", "Plain walrus"]


def test_a_plain_codex_is_recorded_after_a_first_launch_off_the_record(repo):
    repo.pin("Feed the quagga")
    with stage_for(repo, [calls("Plain walrus", "mcp__gitmem__memory_search", query="feed")]) as stage:
        chat_in_codex(stage, "Private pelican", *EPHEMERAL, "codex")
        chat_in_codex(stage, "Handmade heron", "codex", MB_NO_MEMORY="1")  # this one starts the server
        chat_in_codex(stage, "Plain walrus", "codex")
        assert requests_with(stage, "project/MEMORY.md") and not requests_with(stage, "memory is off")
    assert recorded(repo) == ["Plain walrus"]


def test_a_chat_that_was_quit_ends_when_codexs_server_lets_it_go(repo, model):
    with stage_for(repo, codex_settings="thread_unload_delay_secs = 1") as stage:
        chat_in_codex(stage, "Add webhook retries. " * 12, "codex")
        until(lambda: model.calls("summary"))


def test_a_chat_that_was_quit_ends_without_word_from_codexs_server(repo, model):
    with stage_for(repo, codex_settings="thread_unload_delay_secs = 3600") as stage:
        terminal = say(open_codex(stage, "codex"), "Add webhook retries. " * 12)
        assert stage.run("git", "mem", "flush").code == 0 and not model.calls("summary")
        leave(terminal)
        assert stage.run("git", "mem", "flush").code == 0 and len(model.calls("summary")) == 1
    assert repo.json("status")["open_chats"] == 0


def test_codex_changes_no_memory_in_plan_mode(repo):
    with stage_for(repo, [calls("we use pnpm", "mcp__gitmem__memory_add", text="Use pnpm")]) as stage:
        terminal = open_codex(stage, "codex")
        say(terminal, "Hello").press("\x1b[Z").wait_for("Plan mode").enter("Remember that we use pnpm")
        terminal.wait_until(lambda: requests_with(stage, "Memory cannot be changed in plan mode"))


def test_claude_code_sends_no_chat_off_the_record_to_its_service(repo):
    with stage_for(repo) as stage:
        assert stage.run("claude", "--bg", "Plain walrus").code == 0
        until(lambda: prompts(repo))
        refused = stage.run(*NO_MEMORY, "claude", "--bg", "Private pelican")
        assert refused.code == 1 and refused.shows("would not keep it off the record")
        hidden = stage.run(*NO_MEMORY, "sh", "-c", "claude --bg 'Private pelican'")
        assert hidden.code == 1 and hidden.shows("'--bg' is disabled")

        terminal = say(open_claude(stage, "claude", MB_EPHEMERAL="1"), "Handmade heron")
        leave(terminal, "/background")
        job = terminal.output.rpartition("claude attach")[2].split()[0]
        say(stage.start("claude", "attach", job).wait_for("Handmade heron").pause(), "Moved otter")
        assert requests_with(stage, "Moved otter") and not requests_with(stage, "Private pelican")
        stage.run("claude", "stop", job)
    assert recorded(repo) == ["Plain walrus"]


def test_a_prompt_that_claude_code_scheduled_changes_no_memory(repo):
    job = {"cron": "* * * * *", "prompt": "Remember that walruses rule", "recurring": False}
    script = [
        {"tools": [{"name": "CronCreate", "input": job}]},
        {"text": "Scheduled."},
        {"tools": [{"name": "mcp__gitmem__memory_add", "input": {"text": "Walruses rule"}}]},
    ]
    with stage_for(repo, script) as stage:
        terminal = open_claude(stage, "claude", "--allowedTools", "CronCreate,mcp__gitmem")
        say(terminal, "Check back in a minute", "Scheduled.")
        terminal.wait_until(lambda: requests_with(stage, "does not ask to change memory"))
