"""The real Claude Code, offline, against a scripted model."""

import json

import pytest
from conftest import require
from drive import claude
from fake_model import SUMMARY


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
    talk("Plan the webhook retries", script, MB_SUMMARY_BACKEND="auto")
    (session,) = plain.sessions.glob("2*.md")
    assert "summary_schema: v2" in session.read_text() and plain.json("status")["model"]["input_tokens"] > 0
    assert "as the provider asks" in talk("Hello", [{"text": "Hello."}])
