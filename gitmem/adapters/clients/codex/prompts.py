"""Which words of a "user" message in a Codex rollout are the user's own."""

import json
import re

from gitmem.adapters.clients.codex.hooks import typed
from gitmem.adapters.clients.jsonl import Record

# Codex, its apps, hooks and other agents write their messages inside these tags.
_TAGS = (
    r"codex_\w+|realtime_\w+|\w+_(?:context|instructions|notification)|heartbeat|hook_prompt|skill"
    r"|turn_aborted|user_action|user_shell_command|recommended_plugins|in-app-browser-context"
)
_ADDED_BLOCK = rf"(?s)\s*<({_TAGS})(?: [^>\n]*)?>.*?</\1>"
_ADDED_MESSAGE = r"# AGENTS\.md instructions\b|Another language model started to solve this problem"
# An editor or the app puts open tabs, selections and attachments under headings, above this one.
_REQUEST_HEADING = r"(?m)^## My request(?: for Codex)?:"
_EDITOR_HEADING = r"# (?:Context from my IDE setup|Files mentioned by the user):"
# What the user chose, by the start of the text that the client sends in its place.
_CHOICES = {
    "PLEASE IMPLEMENT THIS PLAN:": "Implement the plan.",
    "A previous agent produced the plan below": "Implement the plan.",
    "Generate a file named AGENTS.md that serves as a contributor guide": "/init",
}
_ANSWERS_TAG = "send_user_message_question_reply"


def text_of(content: str | list[Record]) -> str:
    if isinstance(content, str):
        return content.strip()
    return "\n".join(part["text"] for part in content if part["type"].lower().endswith("text")).strip()


def own_words(message: str) -> str:
    """Return what the user typed, which is nothing if a program wrote the whole message."""
    position, blocks = 0, re.compile(_ADDED_BLOCK)
    while block := blocks.match(message, position):
        position = block.end()
    text = message[position:].strip()
    if text.startswith("#") and (heading := re.search(_REQUEST_HEADING, text)):
        text = text[heading.end() :].strip()
    elif re.match(f"{_ADDED_MESSAGE}|{_EDITOR_HEADING}", text):
        return ""
    return next((choice for start, choice in _CHOICES.items() if text.startswith(start)), typed(text))


def late_answers(message: str) -> str:
    """Return the answers in a message that replies to questions which the agent did not wait for."""
    if not message.startswith(f"<{_ANSWERS_TAG}>"):
        return ""
    try:
        replies = json.loads(message.removeprefix(f"<{_ANSWERS_TAG}>").removesuffix(f"</{_ANSWERS_TAG}>"))
    except ValueError:
        return ""
    return "; ".join(f"{reply['question']} → {reply['answer']}" for reply in replies)


def answers(questions: list[Record], given: Record) -> str:
    """Return the answers to a `request_user_input` call, except those that it asked for as secrets."""
    said = []
    for question in questions:
        chosen = (given.get(question["id"]) or {}).get("answers")
        if chosen and not (question.get("isSecret") or question.get("is_secret")):
            answer = ", ".join(choice.removeprefix("user_note: ") for choice in chosen)
            said.append(f"{question['question']} → {answer}")
    return "; ".join(said)
