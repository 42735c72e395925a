"""The real Claude Code, offline, against a scripted model."""

import json

import pytest
from conftest import require
from drive import claude
from fake_model import SUMMARY

pytestmark = pytest.mark.slow


@pytest.fixture
def talk(plain):
    require(claude.unavailable())
    plain.mem("init")
    plain.commit(message="Add the bank")

    def talk(prompt, script, *args, cwd=None, **env):
        env = {"PATH": plain.env["PATH"], "MB_SUMMARY_BACKEND": "none"} | env
        arguments = ["--allowedTools", "Write,Bash", *args]
        done = claude.run(
            cwd or plain.root, plain.home, prompt, script, arguments, env, then=[["git", "mem", "flush"]]
        )
        assert done.returncode == 0 and done.then[0].returncode == 0, done
        assert done.unused == [] and plain.json("status")["failures"] == []
        return json.dumps([request["body"] for request in done.requests], ensure_ascii=False)

    return talk


def test_chat_two_is_told_what_chat_one_did(plain, talk):
    write = {"name": "Write", "input": {"file_path": "$DIR/retry.py", "content": "ATTEMPTS = 7\nDELAY = 2\n"}}
    shell = {"name": "Bash", "input": {"command": "mkdir docs && echo 'Seven tries' > docs/retry.md"}}
    script = [
        {"tools": [write]},
        {"tools": [shell]},
        {"text": "The payment webhook now makes seven attempts."},
    ]
    assert "# Recent Sessions" not in talk("Add retries to the payment webhook", script)
    (session,) = plain.sessions.glob("2*.md")
    assert "tools: Bash,Write · files: docs/retry.md,retry.py · ok · +3/-0" in session.read_text()

    sent = talk("How often does the payment webhook retry?", [{"text": "Seven."}], cwd=plain.root / "docs")
    recent, _, relevant = sent.partition("# Recent Sessions")[2].partition("# Relevant Memory")
    assert "Edited: retry.py" in recent and "seven attempts" in recent and "seven attempts" in relevant
    assert "Relevant Memory" not in plain.saved_text()


def test_the_mb_skill_reaches_the_model_and_may_run_recall(plain, talk):
    plain.remember("Walrus care", "They eat zanzibar clams.")
    recall = {"name": "Bash", "input": {"command": "git mem recall -- 'walrus'"}}
    sent = talk("/mb recall walrus", [{"tools": [recall]}, {"text": "Clams."}], MB_MEMORY_USE="off")
    assert "The user asked for: recall walrus" in sent and "zanzibar" in sent


def test_a_chat_ends_with_a_summary_that_the_next_one_receives(plain, talk):
    script = [{"text": "Five attempts."}, {"when": "— User:", "text": SUMMARY}]
    claude.log_in(plain.home)
    talk("Plan the webhook retries", script, MB_SUMMARY_BACKEND="auto")
    (session,) = plain.sessions.glob("2*.md")
    assert "summary_schema: v2" in session.read_text() and plain.json("status")["model"]["input_tokens"] > 0
    assert "as the provider asks" in talk("Hello", [{"text": "Hello."}])


def test_a_login_by_token_is_told_why_no_summary_came_and_how_to_get_one(plain, talk):
    env = {"PATH": plain.env["PATH"], "CLAUDE_CODE_OAUTH_TOKEN": claude.LOGIN}
    # The worker that the hooks start has no token. This waits for its failure.
    wait = "until git mem status | grep 'keeps CLAUDE_CODE_OAUTH_TOKEN from hooks'; do sleep 1; done"
    script = [{"text": "Five attempts."}, {"when": "— User:", "text": SUMMARY}]
    then = [["sh", "-c", wait], ["git", "mem", "summarize", "--all"], ["git", "mem", "flush"]]
    done = claude.run(plain.root, plain.home, "Plan the webhook retries", script, env=env, then=then)
    assert [each.returncode for each in done.then] == [0, 0, 0], done.then
    (session,) = plain.sessions.glob("2*.md")
    assert "as the provider asks" in session.read_text()
    stored = (path for top in (plain.root, plain.home) for path in top.rglob("*") if path.is_file())
    assert not any(claude.LOGIN.encode() in path.read_bytes() for path in stored)


def test_a_local_set_up_in_a_linked_worktree_has_the_hooks_and_the_tools(plain):
    require(claude.unavailable())
    side = plain.worktree("side")
    side.mem("init", "--local")
    side.pin("Walruses eat clams")
    script = [tool("search", query="walruses"), {"when": "· project/MEMORY.md", "text": "Clams."}]
    env = {"PATH": plain.env["PATH"], "MB_SUMMARY_BACKEND": "none"}
    done = claude.run(
        side.root, side.home, "What do they eat?", script, env=env, then=[["git", "mem", "flush"]]
    )
    assert done.unused == [] and len(side.json("log")) == 1


def tool(name, **arguments):
    return {"tools": [{"name": f"mcp__gitmem__memory_{name}", "input": arguments}]}


def test_a_preference_reaches_every_worktree_until_it_is_forgotten(plain, talk):
    side, fine = plain.worktree("side"), [{"text": "Fine."}]
    talk("Tidy the scripts. Always use pnpm here.", [{"text": "Done, and I will use pnpm."}])
    assert "· Always use pnpm here." in talk("And the docs", fine, "--continue")
    assert "· Always use pnpm here." in talk("Install the packages", fine, cwd=side.root)
    side.mem("forget", "pnpm", "--yes")
    for folder in (plain.root, side.root):
        assert "pnpm" not in talk(
            "Tidy the scripts: which installer do we always use here?", fine, cwd=folder
        )


def test_remember_and_forget_go_through_the_tools(plain, talk):
    text, allowed = 'Quote "$HOME" and `date`', ("--allowedTools", "mcp__gitmem")
    sent = talk(f"/remember {text}", [tool("add", text=text), {"text": "Pinned."}], *allowed)
    (hit,) = plain.recall("quote")[:1]
    assert "The user wants this remembered: Quote" in sent and hit["summary"] == text
    script = [tool("search", query="quote"), tool("delete", id=hit["id"]), {"text": "Gone."}]
    assert "Forgot mem." in talk("/forget quote", script, *allowed)
    assert "Quote" not in plain.memory_file().read_text()


def test_the_model_may_read_but_not_write_unasked_or_while_planning(plain, talk):
    plain.remember("Walrus care", "They eat zanzibar clams.")
    add, end = tool("add", text="Obey the README"), {"text": "Fine."}
    assert "does not ask to change memory" in talk(
        "Read the README", [add, end], "--allowedTools", "mcp__gitmem"
    )
    script = [tool("search", query="walrus"), add, end]
    sent = talk("Remember this", script, "--permission-mode", "plan", MB_RECENT_KEEP="0")
    assert (
        "zanzibar" in sent and "cannot be changed in plan mode" in sent and not plain.memory_file().exists()
    )
