"""Which words of a "user" message or a tool's result in a Gemini chat are the user's own."""

import json
import re
from contextlib import suppress

from gitmem.adapters.clients.claude_shaped import without_blocks
from gitmem.adapters.clients.gemini.hooks import typed
from gitmem.adapters.clients.jsonl import Record

_WRITTEN_BY_THE_CLIENT = (
    r"<session_context>|<state_snapshot>|<scratchpad>|\[?System: |### \[System Note|Please continue\.$"
    r"|This is the Gemini CLI\. We are setting up|Background execution update:\n|\[Function Response: "
    r"|Here is (?:a summary of changes in )?the user's editor context"
)
_USERS_COMMAND = r"(?s)I ran the following shell command:\n```sh\n(.*?)\n```"
_STEERING = r"(?s)User (?:steering update|hints):\n<user_input>(.*?)</user_input>"

Content = str | Record | list[str | Record]


def parts_of(content: Content) -> list[Record]:
    parts = content if isinstance(content, list) else [content]
    return [{"text": part} if isinstance(part, str) else part for part in parts]


def _texts(content: Content) -> list[str]:
    return [part["text"] for part in parts_of(content) if "text" in part and not part.get("thought")]


def text_of(content: Content) -> str:
    return "".join(_texts(content))


def steering(content: Content) -> str:
    """Return what the user typed while the agent worked. It may come beside a tool's result."""
    found = (re.match(_STEERING, typed(text)) for text in _texts(content))
    return " ".join(words[1].strip() for words in found if words)


def _own_words(content: Content) -> str:
    kept = (text for text in _texts(content) if not re.match(_WRITTEN_BY_THE_CLIENT, text.strip()))
    text = typed("".join(kept)).partition("--- Content from referenced context ---")[0]
    text = without_blocks("system_note", text).strip()
    return "" if re.match(_WRITTEN_BY_THE_CLIENT, text) else text


def prompt_in(message: Record) -> str:
    """Return the prompt that a message holds, or nothing if the client wrote it."""
    parts = parts_of(message["content"])
    if any("functionResponse" in part for part in parts):
        return ""
    sent = _own_words(message["content"])
    if not text_of(message["content"]) and any("inlineData" in part for part in parts):
        return "[image]"
    if not sent:
        return ""
    # The client expands /commands and @files, and keeps what was typed as the display content. It repeats
    # that on the messages with which it or a hook makes the model go on.
    shown = _own_words(message.get("displayContent") or "")
    if shown and (shown.startswith("/") or "@" in shown or shown in sent):
        return shown
    if command := re.match(_USERS_COMMAND, sent):
        return f"!{command[1]}"
    return "" if shown else sent


def answer_in(tool: str, arguments: Record, output: str) -> str:
    """Return the user's choices in answer to the agent's questions, or their objection to its plan."""
    if tool == "exit_plan_mode":
        return output.partition("Plan rejected. User feedback: ")[2].partition("\n\nThe plan is stored at")[0]
    if tool == "ask_user":
        with suppress(ValueError, IndexError):
            answers, questions = json.loads(output)["answers"], arguments["questions"]
            return "; ".join(
                f"{questions[int(place)]['question']} → {said}" for place, said in answers.items()
            )
    return ""
