"""Codex CLI's side of a hook call."""

from gitmem.adapters.clients.claude_shaped import ClaudeShapedHookCall, object_at, text_at
from gitmem.adapters.clients.interface import Hosting
from gitmem.base.fast_start import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Mapping

    from gitmem.adapters.clients.tool_uses import ToolUse

# While this is set, Codex runs its chats itself. Empty, it chooses no other machine for their commands.
_EXECUTOR = "CODEX_EXEC_SERVER_URL"


def typed(prompt: str) -> str:
    """Return the prompt with gitmem's `$skill` spelled `/skill`, as it is in the other clients."""
    is_ours = prompt.split(maxsplit=1)[:1] in (["$mb"], ["$remember"], ["$forget"])
    return prompt.lstrip().replace("$", "/", 1) if is_ours else prompt


class CodexHookCall(ClaudeShapedHookCall):
    COMPACTION_MARK = '"type":"compacted"'
    SESSION_VARIABLE = "CODEX_THREAD_ID"
    SKILL_PREFIX = "$"
    SERVER_BYPASS = {_EXECUTOR: ""}
    SERVER_ARGUMENTS = ("--remote", "agents", "queue")

    @classmethod
    def hosting(
        cls, child: int, variables: "Mapping[str, str]", folder: str, starting: bool
    ) -> Hosting | None:
        from gitmem.adapters.clients.codex import server

        return server.hosting(child, folder, _EXECUTOR)

    def read(self, payload: dict[str, object]) -> None:
        super().read(payload)
        self.prompt_id = text_at(payload, "turn_id")
        self.prompt = "" if text_at(payload, "agent_id") else typed(self.prompt)  # a model prompts a subagent
        if "gitmem" in self.tool and not self.planning:
            self.planning = self._mode() == "plan"

    def tool_uses(self) -> "list[ToolUse]":
        from gitmem.adapters.clients.codex.patches import files_in_patch
        from gitmem.adapters.clients.tool_uses import CommandRun, FileEdit, files_shown

        command, output = text_at(self.tool_input, "command"), text_at(self.payload, "tool_response")
        if self.tool == "apply_patch" or command.startswith("apply_patch"):
            return [FileEdit.of_patch(*each) for each in files_in_patch(command)]
        return [*files_shown(command, output), CommandRun(command, output)] if command and output else []

    def has_failed(self) -> bool:
        """The payload has no exit code. If the transcript has none yet, the known error has to do."""
        record = self.last_record_with(f'"id":"{text_at(self.payload, "tool_use_id")}"')
        return '"exit_code":0' not in record

    def _mode(self) -> str:
        """Return the newest mode that the transcript names. The payload says "default" in plan mode too."""
        mode = ""
        for record in self.records_with('"collaboration_mode'):
            payload = object_at(record, "payload")
            if record.get("type") == "turn_context":
                mode = text_at(object_at(payload, "collaboration_mode"), "mode") or mode
            elif payload.get("type") == "task_started":
                mode = text_at(payload, "collaboration_mode_kind") or mode
        return mode
