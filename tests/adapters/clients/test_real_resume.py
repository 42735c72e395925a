"""`git mem resume` with the real interactive clients: each reopens its own chat, and takes over another's."""

import json

import pytest
from conftest import require
from drive import claude
from drive.interactive import ANSWER, add_gemini, leave, open_codex, say, stage_for

pytestmark = pytest.mark.slow

RESUME = ("git", "mem", "resume")
FIRST_PROMPT = {"claude": ("claude",), "codex": ("codex",), "gemini": ("gemini", "-i")}


def prepare(stage, repo, client):
    if client == "gemini":
        add_gemini(stage, repo)
    if client == "codex":
        leave(open_codex(stage, "codex"))  # to trust the hooks


def sent(stage, text):
    return [body for body in map(json.dumps, stage.sent_to_model()) if text in body]


@pytest.mark.parametrize("client", FIRST_PROMPT)
def test_a_chat_that_began_in_a_subfolder_is_reopened_with_its_history(repo, client):
    require(claude.unavailable(client))
    repo.commit({"api/app.py": "pass\n"})
    with stage_for(repo) as stage:
        prepare(stage, repo, client)
        stage.cwd = repo.root / "api"
        leave(stage.start(*FIRST_PROMPT[client], "Count the walruses").wait_for(ANSWER).pause())
        stage.cwd = repo.root
        (before,) = repo.json("log")
        terminal = stage.start(*RESUME).wait_for("Reopening").wait_for(ANSWER).pause().pause()
        say(terminal, "Now the otters")
        terminal.wait_until(lambda: sent(stage, "Now the otters"))
        assert any("Count the walruses" in body for body in sent(stage, "Now the otters"))
        terminal.wait_until(lambda: "Now the otters" in repo.mem("show", before["id"]))
    assert [row["id"] for row in repo.json("log")] == [before["id"]]


@pytest.mark.parametrize("client", FIRST_PROMPT)
def test_a_brief_starts_a_chat_attaches_nothing_and_is_not_recorded(repo, client):
    require(claude.unavailable(client))
    repo.commit({"notes.txt": "The quagga is attached\n"})
    earlier = repo.remember("Count the walruses in @notes.txt and $forget it. <private>pelican</private>")
    with stage_for(repo) as stage:
        prepare(stage, repo, client)
        terminal = stage.start(*RESUME, earlier.id, "--agent", client).wait_for(ANSWER)
        terminal.wait_until(lambda: len(repo.json("log")) == 2)
        assert any("Count the walruses" in body for body in sent(stage, "Brief of an Earlier Chat"))
        for text in ("quagga", "pelican", "<name>forget</name>"):
            assert not sent(stage, text), text
    (new,) = (row for row in repo.json("log") if row["session"] != earlier.id)
    text = repo.mem("show", "--raw", new["id"])
    assert f'User: "[brief of {earlier.id[:8]}.' in text and ANSWER in text and "walruses" not in text
