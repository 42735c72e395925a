"""A long past, whether of many chats or of one, keeps nobody waiting and loses nothing."""

import fcntl
import os
import re
import time

import pytest
from harness import until
from servers import served, start_server

from gitmem.base.text import checksum

QUESTION = "Why did we add retries to the payment webhook?"
WEBHOOK = ("Add retries to the payment webhook", "It retries, because the provider drops calls.")


def earlier_chats(repo, count):
    """Return chats that lie where Claude Code keeps them, the oldest first."""
    folder = repo.home / ".claude/projects" / re.sub(r"\W", "-", str(repo.root))
    chats = []
    for number in range(count):
        when = 1_790_000_000 + 3600 * number
        chats.append(repo.chat(when=when, folder=folder).user(f"Tune the gadget{number}x").reply("Tuned."))
        os.utime(chats[-1].transcript, (when, when))
    return chats


def test_an_import_of_many_batches_reads_each_turn_once(repo):
    chats = earlier_chats(repo, 130)
    repo.chat(folder=chats[0].transcript.parent).user(WEBHOOK[0]).reply(WEBHOOK[1])
    assert "Imported 131 turns from 131 sessions" in repo.mem("import")
    assert list((repo.state / "stale").iterdir()) == [] and "Imported 0 turns" in repo.mem("import")
    assert [repo.found(f"gadget{number}x") for number in (0, 77)] == [[chats[0].id], [chats[77].id]]
    assert "provider drops calls" in repo.chat().ask(QUESTION)


def test_init_takes_the_newest_chats_and_leaves_a_long_history_to_the_worker(repo):
    chats = earlier_chats(repo, 305)
    (repo.state / "locks").mkdir(exist_ok=True)
    with (repo.state / "locks/worker").open("w") as busy_worker:
        fcntl.flock(busy_worker, fcntl.LOCK_EX)
        said = repo.mem("init", "--agent", "none")
        assert "from 20 sessions" in said and "285 older chats" in said
        assert {each["session"] for each in repo.json("log", "-k", "400")} == {
            chat.id for chat in chats[-20:]
        }
        assert "Importing: 20 of 305" in repo.mem("status")
        for command in (("recall", "gadget3x"), ("forget", "gadget3x")):
            assert "leaves out 285 earlier chats" in repo.run("git", "mem", *command, code=None).stderr
        chats[3].transcript.unlink()
        (repo.state / "queue/embed.import.json").unlink()  # as the first release's worker would
    repo.mem("flush")
    status = repo.json("status")
    assert (status["sessions"], status["importing"], status["failures"]) == (304, None, [])
    assert "nothing changed" in repo.mem("init", "--agent", "none")


@pytest.mark.parametrize("has_server", [False, True])
def test_the_next_command_sees_the_latest_turn_of_a_long_session(repo, has_server):
    chat = long_chat(repo).user("Feed the walruses")
    if has_server:
        start_server(repo)
        served(chat, "Stop", prompt_id=chat.prompt_id, last_assistant_message="They get herring.")
    else:
        chat.fire("Stop", prompt_id=chat.prompt_id, last_assistant_message="They get herring.")
    assert repo.found("herring") == [chat.id] and len(chat.bullets) == 31
    assert repo.json("status")["failures"] == []


def test_without_a_server_a_stop_has_stored_its_turn_and_the_next_command_finds_it(repo):
    chat = repo.chat().user("Feed the walruses").reply("They get herring.")
    chat.fire("Stop", env={"MB_SERVER": "off"})
    assert "herring" in chat.text
    assert repo.found("herring") == [chat.id] and repo.json("status")["failures"] == []


def long_chat(repo):
    chat = repo.chat()
    for number in range(30):
        chat.user(f"Step {number}").reply("The report goes on. " * 500)
    return chat.stop()


def test_a_reply_never_lands_in_a_prompt_that_was_queued_behind_its_stop(repo):
    chat = long_chat(repo).user("Feed the walruses")
    with (repo.state / "locks" / checksum(chat.id)[:2]).open("w") as session_lock:
        fcntl.flock(session_lock, fcntl.LOCK_EX)
        chat.fire("Stop", last_assistant_message="They get herring.")
        chat.reply("They get herring.").user("Paint the fence")
    chat.reply("It is green.").stop()
    repo.mem("flush")
    assert chat.text.count("herring") == 1 and len(chat.bullets) == 32


def test_purge_waits_for_a_stop_that_is_still_at_work(repo):
    chat = long_chat(repo).user("Feed the walruses")
    for number in range(1500):
        chat.ran(f"feed {number}")
    state = repo.state
    chat.reply("Fed.").fire("Stop")
    lock = (state / "finishing").open()
    repo.mem("uninstall", "--purge", "--yes")
    with lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # the Stop has ended
    assert not state.exists() and not repo.sessions.exists()


def test_a_chats_start_has_a_turn_indexed_whose_stop_was_killed(repo):
    before = (repo.state / "index.sqlite").read_bytes()
    chat = repo.remember(*WEBHOOK)
    (repo.state / "index.sqlite").write_bytes(before)
    (repo.state / "stale" / chat.id).write_text(".")
    repo.chat().start()
    until(lambda: "provider drops calls" in repo.chat().ask(QUESTION))


def test_a_start_tells_what_is_current_while_another_chat_saves(repo):
    settled, saving = repo.remember(*WEBHOOK), repo.remember("Feed the walruses")
    (repo.state / "stale" / saving.id).write_text(".")
    with (repo.state / "locks" / checksum(saving.id)[:2]).open("w") as session_lock:
        fcntl.flock(session_lock, fcntl.LOCK_EX)
        assert settled.id[:8] in repo.chat().start()


@pytest.fixture
def large(repo):
    """A clone with two old sessions, and so many files after them that a search checks only the latest."""
    repo.old = [repo.remember(*WEBHOOK), repo.remember("Feed the walruses", "They get herring.")]
    repo.teacher = repo.remember("From now on feed the okapis first").end()
    repo.mem("flush")
    repo.write({f".memory-bank/session/{'x' * 200}{number}.md": "" for number in range(1400)})
    repo.mem("flush")
    repo.found("walruses")
    until(lambda: not repo.has_worker())  # its check is not due again for a minute
    return repo


def test_a_large_store_never_shows_what_was_removed_from_an_old_file(large):
    webhook, walruses = large.old
    webhook.hand_edit("because the provider drops calls", "for reasons")
    assert large.found("walruses") == [walruses.id] and large.places_holding("provider drops", objects=False)
    assert "provider" not in large.mem("recall", "webhook retries")
    assert large.places_holding("provider drops", objects=False) == []
    walruses.hand_edit("herring", "<private>herring</private>")
    assert "herring" not in large.mem("show", walruses.id)


@pytest.mark.parametrize("command", ["recall", "show"])
def test_a_large_store_never_shows_a_fact_whose_sentence_was_made_private(large, command):
    (fact,) = large.json("facts")
    large.teacher.hand_edit(fact["text"], f"<private>{fact['text']}</private>")
    asked = ("recall", "-k", "1", "feed") if command == "recall" else ("show", fact["id"])
    assert "okapis" not in large.mem(*asked, code=None)


def test_a_large_store_finds_what_was_added_to_an_old_file(large):
    webhook, walruses = large.old
    webhook.hand_edit("drops calls", "drops quaggas")
    assert large.found("quaggas") == [webhook.id]
    walruses.hand_edit("herring", "quaggas")
    assert large.found("quaggas") == [webhook.id]
    os.utime(large.state / "checked", (time.time() - 100,) * 2)
    until(lambda: len(large.found("quaggas")) == 2)
