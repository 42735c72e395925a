"""Gemini's chats in each format that it has written."""

import json
from hashlib import sha256

import pytest
from harness import bullets_of
from transcripts import GeminiChat, stored_text


def as_document(chat, folder, indent=2):
    """Move the chat to where, and into the form in which, an older version kept it."""
    header, *messages = chat.records
    chats = chat.path.parents[2] / sha256(bytes(folder)).hexdigest() / "chats"
    chats.mkdir(parents=True, exist_ok=True)
    text = json.dumps(header | {"messages": messages}, indent=indent, sort_keys=not indent)
    (chats / "session-1.json").write_bytes(("\ufeff" + text.replace("\n", "\r\n")).encode())
    chat.path.unlink()


@pytest.mark.parametrize(("below", "indent"), [("", 2), ("src/web", None)])
def test_an_older_document_is_found_by_its_folders_hash(repo, below, indent):
    (repo.root / below).mkdir(parents=True, exist_ok=True)
    as_document(GeminiChat(repo, "other").user("Another project").reply(), repo.home)
    chat = GeminiChat(repo).user("Build it")
    for command, code in (("true", 0), ("make", 2)):
        chat.call("run_shell_command", {"command": command}, f"Output: no\nExit Code: {code}\nSignal: (none)")
    as_document(chat.reply(), repo.root / below, indent)
    assert "Imported 1 turn" in repo.mem("import")
    assert "ran: `true` → ok\n  - ran: `make` → exit 2: no\n  - reply: Done." in stored_text(repo)
    chat.user("Ship it").reply()  # resuming copies the document into lines
    assert "Imported 1 turn" in repo.mem("import") and len(bullets_of(stored_text(repo))) == 2


def test_only_the_users_own_words_are_a_request(repo):
    chat = GeminiChat(repo)
    chat.user("Here is the user's editor context as a JSON object. FOREIGN")
    chat.user("@helper Look", "\n<system_note>FOREIGN</system_note>\n").reply()
    chat.user("You are a FOREIGN reviewer", displayContent=[{"text": "/review cart"}]).reply()
    chat.user("Fix it").reply().user("A hook says FOREIGN", displayContent=[{"text": "Fix it"}])
    chat.user("[System: FOREIGN]").user("Background execution update:\nFOREIGN")
    chat.user(
        "Background execution update:\nFOREIGN", "User hints:\n<user_input>Be quick</user_input> FOREIGN"
    )
    chat.call("ask_user", {"questions": [{"question": "Which store?"}]}, '{"answers": {"0": "Dragonfly"}}')
    chat.call("exit_plan_mode", {}, "Plan rejected. User feedback: Too big\n\nThe plan is stored at: FOREIGN")
    repo.mem("import")
    text = stored_text(repo)
    assert [bullet.split('"')[1] for bullet in bullets_of(text)] == ["@helper Look", "/review cart", "Fix it"]
    assert "also: Be quick\n  - answer: Which store? → Dragonfly\n  - answer: Too big\n" in text
    assert "FOREIGN" not in text


def test_a_subagents_work_joins_its_parents_turn(repo):
    child = GeminiChat(repo, "helper", "chat/helper.jsonl", kind="subagent").user("FOREIGN")
    diff = {"fileDiff": "@@ -0,0 +1,1 @@\n+A = 1\n"}
    child.call("write_file", {"file_path": "sub.py"}, resultDisplay=diff).reply("FOREIGN")
    GeminiChat(repo).user("Delegate").call("invoke_agent", {}, agentId="helper").reply()
    assert "gave no turn" not in repo.refusal("import", code=0)
    assert bullets_of(text := stored_text(repo))[0].endswith("files: sub.py · ok · +1/-0")
    assert "FOREIGN" not in text


def test_a_rewound_turn_is_marked_and_teaches_nothing(repo):
    chat = GeminiChat(repo).user("Always sign the tags.").reply().user("Always indent with tabs.")
    target = chat.records[-1]["id"]
    chat.reply().fire("AfterAgent")
    assert "with tabs" in str(repo.chat().start())
    chat.add({"$rewindTo": target}).user("Tidy the footer").reply().fire("AfterAgent")
    repo.mem("flush")
    assert ["rewound" in turn for turn in stored_text(repo).split("User: ")[1:]] == [False, True, False]
    assert "sign the tags" in (memory := str(repo.chat().start())) and "with tabs" not in memory
