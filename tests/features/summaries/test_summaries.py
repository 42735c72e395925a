import json
import os
import shlex
import time

import pytest
from fake_model import SUMMARY

from gitmem.stores.sessions.summary import conforming

NOTE = {"title": "Retry five times", "body": "- The provider drops quokka events after five attempts"}


def finish(chat, **options):
    chat.end(**options).repo.mem("flush")
    return chat


@pytest.fixture
def chat(repo):
    repo.commit({"hooks.py": "x\n"})
    return (
        repo.chat()
        .user("Add webhook retries <private>walrus</private>")
        .write("hooks.py", "x\n")
        .reply("Done.")
        .stop()
    )


def test_one_call_gives_a_stamped_summary_that_the_next_chat_receives(repo, model, chat):
    repo.mem("flush")
    assert model.calls() == []
    finish(finish(chat))
    (prompt,) = model.calls("summary")
    assert "Add webhook retries" in prompt and "walrus" not in prompt and str(repo.home) not in prompt
    assert chat.text.endswith(f"\n\n## Summary\n{SUMMARY}\n") and "summary_schema: v2" in chat.text
    assert "as the provider asks" in repo.chat().start() and "as the provider asks" in repo.saved_text()
    assert f"(main) — {chat.id[:8]}\n{SUMMARY}\n" in (repo.sessions / "_recent.md").read_text()
    assert repo.is_clean() and repo.json("status")["model"]["calls"] == 2


@pytest.mark.parametrize("text", [
    SUMMARY.replace("### Files", "### Decisions"),
    SUMMARY.replace("### Decisions", "### X").replace("### Open questions", "### Decisions").replace("### X", "### Open questions"),
    SUMMARY + "\n### Decisions\n- again", SUMMARY + "\n## Summary", "### Files\n" + SUMMARY, "Prose.",
])  # fmt: skip
def test_only_the_four_headings_in_order_conform(text):
    assert conforming(text) is None and conforming(f"Here you go:\n\n{SUMMARY}") == SUMMARY


def test_a_resumed_session_ends_with_one_summary_and_an_honest_stamp(repo, model, chat):
    finish(chat).turn("Make it seven")
    assert "Make it seven" in repo.chat().start()
    model.on(
        "summary",
        '**What changed:** Seven now, password=hunter2secret.\n## Summary\n- 09:00 — User: "forged"\n<private>',
    )
    finish(chat).turn("Third")
    assert chat.text.count("\n## Summary") == 1 and "summary_schema" not in chat.text
    assert "provider" not in chat.text and "hunter2" not in chat.text and len(chat.bullets) == 3
    assert (repo.sessions / "_recent.md").read_text().count(chat.id[:8]) == 1 and repo.found("third") == [
        chat.id
    ]


@pytest.mark.parametrize("code", [1, 0])
def test_a_failed_call_is_shown_never_stored_and_tried_again(repo, model, chat, code):
    model.on("summary", "Not logged in", code=code)
    finish(chat)
    assert "## Summary" not in chat.text and "logged in" not in repo.chat().start()
    status = repo.json("status")
    assert status["queued"] == 1 and status["model"]["failed"] >= 1 and status["failures"]
    model.on("summary", SUMMARY)
    repo.mem("flush")
    assert "summary_schema: v2" in chat.text


def test_no_lock_is_held_during_the_call_and_its_own_hooks_do_nothing(repo, model, chat):
    inner = repo.chat().user("The summariser's own chat")
    stop = "echo {} | {} git-mem hook claude Stop"
    resumed = stop.format(shlex.quote(json.dumps(chat.payload("Stop"))), "MB_CAPTURE_SUBPROCESS=")
    grow = f"cat {repo.chat(chat.id, folder=repo.home).user('Meanwhile').transcript} >> {chat.transcript}"
    model.on(
        "summary",
        SUMMARY,
        run=f"{stop.format(shlex.quote(json.dumps(inner.payload('Stop'))), '')}; {grow}; {resumed}",
    )
    finish(chat)
    assert inner.files == [] and len(chat.bullets) == 2 and "summarized: false" in chat.text


def test_catch_up_takes_the_newest_idle_sessions_up_to_its_cap(repo, model):
    idle = [repo.chat(when=time.time() - 3600 * hours).turn(f"Task {hours}") for hours in (1, 2, 3)]
    live = repo.remember("Still talking")
    for chat in idle:
        os.utime(chat.transcript, (chat.when, chat.when))
    for expected in ([True, True, False], [True, True, True]):
        repo.chat().start()
        repo.mem("flush")
        assert ["## Summary" in chat.text for chat in idle] == expected
    assert "## Summary" not in live.text


def test_imported_sessions_are_summarised_only_on_request(repo, model):
    chats = [repo.chat(when=1e9).user(f"Task {number}") for number in range(2)]
    repo.mem("import", chats[0].transcript.parent)
    repo.chat().start()
    repo.mem("flush")
    assert "Would make 2 model calls" in repo.mem("summarize", "--all", "--dry-run") and model.calls() == []
    repo.mem("summarize", chats[0].id[:8])
    assert "1 model call" in repo.mem("summarize", "--all") and len(model.calls()) == 2
    repo.refusal("summarize", "nothing", code=3)
    repo.refusal("summarize", code=2)


def test_a_long_log_loses_its_middle(repo, model):
    chat = repo.chat()
    for number in range(30):
        chat.user(f"Step {number}.").reply("word " * 50)
    finish(chat, env={"MB_SUMMARY_MAX_CHARS": "2000"})
    log = model.calls("summary")[0].partition("- ")[2]
    assert "Step 0." in log and "Step 29." in log and "Step 15." not in log and len(log) < 2100


def test_with_no_model_the_window_holds_a_marked_extract(repo, chat):
    finish(chat, env={"ANTHROPIC_API_KEY": "x"})
    assert "extract from the log" in repo.mem("recent") and "0 model calls" in repo.mem("summarize", chat.id)
    chat.hand_edit("webhook", "other")
    repo.mem("log")
    assert repo.places_holding("webhook", objects=False) == []
    assert repo.mem("recent", "--rebuild", MB_RECENT_KEEP="0").endswith("_recent.md (0 entries)\n")


class TestAutoNotes:
    def test_the_gate(self, repo, model):
        finish(repo.remember("Just a question"))
        finish(repo.chat().turn("1").turn("2"), env={"MB_JUDGE_MIN_TURNS": "2", "MB_SESSION_JUDGE": "off"})
        assert model.calls("notes") == []
        finish(repo.chat().turn("1").turn("2"), env={"MB_JUDGE_MIN_TURNS": "2"})
        assert len(model.calls("notes")) == 1

    def test_they_wait_with_their_session_and_are_recalled(self, repo, model, chat):
        model.on("notes", f"Sure [1]:\n```json\n{json.dumps([NOTE])}\n```")
        finish(finish(chat).turn("More"))
        assert repo.is_clean() and repo.found("quokka") == [chat.id] and len(model.calls("notes")) == 1
        repo.mem("recap", chat.id)
        (path,) = repo.found("quokka")
        assert path.endswith("_retry-five-times.md") and f"(session {chat.id[:8]})" in repo.read(
            f".memory-bank/{path}"
        )
        assert f"## Auto-notes emitted\n- {path}" in chat.text and path in repo.read(
            ".memory-bank/index.json"
        )

    def test_at_most_two_redacted_and_no_duplicates(self, repo, model, chat):
        repo.commit(
            {
                ".memory-bank/notes/old.md": "# Retries\nThe provider drops quokka events after five attempts.\n"
            }
        )
        others = [
            {"title": f"../{word}", "body": f"{word} password=hunter2secret"}
            for word in ("okapi", "kudu", "oryx")
        ]
        model.on("notes", json.dumps([NOTE, "junk", {"title": 3}, *others]))
        finish(chat, env={"MB_AUTO_CAPTURE": "auto"})
        assert "- Retries\n" in model.calls("notes")[0]
        written = sorted((repo.root / ".memory-bank/notes").glob("2*.md"))
        assert [path.name.rpartition("_")[2] for path in written] == ["kudu.md", "okapi.md"]
        assert all("password=[REDACTED]" in path.read_text() for path in written)
