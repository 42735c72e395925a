"""Codex CLI's side of a hook call."""

MOMENTS = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "Stop": "stop",
    "SessionEnd": "end",
    "PreToolUse": "tool",
}
FOLDER_VARIABLE = ""
SESSION_VARIABLE = "CODEX_THREAD_ID"


def typed(prompt: str) -> str:
    """gitmem's skills are called with `$` here, and known by their `/` everywhere else."""
    is_ours = prompt.split(maxsplit=1)[:1] in (["$mb"], ["$remember"], ["$forget"])
    return prompt.lstrip().replace("$", "/", 1) if is_ours else prompt


def read_turn(fields: dict[str, str]) -> tuple[str, str, str]:
    prompt = "" if fields.get("agent_id") else fields.get("prompt", "")  # a subagent's is the model's
    return fields.get("turn_id", ""), typed(prompt), fields.get("last_assistant_message", "")


def refusal(reason: str) -> dict[str, object]:
    verdict = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse"} | verdict}


def still_in_context(transcript_tail: str) -> str:
    return transcript_tail.rpartition('"type":"compacted"')[2]
