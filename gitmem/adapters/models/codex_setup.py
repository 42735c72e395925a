"""How the user has set Codex up: its settings, and who pays for its calls."""

import functools
import os
import shutil
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from gitmem.adapters.clients.codex.folders import config_folder
from gitmem.adapters.models import child
from gitmem.base.errors import ModelError

PROGRAM = "codex"
_SYSTEM_SETTINGS = Path("/etc/codex/config.toml")
_STATUS_SECONDS = 20
# `codex exec` prefers this key to the user's login, and would bill it.
_API_KEY = "CODEX_API_KEY"


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name != _API_KEY}


def _settings_files() -> list[dict[str, Any]]:
    """Return the content of each settings file, the one that wins first."""
    found = []
    for path in (config_folder() / "config.toml", _SYSTEM_SETTINGS):
        with suppress(FileNotFoundError):
            try:
                found.append(tomllib.loads(path.read_text(encoding="utf-8-sig")))
            except (ValueError, PermissionError):
                raise ModelError(f"cannot read {path} as TOML 1.0; correct it") from None
    return found


def _table(name: str) -> dict[str, Any]:
    tables = [each[name] for each in reversed(_settings_files()) if isinstance(each.get(name), dict)]
    return {key: value for table in tables for key, value in table.items()}


def mcp_servers() -> list[str]:
    return list(_table("mcp_servers"))


def uses_subscription() -> bool:
    """Tell whether Codex is installed, and makes its calls on a ChatGPT login and not with a key."""
    program = shutil.which(PROGRAM)
    try:
        return bool(program and _provider_uses_login() and _has_chatgpt_login(program))
    except (OSError, ModelError):
        return False


def _provider_uses_login() -> bool:
    name = next((each["model_provider"] for each in _settings_files() if "model_provider" in each), "openai")
    provider = _table("model_providers").get(str(name))
    if not isinstance(provider, dict):
        return bool(name == "openai")
    has_own_key = provider.keys() & {"env_key", "experimental_bearer_token", "auth"}
    return bool(provider.get("requires_openai_auth")) and not has_own_key


@functools.cache
def _has_chatgpt_login(program: str) -> bool:
    """Ask Codex itself, as its login may be in the system's keyring."""
    argv = [os.path.abspath(program), "login", "status"]
    done = child.run("Codex", argv, "", environment(), _STATUS_SECONDS, cwd="/", with_stderr=True)
    return not done.status and "Logged in using ChatGPT" in done.output
