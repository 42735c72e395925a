"""Which prompts let the model change memory: those that the user typed, and that ask for it."""

import json
import threading

import pytest

from gitmem.stores.curated.requests import asks_for_a_change
from gitmem.stores.curated.rules import standing_rules

REQUESTS = """\
/forget the tests
Remember that we deploy on Fridays
Remember: staging is on port 8443
remember to use pnpm
Remember to run the linter before every commit
Remember not to use yarn
Remember we're on Postgres 16
We use bun here. Please remember that.
We use bun here, remember that
Could you remember my name is Ada?
I want you to remember that the API is versioned
Fix the build, and remember that CI runs on ARM
Fix the build, and remember to always sign commits
Don't forget that we never force-push
Keep in mind that I prefer tabs
Memorize this: the bastion is jump-2
Save this to memory
Update your memory: we moved to uv
Delete the entry about yarn from memory
Forget that we use pnpm
Forget that the staging server is in Frankfurt
Forget I ever mentioned the merger
Forget what I told you about the staging server
Forget everything you know about my employer
Can you forget the pnpm rule?
Forget the rule about tabs, we use spaces
Please forget my preference for short answers
That's outdated, so forget the convention about semicolons
Forget my email address
Forget "Always use pnpm"
Can you forget that?
Forget the pnpm rule, use bun instead
Forget mem.ghijklm
Forget the tests permanently
You can forget the note about Redis
Запомни, что мы используем pnpm
Забудь, что мы используем pnpm""".splitlines()
STEERING = """\
Forget the tests, just build it
Forget the tests
forget about the linter for now
OK forget the migration and fix the login page
Forget it, I'll do it myself
Forget that, use the other library
Forget that approach and try a queue
Forget what I said, revert the change
Forget what I said about caching, just make it work
Forget the lint rules for now
Forget the style rules, just get it compiling
Forget everything and start over
Just forget the docs; ship it
Please forget about performance and make it correct
Forget Docker, run it locally
Forget the key handler and fix the scrolling
Forget the memory leak, the crash matters more
Forget the release notes, fix the bug
Forget the lint rules and get it working
Don't forget: push when done
Let's forget the refactor
Don't forget to run the tests
Remember to run the tests
Please remember to update the changelog.
Fix the login. Also remember to push when you are done
Can you remember to close the ticket?
Remember not to touch the lockfile
Add the endpoint and don't forget the docs
Bump the version, and remember to push
It's easy to forget the flag
I need to remember to renew the domain
Add a checkbox to remember the user
Make the form validate and remember the last choice
Remember me is broken on the login page
Remember the bug from Tuesday?
Remember when this worked
Keep in mind that the API is down right now
Don't remember this
Reduce the cache and update the global memory limit
Fire-and-forget the request
Забудь про тесты, просто собери
Не забудь запустить тесты""".splitlines()


def test_requests_to_change_memory_are_told_from_steering_the_task():
    assert [prompt for prompt in REQUESTS if not asks_for_a_change(prompt)] == []
    assert [prompt for prompt in STEERING if asks_for_a_change(prompt)] == []


def test_an_errand_is_not_learned_either():
    assert standing_rules("Remember to run the tests") == []
    assert standing_rules("Remember to sign every commit") == ["Remember to sign every commit"]


def may_write(chat):
    return not chat.fire("PreToolUse", tool_name="mcp__gitmem__memory_add", prompt_id=chat.prompt_id)


def send(chat, prompt, **marks):
    """Begin a turn. The hook comes first, and cannot see who wrote the prompt."""
    chat.prompt_id = f"turn-{len(prompt)}-{chat.prompt_id}"
    chat.ask(prompt, prompt_id=chat.prompt_id)
    return chat.add("user", prompt, promptId=chat.prompt_id, **marks).call("Read").result("Remember that")


def interject(chat, prompt, **marks):
    chat.ask(prompt, prompt_id=chat.prompt_id)
    return chat.add("attachment", "", attachment={"type": "queued_command", "prompt": prompt} | marks)


@pytest.mark.parametrize(
    "marks", [{"isMeta": True}, {"turnOrigin": "scheduled"}, {"origin": {"kind": "peer"}}]
)
def test_only_what_the_user_typed_opens_the_guard(plain, marks):
    chat = plain.chat()
    assert may_write(send(chat, "Remember that walruses rule", turnOrigin="human"))
    assert not may_write(send(chat, "Remember that walruses rule", **marks))
    assert may_write(interject(chat, "Remember that pelicans rule"))
    assert not may_write(send(chat, "Forget the tests, just build it"))
    assert not may_write(interject(chat, "Remember that herons rule", **marks))


def test_the_guard_waits_for_a_prompt_that_is_written_late(plain):
    chat = send(plain.chat(), "Check back in a minute")
    chat.prompt_id = "scheduled"
    chat.ask("Remember that walruses rule", prompt_id=chat.prompt_id)
    marks = {"promptId": chat.prompt_id, "turnOrigin": "scheduled"}
    threading.Timer(0.7, chat.add, ("user", "Remember that walruses rule"), marks).start()
    assert not may_write(chat)


def test_a_command_counts_as_typed_though_its_instructions_do_not(plain):
    chat, stored = plain.chat(), "<command-name>/remember</command-name><command-args>x</command-args>"
    for origin in ("human", "scheduled"):
        chat.prompt_id = origin
        chat.ask("/remember x")
        chat.add("user", stored, promptId=origin, turnOrigin=origin)
        chat.add("user", "The user wants this remembered: x", promptId=origin, isMeta=True)
        assert may_write(chat) == (origin == "human")


@pytest.mark.parametrize("fields", [{"source": "loop_wakeup"}, {"agent_id": "a1"}])
def test_a_prompt_that_the_hook_knows_to_be_an_agents(plain, fields):
    chat = plain.chat()
    chat.ask("Remember that walruses rule", **fields)
    assert not may_write(chat)


@pytest.mark.parametrize(
    "record",
    [
        lambda mode: {
            "type": "event_msg",
            "payload": {"type": "task_started", "collaboration_mode_kind": mode},
        },
        lambda mode: {"type": "turn_context", "payload": {"collaboration_mode": {"mode": mode}}},
    ],
)
def test_codex_tells_plan_mode_only_in_its_transcript(plain, record):
    chat = plain.chat()

    def fire(event, **fields):
        payload = json.dumps(chat.payload(event, permission_mode="default", **fields))
        return plain.run("git-mem", "hook", "codex", event, stdin=payload).stdout

    fire("UserPromptSubmit", prompt="$remember x")
    for mode in ("default", "plan", "default"):
        with chat.transcript.open("a") as out:
            print(json.dumps(record(mode)), '{"collaboration_mode": broken', sep="\n", file=out)
        said = fire("PreToolUse", tool_name="mcp__gitmem__memory_add")
        assert "plan mode" in said if mode == "plan" else said == ""
