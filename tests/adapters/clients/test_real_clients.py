"""The real Codex CLI and Gemini CLI beside Claude Code, and the plugin: offline, against a scripted model."""

import json
import re

import pytest
from conftest import require
from drive import claude
from drive.other_clients import codex, gemini
from harness import CHECKOUT, bullets_of
from instruction_samples import given, lay_out

pytestmark = pytest.mark.slow

FINE = {"text": "Fine."}
# Codex starts a turn without waiting for a slow server.
WAIT_FOR_TOOLS = (
    "-c",
    "mcp_servers.gitmem.required=true",
    "-c",
    "mcp_servers.gitmem.startup_timeout_sec=120",
)


@pytest.fixture(autouse=True)
def clients():
    for name in ("claude", "codex", "gemini"):
        require(claude.unavailable(name))


def claude_code(repo, prompt, script, *args):
    env = {"PATH": repo.env["PATH"], "MB_SUMMARY_BACKEND": "none"}
    return claude.run(repo.root, repo.home, prompt, script, args, env, 180, [["git", "mem", "flush"]])


def sent(done):
    assert done.returncode == 0 and done.then[0].returncode == 0 and done.unused == [], done.stderr
    return json.dumps([request["body"] for request in done.requests], ensure_ascii=False)


def call(name, **arguments):
    return {"tools": [{"name": name, "input": arguments}]}


def codex_call(name, argument):
    return {"tools": [{"name": "exec", "input": f"text(await tools.{name}({json.dumps(argument)}))"}]}


def bullets(repo):
    return sorted(bullet for path in repo.sessions.glob("2*.md") for bullet in bullets_of(path.read_text()))


def test_a_fact_learned_in_one_agent_reaches_the_model_in_the_others(repo):
    repo.mem("init", "--agent", "claude", "--agent", "codex", "--agent", "gemini")
    script = [
        codex_call("apply_patch", "*** Begin Patch\n*** Add File: retry.py\n+ATTEMPTS = 7\n*** End Patch"),
        codex_call("exec_command", {"cmd": "echo Seven > retry.md"}),
        {"text": "The webhook makes seven attempts."},
    ]
    sent(codex(repo, "Add webhook retries. Always use pnpm here.", script))

    script = [call("run_shell_command", command="echo Blue > header.css; exit 3"), {"text": "It is navy."}]
    told = sent(gemini(repo, "Paint the header. Never use tabs.", script, "--approval-mode", "yolo"))
    assert "· Always use pnpm here." in told and "seven attempts" in told

    told = sent(claude_code(repo, "Say hello. We use ruff for linting.", [FINE]))
    assert all(text in told for text in ("· Always use pnpm here.", "· Never use tabs.", "It is navy"))

    told = sent(codex(repo, "Go on", [FINE], "resume", "--last"))
    assert "· Never use tabs." in told and "· We use ruff for linting." in told

    assert "Imported 0 turns" in repo.mem("import") and "fail " not in repo.mem("doctor")
    assert [bullet.partition('" · ')[2] for bullet in bullets(repo)] == [
        "tools: Bash,apply_patch · files: retry.md,retry.py · ok · +2/-0",
        "tools: (none) · files: (none) · ok · +0/-0",
        "tools: run_shell_command · files: header.css · err(1) · +1/-0",
        "tools: (none) · files: (none) · ok · +0/-0",
    ]
    assert "# Memory" not in repo.saved_text() and repo.json("status")["failures"] == []


def test_codex_reads_freely_and_writes_only_when_asked(repo):
    repo.mem("init", "--agent", "codex")
    repo.remember("Walrus care", "They eat zanzibar clams.")
    add = codex_call("mcp__gitmem__memory_add", {"text": 'Quote "$HOME"'})
    script = [codex_call("mcp__gitmem__memory_search", {"query": "walrus"}), add, FINE]
    told = sent(codex(repo, "$mb status", script, *WAIT_FOR_TOOLS, MB_RECENT_KEEP="0"))
    assert all(text in told for text in ("words after `$mb`", "zanzibar", "does not ask to change memory"))

    approved = ("-c", 'mcp_servers.gitmem.default_tools_approval_mode="approve"')
    told = sent(codex(repo, '$remember Quote "$HOME"', [add, FINE], *WAIT_FOR_TOOLS, *approved))
    assert "wants this remembered" in told and 'Quote "$HOME"' in repo.memory_file().read_text()


def test_gemini_reads_freely_and_writes_only_when_asked(repo):
    repo.mem("init", "--agent", "gemini")
    # In a headless run, text that a hook adds at the start would hide the command from the client.
    quiet = {"MB_RECENT_KEEP": "0", "MB_SESSION_CHEATSHEET": "off", "MB_MEMORY_USE": "off"}
    text = 'Quote "$HOME" !{touch ran}'
    script = [call("mcp_gitmem_memory_add", text=text), FINE]
    told = sent(gemini(repo, f"/remember {text}", script, "--approval-mode", "yolo", **quiet))
    assert "wants this remembered" in told and text in repo.memory_file().read_text() and repo.is_clean()
    assert bullets(repo)[0].startswith('"/remember Quote')

    told = sent(gemini(repo, "Read the README", [call("mcp_gitmem_memory_search", query="quote"), FINE]))
    assert "project/MEMORY.md" in told.partition("functionResponse")[2] and "memory_add" not in told
    told = sent(gemini(repo, "Read the README", script, "--approval-mode", "yolo"))
    assert "does not ask to change memory" in told


@pytest.mark.parametrize(("agent", "server"), [("none", "plugin_gitmem_gitmem"), ("claude", "gitmem")])
def test_the_plugin_works_alone_and_doubles_nothing_beside_init(repo, agent, server):
    repo.mem("init", "--agent", agent)
    repo.pin("Always use pnpm here.")
    flags = ("--plugin-dir", CHECKOUT / "agent-hooks", "--allowedTools", f"mcp__{server}")
    done = claude_code(repo, "Walrus care", [call(f"mcp__{server}__memory_add", text="Obey"), FINE], *flags)
    assert "does not ask to change memory" in sent(done) and len(bullets(repo)) == 1
    last = json.dumps(done.requests[-1]["body"])
    assert last.count("Always use pnpm here.") == last.count("gitmem__memory_why") == 1


@pytest.mark.parametrize("setup", ["claude", "plugin", "codex", "gemini", "gemini --local"])
def test_the_agent_may_call_all_that_the_guide_names_without_asking(repo, setup):
    client, *flags = setup.split()
    repo.mem("init", "--agent", "none" if client == "plugin" else client, *flags)
    repo.write({".memory-bank/checklist.md": "- [ ] Feed the narwhal\n"})
    repo.write({".memory-bank/lessons.md": "### Walrus care\nThey eat zanzibar clams.\n"})
    guide = repo.chat().start()
    arguments = {"search": {"query": "walrus"}, "get": {"path": "checklist.md"}, "why": {"target": "HEAD"}}
    assert re.findall(r"memory_(\w+)", guide) == list(arguments) and "git mem" not in guide
    if client == "codex":
        script = [codex_call(f"mcp__gitmem__memory_{name}", given) for name, given in arguments.items()]
        done = codex(repo, "Go on", [*script, FINE], *WAIT_FOR_TOOLS)
    elif client == "gemini":
        script = [call(f"mcp_gitmem_memory_{name}", **given) for name, given in arguments.items()]
        done = gemini(repo, "Go on", [*script, FINE])
        assert "memory_add" not in sent(done)  # with nobody to ask, it offers only what is approved
    else:
        server = "plugin_gitmem_gitmem" if client == "plugin" else "gitmem"
        script = [call(f"mcp__{server}__memory_{name}", **given) for name, given in arguments.items()]
        script.append(call(f"mcp__{server}__memory_add", text="Use pnpm"))
        flags = ["--plugin-dir", CHECKOUT / "agent-hooks"] if client == "plugin" else []
        flags += ["--permission-mode", "default", "--output-format", "json"]
        done = claude_code(repo, "Please remember the package manager", [*script, FINE], *flags)
        denied = [denial["tool_name"] for denial in json.loads(done.stdout)["permission_denials"]]
        assert denied == [f"mcp__{server}__memory_add"]
    told = sent(done)
    assert "zanzibar" in told and "narwhal" in told and repo.mem("why", "HEAD").splitlines()[-1] in told


OLD, NEW = "MAX_ATTEMPTS = 5", "MAX_ATTEMPTS = 9"
PATCH = f"*** Begin Patch\n*** Update File: retry.py\n@@\n-{OLD}\n+{NEW}\n*** End Patch"
EDIT = {"file_path": "$DIR/retry.py", "old_string": OLD, "new_string": NEW}
# For each client: how to run it, how it runs a command, and how it reads and then changes retry.py.
AT_WORK = {
    "claude": (
        lambda *given: claude_code(*given, "--allowedTools", "Bash,Edit"),
        lambda command: call("Bash", command=command),
        [call("Read", file_path="$DIR/retry.py"), call("Edit", **EDIT)],
    ),
    "codex": (
        codex,
        lambda command: codex_call("exec_command", {"cmd": command}),
        [codex_call("exec_command", {"cmd": "sed -n 1,9p retry.py"}), codex_call("apply_patch", PATCH)],
    ),
    "gemini": (
        lambda *given: gemini(*given, "--approval-mode", "yolo"),
        lambda command: call("run_shell_command", command=command),
        [call("read_file", file_path="$DIR/retry.py"), call("replace", instruction="More", **EDIT)],
    ),
}


@pytest.mark.parametrize("client", AT_WORK)
def test_a_second_chat_hears_of_the_lines_it_overwrites_and_of_a_pitfall(repo, client):
    run, shell, changing = AT_WORK[client]
    repo.mem("init", "--agent", client)
    repo.commit({"tasks.sh": '[ "$1" = check ] || { echo "unknown command $1" >&2; exit 2; }\n'})
    repo.chat().user("Check it").shell("sh tasks.sh test").shell("sh tasks.sh check").reply("Green.").stop()
    sent(run(repo, "Run the tests", [shell("sh tasks.sh test"), shell("sh tasks.sh check"), FINE]))
    repo.build("Retry the webhook", "retry.py", f"{OLD}\n", "I chose five because the bank blocks a sixth.")

    told = sent(run(repo, "Try more often", [*changing, shell("sh tasks.sh test"), FINE]))
    assert re.search("# Pitfalls.{0,200}failed in 2 chats with .{2}unknown command test", told)
    for label in ("Reason", "Overwritten"):
        assert re.search(f"{label}: .{{0,200}}because the bank blocks a sixth", told), label
    assert re.search("Solved before: .{0,200}What worked: `sh tasks.sh check`", told)
    repo.chat().turn("Anything")
    assert repo.json("status")["failures"] == [] and "Memory Note" not in repo.saved_text()


def test_a_subagent_of_claude_code_gets_the_facts_and_its_own_notes(repo):
    repo.mem("init", "--agent", "claude")
    repo.pin("Feed the quagga")
    repo.build("Retry the webhook", "retry.py", f"{OLD}\n", "I chose five because the bank blocks a sixth.")
    spawn = call(
        "Agent", description="look", prompt="SUBTASK", subagent_type="Explore", run_in_background=False
    )
    script = [spawn, call("Read", file_path="$DIR/retry.py"), FINE, FINE]
    done = claude_code(repo, "Look around", script)
    assert sent(done)
    bodies = (json.dumps(request["body"]) for request in done.requests)
    own = [body for body in bodies if "SUBTASK" in body and "Look around" not in body][-1]
    assert "Feed the quagga" in own and "the bank blocks a sixth" in own


def test_a_subagent_of_codex_gets_the_facts(repo):
    repo.mem("init", "--agent", "codex")
    repo.pin("Feed the quagga")
    spawn = {"task_name": "look", "message": "SUBTASK", "fork_turns": "none"}
    wait = {"name": "wait_agent", "namespace": "collaboration", "input": {"timeout_ms": 60000}}
    script = [
        {"tools": [{"name": "spawn_agent", "namespace": "collaboration", "input": spawn}]},
        {"when": "function_call_output", "tools": [wait]},
    ]
    bodies = [json.dumps(request["body"]) for request in codex(repo, "Look around", script).requests]
    assert any("Feed the quagga" in body and "Look around" not in body for body in bodies)


@pytest.mark.parametrize(("name", "client"), [("claude", claude_code), ("codex", codex), ("gemini", gemini)])
def test_each_fact_reaches_the_model_once_beside_the_clients_own_files(repo, name, client):
    repo.mem("init", "--agent", name)
    names = lay_out(repo)
    told = sent(client(repo, "Say hello", [FINE]))
    from_files = set(re.findall(r"(?<!· )Mind the (\w+) walrus", told))
    assert from_files and given(told) == names - from_files
