"""The one way to ask a language model, whichever back end answers."""

import re
import shutil
from typing import Literal

from gitmem.adapters.models import claude_code, codex, codex_setup, command, endpoint
from gitmem.adapters.models.answer import MODEL_SETTINGS, ModelAnswer, unwrapped
from gitmem.base.errors import ModelError
from gitmem.base.sanitize import sanitize
from gitmem.base.settings import (
    MODEL_TIMEOUT,
    OPENAI_MODEL,
    OPENAI_URL,
    SUMMARIZE_BIN,
    SUMMARY_BACKEND,
    Settings,
)
from gitmem.base.workspace import Workspace

# The back ends that may report success with something that is no answer, and what to do about it.
_IF_OUT_OF_FORM = {
    "command": f"run the {SUMMARIZE_BIN.variable} command by hand to see if it prints an error",
    "openai": f"try again, or name a larger model in {OPENAI_MODEL.key}",
    "codex": "try again, or see if Codex's own AGENTS.md asks for another form",
}


def backend_name(settings: Settings) -> str:
    """Return the back end in force. An API key selects nothing: its owner may not mean to spend it here."""
    if settings[SUMMARY_BACKEND] != "auto":
        return settings[SUMMARY_BACKEND]
    if settings[SUMMARIZE_BIN]:
        return "command"
    if settings[OPENAI_URL]:
        return "openai"
    if shutil.which(claude_code.PROGRAM):
        return "claude-code"
    return "codex" if codex_setup.uses_subscription() else "none"


def describe(settings: Settings) -> str:
    """Return the back end's name, and where it sends chats if the name does not say."""
    name = backend_name(settings)
    return f"{name} ({endpoint.describe(settings)})" if name == "openai" and settings[OPENAI_URL] else name


def setup_problem(workspace: Workspace) -> str:
    """Return why gitmem's settings allow no call, or "". No model is asked."""
    return endpoint.problem(workspace) if backend_name(workspace.settings) == "openai" else ""


def ask(settings: Settings, role: Literal["haiku", "sonnet"], instructions: str, text: str) -> ModelAnswer:
    """Return a whole answer, or raise ModelError. No setting lets a secret or private text be sent."""
    model = settings[MODEL_SETTINGS[role]] or role
    answer = _ask(settings, model, sanitize(instructions), sanitize(text))
    return answer._replace(text=unwrapped(answer.text))


def _ask(settings: Settings, model: str, instructions: str, text: str) -> ModelAnswer:
    request = (instructions, text, settings[MODEL_TIMEOUT])
    match backend_name(settings):
        case "anthropic":
            from gitmem.adapters.models import anthropic_api  # the SDK is slow to load

            return anthropic_api.ask(model, *request)
        case "openai":
            from gitmem.adapters.models import openai_api  # so is the HTTP client

            return openai_api.ask(settings[OPENAI_URL], settings[OPENAI_MODEL], *request)
        case "claude-code":
            return claude_code.ask(model, *request)
        case "codex":
            return codex.ask(model, *request)
        case "command":
            return command.ask(settings[SUMMARIZE_BIN], model, *request)
    raise ModelError(
        f"no model is set up; set {SUMMARY_BACKEND.variable} to claude-code, codex, anthropic, openai "
        "or command"
    )


def check_form(settings: Settings, answer: ModelAnswer, form: str) -> None:
    """Raise ModelError if the answer lacks the pattern `form`, and its back end may pass off a failure."""
    advice = _IF_OUT_OF_FORM.get(backend_name(settings))
    if advice and not re.search(form, answer.text):
        raise ModelError(f"the model did not answer in the form asked for; {advice}")
