"""The real clients compact a chat, against a scripted model whose summary leaves the reason out."""

import json
from functools import partial

import pytest
from conftest import require
from drive import claude
from drive.other_clients import codex, gemini

pytestmark = pytest.mark.slow

REASON = "the provider bans clients that retry within a second"
FIRST = [{"text": f"I chose exponential backoff because {REASON}. The delay cap lives in RETRY_CEILING."}]
SUMMARY = "The user is working on retries."
FINE = [{"text": "Fine."}]


def last_request(done):
    assert done.returncode == 0 and done.unused == [], done.stderr
    return json.dumps([each["body"] for each in done.requests if each["reply"]][-1], ensure_ascii=False)


def assert_only_gitmem_has_the_reason(sent):
    assert SUMMARY in sent and "RETRY_CEILING" not in sent
    assert sent.count(REASON) == 1 and REASON in sent.partition("# Earlier in This Chat")[2]


def test_claude_code_gets_back_a_reason_and_can_ask_for_more(repo):
    def talk(prompt, script, *args):
        env = {"PATH": repo.env["PATH"], "MB_SUMMARY_BACKEND": "none"}
        return last_request(claude.run(repo.root, repo.home, prompt, script, args, env, 180))

    require(claude.unavailable())
    repo.mem("init", "--agent", "claude")
    talk("Add retries to the payment webhook", FIRST)
    talk("Name the export", [{"text": "The nightly export is called shipments.parquet."}], "--continue")
    talk("/compact", [{"text": f"<summary>{SUMMARY}</summary>"}], "--continue")
    sent = talk("What did we call the nightly export?", FINE, "--continue")
    assert_only_gitmem_has_the_reason(sent)
    assert sent.count("shipments.parquet") == 1  # the client kept that reply, so gitmem does not repeat it
    assert "RETRY_CEILING" in talk("Where did we put the delay cap?", FINE, "--continue")
    assert repo.json("status")["failures"] == []


def test_codex_gets_back_a_reason_after_it_compacts_in_the_middle_of_a_turn(repo):
    require(claude.unavailable("codex"))
    repo.mem("init", "--agent", "codex")
    last_request(codex(repo, "Add retries to the payment webhook", FIRST))
    work = {"tools": [{"name": "exec", "input": 'text(await tools.exec_command({"cmd": "python3 -c 1"}))'}]}
    script = [work | {"tokens": 90_000}, {"text": SUMMARY}, *FINE]
    full = ("-c", "model_auto_compact_token_limit=80000", "resume", "--last")
    sent = last_request(codex(repo, "Go on", script, *full))
    assert_only_gitmem_has_the_reason(sent)
    assert "> 2 · `python3 -c 1`" in sent


def test_gemini_gets_back_a_reason_with_its_next_prompt(repo):
    require(claude.unavailable("gemini"))
    repo.mem("init", "--agent", "gemini")
    filler = "".join(f" {number}" for number in range(2000))  # or the summary would save nothing
    # Under -p, Gemini does not resume a prompt that has text from the start hook before it.
    talk = partial(gemini, repo, MB_SESSION_CHEATSHEET="off")
    last_request(talk("Add retries to the payment webhook", [{"text": FIRST[0]["text"] + filler}]))
    path = repo.home / ".gemini/settings.json"
    settings = path.read_text()
    path.write_text(json.dumps(json.loads(settings) | {"model": {"compressionThreshold": 0.00001}}))
    summary = {"when": "state_snapshot", "times": 2, "text": f"<state_snapshot>{SUMMARY}</state_snapshot>"}
    last_request(talk("Go on", [summary, *FINE], "--resume", "latest"))
    path.write_text(settings)
    assert_only_gitmem_has_the_reason(last_request(talk("And on", FINE, "--resume", "latest")))
