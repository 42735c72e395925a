"""Run Claude Code, or another real client, against the mock API, in a network namespace that holds only loopback."""

import fcntl
import json
import os
import shutil
import socket
import struct
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from drive.mock_api import MockAPI

TESTS = Path(__file__).resolve().parents[1]
TOOLS = TESTS.parent / ".tools"
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
OFFLINE = {
    "ANTHROPIC_API_KEY": "dummy-key-for-offline-mock",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_ERROR_REPORTING": "1",
    "DISABLE_TELEMETRY": "1",
}
LOGIN = "dummy-login-for-offline-mock"
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


@dataclass
class Result:
    returncode: int  # 124 after a timeout
    stdout: str
    stderr: str
    requests: list[dict]
    unused: list[dict]
    then: list[subprocess.CompletedProcess]


def find_client(name="claude") -> str | None:
    """Find the client installed for the tests. One on PATH is the developer's own, and is never used."""
    installed = [TOOLS / folder / "node_modules/.bin" / name for folder in (".", "more", "opencode2")]
    chosen = os.environ.get(f"GITMEM_TEST_{name.upper()}")
    return next(
        filter(None, (shutil.which(os.path.abspath(each)) for each in [chosen or "", *installed])), None
    )


def log_in(home):
    """Store a made-up subscription login. The `claude-code` back end needs one, as it uses no API key."""
    login = {"accessToken": LOGIN, "expiresAt": 4e12, "scopes": ["user:inference"], "subscriptionType": "max"}
    (Path(home) / ".claude").mkdir(exist_ok=True)
    (Path(home) / ".claude/.credentials.json").write_text(json.dumps({"claudeAiOauth": login}))


def unavailable(name="claude") -> str | None:
    """Say why the client cannot run here, if it cannot."""
    if not find_client(name):
        return f"{name} is not installed for the tests: run .ci/run, or set GITMEM_TEST_{name.upper()} to its path"
    if not shutil.which("unshare", path=SYSTEM_PATH):
        return "no network namespaces: they need Linux and its unshare command"
    probe = _in_namespace(["true"])
    return f"no network namespaces: {probe.stderr.strip()}" if probe.returncode else None


def run(cwd, home, prompt, script, args=(), env=None, timeout=60, then=()) -> Result:
    """Run one prompt, then each command of `then` in the same environment, with the mock still up.

    `$DIR` in the script stands for `cwd`. The timeout applies to each command on its own.
    """
    client = find_client()
    if not client:
        raise RuntimeError(unavailable())
    return run_commands(cwd, home, [[client, "-p", *args, "--", prompt], *then], script, env, timeout)


def run_commands(cwd, home, commands, script, env=None, timeout=60) -> Result:
    """Like `run`, for a first command that is not the client but may start it from PATH.

    `$MOCK_URL` in a command or a variable stands for the mock's address.
    """
    client = find_client()
    cwd, home = Path(cwd).resolve(), Path(home).resolve()
    scratch = home / "tmp"  # keeps the client's files and sockets out of the shared /tmp
    scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
    environment = {
        "LANG": "C.UTF-8",
        **dict.fromkeys(["TMPDIR", "CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR"], scratch),
        **(env or {}),
        **OFFLINE,
        "HOME": home,
        "PATH": f"{(env or {}).get('PATH', SYSTEM_PATH)}:{Path(client).parent}",
    }
    job = {
        "commands": commands,
        "script": json.loads(json.dumps(script).replace("$DIR", json.dumps(str(cwd))[1:-1])),
        "cwd": cwd,
        "env": environment,
        "timeout": timeout,
    }
    inside = _in_namespace([sys.executable, "-B", "-m", "drive.claude"], json.dumps(job, default=os.fspath))
    if inside.returncode:
        raise RuntimeError(f"could not drive the client:\n{inside.stderr}")
    report = json.loads(inside.stdout)
    chat, *later = (subprocess.CompletedProcess(**done) for done in report["done"])
    return Result(chat.returncode, chat.stdout, chat.stderr, report["requests"], report["unused"], later)


def unshared(*command):
    return ["unshare", "-n" if os.geteuid() == 0 else "-rn", *command]


def _in_namespace(command, stdin=""):
    env = {"PATH": SYSTEM_PATH}
    return subprocess.run(unshared(*command), cwd=TESTS, env=env, input=stdin, capture_output=True, text=True)


def raise_loopback():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("refusing to start the client: this network namespace holds more than loopback")
    with socket.socket() as handle:  # `ip link set lo up`, which slim images lack
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def _run_job(job):
    raise_loopback()
    limit = [shutil.which("timeout"), "-k", "3", str(job["timeout"])]
    done = []
    with MockAPI(job["script"]) as mock:
        env = {**job["env"], "ANTHROPIC_BASE_URL": mock.url, "GOOGLE_GEMINI_BASE_URL": mock.url}
        env = {name: value.replace("$MOCK_URL", mock.url) for name, value in env.items()}
        for command in job["commands"]:
            words = [word.replace("$MOCK_URL", mock.url) for word in command]
            process = subprocess.run(
                limit + words, cwd=job["cwd"], env=env, input="", capture_output=True, text=True
            )
            done.append({**vars(process), "args": command})
    return {"done": done, "requests": mock.requests, "unused": mock.unused}


if __name__ == "__main__":
    json.dump(_run_job(json.load(sys.stdin)), sys.stdout)
