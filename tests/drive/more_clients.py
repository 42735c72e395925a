"""Run the real Copilot CLI, OpenCode 1 and 2, Qwen Code and pi offline, with every tool call approved."""

import json
import os
from contextlib import contextmanager
from typing import NamedTuple

from drive import claude
from drive.terminal import Stage

_KEY, _API = "dummy-key-for-offline-mock", "$MOCK_URL/v1"
_OPENCODE_SETTINGS = {
    "provider": {
        "mock": {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": _API, "apiKey": _KEY},
            "models": {"mock": {"limit": {"context": 200_000, "output": 8000}}},
        }
    },
    "enabled_providers": ["mock"],
    "model": "mock/mock",
    "share": "disabled",
}
_OPENCODE_ENV = {"OPENCODE_CONFIG_CONTENT": json.dumps(_OPENCODE_SETTINGS), "npm_config_offline": "true"} | {
    f"OPENCODE_DISABLE_{name}": "1" for name in ("MODELS_FETCH", "AUTOUPDATE", "LSP_DOWNLOAD")
}
_PI_MODELS = {"baseUrl": _API, "api": "openai-completions", "apiKey": _KEY, "models": [{"id": "mock"}]}
# pi takes a model's address only from a file, and the mock's is not known until it runs.
_WRITE_PI_MODELS = 'mkdir -p ~/.pi/agent && echo "$PI_MODELS" > ~/.pi/agent/models.json && exec "$@"'

_READY = {"copilot": "/ commands", "opencode": "ctrl+p commands", "qwen": "Type your message", "pi": "(auto)"}


def call(name, /, **arguments):
    return {"tools": [{"name": name, "input": arguments}]}


class Client(NamedTuple):
    program: str
    agent: str  # its name in gitmem
    before: tuple  # the arguments before the test's own
    after: tuple  # those just before the prompt
    env: dict
    shell_tool: str
    read_tool: str
    path_key: str
    edit_keys: tuple
    memory_prefix: str
    remember: str = "/remember"

    def command(self, prompt, *args):
        command = [claude.find_client(self.program), *self.before, *args, *self.after, prompt]
        return ["sh", "-c", _WRITE_PI_MODELS, "sh", *command] if self.agent == "pi" else command

    def variables(self, repo, **env):
        path = f"{claude.TOOLS / 'node/bin'}:{repo.env['PATH']}"
        # Copilot would unpack itself anew for each home.
        shared = {"XDG_CACHE_HOME": str(claude.TOOLS / "cache")} if self.agent == "copilot" else {}
        return {"PATH": path, "MB_SUMMARY_BACKEND": "none"} | self.env | shared | env

    def run(self, repo, prompt, script, *args, **env):
        commands = [self.command(prompt, *args), ["git", "mem", "flush"]]
        return claude.run_commands(repo.root, repo.home, commands, script, self.variables(repo, **env), 300)

    @contextmanager
    def stage(self, repo, script=()):
        """A stage on which the client's program has its usual name, for a user who trusts the folder."""
        programs, scratch = repo.home / "bin", repo.home / "tmp"
        programs.mkdir()
        scratch.mkdir(mode=0o700, exist_ok=True)
        (programs / self.agent).symlink_to(claude.find_client(self.program))
        with Stage(repo.root, {}, script) as stage:
            own = {
                name: value.replace("$MOCK_URL", stage.url) for name, value in self.variables(repo).items()
            }
            stage.env = repo.env | own | {"TERM": "xterm-256color", "TMPDIR": str(scratch), "MB_SERVER": "on"}
            stage.env["PATH"] = f"{programs}{os.pathsep}{own['PATH']}"
            answered = {
                "copilot": {".copilot/config.json": {"trustedFolders": [str(repo.root)]}},
                "pi": {
                    ".pi/agent/models.json": json.loads(own.get("PI_MODELS", "{}")),
                    ".pi/agent/settings.json": {
                        "defaultProvider": "mock",
                        "defaultModel": "mock",
                        "compaction": {"keepRecentTokens": 1},
                    },
                },
            }
            for name, settings in answered.get(self.agent, {}).items():
                (repo.home / name).write_text(json.dumps(settings))
            yield stage

    @property
    def compact(self):
        return "/compress" if self.agent == "qwen" else "/compact"

    def open(self, stage, *command, **env):
        """Start the client in a terminal, and wait until it takes a prompt."""
        return stage.start(*command or [self.agent], **env).wait_for(_READY[self.agent]).pause().pause()

    def leave(self, terminal):
        terminal.clear().enter("/quit" if self.agent in ("pi", "qwen") else "/exit").wait_for_exit()

    def shell(self, command):
        return call(self.shell_tool, command=command, description="Run it")

    def read(self, name):
        return call(self.read_tool, **{self.path_key: f"$DIR/{name}"})

    def edit(self, name, old, new):
        change = dict(zip(self.edit_keys, (old, new), strict=True))
        return call(
            "edit", **{self.path_key: f"$DIR/{name}"}, **{"edits": [change]} if self.agent == "pi" else change
        )

    def memory(self, tool, **arguments):
        if self.program == "opencode2":
            return call("execute", code=f"return await tools.gitmem.{tool}({json.dumps(arguments)})")
        return call(self.memory_prefix + tool, **arguments)


CLIENTS = {
    "copilot": Client(
        "copilot", "copilot", ("--allow-all-tools",), ("-p",),
        {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false", "COPILOT_MODEL": "mock",
         "COPILOT_PROVIDER_BASE_URL": _API, "COPILOT_PROVIDER_API_KEY": _KEY},
        "bash", "view", "path", ("old_str", "new_str"), "gitmem-",
    ),
    "opencode1": Client(
        "opencode", "opencode", ("run",), (), _OPENCODE_ENV,
        "bash", "read", "filePath", ("oldString", "newString"), "gitmem_",
    ),
    "opencode2": Client(
        "opencode2", "opencode", ("run", "--standalone"), (), _OPENCODE_ENV,
        "shell", "read", "path", ("oldString", "newString"), "",
    ),
    "qwen": Client(
        "qwen", "qwen", ("--yolo", "--auth-type", "openai"), ("-p",),
        {"OPENAI_BASE_URL": _API, "OPENAI_API_KEY": _KEY, "OPENAI_MODEL": "mock",
         "QWEN_USAGE_STATISTICS_ENABLED": "false"},
        "run_shell_command", "read_file", "file_path", ("old_string", "new_string"), "mcp__gitmem__",
        "/gitmem:remember",
    ),
    "pi": Client(
        "pi", "pi", ("--provider", "mock", "--model", "mock"), ("-p",),
        {"PI_OFFLINE": "1", "PI_TELEMETRY": "0", "PI_MODELS": json.dumps({"providers": {"mock": _PI_MODELS}})},
        "bash", "read", "path", ("oldText", "newText"), "mcp__gitmem__", "/skill:remember",
    ),
}  # fmt: skip
