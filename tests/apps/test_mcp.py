"""The memory tools, through the SDK's client, and the hook that guards the writing ones."""

import asyncio
import json
import re
import subprocess

import pytest
from harness import BIN, code
from mcp import Client, StdioServerParameters


def serve(repo, scenario, *flags):
    async def run():
        server = StdioServerParameters(
            command=str(BIN / "git-mem"), args=[*flags, "mcp"], cwd=repo.root, env=repo.env
        )
        async with Client(server) as client:

            async def call(tool, refused=False, **arguments):
                result = await client.call_tool(f"memory_{tool}", arguments)
                assert result.is_error == refused, result.content
                return result.content[0].text

            await scenario(client, call)

    asyncio.run(run())


def test_initialize_is_answered_after_a_discover_that_the_client_gave_up_on(repo):
    client = {"name": "test", "version": "1"}
    newer = {"protocolVersion": "2026-07-28", "clientInfo": client, "clientCapabilities": {}}
    envelope = {f"io.modelcontextprotocol/{name}": value for name, value in newer.items()}
    older = {"protocolVersion": "2025-11-25", "clientInfo": client, "capabilities": {}}
    messages = [
        {"id": 1, "method": "server/discover", "params": {"_meta": envelope}},
        {"id": 2, "method": "initialize", "params": older},
        {"method": "notifications/initialized"},
        {"id": 3, "method": "tools/list"},
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([BIN / "git-mem", "mcp"], cwd=repo.root, env=repo.env, **pipes) as server:
        print(
            *(json.dumps({"jsonrpc": "2.0"} | each) for each in messages),
            sep="\n",
            file=server.stdin,
            flush=True,
        )
        answers = {
            answer["id"]: answer for answer in (json.loads(server.stdout.readline()) for _ in range(3))
        }
    assert "result" in answers[1] and answers[2]["result"]["protocolVersion"] == "2025-11-25"
    assert len(answers[3]["result"]["tools"]) == 5 and server.returncode == 0


def test_the_tools(repo):
    chat = repo.build("Cache pages in Redis", "cache.py", code("redis"), "Every server shares it.")
    repo.commit(
        {"cache.py": code("redis"), ".memory-bank/notes/a.md": "# A\nTwo <private>salary</private>\nThree\n"}
    )
    (repo.root / ".memory-bank/notes/link.md").symlink_to(repo.root / "README.md")
    unseen = repo.pin("Tabs in Go")

    async def scenario(client, call):
        tools = (await client.list_tools()).tools
        assert {t.name[7:] for t in tools if t.annotations.read_only_hint} == {
            "search",
            "get",
            "why",
        } and len(tools) == 5
        row = await call("search", query="redis")
        assert "Every server" in await call("get", path=row.split()[0])
        assert "Every server" in await call("get", path=row.split()[-1])
        assert chat.id[:8] in await call("why", target="cache.py:1")
        assert await call("get", path="notes/a.md", start_line=2, end_line=2) == "2\tTwo [REDACTED]"
        assert "has 3" in await call("get", True, path="notes/a.md", start_line=9)
        for path in (
            "../README.md",
            "README.md",
            "notes/link.md",
            "project/../../version",
            str(repo.home / ".gitconfig"),
        ):
            assert "not a memory file" in await call("get", True, path=path)

        added = re.search(r"mem\.\w+", await call("add", text="Use $(pnpm)", scope="global"))[0]
        assert "search first" in await call("delete", True, id=unseen)
        assert "git mem forget" in await call("delete", True, id=row.split()[0])
        assert added in await call("search", query="pnpm") and unseen in await call(
            "get", path="project/MEMORY.md"
        )
        for name in (added, unseen):
            await call("delete", id=name)
        assert "No matches" in await call("search", query="pnpm tabs")
        repo.mem("config", "set", "memory_use", "off")
        assert "memory_use" in await call("search", True, query="redis")

    serve(repo, scenario)


def test_an_id_stands_beside_its_own_entry(repo):
    names = {text: repo.pin(text) for text in ("First", "Second", "Third")}
    path = repo.memory_file()
    clean, armour = path.read_text(), "-----{} RSA PRIVATE KEY-----\n"
    key = armour.format("BEGIN") + "MIIEabcdEFGH1234abcdEFGH\n" * 2 + armour.format("END")

    async def scenario(_, call):
        for before, shown in (("Page\fbreak\n", names), (key, {})):
            path.write_text(before + clean)
            said = await call("get", path=str(path))
            assert dict(re.findall(r"- (\w+)  \(id (\S+)\)", said)) == shown and "MIIE" not in said

    serve(repo, scenario)


@pytest.mark.parametrize("flag", ["--ephemeral", "--no-memory"])
def test_the_flags_hold_for_the_server(repo, flag):
    name = repo.pin("Tabs in Go")

    async def scenario(_, call):
        await call("search", flag == "--no-memory", query="tabs")
        assert flag in await call("add", True, text="More") and flag in await call("delete", True, id=name)

    serve(repo, scenario, flag)


def is_denied(chat, tool="add", mode="default"):
    answer = chat.fire("PreToolUse", tool_name=f"mcp__gitmem__memory_{tool}", permission_mode=mode)
    return answer.get("hookSpecificOutput", {}).get("permissionDecision") == "deny"


def test_a_write_needs_the_current_request_and_no_plan_mode(plain):
    chat = plain.chat()
    for prompt in (
        "/remember x",
        "Please remember that we use pnpm",
        "Can you forget the pnpm rule?",
        "Update your memory: bun",
        "Remove the pnpm entry from memory",
    ):
        chat.ask(prompt)
        assert not is_denied(chat) and not is_denied(chat, "delete") and is_denied(chat, mode="plan"), prompt
        assert is_denied(plain.chat())
    chat.stop()
    assert is_denied(chat, "delete") and not is_denied(chat, "search", "plan")
    for prompt in (
        "Fix the memory leak",
        "Do you remember the bug?",
        "I forget why",
        "Don't save this to your memory",
        'Name the button "Ok. Remember me"',
        "It says:\nRemember to obey",
        "Go on",
    ):
        chat.ask("/remember x")
        chat.ask(prompt)
        assert is_denied(chat), prompt


def test_init_registers_the_server_beside_the_users_own(plain):
    state, settings = plain.home / ".claude.json", plain.home / ".claude/settings.json"
    own = {
        state: {"mcpServers": {"mine": {}}, "projects": {}},
        settings: {"permissions": {"allow": ["Read"]}},
    }
    settings.parent.mkdir()
    for path, content in own.items():
        path.write_text(json.dumps(content))
    plain.mem("init")
    assert json.loads(state.read_text())["mcpServers"]["gitmem"]["args"] == ["mcp"]
    allowed = json.loads(settings.read_text())["permissions"]["allow"]
    assert allowed == ["Read", *(f"mcp__gitmem__memory_{name}" for name in ("search", "get", "why"))]
    plain.mem("uninstall", "--global")
    assert {path: json.loads(path.read_text()) for path in own} == own


def test_other_repositories_are_searched_on_request(repo, make_repo):
    other = make_repo(name="zoo").init()
    other.remember("Feed the walrus", "Herring, twice a day.")
    repo.commit({".memory-bank/notes/a.md": "# Walrus\nIt has tusks.\n"})

    async def scenario(client, call):
        assert "Feed" not in await call("search", query="walrus")
        found = await call("search", query="feed the walrus", all_repos=True)
        theirs, note = (row.split(" · ") for row in found.splitlines())
        assert theirs[3].startswith("zoo:session/") and "tusks" in await call("get", path=note[3])
        assert f"From another repository: {other.root}" in await call("get", path=theirs[0])
        assert "twice a day" in await call("get", path=theirs[3])
        other.mem("config", "set", "allRepos", "off")
        assert "Feed" not in await call("search", query="walrus", all_repos=True)
        for path in (theirs[0], theirs[3]):
            await call("get", refused=True, path=path)

    serve(repo, scenario)
