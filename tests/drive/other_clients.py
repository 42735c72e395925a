"""Run the real Codex CLI and Gemini CLI offline, as a user who has trusted gitmem's hooks and the folder."""

import json
import os
import shutil

from drive import claude

_KEY = "dummy-key-for-offline-mock"
_CODEX_SETTINGS = (
    'model_provider="mock"',
    'model_providers.mock={name="mock",base_url="$MOCK_URL/v1",env_key="MOCK_KEY",wire_api="responses"}',
    "analytics.enabled=false",
    "check_for_update_on_startup=false",
    "allow_login_shell=false",  # which would reset PATH
)
# These can be set only in a file.
GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}


def _run(repo, command, script, env):
    node = os.path.dirname(shutil.which("node"))
    env = {"PATH": f"{repo.env['PATH']}:{node}", "MB_SUMMARY_BACKEND": "none"} | env
    return claude.run_commands(repo.root, repo.home, [command, ["git", "mem", "flush"]], script, env, 180)


def codex(repo, prompt, script, *args, **env):
    settings = [word for setting in _CODEX_SETTINGS for word in ("-c", setting)]
    flags = ["--dangerously-bypass-hook-trust", "-s", "workspace-write", *args]
    return _run(
        repo,
        [claude.find_client("codex"), *settings, "exec", *flags, prompt],
        script,
        env | {"MOCK_KEY": _KEY},
    )


def gemini(repo, prompt, script, *args, **env):
    path = repo.home / ".gemini/settings.json"
    path.parent.mkdir(exist_ok=True)
    if "selectedType" not in (text := path.read_text() if path.exists() else "{}"):
        path.write_text(json.dumps(json.loads(text) | GEMINI_SETTINGS))
    env |= {"GEMINI_API_KEY": _KEY, "GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_TELEMETRY_ENABLED": "false"}
    return _run(
        repo, [claude.find_client("gemini"), "-m", "gemini-2.5-flash", *args, "-p", prompt], script, env
    )
