"""Claude Code's side of a hook call."""

from gitmem.adapters.clients.claude_shaped import ClaudeShapedHookCall, object_at, text_at, text_in
from gitmem.adapters.clients.interface import Hosting, Moment
from gitmem.base.fast_start import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Mapping

    from gitmem.adapters.clients.tool_uses import ToolUse

WAKEUP = "<task-notification>"  # starts a prompt that the client wrote, when a background task ended
_NO_SERVICE = "CLAUDE_CODE_DISABLE_AGENT_VIEW"
_QUEUED = "queued_command"  # the record of a prompt that came in the middle of a turn


def _is_typed(record: dict[str, object]) -> bool:
    """The user's own script, which runs `claude -p`, counts as the user."""
    origins = {text_at(record, "turnOrigin"), text_at(object_at(record, "origin"), "kind")}
    return origins <= {"", "human", "sdk"} and not record.get("isMeta")


class ClaudeHookCall(ClaudeShapedHookCall):
    MOMENTS = ClaudeShapedHookCall.MOMENTS | {
        "StopFailure": Moment.FAILURE,
        "PostToolUseFailure": Moment.AFTER_TOOL,
    }
    COMPACTION_MARK = '"compact_boundary"'
    FOLDER_VARIABLE = "CLAUDE_PROJECT_DIR"
    SESSION_VARIABLE = "CLAUDE_CODE_SESSION_ID"
    SERVER_BYPASS = {_NO_SERVICE: "1"}
    SERVER_ARGUMENTS = ("--bg", "--background", "agents", "attach", "respawn")
    SERVER_VARIABLE = "CLAUDE_JOB_DIR"

    @classmethod
    def hosting(
        cls, child: int, variables: "Mapping[str, str]", folder: str, starting: bool
    ) -> Hosting | None:
        if not (job_folder := variables.get(cls.SERVER_VARIABLE)):
            return None
        from gitmem.adapters.clients.claude import server

        return server.hosting(job_folder, folder, _NO_SERVICE, starting)

    def read(self, payload: dict[str, object]) -> None:
        super().read(payload)
        self.prompt_id = text_at(payload, "prompt_id")
        by_agent = text_at(payload, "agent_id") or text_at(payload, "source") not in ("", "user", "sdk")
        if by_agent or self.prompt.lstrip().startswith(WAKEUP):
            self.prompt = ""

    def tool_uses(self) -> "list[ToolUse]":
        from gitmem.adapters.clients.claude.finished_calls import tool_uses

        return tool_uses(self.tool, self.tool_input, self.payload)

    def last_prompt_ids(self, session: str) -> set[str]:
        from pathlib import Path

        ids: list[str] = []
        # The chat may have begun in another folder, and each folder has its own transcripts.
        for folder in Path(self.transcript).parent.parent.glob("*/"):
            earlier = ClaudeHookCall(self.event, {"transcript_path": f"{folder}/{session}.jsonl"})
            for record in earlier.records_with('"promptId"', '"assistant"'):
                if record.get("type") == "assistant":
                    del ids[:-1]
                elif prompt_id := text_at(record, "promptId"):
                    ids.append(prompt_id)
        return set(ids)

    def turn_messages(self) -> list[tuple[str, bool]]:
        """A scheduled prompt, or another agent's, reaches the hook as a typed one does."""
        messages: list[tuple[str, bool]] = []
        for record in self.records_with(self.prompt_id, _QUEUED) if self.prompt_id else ():
            attachment = object_at(record, "attachment")
            if messages and attachment.get("type") == _QUEUED:
                messages.append((text_in(attachment.get("prompt")).strip(), _is_typed(record | attachment)))
            elif record.get("type") == "user" and record.get("promptId") == self.prompt_id:
                messages.append(
                    (text_in(object_at(record, "message").get("content")).strip(), _is_typed(record))
                )
        return [(text, is_typed) for text, is_typed in messages if text]  # a tool's result has no text

    def is_prompt_written(self) -> bool:
        has_begun = self.prompt_id and self.last_record_with('"promptId"')  # some chats keep no transcript
        return not has_begun or bool(self.last_record_with(self.prompt_id))

    def since_compaction(self) -> str:
        records = self.with_kept_messages(super().since_compaction(), "headUuid", "uuid")
        # The request for the summary is on record too, and repeats what was dropped.
        return "\n".join(line for line in records.split("\n") if '"type":"api-request' not in line)
