"""The `claude-code` back end: the user's logged-in CLI, with no hooks, tools or transcript."""

import json
import os
import shutil
import tempfile
from collections import Counter
from typing import Any

from gitmem.adapters.models import child
from gitmem.adapters.models.answer import NO_CAPTURE, RETRIES, ModelAnswer, refused, whole_text
from gitmem.base.errors import ModelError
from gitmem.base.settings import SUMMARY_BACKEND

PROGRAM = "claude"
# --bare also stops hooks, but ignores a subscription's login.
_OPTIONS = ("-p", "--safe-mode", "--no-session-persistence", "--output-format", "json", "--tools", "")
# Claude Code prefers this key to the user's login, and would bill it.
_API_KEY = "ANTHROPIC_API_KEY"
# In the user's settings, plan mode would put Sonnet in Haiku's place, and `env` may hold the key.
_OVERRIDES = ("--permission-mode", "default", "--settings", json.dumps({"env": {_API_KEY: ""}}))
_PARENT_CHAT = ("CLAUDECODE", "CLAUDE_PROJECT_DIR", "CLAUDE_CODE_SESSION_ID")
_ENVIRONMENT = {
    **NO_CAPTURE,
    "CLAUDE_CODE_MAX_RETRIES": str(RETRIES),
    # Otherwise "@path" in the text makes the CLI send that file, unredacted.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
}
_CHECK = "run `claude` to check its login and usage limit, and `claude update` if it is old"
_NO_LOGIN = (
    "Claude Code has no stored login; run `claude` and /login. It keeps CLAUDE_CODE_OAUTH_TOKEN from hooks: "
    "with that token, run `git mem summarize --all` in your shell. "
    f"To pay with {_API_KEY}, run `git mem config set summaryBackend anthropic`"
)


def ask(model: str, instructions: str, text: str, seconds: int) -> ModelAnswer:
    program = shutil.which(PROGRAM)
    if not program:
        raise ModelError(
            f"`claude` is not on PATH; install Claude Code, or change {SUMMARY_BACKEND.variable}"
        )
    argv = [os.path.abspath(program), *_OPTIONS, *_OVERRIDES]
    argv += ["--model", model, "--system-prompt", instructions]
    env = {name: value for name, value in os.environ.items() if name not in (*_PARENT_CHAT, _API_KEY)}
    try:
        with tempfile.TemporaryDirectory(prefix="gitmem-") as folder:
            # The newline keeps a text that starts with "/" from being run as a slash command.
            done = child.run("Claude Code", argv, f"\n{text}", env | _ENVIRONMENT, seconds, folder)
    except OSError as error:
        raise ModelError(f"Claude Code cannot start ({error.strerror}); check that `claude` runs") from None
    return _answer(done)


def _answer(done: child.Finished) -> ModelAnswer:
    result = _result(done)
    if isinstance(status := result.get("api_error_status"), int):
        raise refused(status, "run `claude` and log in")
    if result.get("is_error") and str(result.get("result")).startswith("Not logged in"):
        raise ModelError(_NO_LOGIN)
    if done.status or result.get("is_error") or result.get("subtype", "success") != "success":
        raise ModelError(f"Claude Code reported a failure (exit status {done.status}); {_CHECK}")
    turns = result.get("num_turns", 1)
    if not turns:
        raise ModelError(f"Claude Code answered without asking the model; {_CHECK}")
    stop_reason = result.get("stop_reason") or "end_turn"
    # After a cut-off reply the CLI asks the model to go on, then reports the last piece alone as a success.
    if turns != 1 and stop_reason != "refusal":
        stop_reason = "max_tokens"
    text = whole_text(result.get("result"), stop_reason)
    usage = result["usage"] if isinstance(result.get("usage"), dict) else {}
    tokens = Counter({key: number for key, number in usage.items() if isinstance(number, int)})
    inputs = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
    return ModelAnswer(text, sum(tokens[key] for key in inputs), tokens["output_tokens"])


def _result(done: child.Finished) -> dict[str, Any]:
    try:
        result = json.loads(done.output)
    except ValueError:
        result = None
    if isinstance(result, list) and result:  # the user's `verbose` setting: every message, the result last
        result = result[-1]
    if not isinstance(result, dict) or result.get("type", "result") != "result":
        raise ModelError(f"Claude Code printed no JSON result (exit status {done.status}); {_CHECK}")
    return result
