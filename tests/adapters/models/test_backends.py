"""The model adapter: the real SDK and the real Claude Code against the mock API, and stub programs."""

import json
import os
import select
import signal
import subprocess
import sys

import pytest
from conftest import require
from drive import claude
from drive.mock_api import MockAPI
from harness import CHECKOUT

ASK = [sys.executable, str(CHECKOUT / "tests/drive/ask.py")]
INSTRUCTIONS, TEXT = "Summarise the log.", "the walrus log"
KEY = claude.OFFLINE["ANTHROPIC_API_KEY"]
TOKEN = "ghp_" + "a1B2" * 9
SENSITIVE = f"{TEXT} {TOKEN} <private>my diagnosis</private> kept <private>never closed"
CLEANED = f"{TEXT} [REDACTED] [PRIVATE] kept [PRIVATE]"
GOOD = "Fixed the retry on rate_limit_error. API Error: 429 is now handled."
HTTP_ERRORS = [(401, "credentials"), (429, "limit"), (529, "overloaded")]
PATIENCE = 30


def outcome(done):
    assert (done.returncode, done.stderr) == (0, ""), done
    return parsed(done.stdout)


def parsed(line):
    result = json.loads(line)
    assert not any(private in result.get("error", "") for private in (INSTRUCTIONS, TEXT, KEY))
    return result


@pytest.fixture
def env(tmp_path):
    (tmp_path / "bin").mkdir()
    return {"HOME": str(tmp_path), "TMPDIR": str(tmp_path), "PATH": str(tmp_path / "bin"), "LANG": "C.UTF-8"}


@pytest.fixture
def ask(tmp_path, env):
    def ask(text=TEXT, role="haiku", instructions=INSTRUCTIONS, **more):
        options = {"cwd": tmp_path, "env": env | more, "capture_output": True, "text": True}
        return outcome(subprocess.run([*ASK, role, instructions], input=text, timeout=PATIENCE, **options))

    return ask


@pytest.fixture
def stub(tmp_path, env):
    def stub(script, name="model"):
        path = tmp_path / "bin" / name
        path.write_text(f"#!/bin/sh\nPATH={claude.SYSTEM_PATH}\n{script}\n")
        path.chmod(0o755)
        return str(path)

    return stub


# Choosing a back end


def test_an_api_key_selects_nothing(ask):
    with MockAPI([]) as mock:
        result = ask(ANTHROPIC_API_KEY=KEY, ANTHROPIC_BASE_URL=mock.url)
    assert (result["backend"], result["sdk"], mock.requests) == ("none", False, [])
    assert "MB_SUMMARY_BACKEND" in result["error"]


def test_auto_prefers_a_command_to_claude_and_none_calls_neither(ask, stub, tmp_path):
    program = stub("touch ~/called", "claude")
    result = ask(role="sonnet", MB_SUMMARY_BACKEND="none", MB_SUMMARIZE_BIN=program)
    assert result["backend"] == "none" and not (tmp_path / "called").exists()
    assert ask()["backend"] == "claude-code" and (tmp_path / "called").exists()
    assert ask(MB_SUMMARIZE_BIN=program)["backend"] == "command"


@pytest.mark.parametrize(
    ("backend", "way_out"), [("claude-code", "install Claude Code"), ("command", "set MB_SUMMARIZE_BIN")]
)
def test_a_back_end_without_its_program(ask, backend, way_out):
    assert way_out in ask(MB_SUMMARY_BACKEND=backend)["error"]


# The SDK


@pytest.fixture(scope="module")
def sdk_caller(tmp_path_factory):
    env = {"HOME": str(tmp_path_factory.mktemp("home"))}
    with subprocess.Popen(ASK, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as caller:
        yield caller


@pytest.fixture
def sdk(sdk_caller, env):
    def sdk(reply, text=TEXT, role="haiku", **more):
        with MockAPI([{"when": TEXT, "times": 9, **reply}]) as mock:
            api = {
                "MB_SUMMARY_BACKEND": "anthropic",
                "ANTHROPIC_API_KEY": KEY,
                "ANTHROPIC_BASE_URL": mock.url,
            }
            print(json.dumps([env | api | more, role, INSTRUCTIONS, text]), file=sdk_caller.stdin, flush=True)
            return parsed(sdk_caller.stdout.readline()), mock.requests

    return sdk


@pytest.mark.slow
def test_sdk_answers_and_is_sent_no_secret(sdk):
    result, [request] = sdk({"text": GOOD}, text=SENSITIVE, MB_REDACT_SECRETS="off")
    assert result["answer"] == [GOOD, 100, 10]
    assert KEY in json.dumps(request["headers"])
    assert request["body"]["model"].startswith("claude-haiku-")
    assert request["body"]["system"] == INSTRUCTIONS
    assert request["body"]["messages"] == [{"role": "user", "content": CLEANED}]


@pytest.mark.parametrize(("status", "cause"), HTTP_ERRORS)
@pytest.mark.slow
def test_sdk_http_errors(sdk, status, cause):
    reply = {"status": status, "text": f"{KEY} may not send {TEXT}"}
    result, requests = sdk(reply, role="sonnet", MB_SONNET_MODEL="my-model")
    assert requests[0]["body"]["model"] == "my-model"
    assert str(status) in result["error"] and cause in result["error"]
    assert len(requests) == (1 if status == 401 else 3)


@pytest.mark.parametrize(
    ("reply", "options", "cause"),
    [
        ({"text": "The first half", "stop_reason": "max_tokens"}, {}, "cut off"),
        ({"text": " \n"}, {}, "empty"),
        ({"text": GOOD, "delay": PATIENCE}, {"MB_MODEL_TIMEOUT": "1"}, "MB_MODEL_TIMEOUT"),
        ({"text": GOOD}, {"ANTHROPIC_API_KEY": ""}, "set ANTHROPIC_API_KEY"),
        ({"text": GOOD}, {"ANTHROPIC_API_KEY": f"{KEY}\n…"}, "ANTHROPIC_API_KEY"),
    ],
)
@pytest.mark.slow
def test_sdk_gives_no_answer(sdk, reply, options, cause):
    result, requests = sdk(reply, **options)
    assert cause in result["error"] and len(requests) <= 1


# The real Claude Code


@pytest.fixture
def cli(tmp_path):
    require(claude.unavailable())
    claude.log_in(tmp_path)

    def cli(reply, text=TEXT):
        commands = [[*ASK, "haiku", INSTRUCTIONS, text]]
        script = [{"when": TEXT, "times": 9, **reply}]
        done = claude.run_commands(
            tmp_path, tmp_path, commands, script, {"MB_SUMMARY_BACKEND": "claude-code"}
        )
        return outcome(done), [request["body"] for request in done.requests if request["reply"]]

    return cli


@pytest.mark.slow
def test_cli_answers_with_no_hook_or_transcript(cli, tmp_path):
    hook = [{"hooks": [{"type": "command", "command": "touch ~/hooked"}]}]
    hooks = dict.fromkeys(["SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"], hook)
    (tmp_path / ".claude/settings.json").write_text(json.dumps({"hooks": hooks, "verbose": True}))
    (tmp_path / ".claude/CLAUDE.md").write_text("house rules")

    def traces():
        return (tmp_path / "hooked").exists(), any(tmp_path.glob(".claude/**/*.jsonl"))

    result, [request] = cli({"text": GOOD}, SENSITIVE)
    sent = json.dumps(request)
    assert result["answer"] == [GOOD, 100, 10]
    assert INSTRUCTIONS in sent and CLEANED in sent and not request.get("tools")
    assert not any(unsent in sent for unsent in (TOKEN, "diagnosis", "never closed", "house rules"))
    assert traces() == (False, False)
    claude.run(tmp_path, tmp_path, "an ordinary chat", [])
    assert traces() == (True, True)


@pytest.mark.slow
def test_cli_asks_the_named_model_and_bills_no_key_whatever_the_users_settings(cli, tmp_path):
    settings = {"permissions": {"defaultMode": "plan"}, "env": {"ANTHROPIC_API_KEY": KEY}}
    (tmp_path / ".claude/settings.json").write_text(json.dumps(settings))
    done = claude.run_commands(tmp_path, tmp_path, [[*ASK, "haiku", INSTRUCTIONS, TEXT]], [])
    [request] = [request for request in done.requests if request["reply"]]
    assert "haiku" in request["body"]["model"] and claude.LOGIN in request["headers"]["authorization"]
    assert KEY not in json.dumps(done.requests)


@pytest.mark.slow
def test_cli_with_a_key_but_no_login_asks_nothing(cli, tmp_path):
    (tmp_path / ".claude/.credentials.json").unlink()
    result, requests = cli({"text": GOOD})
    assert requests == [] and "summaryBackend anthropic" in result["error"]


@pytest.mark.slow
def test_cli_takes_the_text_as_text(cli, tmp_path):
    (tmp_path / "notes.txt").write_text("contents of a file")
    result, [request] = cli({"text": GOOD}, f"/cost {TEXT} @~/notes.txt @{tmp_path}/notes.txt")
    assert result["answer"][0] == GOOD
    assert "contents of a file" not in json.dumps(request)


@pytest.mark.parametrize(("status", "cause"), HTTP_ERRORS)
@pytest.mark.slow
def test_cli_http_errors(cli, status, cause):
    result, requests = cli({"status": status, "text": f"{KEY} may not send {TEXT}"})
    assert str(status) in result["error"] and cause in result["error"]
    assert 2 <= len(requests) <= 3  # after a 401 the client may give up one try sooner


@pytest.mark.parametrize("ending", [{"stop_reason": "max_tokens"}, {"stop_reason": "refusal"}, {"events": 4}])
@pytest.mark.slow
def test_cli_never_returns_half_an_answer(cli, ending):
    result, _ = cli({"text": "The first half", **ending})
    assert "cut off" in result["error"]


# A stub in the place of Claude Code


def test_claude_runs_apart_from_the_parent_chat(ask, stub, tmp_path):
    stub("""env >~/env; ls -A >~/files; echo '{"result": "Done."}'""", "claude")
    parent = dict.fromkeys(["CLAUDECODE", "CLAUDE_PROJECT_DIR", "CLAUDE_CODE_SESSION_ID"], "the-parent")
    parent["ANTHROPIC_API_KEY"] = "the-parent"
    assert ask(**parent)["answer"] == ["Done.", 0, 0]
    seen = (tmp_path / "env").read_text()
    assert "the-parent" not in seen and "MB_CAPTURE_SUBPROCESS=1" in seen
    assert (tmp_path / "files").read_text() == "" and not any(tmp_path.glob("gitmem-*"))


@pytest.mark.parametrize(
    ("output", "status", "cause"),
    [
        ("You have hit your usage limit", 0, "no JSON result"),
        ('"You have hit your usage limit"', 0, "no JSON result"),
        ('[{"type": "system", "result": "Starting"}]', 0, "no JSON result"),
        ('{"subtype": "success", "is_error": true, "result": "You have hit your limit"}', 0, "failure"),
        ('{"subtype": "error_during_execution", "result": "Half"}', 0, "failure"),
        ('{"subtype": "success", "result": "Not logged in"}', 1, "exit status 1"),
        ('{"is_error": true, "result": "Not logged in · Please run /login"}', 1, "CLAUDE_CODE_OAUTH_TOKEN"),
        ('{"num_turns": 0, "result": "A local notice"}', 0, "without asking the model"),
        ('{"stop_reason": "max_tokens", "result": "Half"}', 0, "cut off"),
        ('{"subtype": "success"}', 0, "empty"),
    ],
)
def test_claude_is_judged_by_its_status_and_result(ask, stub, output, status, cause):
    stub(f"echo '{output}'; exit {status}", "claude")
    assert cause in ask()["error"]


# The command back end


def test_command_gets_the_clean_prompt_and_the_model(ask, stub):
    program = stub('echo "$MB_CAPTURE_SUBPROCESS $MB_MODEL"; cat', "it's my model")
    result = ask(SENSITIVE, "sonnet", f"Use {TOKEN}", MB_SUMMARIZE_BIN=program, MB_SONNET_MODEL="large")
    assert result["answer"] == [f"1 large\nUse [REDACTED]\n\n{CLEANED}", 0, 0]


def test_command_line_meets_no_shell(ask, stub):
    stub("printf '[%s]' \"$@\"")
    assert ask(MB_SUMMARIZE_BIN="model 'a b' $HOME ; *")["answer"][0] == "[a b][$HOME][;][*]"


@pytest.mark.parametrize(("script", "answer"), [(f"echo '{GOOD}'", GOOD), ("wc -l", "200002")])
def test_command_need_not_read_a_huge_prompt(ask, stub, script, answer):
    assert ask("line\n" * 200_000, MB_SUMMARIZE_BIN=stub(script))["answer"][0] == answer


@pytest.mark.parametrize(
    ("command", "script", "cause"),
    [
        (f"model --key {KEY}", "tee /dev/stderr; exit 3", "status 3"),
        ("model", "echo", "printed nothing"),
        ("model", "yes", "more than"),
        (f"missing --key {KEY}", "", "cannot start"),
        (f"model '{KEY}", "", "quotes"),
    ],
)
def test_command_failures(ask, stub, command, script, cause):
    stub(script)
    assert cause in ask(MB_SUMMARIZE_BIN=command)["error"]


# Nothing outlives a call

FORK = "exec 3>~/alive; trap '' TERM INT HUP; sleep 90 & echo >&3"


@pytest.fixture
def alive(tmp_path):
    """Reads a pipe that a FORK stub and its child hold: a newline once they run, nothing once they are gone."""
    os.mkfifo(tmp_path / "alive")
    pipe = os.open(tmp_path / "alive", os.O_RDONLY | os.O_NONBLOCK)
    yield lambda: os.read(pipe, 1) if select.select([pipe], [], [], PATIENCE)[0] else None
    os.close(pipe)


def test_a_forked_child_neither_delays_the_answer_nor_survives(ask, stub, alive):
    assert ask(MB_SUMMARIZE_BIN=stub(f"{FORK}; echo Done."))["answer"][0] == "Done."
    assert (alive(), alive()) == (b"\n", b"")


@pytest.mark.parametrize("backend", ["command", "claude-code"])
def test_a_time_out_kills_the_whole_group(ask, stub, alive, backend):
    program = stub(f"{FORK}; echo Half; wait", "claude")
    result = ask(MB_SUMMARY_BACKEND=backend, MB_SUMMARIZE_BIN=program, MB_MODEL_TIMEOUT="1")
    assert "MB_MODEL_TIMEOUT" in result["error"]
    assert (alive(), alive()) == (b"\n", b"")


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interruption_kills_the_whole_group(env, stub, alive, interruption):
    with subprocess.Popen(
        [*ASK, "haiku", INSTRUCTIONS, TEXT],
        env=env | {"MB_SUMMARIZE_BIN": stub(f"{FORK}; wait")},
        stderr=subprocess.DEVNULL,
        # A shell's background job inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as caller:
        assert alive() == b"\n"
        caller.send_signal(interruption)
        assert alive() == b""
