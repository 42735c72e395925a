"""Claude Code's side of a hook call: its payload, and the answer that it takes."""

import json
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

MOMENTS = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "Stop": "stop",
    "StopFailure": "stop",
    "SessionEnd": "end",
    "PreToolUse": "tool",
}


class HookCall(NamedTuple):
    moment: str  # empty for an event that gitmem has no use for
    session: str
    transcript: str
    prompt_id: str
    prompt: str  # empty if the client wrote it, not the user
    reply: str
    compacted: bool
    shows_notice: bool  # the client drops the answer to a turn that failed
    tool: str
    planning: bool


class Answer(NamedTuple):
    context: str = ""  # for the model
    notice: str = ""  # for the user
    denial: str = ""  # why a tool may not run


def project_folder(payload: dict[str, Any], variables: Mapping[str, str]) -> str:
    """The payload's `cwd` follows the agent's `cd`, so it comes second."""
    return variables.get("CLAUDE_PROJECT_DIR") or _text(payload, "cwd") or "."


def _text(payload: dict[str, Any], key: str) -> str:
    value = payload.get(key)
    return value.replace("\0", "") if isinstance(value, str) else ""


def read_call(event: str, payload: dict[str, Any]) -> HookCall:
    prompt = _text(payload, "prompt")
    return HookCall(
        moment=MOMENTS.get(event, ""),
        session=_text(payload, "session_id"),
        transcript=os.path.expanduser(_text(payload, "transcript_path")),
        prompt_id=_text(payload, "prompt_id"),
        prompt="" if prompt.lstrip().startswith("<task-notification>") else prompt,
        reply=_text(payload, "last_assistant_message") if event == "Stop" else "",
        compacted=payload.get("source") == "compact",
        shows_notice=event != "StopFailure",
        tool=_text(payload, "tool_name"),
        planning=payload.get("permission_mode") == "plan",
    )


def answer(event: str, said: Answer) -> str:
    """Empty if there is nothing to say."""
    fields: dict[str, object] = {"systemMessage": said.notice} if said.notice else {}
    if said.context:
        fields["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": said.context}
    if said.denial:
        verdict = {"permissionDecision": "deny", "permissionDecisionReason": said.denial}
        fields["hookSpecificOutput"] = {"hookEventName": event} | verdict
    return json.dumps(fields) if fields else ""
