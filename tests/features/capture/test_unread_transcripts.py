"""A transcript that has content but gives no turn is named, whatever its client changes."""

import json
import os
import re

import pytest
from harness import bullets_of
from transcripts import CodexChat, GeminiChat, dump, raw, stored_text

NEW_NAMES = r'"(user|assistant|gemini|item_completed|session_meta|projectHash)"'


def claude_chat(repo):
    return repo.chat(folder=repo.home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(repo.root)))


class Subject:
    """A chat in one of the clients."""

    def __init__(self, repo, client):
        self.repo, self.client = repo, client
        self.chat = {"claude": claude_chat, "codex": CodexChat, "gemini": GeminiChat}[client](repo)
        self.path = self.chat.transcript if client == "claude" else self.chat.path

    def say(self, prompt):
        if self.client == "codex":
            self.chat.turn(prompt)
        else:
            self.chat.user(prompt)
            self.chat.reply("Done.")

    def stop(self, **env):
        self.chat.fire("AfterAgent" if self.client == "gemini" else "Stop", env=env)

    def change_format(self, from_line):
        lines = self.path.read_text().splitlines(True)
        changed = (re.sub(NEW_NAMES, r'"new_\1"', line) for line in lines[from_line:])
        self.path.write_text("".join([*lines[:from_line], *changed]))
        return "".join(lines)

    def is_named(self):
        named = self.repo.json("status")["unread_transcripts"] == [str(self.path)]
        assert (self.path.name in self.repo.mem("status")) == named
        assert (str(self.path) in self.repo.mem("doctor", code=int(named))) == named
        return named


@pytest.fixture(params=["claude", "codex", "gemini"])
def subject(request, repo):
    return Subject(repo, request.param)


@pytest.mark.parametrize("header_too", [False, True])
def test_import_names_a_chat_in_a_new_format(subject, repo, header_too):
    subject.say("Port the parser")
    readable = subject.change_format(0 if header_too or subject.client == "claude" else 1)
    assert f"{subject.path} has content that gave no turn" in repo.refusal("import", code=0)
    assert subject.is_named()
    os.utime(subject.path, (1, 1))
    assert str(subject.path) in repo.mem("doctor")
    subject.path.write_text(readable)
    assert "Imported 1 turn" in repo.mem("import") and not subject.is_named()


def test_a_hook_names_a_chat_whose_format_changes_midway_and_keeps_its_place(subject, repo):
    subject.say("Port the parser")
    subject.stop()
    known = len(subject.path.read_text().splitlines())
    subject.say("Test the parser")
    readable = subject.change_format(known)
    subject.stop()
    assert subject.is_named() and "gave no turn" in repo.refusal("import", code=0)
    subject.path.write_text(readable)
    subject.stop()
    assert len(bullets_of(stored_text(repo))) == 2 and not subject.is_named()


@pytest.mark.parametrize("new_format", [False, True])
def test_a_chat_off_the_record_is_not_named(subject, repo, new_format):
    subject.say("Port the parser")
    if new_format:
        subject.change_format(int(subject.client != "claude"))
    subject.stop(MB_EPHEMERAL="1")
    assert "gave no turn" not in repo.refusal("import", code=0) and not subject.is_named()


def test_empty_chats_and_those_of_other_projects_are_not_named(repo):
    claude, gemini = claude_chat(repo), GeminiChat(repo)
    claude.user("<command-name>/model</command-name>")
    claude.user("<local-command-stdout>Set model</local-command-stdout>")
    dump(claude.transcript.with_name("titles.jsonl"), [{"type": "summary", "summary": "A title"}])
    claude.transcript.with_name("blank.jsonl").write_text("\n")
    gemini.add({"id": "1", "type": "info", "content": "An update is ready"})
    context = [{"type": "input_text", "text": "<environment_context>Bash</environment_context>"}]
    codex = CodexChat(repo).add(
        *(raw("message", role=role, content=context) for role in ("developer", "user"))
    )
    foreign = {"type": "new_meta", "cwd": f"{repo.root}-two", "text": "Hello"}
    codex.path.with_name("rollout-other.jsonl").write_text(json.dumps(foreign) + "\n")
    claude.end(), codex.fire("SessionEnd"), gemini.fire("SessionEnd")
    assert "gave no turn" not in repo.refusal("import", code=0)
    assert repo.json("status")["unread_transcripts"] == []
