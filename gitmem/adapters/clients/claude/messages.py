"""Telling the user's words from the rest of what Claude Code files under the user's name."""

import re
from typing import NamedTuple

from gitmem.adapters.clients.claude_shaped import without_blocks
from gitmem.adapters.clients.jsonl import Record

# Who wrote a message. The last three start turns of their own, and stand in for those turns' requests.
USER = "user"
CLIENT = "client"  # it carries on the open turn, for example with what a background agent found
SCHEDULE, PEER, CHANNEL = "[scheduled prompt]", "[message from another agent]", "[message from a channel]"
STAND_INS = {USER: "[no typed text]", CLIENT: PEER}  # for the first two, when no turn is open

# Blocks that the client, an editor or a hook adds to what the user typed. A turn's key is made from the text
# without the first group, so that group must never change.
_UNKEYED = ("system-reminder", "hook_context", "ide_opened_file", "ide_selection", "local-command-caveat")
_ADDED = ("ide_diagnostics", "new-diagnostics", "system_instruction", "task-notification")
_ADDED_BY_HOOKS = ("user-prompt-submit-hook", "session-start-hook", "post-tool-use-hook")
_FROM_CLIENT = r"<(?:(?:task|agent|bash)-notification|(?:teammate|agent)-message|tick)[ >]"
_FROM_PEER = r"(?:Another Claude session sent a message.*\n)?<cross-session-message[ >]"
_AUTHORS = {"scheduled": SCHEDULE, "peer": PEER, "channel": CHANNEL}
_AUTHORS |= {"system": CLIENT, "task_notification": CLIENT}
_PASTE_TAG = r'(</?pasted_content(?: id="[^"\n]{0,40}")?>)'
_PLAN_START, _PLAN_END = "Implement the following plan:", "If you need specific details from before exiting"


class Words(NamedTuple):
    text: str
    pasted: tuple[str, ...] = ()


def keyed_text(text: str) -> str:
    for name in _UNKEYED:
        text = without_blocks(name, text)
    return text.strip()


def words_in(text: str) -> Words:
    """Return what the user typed and pasted, without any markup or added block."""
    for name in (*_UNKEYED, *_ADDED, *_ADDED_BY_HOOKS):
        text = without_blocks(name, text)
    if '<pasted_content id="' not in text:
        return Words(text.strip())
    pieces = re.split(_PASTE_TAG, text)  # text, tag, text, ...
    pasted = (after.strip() for tag, after in zip(pieces[1::2], pieces[2::2], strict=True) if tag[1] != "/")
    return Words("".join(pieces[::2]).strip(), tuple(filter(None, pasted)))


def author_of(text: str, record: Record) -> str:
    """Return who wrote a message. Newer versions say so in the record; in older ones only its start tells."""
    origin = record.get("origin")
    kind = str(origin.get("kind", "human")) if isinstance(origin, dict) else "human"
    if re.match(_FROM_CLIENT, text):
        return CLIENT
    if re.match(_FROM_PEER, text):
        return PEER
    if author := _AUTHORS.get(str(record.get("turnOrigin"))) or _AUTHORS.get(kind):
        return author
    is_queued_notice = record.get("commandMode") == "task-notification"
    return CLIENT if kind != "human" or is_queued_notice or record.get("promptSource") == "system" else USER


def _tagged(name: str, text: str) -> str:
    return text.partition(f"<{name}>")[2].partition(f"</{name}>")[0].strip()


def command_in(text: str) -> str | None:
    """Return a slash command or a `!` command as it was typed, or None if the text is neither."""
    if text.startswith("<bash-input>"):
        return "!" + _tagged("bash-input", text)
    if text.startswith(("<command-name>", "<command-message>")):
        return f"{_tagged('command-name', text)} {_tagged('command-args', text)}".strip()
    return None


def approved_plan(text: str, record: Record) -> tuple[str, str]:
    """Return the plan, and the user's comment on it, if the client wrote this prompt to carry one out."""
    if not (text.startswith(_PLAN_START) and (_PLAN_END in text or record.get("planContent"))):
        return "", ""
    text, _, comment = text.removeprefix(_PLAN_START).partition("\nUser feedback on this plan:")
    return text.partition(_PLAN_END)[0].strip(), comment.strip()
