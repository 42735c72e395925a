"""The hook payloads and answers of Claude Code, which other clients have copied."""

import os

from gitmem.adapters.clients.interface import HookCall, Moment
from gitmem.base.fast_start import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any

_TRANSCRIPT_TAIL = 2 * 1024 * 1024


def text_at(payload: dict[str, object], key: str) -> str:
    value = payload.get(key)
    return value.replace("\0", "") if isinstance(value, str) else ""


def object_at(payload: dict[str, object], key: str) -> dict[str, object]:
    value = payload.get(key)
    return value if isinstance(value, dict) else {}


def objects_in(listed: object) -> list[dict[str, object]]:
    return [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []


def text_in(content: object) -> str:
    """Return a message's text, which is a string or a list of blocks."""
    if isinstance(content, str):
        return content
    return "\n".join(filter(None, (text_at(block, "text") for block in objects_in(content))))


def json_object(text: str) -> dict[str, object]:
    """Return the JSON object that the text is, or {} if it is none."""
    import json

    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def number_at(payload: dict[str, object], key: str) -> int:
    value = payload.get(key)
    return max(value, 0) if isinstance(value, int) else 0


def without_blocks(tag: str, text: str) -> str:
    """Return the text without its `<tag>…</tag>` blocks. A block that is never closed stays."""
    kept, *blocks = text.split(f"<{tag}>")
    parts = [kept]
    for block in blocks:
        _, closed, after = block.partition(f"</{tag}>")
        parts.append(after if closed else f"<{tag}>{block}")
    return "".join(parts)


class ClaudeShapedHookCall(HookCall):
    MOMENTS = {
        "SessionStart": Moment.START,
        "UserPromptSubmit": Moment.PROMPT,
        "Stop": Moment.STOP,
        "SessionEnd": Moment.END,
        "PreToolUse": Moment.BEFORE_TOOL,
        "PostToolUse": Moment.AFTER_TOOL,
        "SubagentStart": Moment.SUBAGENT,
    }
    COMPACTION_MARK: str  # what the transcript says where the model's context was last cut short

    def read(self, payload: dict[str, object]) -> None:
        self.session, self.folder = text_at(payload, "session_id"), text_at(payload, "cwd")
        self.transcript = os.path.expanduser(text_at(payload, "transcript_path"))
        self.prompt, self.reply = text_at(payload, "prompt"), text_at(payload, "last_assistant_message")
        self.compacted = payload.get("source") == "compact" and not payload.get("agent_id")  # not a subagent
        self.planning = payload.get("permission_mode") == "plan"
        self.tool, self.subagent = text_at(payload, "tool_name"), text_at(payload, "agent_id")
        self.subagent_kind = text_at(payload, "agent_type")
        self.payload = payload
        if isinstance(tool_input := payload.get("tool_input"), dict):
            self.tool_input = tool_input

    def records_with(self, *marks: str) -> "list[dict[str, Any]]":
        """Return the transcript's records that hold one of the marks. A missing transcript has none."""
        import json
        from contextlib import suppress

        found, wanted = [], [mark.encode(errors="replace") for mark in marks]
        with suppress(OSError), open(self.transcript, "rb") as stream:
            for line in stream:
                if any(mark in line for mark in wanted):
                    with suppress(ValueError, RecursionError):
                        found.append(json.loads(line))
        return [record for record in found if isinstance(record, dict)]

    def last_record_with(self, mark: str, and_the_rest: bool = False) -> str:
        """Return the transcript's last line that holds the mark, or "". It is read from the end."""
        from mmap import ACCESS_READ, mmap

        try:
            with open(self.transcript, "rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as data:
                if (found := data.rfind(mark.encode(errors="replace"))) < 0:
                    return ""
                end = 0 if and_the_rest else data.find(b"\n", found) + 1
                return data[data.rfind(b"\n", 0, found) + 1 : end or None].decode(errors="replace")
        except (OSError, ValueError):  # it is missing or empty
            return ""

    def has_copy_of(self, request_id: str) -> bool:
        return bool(self.last_record_with(f'"{request_id}"'))

    def since_compaction(self) -> str:
        return self.last_record_with(self.COMPACTION_MARK, and_the_rest=True)

    def with_kept_messages(self, records: str, pointer_key: str, id_key: str) -> str:
        """Extend the records back to the first message that their compaction names as kept."""
        first_kept = records.partition("\n")[0].partition(f'"{pointer_key}":"')[2].partition('"')[0]
        if not first_kept:
            return records
        return self.last_record_with(f'"{id_key}":"{first_kept}"', and_the_rest=True) or records

    def text_in_context(self) -> str:
        if not os.path.isfile(self.transcript):
            return ""
        with open(self.transcript, "rb") as stream:
            stream.seek(max(os.path.getsize(self.transcript) - _TRANSCRIPT_TAIL, 0))
            return stream.read().decode(errors="replace").split(self.COMPACTION_MARK)[-1]

    def refusal(self, reason: str) -> dict[str, object]:
        return self._for_event(permissionDecision="deny", permissionDecisionReason=reason)

    def spell(self, context: str = "", notice: str = "", denial: str = "") -> dict[str, object]:
        answer = self.refusal(denial) if denial else {}
        if notice:
            answer["systemMessage"] = notice
        if context:
            answer |= self._for_event(additionalContext=context)
        return answer

    def _for_event(self, **fields: str) -> dict[str, object]:
        return {"hookSpecificOutput": {"hookEventName": self.event} | fields}
