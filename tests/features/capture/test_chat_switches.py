"""Hooks under a client's background server. The processes here only bear the clients' names and arguments."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from harness import all_files

from gitmem.adapters.clients.processes import ProcFolder, PsListing

SHELL = shutil.which("bash")


@contextmanager
def terminal(repo, *arguments, name="codex", cwd=None, **env):
    command = [name, "-c", "echo; read", *arguments]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        command, executable=SHELL, cwd=cwd or repo.root, env=repo.env | env, **pipes
    ) as process:
        process.stdout.readline()
        yield process


class HostedChat:
    """A chat whose hooks Codex's server runs. The transcript's format plays no part, so it is Claude Code's."""

    def __init__(self, repo, **server_variables):
        self.repo, self.chat, self.env = repo, repo.chat(), repo.env | server_variables

    def fire(self, event, **fields):
        server = ["codex", "-c", f"git-mem hook codex {event}; :", "app-server", "--listen", "unix://"]
        payload = json.dumps(self.chat.payload(event, turn_id=self.chat.prompt_id, **fields))
        options = {"cwd": self.repo.root, "env": self.env, "capture_output": True, "text": True}
        return subprocess.run(server, executable=SHELL, input=payload, **options).stdout

    def ask(self, prompt):
        self.chat.user(prompt).reply("Done.")
        return self.fire("UserPromptSubmit", prompt=prompt)

    def is_recorded(self):
        self.fire("Stop")
        self.fire("SessionEnd")
        self.repo.mem("import", self.chat.transcript)
        return bool(self.chat.files)


@pytest.mark.parametrize("switch", [{"MB_NO_MEMORY": "1"}, {"MB_SESSION_CAPTURE": "No"}])
def test_the_terminals_switches_count_and_the_servers_do_not(repo, switch):
    private, plain = HostedChat(repo), HostedChat(repo, **switch)
    with terminal(repo):
        assert plain.ask("Walrus") == ""
    with terminal(repo, **switch):
        assert private.ask("Pelican") == ""
        assert plain.is_recorded()  # its last hooks come late, while another chat's terminal is open
    assert not private.is_recorded()


def test_in_doubt_a_chat_is_off_the_record_and_the_user_is_told_once(repo):
    with terminal(repo), terminal(repo, MB_EPHEMERAL="1"):
        hosted = HostedChat(repo)
        assert "off the record, because MB_EPHEMERAL" in hosted.ask("Walrus")
        assert hosted.ask("Pelican") == "" and not hosted.is_recorded()
    without_terminal = HostedChat(repo, MB_NO_MEMORY="1")
    assert "MB_NO_MEMORY" in without_terminal.ask("Heron") and not without_terminal.is_recorded()


def test_a_chat_that_outlives_its_terminal_stays_off_the_record_until_it_is_resumed(repo):
    hosted = HostedChat(repo)
    with terminal(repo, MB_EPHEMERAL="1"):
        hosted.ask("Pelican")
    with terminal(repo):
        hosted.fire("SessionStart", source="compact")
        assert "off the record" in hosted.ask("Heron") and not hosted.is_recorded()
        hosted.fire("SessionStart", source="resume")
        assert hosted.ask("Walrus") == "" and hosted.is_recorded() and len(hosted.chat.bullets) == 1


def test_a_terminal_that_cannot_be_the_chats_does_not_count(repo):
    off = {"MB_EPHEMERAL": "1"}
    with (
        terminal(repo),
        terminal(repo, "--no-daemon", **off),
        terminal(repo, CODEX_EXEC_SERVER_URL="", **off),
        terminal(repo, CODEX_HOME=str(repo.home / "other"), **off),
        terminal(repo, cwd=repo.home, **off),
    ):
        plain, private = HostedChat(repo), HostedChat(repo)
        assert plain.ask("Walrus") == "" and plain.is_recorded()
        with terminal(repo, "--cd", repo.root, cwd=repo.home, **off):
            assert private.ask("Pelican") and not private.is_recorded()


def test_the_agents_commands_obey_the_chats_switches(repo):
    hosted = HostedChat(repo)
    with terminal(repo, MB_NO_MEMORY="1"):
        hosted.ask("Pelican")
    assert "memory is off" in repo.refusal("recall", "walrus", CODEX_THREAD_ID=hosted.chat.id)


def test_a_chat_ends_with_its_terminal(repo, model):
    hosted = HostedChat(repo)
    with terminal(repo):
        hosted.ask("Add retries to the webhook. " * 12)
        repo.mem("flush")
        assert repo.json("status")["open_chats"] == 1
    repo.mem("flush")
    hosted.fire("SessionEnd")
    repo.mem("flush")
    assert repo.json("status")["open_chats"] == 0 and len(model.calls("summary")) == 1


def test_a_background_chat_keeps_the_switches_of_the_chat_or_terminal_that_it_came_from(repo):
    def runs_recorded(**state):
        chat, job = repo.chat(), {"CLAUDE_JOB_DIR": str(repo.home)}
        (repo.home / "state.json").write_text(json.dumps(state))
        chat.start(env=job)
        return bool(chat.turn("Walrus", env=job).files)

    private = repo.chat(folder=repo.home / "elsewhere").user("Pelican").reply("Done.")
    private.ask("Pelican", env={"MB_EPHEMERAL": "1"}, prompt_id=private.prompt_id)
    assert not runs_recorded(movedFromSessionId=private.user("/background").id)
    resumed_on_the_record = private.user("Heron").reply("Done.")
    assert runs_recorded(movedFromSessionId=resumed_on_the_record.id)
    with terminal(repo, "agents", name="claude", MB_NO_MEMORY="1"):
        assert not runs_recorded()
    with terminal(repo, name="claude", MB_NO_MEMORY="1", CLAUDE_CODE_DISABLE_AGENT_VIEW="1"):
        assert runs_recorded()


@pytest.mark.parametrize("switch", ["MB_NO_MEMORY=1", "MB_EPHEMERAL=1", "MB_SESSION_CAPTURE=off"])
@pytest.mark.parametrize("client", ["claude", "codex"])
def test_without_a_server_only_tombstones_are_written_off_the_record(repo, client, switch):
    repo.pin("Use pnpm")
    chat = repo.chat().user("Walrus").reply("Done.")
    before = all_files(repo.home, repo.root).items()
    for event in ("SessionStart", "UserPromptSubmit", "PreToolUse", "Stop", "SessionEnd"):
        payload = chat.payload(event, prompt="Walrus", prompt_id=chat.prompt_id, turn_id=chat.prompt_id)
        repo.run("env", switch, "git-mem", "hook", client, event, stdin=json.dumps(payload))
    folders = {path.parent for path, _ in all_files(repo.home, repo.root).items() - before}
    assert folders == {repo.state / "store/turns", repo.home / ".local/share/gitmem/tombstones/v1"}


def test_exec_keeps_clients_from_their_servers_only_off_the_record(plain):
    show = ("exec", "--", "sh", "-c", "echo ${CODEX_EXEC_SERVER_URL-unset}/$CLAUDE_CODE_DISABLE_AGENT_VIEW")
    assert plain.mem(*show) == plain.mem(*show, MB_EPHEMERAL="off") == "unset/\n"
    assert plain.mem("--ephemeral", *show) == plain.mem(*show, MB_SESSION_CAPTURE="off") == "/1\n"
    assert plain.mem("--no-memory", *show, CODEX_EXEC_SERVER_URL="own") == "own/1\n"
    for command in (
        "claude Hi --bg",
        "npx @anthropic-ai/claude-code --background",
        "/opt/codex --remote=unix://",
    ):
        assert "background server" in plain.refusal("--no-memory", "exec", "--", "echo", *command.split())
    assert "agents" in plain.mem("--no-memory", "exec", "--", "echo", "claude", "-p", "agents")


@pytest.mark.parametrize("table", [ProcFolder, PsListing])
def test_both_ways_to_read_a_process(plain, table):
    with terminal(plain, "--cd=there", MB_EPHEMERAL="1", PWD=str(plain.root)) as process:
        listing = table()
        found = listing.if_named(process.pid, ("codex",))
        assert process.pid in listing.ids() and listing.parent(process.pid) == os.getpid()
        assert listing.if_named(process.pid, ("claude",)) is None
    assert (found.arguments[-1], found.variables["MB_EPHEMERAL"], found.folder) == (
        "--cd=there",
        "1",
        str(plain.root),
    )
