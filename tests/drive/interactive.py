"""The interactive clients, set up as for a user who has got past their first questions."""

import json
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

from drive import claude
from drive.other_clients import GEMINI_SETTINGS
from drive.terminal import Stage

ANSWER = "(unscripted reply)"
_TOOLS = "[mcp_servers.gitmem]"  # unless they are required, Codex starts a turn without waiting for them
_CODEX_SETTINGS = """\
model_provider = "mock"
model_providers.mock = {{name = "mock", base_url = "{url}/v1", env_key = "MOCK_KEY", wire_api = "responses"}}
analytics.enabled = false
check_for_update_on_startup = false
allow_login_shell = false
projects.{root}.trust_level = "trusted"
"""


@contextmanager
def stage_for(repo, script=(), codex_settings=""):
    """Connect both clients to gitmem and the mock. Codex's settings go in a file: `-c` would bypass its server."""
    repo.mem("init", "--agent", "claude", "--agent", "codex", "--no-import")
    scratch = repo.home / "tmp"
    scratch.mkdir(mode=0o700)
    programs = (claude.find_client("claude"), claude.find_client("codex"), shutil.which("node"))
    path = os.pathsep.join(
        [*map(os.path.dirname, programs[:2]), repo.env["PATH"], os.path.dirname(programs[2])]
    )
    key = claude.OFFLINE["ANTHROPIC_API_KEY"]
    env = repo.env | claude.OFFLINE | {"PATH": path, "TERM": "xterm-256color", "MOCK_KEY": key}
    env |= dict.fromkeys(["TMPDIR", "CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR"], str(scratch))
    state, config = repo.home / ".claude.json", repo.home / ".codex/config.toml"
    answered = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [key[-20:]], "rejected": []},
        "projects": {str(repo.root): {"hasTrustDialogAccepted": True}},
    }
    state.write_text(json.dumps(json.loads(state.read_text()) | answered))
    try:
        with Stage(repo.root, env, script) as stage:
            stage.env["ANTHROPIC_BASE_URL"] = stage.url
            settings = _CODEX_SETTINGS.format(url=stage.url, root=json.dumps(str(repo.root)))
            own = config.read_text().replace(_TOOLS, f"{_TOOLS}\nrequired = true\nstartup_timeout_sec = 120")
            config.write_text(f"{settings}{codex_settings}\n{own}")
            yield stage
    finally:
        shutil.rmtree(repo.home / ".codex/packages", ignore_errors=True)  # the server's 400 MB copy of Codex


def add_gemini(stage, repo):
    """Connect Gemini CLI as well, as for a user who trusts the folder."""
    repo.mem("init", "--agent", "gemini", "--no-import")
    path = repo.home / ".gemini/settings.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | GEMINI_SETTINGS))
    stage.env |= {
        "GEMINI_API_KEY": stage.env["MOCK_KEY"],
        "GOOGLE_GEMINI_BASE_URL": stage.url,
        "GEMINI_MODEL": "gemini-2.5-flash",
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "GEMINI_TELEMETRY_ENABLED": "false",
    }


def open_codex(stage, *command, **env):
    """Start Codex, trust gitmem's hooks if it has yet to, and wait until its chat is ready."""
    is_trusted = "trusted_hash" in Path(stage.env["HOME"], ".codex/config.toml").read_text()
    terminal = stage.start(*command, **env)
    if not is_trusted:
        terminal.wait_for("Trust all and continue").pause().press("2").pause().press("\r")
    return terminal.wait_for(f"· {stage.cwd}").pause()


def open_claude(stage, *command, **env):
    return stage.start(*command, "--permission-mode", "default", **env).wait_for("for shortcuts")


def say(terminal, prompt, answer=ANSWER):
    return terminal.clear().enter(prompt).wait_for(answer).pause()


def leave(terminal, command="/quit"):
    terminal.clear().enter(command).wait_for_exit()
