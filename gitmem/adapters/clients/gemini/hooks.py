"""Gemini CLI's side of a hook call."""

MOMENTS = {
    "SessionStart": "start",
    "BeforeAgent": "prompt",
    "AfterAgent": "stop",
    "SessionEnd": "end",
    "BeforeTool": "tool",
}
FOLDER_VARIABLE = "GEMINI_PROJECT_DIR"
SESSION_VARIABLE = ""
COMMAND_TAG = "gitmem_command"  # around the instructions that gitmem's commands put before the user's words


def _without(tag: str, text: str) -> str:
    before, *blocks = text.split(f"<{tag}>")
    end = f"</{tag}>"
    return before + "".join(b.partition(end)[2] if end in b else f"<{tag}>{b}" for b in blocks)


def typed(prompt: str) -> str:
    """Without what hooks, commands and `@file` add."""
    text = _without("hook_context", prompt.partition("--- Content from referenced files ---")[0]).strip()
    if text.startswith(f"<{COMMAND_TAG}>"):
        # The client adds the typed command only if it had arguments.
        return _without(COMMAND_TAG, text).strip() or text.partition("\n")[0].partition(">")[2]
    return text


def turn_id(session: str, timestamp: str, text: str) -> str:
    """The client gives none, so this is made of what a prompt's hook and its record share."""
    from gitmem.base.text import checksum

    return f"{session}/{timestamp[:13]}/{checksum(''.join(text.split()))}"


def read_turn(fields: dict[str, str]) -> tuple[str, str, str]:
    # `prompt_response` joins all of a turn's narration, and the transcript has the reply by then.
    if "prompt_response" in fields or not (prompt := typed(fields.get("prompt", ""))):
        return "", "", ""
    return turn_id(fields.get("session_id", ""), fields.get("timestamp", ""), prompt), prompt, ""


def refusal(reason: str) -> dict[str, object]:
    return {"decision": "deny", "reason": reason}


def still_in_context(transcript_tail: str) -> str:
    return transcript_tail.rpartition("<state_snapshot>")[2].replace("&gt;", ">")
