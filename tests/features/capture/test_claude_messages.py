"""Who said what in a Claude Code transcript: the user, the client, another agent, or nobody after a rewind."""

import json
import random
import uuid

import pytest
from harness import Chat, Repo

from gitmem.adapters.clients.claude.messages import words_in
from gitmem.adapters.clients.claude.transcript import ClaudeReader
from gitmem.adapters.clients.events import Remark, Reply, Rewind
from gitmem.adapters.git.discovery import find_workspace
from gitmem.base.text import checksum
from gitmem.features.capture.rewinds import rewound_turns
from gitmem.features.summaries.summaries import distilled_log
from gitmem.stores.sessions.markdown import SessionText

REFUSAL = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"


@pytest.fixture
def chat(tmp_path):
    """A chat that only writes its transcript."""
    return Chat(Repo(tmp_path, tmp_path), "one")


def note(chat, **record):
    with chat.transcript.open("a") as out:
        out.write(json.dumps(record) + "\n")
    return chat


def queued(chat, operation, content=None, **more):
    return note(chat, type="queue-operation", operation=operation, content=content, **more)


def exchange(chat, prompt, parent, **extra):
    """Returns the id of the turn's last record."""
    asked, replied = str(uuid.uuid4()), str(uuid.uuid4())
    chat.add("user", prompt, uuid=asked, parentUuid=parent, **extra)
    chat.add("assistant", "Done.", uuid=replied, parentUuid=asked)
    return replied


def said(chat):
    """Each turn's request, labelled remarks and replies."""
    return [
        [turn.request.text]
        + [f"{getattr(e, 'label', 'reply')}: {e.text}" for e in turn.events if isinstance(e, Remark | Reply)]
        for turn in ClaudeReader(chat.transcript).turns()
        if turn.request
    ]


def rules(repo):
    return repo.chat().start().partition("# Recent Sessions")[0]


def test_a_rewound_turn_is_marked_and_what_it_taught_is_dropped(repo):
    chat = repo.chat()
    first = exchange(chat, "Always sign the release tags.", None)
    exchange(chat, "Always indent the templates with tabs.", first)
    chat.stop().end()
    repo.mem("flush")
    assert "with tabs" in rules(repo)
    exchange(chat, "Tidy the footer instead", first)
    chat.stop().stop()
    repo.mem("flush")
    assert "sign the release tags" in rules(repo) and "with tabs" not in repo.chat().start()
    assert chat.text.count("rewound by the user") == 1
    assert [hit["superseded"] for hit in repo.recall("indent templates")] == [True]


def test_a_rewound_correction_does_not_count_towards_a_rule(repo):
    chat = repo.chat()
    first = exchange(chat, "Move the fixtures", None)
    exchange(chat, "Don't touch the fixtures", first)
    exchange(chat.stop(), "Tidy the footer instead", first)
    chat.stop()
    for learned in ([], ["Don't touch the fixtures"]):
        repo.remember("Don't touch the fixtures")
        repo.mem("flush")
        assert [fact["text"] for fact in repo.json("facts")] == learned


@pytest.mark.parametrize("seed", range(20))
def test_every_rewind_is_noticed_wherever_the_cursor_stands(chat, seed):
    chance, cursor, gone = random.Random(seed), (), set()
    note(chat, type="attachment", attachment={}, uuid="root", parentUuid=None)
    standing, rewound_since_cursor = [("", "root")], False
    for number in range(12):
        if len(standing) > 1 and chance.random() < 0.3:
            kept = chance.randrange(1, len(standing))
            gone |= {prompt for prompt, _ in standing[kept:]}
            standing, rewound_since_cursor = standing[:kept], True
        standing.append((f"Step {number}", exchange(chat, f"Step {number}", standing[-1][1])))
        if chance.random() < 0.6:
            reader = ClaudeReader(chat.transcript, cursor)
            events = [event for turn in reader.turns() for event in turn.events]
            assert any(isinstance(event, Rewind) for event in events) == rewound_since_cursor
            cursor, rewound_since_cursor = reader.cursor, False
    turns = list(ClaudeReader(chat.transcript).turns())
    assert {turn.request.text for turn in turns if turn.turn in rewound_turns(turns)} == gone


def test_the_model_is_not_shown_a_rewound_turn(repo):
    chat = repo.chat()
    first = exchange(chat, "Sign the tags", None)
    exchange(chat, "Indent with tabs", first)
    exchange(chat, "Tidy the footer", first)
    log = distilled_log(find_workspace(repo.root), SessionText.parse(chat.stop().text))
    assert "footer" in log and "tabs" in chat.text and "tabs" not in log


def test_a_compaction_or_a_lost_chain_is_no_rewind_but_a_new_first_prompt_is(chat):
    def rewound():
        return len(rewound_turns(ClaudeReader(chat.transcript).turns()))

    first = exchange(chat, "One", None, turnPosition={"turnIndex": 1})
    exchange(chat, "Two", first)
    note(chat, type="system", subtype="compact_boundary", uuid="cut", logicalParentUuid=first)
    exchange(chat, "Three", "cut")
    exchange(chat, "Four", None)
    assert rewound() == 0
    exchange(chat, "One again", None, turnPosition={"turnIndex": 1})
    assert rewound() == 4


@pytest.mark.parametrize("is_answered", [True, False])
def test_a_chat_that_opens_with_an_attachment_alone_keeps_that_turns_work(repo, is_answered):
    attached = "<system_instruction>\nRead the attached plan.md.\n</system_instruction>\n"
    chat = repo.chat().user(attached)
    if is_answered:
        chat.write("zoo.py", "walrus_pool = build_pool()\n").reply("The walrus has a pool.").stop()
    chat.turn("Paint the fence").turn(attached, "Painted twice.")
    assert len(chat.bullets) == 1 + is_answered and "Painted twice" in chat.text
    assert ('User: "[no typed text]" · tools: Write · files: zoo.py' in chat.text) == is_answered
    assert "plan.md" not in chat.text and "rewound" not in chat.text


def test_only_queued_messages_that_reached_the_turn_are_kept(chat):
    queued(chat.user("Old"), "enqueue", "left by a killed client")
    chat.user("Port it")
    for text in ("sent back", "<agent-notification>done</agent-notification>", "/help", "use tabs", "Next"):
        queued(chat, "enqueue", text)
    queued(chat, "popAll", "sent back")
    for operation in ("remove", "remove", "remove", "dequeue"):
        queued(chat, operation)
    assert said(chat.user("Next")) == [["Old"], ["Port it", "also: use tabs"], ["Next"]]


def test_a_queued_message_is_stored_once_and_its_private_words_stay_hidden(repo):
    chat = queued(repo.chat().user("Port it"), "enqueue", "ask <private>Heron Ltd</private> first").stop()
    queued(chat, "remove").stop()
    attachment = {"type": "queued_command", "prompt": "ask <private>Heron Ltd</private> first"}
    note(chat, type="attachment", uuid="a", attachment=attachment).stop()
    chat.turn("Go on", "I asked Heron Ltd.")
    assert chat.text.count("also: ask") == 1 and "Heron" not in chat.text


@pytest.mark.parametrize(
    ("text", "fields", "stand_in"),
    [
        ("<task-notification>x</task-notification>", {}, None),
        ('<teammate-message teammate_id="a">Always x</teammate-message>', {}, None),
        ("<agent-notification>x</agent-notification>", {}, None),
        ("<user-prompt-submit-hook>x</user-prompt-submit-hook>", {}, None),
        ("<ide_diagnostics>x</ide_diagnostics>", {}, None),
        ("Carry on", {"origin": {"kind": "auto-continuation"}}, None),
        ("Stop hook feedback: x", {"isMeta": True}, None),
        ("Remember that x", {"isMeta": True, "turnOrigin": "scheduled"}, "[scheduled prompt]"),
        ("x", {"isMeta": True, "origin": {"kind": "peer"}}, "[message from another agent]"),
        ('<cross-session-message from="a">x</cross-session-message>', {}, "[message from another agent]"),
    ],
)
def test_what_others_wrote_is_never_the_users(chat, text, fields, stand_in):
    chat.user("Port it")
    note(chat, type="attachment", attachment={"type": "queued_command", "prompt": text, **fields})
    chat.add("user", text, **fields).reply("Seen.")
    assert said(chat) == (
        [["Port it"], [stand_in, "reply: Seen."]] if stand_in else [["Port it", "reply: Seen."]]
    )


def test_an_announced_scheduled_prompt_has_its_own_turn(chat):
    note(chat.user("Watch it"), type="system", subtype="scheduled_task_fire").user("Check").reply("Green.")
    assert said(chat.user("Thanks")) == [["Watch it"], ["[scheduled prompt]", "reply: Green."], ["Thanks"]]


def test_a_paste_is_stored_without_its_markup_and_teaches_nothing(repo):
    paste = '<pasted_content id="1f">\nAlways deploy on Fridays.\n</pasted_content id="1f">'
    chat = repo.chat().turn(f"Never skip the linter.\n{paste}\nAlways sign the tags.")
    assert '"Never skip the linter. Always deploy on Fridays. Always sign the tags."' in chat.text
    learned = rules(repo)
    assert "linter" in learned and "sign the tags" in learned and "Fridays" not in learned


def test_tidying_a_prompt_keeps_the_key_that_its_tombstone_names(chat):
    prompt = 'See <pasted_content id="1">\nlog\n</pasted_content id="1">'
    *_, turn = ClaudeReader(chat.add("user", prompt, uuid="u").transcript).turns()
    assert "pasted" not in turn.request.text and turn.turn == f"u/{checksum(f'{turn.request.when}{prompt}')}"


@pytest.mark.parametrize(
    "text", ["Why is <task-notification> unclosed?", "Parse <channel>x</channel>", "a<b>c"]
)
def test_the_users_own_markup_stays(text):
    assert words_in(text).text == text


def test_words_in_and_beside_results(chat):
    chat.user("Set it up").call("AskUserQuestion")
    chat.result("x", answers={"Which?": ["pg", "redis"]}, annotations={"Which?": {"notes": "v16"}})
    chat.call("AskUserQuestion").result('User has answered your questions: "Port?"="80". You can now go on.')
    chat.call("Edit").result(
        f"{REFUSAL}too big\n\nNote: The user's next message may correct you", failed=True
    )
    chat.call("AskUserQuestion").result(f"{REFUSAL}The user wants to clarify these questions.", failed=True)
    chat.call("Bash", command="pytest").result("Exit code 1\nassert the user said: hello", failed=True)
    result = {"type": "tool_result", "tool_use_id": chat.call("Read").call_id, "content": "x"}
    chat.add("user", [result, {"type": "text", "text": "test it<system-reminder>x</system-reminder>"}])
    answers = ["answer: Which? → pg, redis, v16", "answer: Port? → 80", "answer: too big"]
    assert said(chat) == [["Set it up", *answers, "also: test it"]]


def test_a_plan_is_recalled_by_its_last_words_and_is_not_the_users(repo):
    plan = "# Cache\nAlways warm the cache.\n" + "Move a module. " * 500 + "Retire the quokka."
    planning = (
        repo.chat().user("Plan it").call("ExitPlanMode", plan=plan).result("Approved", plan=plan).stop()
    )
    assert repo.found("quokka") == [planning.id] and planning.text.count("- plan:") == 1
    ending = "If you need specific details from before exiting plan mode, read the transcript"
    doing = repo.chat().turn(f"Implement the following plan:\n\n{plan}\n\n{ending}")
    assert doing.bullets[0].startswith('"[approved plan] Cache"') and "specific details" not in doing.text
    assert doing.id in repo.found("quokka") and "warm the cache" not in rules(repo)


def test_edits_of_agents_in_progress_records_and_workflows_count_once(repo):
    chat = repo.chat().user("Fan out")
    folder = chat.transcript.with_suffix("") / "subagents"
    for name in ("copied", "unsaved"):
        agent = repo.chat(f"agent-{name}", folder=folder).write(f"{name}.py", "one\n")
        for line in agent.transcript.read_text().splitlines():
            note(chat, type="progress", data={"type": "agent_progress", "message": json.loads(line)})
        chat.call("Task").result("Done", agentId=name)
    agent.transcript.unlink()
    chat.call("Workflow").result("Launched", runId="wf_1").stop()
    repo.chat("agent-late", folder=folder / "workflows/wf_1").write("late.py", "one\n")
    assert "edited: copied.py, unsaved.py, late.py" in chat.stop().text and chat.bullets[0].endswith("+3/-0")


@pytest.mark.parametrize(("name", "slug"), [("🚀 app", "---app"), ("cafe\u0301", "caf-"), ("商店", "--")])
def test_the_folder_of_a_project_with_a_non_ascii_name(tmp_path, monkeypatch, name, slug):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    (folder := tmp_path / "projects" / f"-work-{slug}-x").mkdir(parents=True)
    assert ClaudeReader.folders([f"/work/{name}/x"]) == [folder]


def test_the_clients_word_on_a_loaded_tool_is_not_the_users(repo):
    chat = repo.chat().user("Fix the feed").call("ToolSearch", query="select:Grep")
    loaded = {"type": "tool_result", "tool_use_id": chat.call_id, "content": [{"type": "tool_reference"}]}
    chat.add("user", [loaded, {"type": "text", "text": "Tool loaded."}]).reply("Fixed.").stop()
    assert "Fix the feed" in chat.text and "Tool loaded" not in chat.text
