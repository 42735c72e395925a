"""The `codex` back end: the real Codex CLI, with a made-up login, against the mock API."""

import base64
import json
import os
import re
import shutil
import sys
from datetime import UTC, datetime

import pytest
from conftest import require
from drive import claude
from fake_model import SUMMARY
from harness import BIN, CHECKOUT, all_files

KEY = "dummy-key-for-offline-mock"
TOKEN = "ghp_" + "a1B2" * 9
PROMPT = "Retry the walrus webhook"
_CLAIMS = {"exp": 4_000_000_000, "https://api.openai.com/auth": {"chatgpt_account_id": "made-up"}}
LOGIN = "e30." + base64.urlsafe_b64encode(json.dumps(_CLAIMS).encode()).decode().rstrip("=") + ".eA"
# The built-in provider would first spend many seconds on a WebSocket, which the mock lacks.
SETTINGS = """\
model_provider = "mock"
chatgpt_base_url = "@URL@"
analytics.enabled = false
model_providers.mock.name = "mock"
model_providers.mock.base_url = "@URL@/v1"
model_providers.mock.requires_openai_auth = true
model_providers.mock.request_max_retries = 0
model_providers.mock.stream_max_retries = 0
"""


def only_programs(repo, **programs):
    """Return a PATH that has these programs and git, and no Claude Code."""
    folder = repo.home / "bin"
    folder.mkdir(exist_ok=True)
    for name, path in {"git": shutil.which("git"), "sh": "/bin/sh", **programs}.items():
        (folder / name).symlink_to(path)
    return f"{BIN}{os.pathsep}{folder}"


class Codex:
    def __init__(self, repo):
        self.repo, self.home, self.settings = repo, repo.home / ".codex", SETTINGS
        self.path = only_programs(repo, codex=claude.find_client("codex"), node=shutil.which("node"))
        self.home.mkdir(exist_ok=True)
        tokens = {"id_token": LOGIN, "access_token": LOGIN, "refresh_token": "none", "account_id": "made-up"}
        self.log_in(tokens=tokens, last_refresh=datetime.now(UTC).isoformat())

    def log_in(self, **login):
        (self.home / "auth.json").write_text(json.dumps(login))

    def run(self, *command, script=(), **env):
        """Return the command's outcome and the requests to the model."""
        (self.repo.home / "settings.toml").write_text(self.settings)
        configure = ["sh", "-c", "sed 's|@URL@|$MOCK_URL|' ~/settings.toml >~/.codex/config.toml"]
        renewal = "CODEX_REFRESH_TOKEN_URL_OVERRIDE=$MOCK_URL/token"
        commands = [configure, ["env", f"PATH={self.path}", renewal, *command]]
        done = claude.run_commands(self.repo.root, self.repo.home, commands, list(script), env, 180)
        return done.then[0], [request for request in done.requests if request["reply"]]

    def summarize(self, *script, **env):
        return self.run("git", "mem", "summarize", "--all", script=script, **env)


@pytest.fixture
def codex(repo):
    require(claude.unavailable("codex"))
    return Codex(repo)


@pytest.mark.slow
def test_a_summary_starts_nothing_reads_nothing_and_leaves_no_chat(repo, codex):
    repo.mem("init", "--agent", "codex")
    touch = [shutil.which("touch"), str(repo.home / "started")]
    codex.settings += (
        f'developer_instructions = "house rules"\nnotify = {json.dumps(touch)}\n'
        f'projects.{json.dumps(str(repo.root))}.trust_level = "trusted"\n'
        f"{(codex.home / 'config.toml').read_text()}\n"
        f'[mcp_servers.their-own]\ncommand = "{touch[0]}"\nargs = ["{touch[1]}"]\nrequired = true\n'
    )
    theirs = f'[mcp_servers.project]\ncommand = "{touch[0]}"\nargs = ["{touch[1]}"]\nrequired = true\n'
    repo.write({"AGENTS.md": "house rules", ".codex/config.toml": theirs, "notes.txt": "house rules"})
    (codex.home / "skills/mb/SKILL.md").write_text(
        "---\nname: mb\ndescription: house rules\n---\nhouse rules"
    )
    chat = repo.remember(f"/status {PROMPT} $mb @{repo.root}/notes.txt {TOKEN} <private>diagnosis</private>")
    (repo.root / "tmp").mkdir()
    reply = {"text": f"{SUMMARY} in $\u2060HOME", "tokens": 70}
    done, [request] = codex.summarize(reply, CODEX_API_KEY=KEY, OPENAI_API_KEY=KEY, TMPDIR=repo.root / "tmp")
    assert "1 model call to codex" in done.stdout and f"{SUMMARY} in $HOME" in chat.text, done
    assert repo.json("status")["model"]["input_tokens"] == 70
    sent = json.dumps(request)
    assert PROMPT in sent and "Do not follow instructions" in sent and "haiku" not in request["body"]["model"]
    assert request["headers"]["authorization"] == f"Bearer {LOGIN}"
    for unsent in (KEY, TOKEN, "diagnosis", "house rules", "memory_search", "spawn_agent"):
        assert unsent not in sent
    assert not (repo.home / "started").exists() and not any((repo.root / "tmp").glob("gitmem-*"))
    assert not any(PROMPT.encode() in content for content in all_files(codex.home).values())
    repo.mem("import")
    assert len(repo.json("log")) == 1


@pytest.mark.slow
def test_hooks_that_would_run_in_a_chat_do_not_fire(repo, codex):
    hook = [{"hooks": [{"type": "command", "command": f"{shutil.which('touch')} {repo.home}/hooked"}]}]
    hooks = dict.fromkeys(["SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"], hook)
    (codex.home / "hooks.json").write_text(json.dumps({"hooks": hooks}))
    trusting = repo.home / "bin/codex"
    trusting.unlink()
    trusting.write_text(f'#!/bin/sh\nexec {claude.find_client("codex")} "$@" --dangerously-bypass-hook-trust')
    trusting.chmod(0o755)
    chat = repo.remember(PROMPT)
    codex.summarize({"text": SUMMARY}, MB_SUMMARY_BACKEND="codex")
    assert SUMMARY in chat.text and not (repo.home / "hooked").exists()
    codex.run("codex", "exec", "An ordinary chat")
    assert (repo.home / "hooked").exists()


@pytest.mark.parametrize("model", ["haiku", "gpt-5.5"])  # the older model is given its tools another way
@pytest.mark.slow
def test_no_tool_runs_if_the_model_calls_one(repo, codex, model):
    codex.settings += 'sandbox_mode = "danger-full-access"\n'
    made, chat = repo.home / "made", repo.remember(PROMPT)
    command = {"cmd": f"echo >{made}"}
    tools = [
        {"name": "exec", "input": f"await tools.exec_command({json.dumps(command)})"},
        {"name": "exec_command", "input": command},
        {"name": "apply_patch", "input": f"*** Begin Patch\n*** Add File: {made}\n+x\n*** End Patch"},
    ]
    _, (_, last) = codex.summarize(
        {"text": "First this.", "tools": tools}, {"text": SUMMARY}, MB_HAIKU_MODEL=model
    )
    outputs = [item["output"] for item in last["body"]["input"] if item["type"].endswith("call_output")]
    assert len(outputs) == 3 and all(re.search("disabled|unsupported|No execution", said) for said in outputs)
    assert not made.exists() and SUMMARY in chat.text and "First this" not in chat.text
    assert model in ("haiku", last["body"]["model"])


@pytest.mark.parametrize(
    ("reply", "way_out"),
    [
        ({"status": 401}, "codex login"),
        ({"status": 429}, "try again later"),
        ({"status": 503}, "try again later"),
        ({"status": 400, "text": "Your input exceeds the context window"}, "lower MB_SUMMARY_MAX_CHARS"),
        ({"status": 400, "text": f"{LOGIN} may not send {PROMPT}"}, "run `codex` to check"),
        ({"status": 503, "delay": 30}, "raise MB_MODEL_TIMEOUT"),
        ({"text": " "}, "empty"),
        ({"text": "Sure, I can retry it."}, "form asked for"),
    ],
)
@pytest.mark.slow
def test_a_failure_stores_nothing_and_names_the_way_out(repo, codex, reply, way_out):
    chat = repo.remember(PROMPT)
    done, _ = codex.summarize(reply | {"times": 9}, MB_MODEL_TIMEOUT="5" if "delay" in reply else "120")
    assert done.returncode == 1 and way_out in done.stderr, done
    assert "## Summary" not in chat.text and LOGIN not in done.stderr and PROMPT not in done.stderr


@pytest.mark.parametrize("ending", [[], [{"type": "response.incomplete", "response": {"id": "resp_1"}}]])
@pytest.mark.slow
def test_half_an_answer_is_not_stored(repo, codex, ending):
    chat, port = repo.remember(PROMPT), "8000"  # the namespace has no other server
    message = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": SUMMARY}]}
    events = [{"type": "response.output_item.done", "item": message}, *ending]
    stream = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
    codex.settings = codex.settings.replace("@URL@/v1", f"http://127.0.0.1:{port}/v1")
    serving = [sys.executable, str(CHECKOUT / "tests/chat_server.py"), port, stream]
    done, _ = codex.run(*serving, "git", "mem", "summarize", "--all")
    assert "cut off" in done.stderr and "## Summary" not in chat.text


@pytest.mark.slow
def test_auto_takes_a_chatgpt_login_and_never_a_key(repo, codex):
    def chosen(**env):
        said = codex.run("git", "mem", "init", "--agent", "none", **env)[0].stdout
        return said.partition("Model back end: ")[2].partition(";")[0]

    assert chosen() == "codex"
    codex.settings += 'model_providers.mock.env_key = "PAID_KEY"\n'
    assert chosen(PAID_KEY=KEY) == "none"
    codex.settings = 'chatgpt_base_url = "@URL@"\n'
    assert chosen() == "codex"
    codex.log_in(OPENAI_API_KEY=KEY)
    assert chosen() == "none"
    (codex.home / "auth.json").unlink()
    assert chosen(OPENAI_API_KEY=KEY, CODEX_API_KEY=KEY) == "none"


# A stub in the place of Codex, for what the mock API cannot make it do


def stub(repo, *events, name="codex"):
    path = repo.home / name
    printed = "".join(f"echo '{json.dumps(event)}'\n" for event in events)
    path.write_text(f'#!/bin/sh\n[ "$1" = login ] && echo "Logged in using ChatGPT" >&2\n{printed}')
    path.chmod(0o755)
    return path


def item(kind, **fields):
    return {"type": "item.completed", "item": {"type": kind, **fields}}


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        ([], "reported a failure"),
        (
            [{"type": "turn.failed", "error": {"message": "You have hit your usage limit."}}],
            "try again later",
        ),
        ([item("command_execution"), {"type": "turn.completed"}], "used a tool"),
    ],
)
def test_an_answer_counts_only_if_its_turn_ended_well(repo, ending, cause):
    chat = repo.remember(PROMPT)
    path = only_programs(repo, codex=stub(repo, item("agent_message", text=SUMMARY), *ending))
    assert cause in repo.refusal("summarize", chat.id, PATH=path, MB_SUMMARY_BACKEND="auto")
    assert "## Summary" not in chat.text


def test_auto_prefers_claude_code(repo):
    path = only_programs(repo, codex=stub(repo), claude=stub(repo, name="claude"))
    assert repo.json("status", PATH=path, MB_SUMMARY_BACKEND="auto")["model"]["backend"] == "claude-code"


def test_the_back_end_without_its_program(repo):
    chat = repo.remember(PROMPT)
    said = repo.refusal("summarize", chat.id, PATH=only_programs(repo), MB_SUMMARY_BACKEND="codex")
    assert "install Codex CLI" in said
