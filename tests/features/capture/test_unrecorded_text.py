"""Private words, secrets and off-the-record work stay out, whichever kind of message brings them."""

import json

import pytest
from transcripts import CodexChat, event, raw, stored_text

OFF = {"MB_SESSION_CAPTURE": "off"}
PRIVATE = "Bill <private>Walrus Holdings</private> monthly"
SECRET = "the db password is " + "Maple!" + "Tiger42"


def goal(objective):
    return event("thread_goal_updated", goal={"objective": objective, "status": "active"})


def codex_answer(text):
    asked = json.dumps({"questions": [{"id": "a", "question": "Who?"}]})
    given = json.dumps({"answers": {"a": {"answers": [text]}}})
    return [
        raw("function_call", name="request_user_input", call_id="q", arguments=asked),
        raw("function_call_output", call_id="q", output=given),
    ]


@pytest.mark.parametrize("kind", ["goal", "answer", "plan"])
def test_codex_hides_private_words_in_later_turns(repo, kind):
    chat, text = CodexChat(repo), f"{PRIVATE}; {SECRET}"
    if kind == "goal":
        chat.add(goal(text)).turn("")
    else:
        chat.turn(
            "Set up billing", *(codex_answer(text) if kind == "answer" else [chat.item("Plan", text=text)])
        )
    chat.fire("Stop")
    chat.turn("Go on", reply="Billed Walrus Holdings.").fire("Stop")
    assert "Billed [PRIVATE]" in stored_text(repo)
    assert repo.places_holding("Walrus") == repo.places_holding("Tiger42") == []


@pytest.mark.parametrize("kind", ["answer", "plan", "queued", "paste"])
def test_claude_hides_private_words_in_later_turns(repo, kind):
    chat, text = repo.chat().user("Set up billing"), f"{PRIVATE}; {SECRET}"
    if kind == "answer":
        chat.call("AskUserQuestion").result(f'User has answered: "Who?"="{text}"')
    elif kind == "plan":
        chat.call("ExitPlanMode").result("Approved", plan=text)
    elif kind == "queued":
        chat.add("queue-operation", "", operation="enqueue", message=None)
        chat.add("attachment", "", attachment={"type": "queued_command", "prompt": text})
        chat.add("queue-operation", "", operation="remove", reason="sent")
    else:
        chat.user(f'Read <pasted_content id="1">{text}</pasted_content id="1">')
    chat.reply("Done.").stop().turn("Go on", "Billed Walrus Holdings.")
    assert "Billed [PRIVATE]" in chat.text
    assert repo.places_holding("Walrus") == repo.places_holding("Tiger42") == []


def test_private_words_of_an_unrecorded_turn_stay_hidden(repo):
    chat = repo.chat().turn(PRIVATE, env=OFF).turn("Go on", "Billed Walrus Holdings.")
    assert len(chat.bullets) == 1 and "Billed [PRIVATE]" in chat.text


def test_a_fork_hides_its_parents_private_words(repo):
    parent, fork = repo.remember(PRIVATE), repo.chat()
    fork.transcript.write_text(parent.transcript.read_text())
    assert "Billed [PRIVATE]" in fork.turn("Go on", "Billed Walrus Holdings.").text


def test_a_goal_that_goes_on_off_the_record_adds_nothing(repo):
    chat = CodexChat(repo)
    chat.add(goal("Port the parser")).turn("", reply="Half done.").fire("Stop")
    chat.turn("", reply="Met the walrus.").fire("Stop", env=OFF)
    chat.turn("", reply="All done.").fire("Stop")
    repo.mem("import")
    assert "reply: Half done.\n  - reply: All done." in stored_text(repo)
    assert repo.places_holding("walrus") == []


def test_a_notification_off_the_record_adds_nothing(repo):
    chat = repo.remember("Start the build")
    chat.turn("<task-notification>built</task-notification>", "Met the walrus.", env=OFF)
    assert len(chat.turn("Go on").bullets) == 2 and "walrus" not in chat.text


def test_a_subagent_that_is_used_again_off_the_record_adds_nothing(repo):
    chat = repo.chat()
    agent = repo.chat("agent-a1", folder=chat.transcript.with_suffix("") / "subagents")
    agent.call("Bash", command="make parser").result()
    chat.user("Port the parser").call("Agent").result("ok", agentId="a1").reply("Done.").stop()
    agent.call("Bash", command="make walrus").result()
    chat.user("Again").call("Agent").result("ok", agentId="a1").reply("Done.").stop(env=OFF)
    assert "make parser" in chat.turn("Go on").text and "walrus" not in chat.text


def test_a_codex_users_own_command_off_the_record_adds_nothing(repo):
    chat = CodexChat(repo)
    chat.turn("Port the parser").fire("Stop")
    for word, env in (("walrus", OFF), ("narwhal", None)):
        ran = chat.item("CommandExecution", command=["make", word], exit_code=0, source="user_shell")
        chat.turn("", ran, reply="").fire("SessionEnd", env=env)
    assert "narwhal" in stored_text(repo) and "walrus" not in stored_text(repo)
