"""Codex's rollouts in each format that it has written."""

import json
import random
import sys

import pytest
from harness import bullets_of
from transcripts import STAMP, CodexChat, dump, event, raw, stored_text

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

PATCH = "*** Begin Patch\n*** Update File: old.py\n*** Move to: cart.py\n@@\n-A = 1\n+A = 2\n+B = 3\n*** End Patch"


def said(role, text):
    return raw("message", role=role, content=[{"type": "input_text", "text": text}])


def called(name, arguments, output, call_id=None):
    call_id = call_id or name
    return [
        raw("function_call", name=name, call_id=call_id, arguments=json.dumps(arguments)),
        raw("function_call_output", call_id=call_id, output=output),
    ]


def requests(repo):
    return [bullet.partition(" · tools: ")[0].strip('"') for bullet in bullets_of(stored_text(repo))]


def older_turn(chat):
    """Each way in which an older rollout tells of a command or a patch."""
    script = """text(await tools.exec_command({cmd: 'echo "it\\'s"; exit 4'}))"""
    printed = [{"text": "Script completed\nOutput:\n"}, {"text": '{"exit_code":4,"output":"its"}'}]
    twice = called("exec_command", {"cmd": "ls"}, "Process exited with code 0\nOutput:\na", "twice")
    twice.insert(1, event("exec_command_end", call_id="twice", command=["sh", "-lc", "ls"], exit_code=0))
    chat.turn(
        "Fix the cart",
        *called(
            "shell", {"command": ["sh", "-lc", "make"]}, '{"output":"no rule","metadata":{"exit_code":2}}'
        ),
        *called(
            "shell", {"command": ["apply_patch", PATCH]}, '{"output":"","metadata":{"exit_code":0}}', "p"
        ),
        *twice,
        *called("exec_command", {"cmd": "pytest"}, "Process running with session ID 7\nOutput:\n"),
        said("user", "And the tax"),
        event("user_message", message="And the tax"),
        *called("write_stdin", {"session_id": 7}, "Process exited with code 1\nOutput:\n1 failed"),
        raw("custom_tool_call", name="exec", call_id="js", input=script),
        raw("custom_tool_call_output", call_id="js", output=printed),
    )


def check_older_turn(repo):
    text = stored_text(repo)
    assert bullets_of(text)[0] == '"Fix the cart" · tools: Bash,apply_patch · files: cart.py · err(3) · +2/-1'
    assert [line[4:] for line in text.split("\n") if line.startswith(("  - ran", "  - also"))] == [
        "ran: `make` → exit 2: no rule",
        "ran: `ls` → ok",
        "ran: `pytest` → exit 1: 1 failed",
        "also: And the tax",
        """ran: `echo "it's"; exit 4` → exit 4: its""",
    ]


def test_an_older_rollout_gives_its_commands_edits_and_remarks(repo):
    older_turn(CodexChat(repo, "event"))
    repo.mem("import")
    check_older_turn(repo)


def test_readings_of_an_older_rollout_that_stop_anywhere_give_the_same_turns(repo):
    older_turn(chat := CodexChat(repo, "event"))
    chat.turn("Go on").turn("Go on")
    for size in [*sorted(random.Random(3).sample(range(len(chat.records)), 5)), None]:
        dump(chat.path, chat.records[:size])
        chat.fire("Stop")
    check_older_turn(repo)
    assert requests(repo) == ["Fix the cart", "Go on", "Go on"]
    assert repo.json("status")["unread_transcripts"] == []


def test_odd_values_in_an_older_rollout_cost_only_their_own_record(repo):
    older_turn(chat := CodexChat(repo, "event"))
    for odd in (True, 7, [[]], {"a": None}):
        chat.add(
            *(
                each | {"payload": each["payload"] | {key: odd}}
                for each in chat.records[2:18]
                for key in each["payload"]
            )
        )
    assert "unreadable lines" in repo.refusal("import", code=0) and requests(repo)[0] == "Fix the cart"


def test_a_reply_that_only_a_raw_record_holds_is_kept_once(repo):
    chat = CodexChat(repo, "event").turn("Port it", said("assistant", "Ported."), reply="")
    chat.turn("Test it", said("assistant", "Tested."), reply="Tested.")
    repo.mem("import")
    assert [stored_text(repo).count(f"reply: {text}") for text in ("Ported.", "Tested.")] == [1, 1]


@pytest.mark.parametrize("forms", ["event item", "item event"])
def test_a_message_told_in_both_forms_counts_once(repo, forms):
    CodexChat(repo, forms).turn("Port it").turn("Port it")
    repo.mem("import")
    assert requests(repo) == ["Port it", "Port it"]
    assert "also:" not in (text := stored_text(repo)) and text.count("reply: Done.") == 2


def test_a_rollout_that_codex_converts_compresses_or_forks_adds_no_turn(repo):
    CodexChat(repo, "event").turn("Port it")
    repo.mem("import")
    fork = CodexChat(repo, "event", "fork", forked_from_id="chat").turn("Port it")
    fork.path.write_text(fork.path.read_text().replace(STAMP, "2026-12-02T09:00:00Z"))
    chat = CodexChat(repo, "item").turn("Port it").turn("Test it")
    chat.path.with_suffix(".jsonl.zst").write_bytes(zstd.compress(chat.path.read_bytes()))
    chat.path.unlink()
    repo.mem("import")
    assert requests(repo) == ["Port it", "Test it"]


def test_a_damaged_compressed_rollout_is_named(repo):
    chat = CodexChat(repo).turn("Port it")
    chat.path.with_suffix(".jsonl.zst").write_bytes(zstd.compress(chat.path.read_bytes())[:-20])
    assert ".jsonl.zst: its compressed data is damaged" in repo.refusal("import")


def test_the_earliest_rollouts_hold_only_raw_records(repo):
    context = f"<environment_context>\n<cwd>{repo.root}</cwd>\n</environment_context>"
    turn = [said("user", "Go on"), said("assistant", "Went on.")]
    header = {"id": "chat", "timestamp": "2025-08-20T09:00:00Z", "instructions": None}
    records = [
        said("user", "<user_instructions>Obey</user_instructions>"),
        said("user", context),
        *turn,
        *turn,
    ]
    dump(CodexChat(repo).path, [header, {"record_type": "state"}, *(each["payload"] for each in records)])
    repo.mem("import")
    assert requests(repo) == ["Go on", "Go on"] and stored_text(repo).count("reply: Went on.") == 2


@pytest.mark.parametrize("form", ["event", "item"])
def test_only_the_users_own_words_are_a_request(repo, form):
    chat = CodexChat(repo, form)
    messages = {
        "# Context from my IDE setup:\n## Open tabs:\n- FOREIGN\n## My request for Codex:\nFix it": "Fix it",
        "# Files mentioned by the user:\n## FOREIGN.png\n## My request:\nLook": "Look",
        "PLEASE IMPLEMENT THIS PLAN:\nAlways use FOREIGN": "Implement the plan.",
        "<codex_delegation>\n<input>FOREIGN</input>\n</codex_delegation>": "[automatic message]",
        "<div>Why is this red?</div>": "<div>Why is this red?</div>",
        "Explain ## My request for Codex: here": "Explain ## My request for Codex: here",
    }
    for message in messages:
        chat.turn(message, *chat.message("<subagent_notification>FOREIGN</subagent_notification>"))
    review = event("entered_review_mode", user_facing_hint="current changes")
    chat.turn("", review, *chat.message("Review the FOREIGN changes"), event("exited_review_mode"))
    repo.mem("import")
    assert requests(repo) == [*messages.values(), "/review current changes"]
    assert "FOREIGN" not in stored_text(repo)


def test_a_goal_is_a_request_and_keeps_the_turns_that_it_drives(repo):
    chat, goal = CodexChat(repo), {"objective": "Port the parser", "status": "active"}
    nudge = said("user", '<codex_internal_context source="goal">FOREIGN</codex_internal_context>')
    chat.add(event("thread_goal_updated", goal=goal)).fire("SessionEnd")
    chat.turn("", nudge, reply="Half done.").fire("Stop")
    agents_goal = event("thread_goal_updated", turnId="t2", goal={"objective": "FOREIGN"})
    chat.turn("", nudge, agents_goal, reply="All done.").fire("Stop")
    assert requests(repo) == ["/goal Port the parser"]
    assert "reply: Half done.\n  - reply: All done." in (text := stored_text(repo)) and "FOREIGN" not in text


def test_plans_and_answers_are_kept_but_no_secret_answer(repo):
    chat = CodexChat(repo)
    questions = [{"id": "a", "question": "Which store?"}, {"id": "b", "question": "PIN?", "isSecret": True}]
    answers = {"a": {"answers": ["Dragonfly", "user_note: for now"]}, "b": {"answers": ["zebra"]}}
    late = '<send_user_message_question_reply>[{"question":"Port?","answer":"6379"}]</send_user_message_question_reply>'
    asked = called("request_user_input", {"questions": questions}, json.dumps({"answers": answers}))
    chat.turn(
        "Plan the cache", *asked, *chat.message(late), chat.item("Plan", text="Evict with tinylfu"), reply=""
    )
    repo.mem("import")
    assert "answer: Which store? → Dragonfly, for now\n  - answer: Port? → 6379\n" in stored_text(repo)
    assert repo.found("tinylfu") == ["chat"] and "zebra" not in stored_text(repo)


@pytest.mark.parametrize("form", ["event", "item"])
def test_a_subagents_work_joins_its_parents_turn(repo, form):
    thread, before, after = (f"01a2b182-{time}-7000-8000-000000000000" for time in ("0002", "0001", "0003"))
    parent, child = CodexChat(repo, form), CodexChat(repo, form, thread, source={"subagent": {}})
    child.turn("Copied", child.edit("copied.py"), turn=before).turn(
        "FOREIGN", child.edit("sub.py"), turn=after
    )
    spawned = called("spawn_agent", {}, json.dumps({"agent_id": thread}))
    parent.turn(
        "Delegate",
        *(spawned if form == "event" else [parent.item("SubAgentActivity", agent_thread_id=thread)]),
    )
    child.fire("Stop", session_id="chat")
    assert "gave no turn" not in repo.refusal("import", code=0)
    assert bullets_of(stored_text(repo)) == ['"Delegate" · tools: apply_patch · files: sub.py · ok · +1/-0']


@pytest.mark.parametrize("form", ["event", "item"])
def test_a_rolled_back_turn_is_marked_and_teaches_nothing(repo, form):
    chat = CodexChat(repo, form).turn("Always sign the tags.")
    kept = chat.path.stat().st_size
    chat.turn("Always indent with tabs.").fire("Stop")
    assert "with tabs" in str(repo.chat().start())
    if form == "event":
        chat.add(event("thread_rolled_back", num_turns=1))
    else:  # the thread goes on in a new file
        base = {"thread_id": chat.path.stem[-36:], "end_byte_offset": kept}
        chat = CodexChat(repo, form, history_base=base, file="chat_second")
    chat.turn("Tidy the footer", turn="t3").fire("Stop")
    repo.mem("flush")
    assert ["rewound" in turn for turn in stored_text(repo).split("User: ")[1:]] == [False, True, False]
    assert "sign the tags" in (memory := str(repo.chat().start())) and "with tabs" not in memory
