"""The `codex` back end: the user's logged-in CLI, with no hooks, working tools, MCP servers or transcript."""

import json
import os
import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from gitmem.adapters.models import child, codex_setup
from gitmem.adapters.models.answer import (
    MODEL_SETTINGS,
    NO_CAPTURE,
    TOO_LONG,
    ModelAnswer,
    refused,
    token_count,
    too_long,
    whole_text,
)
from gitmem.base.errors import ModelError
from gitmem.base.settings import SUMMARY_BACKEND

_OPTIONS = ("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only")
_FEATURES_OFF = (
    # These start programs, or read and write what other chats see.
    *("hooks", "plugins", "apps", "memories", "shell_snapshot"),
    # These give the model tools. Codex offers its script tool regardless, but without a host it cannot run.
    *("code_mode_host", "shell_tool", "view_image", "image_generation", "browser_use", "computer_use"),
    *("multi_agent", "multi_agent_v2", "goals", "sleep_tool", "tool_suggest"),
    "unbounded_connection_retries",
)
# The user's settings are overridden and not ignored, because they say where the login is and where chats go.
_OVERRIDES = (
    *(f"features.{name}=false" for name in _FEATURES_OFF),
    "agents.enabled=false",
    "tools.experimental_request_user_input.enabled=false",
    'web_search="disabled"',
    'approval_policy="never"',
    "notify=[]",
    'history.persistence="none"',
    "project_root_markers=[]",  # the temporary folder may be inside a project
    "project_doc_max_bytes=0",
    'developer_instructions=""',
    "skills.include_instructions=false",
    "include_permissions_instructions=false",
    "include_collaboration_mode_instructions=false",
    "include_environment_context=false",
    'model_reasoning_effort="low"',
)
# With no place to run them, Codex has none of the tools that run commands or touch files.
_ENVIRONMENT = {**NO_CAPTURE, "CODEX_EXEC_SERVER_URL": "none"}
_NO_TOOLS = "No tool works here, so call none. Give your whole answer as your final message."
_HARMLESS_ITEMS = ("agent_message", "reasoning", "todo_list", "error")
# Codex sends the skill's file for any "$name" in a prompt. This invisible character after the "$" stops it.
_WORD_JOINER = "\u2060"
_CHECK = "run `codex` to check its login, settings and usage limit, and update it if it is old"


def ask(model: str, instructions: str, text: str, seconds: int) -> ModelAnswer:
    program = shutil.which(codex_setup.PROGRAM)
    if not program:
        raise ModelError(f"`codex` is not on PATH; install Codex CLI, or change {SUMMARY_BACKEND.variable}")
    env, prompt = codex_setup.environment() | _ENVIRONMENT, text.replace("$", f"${_WORD_JOINER}")
    try:
        with tempfile.TemporaryDirectory(prefix="gitmem-") as folder:
            instructions_file = Path(folder, "instructions.md")
            instructions_file.write_text(f"{instructions}\n{_NO_TOOLS}", encoding="utf-8")
            argv = [os.path.abspath(program), *_arguments(model, instructions_file)]
            done = child.run("Codex", argv, prompt, env, seconds, folder)
    except OSError as error:
        raise ModelError(f"Codex cannot start ({error.strerror}); check that `codex` runs") from None
    return _answer(done)


def _arguments(model: str, instructions_file: Path) -> list[str]:
    # Codex has no switch for all MCP servers, and an empty table would be merged with the user's.
    servers = ",".join(f"{_toml(name)}={{enabled=false}}" for name in codex_setup.mcp_servers())
    overrides = [
        *_OVERRIDES,
        f"mcp_servers={{{servers}}}",
        f"model_instructions_file={_toml(str(instructions_file))}",
    ]
    if model not in MODEL_SETTINGS:  # a role's own name means nothing to Codex, which then picks its model
        overrides.append(f"model={_toml(model)}")
    return [*_OPTIONS, *(word for override in overrides for word in ("-c", override)), "-"]


def _toml(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _answer(done: child.Finished) -> ModelAnswer:
    events = _events(done.output)
    ending = events[-1] if events else {}
    if done.status or ending.get("type") != "turn.completed":
        raise _failure(json.dumps(ending), done.status)
    items = [event["item"] for event in events if isinstance(event.get("item"), dict)]
    if any(item.get("type") not in _HARMLESS_ITEMS for item in items):
        raise ModelError(
            f"Codex used a tool although gitmem switches them off; change {SUMMARY_BACKEND.variable}"
        )
    said = [item.get("text") for item in items if item.get("type") == "agent_message"]
    text = whole_text(said[-1] if said else "", "end_turn").replace(_WORD_JOINER, "")
    usage = ending.get("usage")
    return ModelAnswer(text, token_count(usage, "input_tokens"), token_count(usage, "output_tokens"))


def _events(output: str) -> list[dict[str, Any]]:
    events = []
    for line in output.split("\n"):
        with suppress(ValueError):
            events.append(json.loads(line))
    return [event for event in events if isinstance(event, dict)]


def _failure(said: str, exit_status: int) -> ModelError:
    """Return the error for Codex's last event, which gives its cause only in words."""
    if re.search(TOO_LONG, said):
        return too_long("choose another model")
    if re.search(r"(?i)refresh token|(log|sign) in again", said):
        return ModelError("Codex could not renew its login; run `codex login`")
    if status := re.search(r"status:? (\d{3})\b", said):
        return refused(int(status[1]), "run `codex login`")
    if re.search(r"(?i)usage limit|quota", said):
        return ModelError("Codex has reached its usage limit; try again later")
    if re.search(r"(?i)incomplete response|stream (disconnected|closed)", said):
        return ModelError("Codex was cut off before the end of its answer; check the network, and try again")
    return ModelError(f"Codex reported a failure (exit status {exit_status}); {_CHECK}")
