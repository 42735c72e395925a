"""Claude Code's side of a hook call."""

MOMENTS = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "Stop": "stop",
    "StopFailure": "failure",
    "SessionEnd": "end",
    "PreToolUse": "tool",
}
FOLDER_VARIABLE = "CLAUDE_PROJECT_DIR"
SESSION_VARIABLE = "CLAUDE_CODE_SESSION_ID"


def read_turn(fields: dict[str, str]) -> tuple[str, str, str]:
    prompt = fields.get("prompt", "")
    typed = "" if prompt.lstrip().startswith("<task-notification>") else prompt
    return fields.get("prompt_id", ""), typed, fields.get("last_assistant_message", "")


def refusal(reason: str) -> dict[str, object]:
    verdict = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse"} | verdict}


def still_in_context(transcript_tail: str) -> str:
    return transcript_tail.rpartition('"compact_boundary"')[2]
