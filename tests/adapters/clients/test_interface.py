"""What every client's adapter gives the rest of gitmem."""

import json
from pathlib import Path

import pytest

from gitmem.adapters.clients.events import ToolCall
from gitmem.adapters.clients.installing import installer_of
from gitmem.adapters.clients.interface import Moment, hook_call_of
from gitmem.adapters.clients.table import CLIENTS, client_of, open_transcript

RECORDED = Path(__file__).parents[2] / "recorded"
FOLDERS = {"claude": "claude-code", "codex": "codex", "gemini": "gemini-cli"}


def tool_event(client):
    return next(
        event for event, moment in hook_call_of(client).MOMENTS.items() if moment == Moment.BEFORE_TOOL
    )


def transcripts(client):
    return sorted((RECORDED / FOLDERS[client]).glob("*/transcripts/**/*.jsonl"))


@pytest.mark.parametrize("client", CLIENTS)
def test_a_tool_hook_keeps_its_whole_input(client):
    tool_input = {"file_path": "a.py", "limit": 20, "edits": [{"replace_all": True}]}
    call = hook_call_of(client)(tool_event(client), {"tool_name": "Edit", "tool_input": tool_input})
    assert (call.moment, call.tool, call.tool_input) == (Moment.BEFORE_TOOL, "Edit", tool_input)


@pytest.mark.parametrize("client", FOLDERS)
def test_a_recorded_command_keeps_its_input(client):
    turns = [turn for path in transcripts(client) for turn in open_transcript(path).turns()]
    calls = [
        event for turn in turns for event in turn.events if isinstance(event, ToolCall) and event.command
    ]
    assert calls
    for call in calls:
        assert call.command in call.input["command"]


@pytest.mark.parametrize("client", FOLDERS)
def test_a_cursor_survives_being_stored_as_json(client):
    path = next(path for path in transcripts(client) if open_transcript(path).chats())
    assert client_of(path) == client
    first = open_transcript(path)
    assert any(turn.request for turn in list(first.turns()))
    second = open_transcript(path, json.loads(json.dumps(first.cursor)))
    assert second.unread_bytes() == 0
    assert [(turn.request, turn.events) for turn in second.turns()] == [(None, [])]


@pytest.mark.parametrize("client", CLIENTS)
def test_a_changed_matcher_replaces_the_installed_one(client, tmp_path):
    installer, shim = installer_of(client, tmp_path), tmp_path / "git-mem"
    installer.set_hooks(shim)
    installer.MATCHERS = installer.MATCHERS | {tool_event(client): "Read|Edit"}
    assert installer.set_hooks(shim)
    assert not installer.set_hooks(shim)
    assert installer.hooks_path.read_text().count('"Read|Edit"') == 1
    assert installer.set_hooks(None) and not installer.hooks_path.exists()
