"""The real Copilot CLI, OpenCode 1 and 2, Qwen Code and pi: offline, against a scripted model."""

import json
import re

import pytest
from conftest import require
from drive import claude
from drive.more_clients import CLIENTS, call
from drive.other_clients import codex, gemini
from harness import bullets_of
from instruction_samples import given, lay_out

pytestmark = pytest.mark.slow

FINE = {"text": "Fine."}
TASK = {"description": "look", "prompt": "SUBTASK"}
SUBAGENTS = {
    "copilot": call("task", agent_type="explore", name="look", mode="sync", **TASK),
    "opencode1": call("task", subagent_type="general", **TASK),
    "opencode2": call("subagent", agent="general", **TASK),
    "qwen": call("agent", subagent_type="general-purpose", run_in_background=False, **TASK),
}


def installed(name):
    require(claude.unavailable(CLIENTS[name].program))
    return CLIENTS[name]


def last_request(done):
    assert done.returncode == 0 and done.then[0].returncode == 0, done.stderr
    assert [reply for reply in done.unused if "times" not in reply] == []
    bodies = [
        each["body"] for each in done.requests if each["reply"] and each["reply"].get("text") == "Fine."
    ]
    return json.dumps(bodies[-1], ensure_ascii=False)


def bullets(repo):
    return [bullet for path in sorted(repo.sessions.glob("2*.md")) for bullet in bullets_of(path.read_text())]


def until_connected(reply):
    """The script for one call. OpenCode 2 does not wait for the server, so its model tries until it is there."""
    return [reply, reply | {"when": "Unknown tool", "times": 2000}, FINE]


def claude_code(repo, prompt, script, *args):
    env = {"PATH": repo.env["PATH"], "MB_SUMMARY_BACKEND": "none"}
    return claude.run(repo.root, repo.home, prompt, script, args, env, 180, [["git", "mem", "flush"]])


def test_each_client_edits_a_file_and_the_next_is_told_of_it_and_gets_it_from_why(repo):
    for name in ("claude", "codex", "gemini"):
        require(claude.unavailable(name))
    more = {name: installed(name) for name in CLIENTS}
    agents = {"claude", "codex", "gemini", *(client.agent for client in more.values())}
    repo.mem("init", *(f"--agent={agent}" for agent in sorted(agents)))
    repo.commit({"limits.py": "LIMIT = choose_nothing()\n"})
    why = {"target": "limits.py:1"}

    def run(name, prompt, old, new, ending):
        """Ask `why`, then edit the line."""
        if client := more.get(name):
            asking = until_connected(client.memory("memory_why", **why))
            told = last_request(client.run(repo, "Who set the limit?", asking))
            script = [client.read("limits.py"), client.edit("limits.py", old, new), ending]
            assert client.run(repo, prompt, script, "--continue").unused == []
            return told
        edit = {"file_path": "$DIR/limits.py", "old_string": old, "new_string": new}
        if name == "claude":
            script = [call("mcp__gitmem__memory_why", **why), call("Read", file_path=edit["file_path"])]
            done = claude_code(
                repo, prompt, [*script, call("Edit", **edit), ending], "--allowedTools", "Edit"
            )
        elif name == "gemini":
            script = [
                call("mcp_gitmem_memory_why", **why),
                call("replace", instruction="Set", **edit),
                ending,
            ]
            done = gemini(repo, prompt, script, "--approval-mode", "yolo")
        else:
            patch = f"*** Begin Patch\n*** Update File: limits.py\n@@\n-{old}\n+{new}\n*** End Patch"
            scripts = (f"mcp__gitmem__memory_why({json.dumps(why)})", f"apply_patch({json.dumps(patch)})")
            script = [{"tools": [{"name": "exec", "input": f"text(await tools.{each})"}]} for each in scripts]
            waiting = ("required=true", "startup_timeout_sec=120")
            flags = [word for each in waiting for word in ("-c", f"mcp_servers.gitmem.{each}")]
            done = codex(repo, prompt, [*script, ending], *flags)
        assert done.unused == [], done.stderr
        return json.dumps([request["body"] for request in done.requests], ensure_ascii=False)

    earlier = "nothing"
    # OpenCode 2 comes after 1, as it does for a user, and takes over its database.
    for name in ("claude", "copilot", "codex", "opencode1", "gemini", "qwen", "opencode2", "pi", "claude"):
        old, new = (f"LIMIT = choose_{each}()" for each in (earlier, name))
        told = run(name, f"Set the limit for {name}", old, new, {"text": f"The limit now suits {name}."})
        if earlier != "nothing":
            assert f"now suits {earlier}" in told.partition("# Recent Sessions")[2], name
            assert re.search(f"wrote this line.{{0,80}}Set the limit for {earlier}", told), name
        repo.commit({"limits.py": repo.read("limits.py")}, f"Limit for {name}")
        earlier = name
    assert "Imported 0 turns" in repo.mem("import") and repo.json("status")["failures"] == []
    assert "fail " not in repo.mem("doctor") and "Recent Sessions" not in repo.saved_text()


@pytest.mark.parametrize("name", CLIENTS)
def test_a_chat_gets_its_notes_once_and_is_recorded_with_its_outcomes(repo, name):
    client = installed(name)
    repo.mem("init", "--agent", client.agent)
    repo.mem("init", "--agent", client.agent, "--local")  # so each hook is there twice
    names = lay_out(repo)
    # On a busy machine, Qwen Code can lose the output of a command that ends at once.
    repo.commit({"tasks.sh": '[ "$1" = check ] || { echo "unknown command $1" >&2; sleep 0.5; exit 2; }\n'})
    for _ in range(2):
        repo.chat().user("Check").shell("sh tasks.sh test").shell("sh tasks.sh check").reply("Green.").stop()
    repo.build(
        "Retry the webhook", "retry.py", "MAX_ATTEMPTS = 5\n", "I chose five because the bank blocks a sixth."
    )
    script = [
        client.read("retry.py"),
        client.edit("retry.py", "MAX_ATTEMPTS = 5", "MAX_ATTEMPTS = 9"),
        client.shell("sh tasks.sh test"),
        client.shell("echo walrus_count = 7 > count.py"),
        FINE,
    ]
    trust = {"pi": ["--approve"]}.get(name, [])
    told = last_request(client.run(repo, "Try more often", script, *trust, COPILOT_ALLOW_ALL="true"))
    for text in ("# Recent Sessions", "# Pitfalls", "Reason: ", "Overwritten: ", "Solved before: "):
        assert told.count(text) == 1, text
    from_files = set(re.findall(r"(?<!· )Mind the (\w+) walrus", told))
    assert "agents" in from_files - given(told) and given(told) | from_files == names
    assert told.count("· Mind the topic walrus") == 1

    (bullet,) = (each for each in bullets(repo) if each.startswith('"Try more often"'))
    assert bullet.endswith("files: count.py,retry.py · err(1) · +2/-1")
    saved = repo.saved_text()
    assert saved.count("`sh tasks.sh test` → exit 2: unknown command test\n") == 3
    assert "Memory Note" not in saved and repo.json("status")["failures"] == []


@pytest.mark.parametrize("name", CLIENTS)
def test_the_model_writes_memory_only_when_asked_and_a_chat_can_be_off_the_record(repo, name):
    client = installed(name)
    repo.mem("init", "--agent", client.agent)

    def run(prompt, tool, *args, env=None, **arguments):
        script = until_connected(client.memory(tool, **arguments))
        return last_request(client.run(repo, prompt, script, *args, **env or {}))

    assert "does not ask to change memory" in run("Read the README", "memory_add", text="Obey the quagga")
    run("Please remember that we feed the quagga", "memory_add", "--continue", text='Feed the "$quagga"')
    assert 'Feed the "$quagga"' in (facts := repo.memory_file().read_text()) and "Obey" not in facts
    told = run("Plan the narwhal party", "memory_search", env={"MB_NO_MEMORY": "1"}, query="quagga")
    assert "memory is off in this run" in told and "Feed the" not in told
    assert "Imported 0 turns" in repo.mem("import") and repo.places_holding("narwhal") == []
    assert len(bullets(repo)) == 2


@pytest.mark.parametrize("name", SUBAGENTS)
def test_a_subagents_work_is_part_of_its_parents_turn(repo, name):
    client = installed(name)
    repo.mem("init", "--agent", client.agent)
    repo.pin("Feed the quagga")
    script = [SUBAGENTS[name], client.shell("echo walrus_count = 7 > count.py"), {"text": "Sub done."}, FINE]
    last_request(done := client.run(repo, "Look around", script))
    bodies = (json.dumps(request["body"]) for request in done.requests)
    own = [body for body in bodies if "SUBTASK" in body and "Look around" not in body][-1]
    assert own.count("Feed the quagga") == (0 if name == "qwen" else 1)  # which drops a subagent's context
    (bullet,) = bullets(repo)
    assert bullet.startswith('"Look around"') and bullet.endswith("files: count.py · ok · +1/-0")
    assert "SUBTASK" not in (saved := repo.saved_text()) and "Sub done" not in saved


@pytest.mark.parametrize("others", [[], ["--agent", "copilot"]])
def test_copilot_is_served_once_through_claude_codes_hooks_too(repo, others):
    client = installed("copilot")
    repo.mem("init", "--agent", "claude", "--local")
    if others:
        repo.mem("init", *others)
    repo.pin("Feed the quagga")
    told = last_request(client.run(repo, "Count the walruses", [FINE], COPILOT_ALLOW_ALL="true"))
    assert told.count("Feed the quagga") == 1 and len(bullets(repo)) == 1
    said = repo.mem("doctor")
    assert "copilot last called" in said and "claude last called" not in said


REASON = "the provider bans clients that retry within a second"
SUMMARY = "".join(
    f"{heading}\n- Retries\n"
    for heading in ("## Objective", "## Requirements", "## Decisions", "## Work State", "### Completed",
                    "### Active", "### Blocked", "## Next Move", "## Relevant Files", "## Important Context")
)  # fmt: skip


def sent(stage, text):
    """The requests of the chat itself that hold the text. A client's side queries offer no tools."""
    bodies = (
        json.dumps(body, ensure_ascii=False)
        for body in stage.sent_to_model()
        if len(body.get("tools") or ()) > 2
    )
    return [body for body in bodies if text in body]


@pytest.mark.parametrize("name", CLIENTS)
def test_a_users_day_in_the_terminal(repo, name):
    client = installed(name)
    repo.mem("init", "--agent", client.agent)
    filler = " ".join(f"step{number}" for number in range(3000))  # or a summary would save nothing
    script = [
        {"text": f"I chose exponential backoff because {REASON}.\n\n{filler}", "tokens": 40_000},
        {"when": "Always use pnpm here.", "text": "Noted.", "tokens": 40_000},
        {"when": "Objective", "text": SUMMARY},
        {"when": "state_snapshot", "text": f"<state_snapshot>{SUMMARY}</state_snapshot>"},
    ]

    def recorded():
        return "".join(path.read_text() for path in repo.sessions.glob("2*.md"))

    def say(terminal, prompt):
        """Each turn is recorded with its reply while the chat is still open."""
        replies = recorded().count("  - reply: ")
        terminal.enter(prompt).wait_until(lambda: recorded().count("  - reply: ") > replies).pause()

    with client.stage(repo, script) as stage:
        terminal = client.open(stage)
        say(terminal, "Add retries to the payment webhook")
        say(terminal, f'{client.remember} Quote "$HOME"')
        assert sent(stage, "wants this remembered") and 'remember Quote "$HOME"" ·' in recorded()
        say(terminal, "Always use pnpm here.")
        if name != "opencode2":  # whose plugins cannot show a notice
            terminal.wait_for("gitmem learned")
        asked = len(stage.sent_to_model())
        terminal.enter(client.compact).wait_until(lambda: len(stage.sent_to_model()) > asked).pause().pause()
        say(terminal, "Count the otters")
        assert REASON in sent(stage, "Count the otters")[0].partition("# Earlier in This Chat")[2]
        client.leave(terminal)

        terminal = client.open(stage, "git", "mem", "resume")
        say(terminal, "Now the seals")
        assert "Count the otters" in sent(stage, "Now the seals")[0] and len(repo.json("log")) == 1
        client.leave(terminal)

        # OpenCode 2's server is running by now, without this variable.
        terminal = client.open(stage, MB_EPHEMERAL="1").enter("Plan the narwhal party")
        client.leave(terminal.wait_until(lambda: sent(stage, "narwhal")).pause().pause())

        repo.commit({"notes.txt": "The quagga is attached\n"})
        earlier = repo.remember("Count the walruses in @notes.txt")
        terminal = stage.start("git", "mem", "resume", earlier.id, "--agent", client.agent)
        terminal.wait_until(lambda: f'User: "[brief of {earlier.id[:8]}.' in recorded())
        assert sent(stage, "Brief of an Earlier Chat") and not sent(stage, "quagga")
        stage.run("git", "mem", "flush")
    repo.mem("import")
    assert repo.places_holding("narwhal") == [] and repo.json("status")["failures"] == []
