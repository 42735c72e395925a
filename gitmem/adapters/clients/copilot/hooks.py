"""Copilot CLI's side of a hook call. Its fields are in camelCase, but in snake_case for Claude's hooks."""

import os

from gitmem.adapters.clients.claude_shaped import ClaudeShapedHookCall, json_object, object_at, text_at
from gitmem.adapters.clients.interface import Moment
from gitmem.adapters.clients.typed_prompts import this_hour, turn_id
from gitmem.base.fast_start import TYPE_CHECKING

if TYPE_CHECKING:
    from gitmem.adapters.clients.tool_uses import ToolUse

_SKILL_CALL = 'The user explicitly invoked the "'


def _typed(prompt: str) -> str:
    """Return the command that the user typed, where the hook gets a skill's whole text."""
    if not prompt.startswith(_SKILL_CALL):
        return prompt
    words = prompt.rpartition("</skill-context>")[0].partition("\n\nARGUMENTS: ")[2]
    return " ".join([prompt.split('"')[1], words]).strip()


def _in_snake_case(fields: dict[str, object]) -> dict[str, object]:
    return {
        "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in name): value
        for name, value in fields.items()
    }


def split_exit_code(said: str) -> tuple[str, int | None]:
    """Return a command's output and its exit code, which the client adds in a last line."""
    output, _, last_line = said.rstrip().rpartition("<")
    code = last_line.rpartition(" with exit code ")[2].removesuffix(">")
    return (output, int(code)) if code.isdecimal() and len(code) < 12 else (said, None)


class CopilotHookCall(ClaudeShapedHookCall):
    MOMENTS = {
        "sessionStart": Moment.START,
        "userPromptSubmitted": Moment.PROMPT,
        "agentStop": Moment.STOP,
        "sessionEnd": Moment.END,
        "preToolUse": Moment.BEFORE_TOOL,
        "postToolUse": Moment.AFTER_TOOL,
        "subagentStart": Moment.SUBAGENT,
    }
    COMPACTION_MARK = '"type":"session.compaction_complete"'
    FOLDER_VARIABLE = "COPILOT_PROJECT_DIR"
    SESSION_VARIABLE = "COPILOT_AGENT_SESSION_ID"
    HOOKS_FILE = "hooks/gitmem.json"

    @classmethod
    def user_folder(cls) -> str:
        return os.environ.get("COPILOT_HOME") or super().user_folder()

    @classmethod
    def project_folder(cls) -> str:
        return ".github"

    def read(self, payload: dict[str, object]) -> None:
        from gitmem.adapters.clients.common_tools import as_arguments

        super().read(payload := _in_snake_case(payload))
        given = payload.get("tool_args", payload.get("tool_input"))
        self.tool_input = (isinstance(given, str) and json_object(given)) or as_arguments(given)
        self.session = text_at(payload, "parent_agent_id") or self.session
        self.transcript = self.transcript or f"{self.user_folder()}/session-state/{self.session}/events.jsonl"
        if self.subagent and self.moment in (Moment.PROMPT, Moment.STOP):
            self.moment = None  # these fire for a subagent too
        elif self.moment == Moment.PROMPT:
            self.prompt = _typed(self.prompt)
            self.prompt_id = turn_id(self.session, this_hour(), self.prompt)
            self.starts_meanwhile = not self.last_record_with('"type":"user.message"')
        elif self.moment == Moment.BEFORE_TOOL and "gitmem" in self.tool:
            self.planning = self._last_data('"type":"user.message"').get("agentMode") == "plan"

    def _last_data(self, mark: str) -> dict[str, object]:
        return object_at(json_object(self.last_record_with(mark)), "data")

    def is_turn_written(self) -> bool:
        """The record of this very hook comes after the reply."""
        return '"type":"hook.start"' in self.last_record_with('"hookType":"agentStop"')

    def tool_uses(self) -> "list[ToolUse]":
        from gitmem.adapters.clients.common_tools import command_of, tool_uses

        result = _in_snake_case(object_at(self.payload, "tool_result"))
        output, code = split_exit_code(text_at(result, "text_result_for_llm"))
        failed = (
            bool(code and command_of(self.tool, self.tool_input)) or result.get("result_type") != "success"
        )
        return tool_uses(self.tool, self.tool_input, output, failed)

    def last_compaction(self) -> str:
        record = json_object(self.last_record_with(self.COMPACTION_MARK))
        is_own = object_at(record, "data").get("success") and "agentId" not in record
        return text_at(record, "id") if is_own else ""

    def spell(self, context: str = "", notice: str = "", denial: str = "") -> dict[str, object]:
        if denial:  # the nested form is for a call through Claude Code's hook
            return {"permissionDecision": "deny", "permissionDecisionReason": denial} | self.refusal(denial)
        return {name: text for name, text in (("additionalContext", context), ("notice", notice)) if text}

    def printed(self, answer: dict[str, object]) -> str:
        """A notice is a line of its own, which the client shows as the hook's progress."""
        notice = {"type": "progress", "message": answer.pop("notice")} if "notice" in answer else {}
        return super().printed(notice) + super().printed(answer)
