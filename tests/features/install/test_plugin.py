"""The Claude Code plugin, as the real client installs it from a clone of this repository."""

import asyncio
import json
import shutil

import pytest
from conftest import require
from drive import claude
from harness import CHECKOUT
from mcp import Client, StdioServerParameters

PLUGIN_SERVER = "plugin:gitmem:gitmem"


@pytest.fixture
def clone(repo, make_repo):
    """A clone of the plugin's files as they are now, committed or not."""
    source = make_repo(name="source")
    for folder in (".claude-plugin", "agent-hooks"):
        shutil.copytree(CHECKOUT / folder, source.root / folder)
    source.commit()
    repo.git("clone", "-q", source.root, repo.home / "gitmem")
    return repo.home / "gitmem"


@pytest.mark.parametrize(("agent", "server"), [("none", "plugin_gitmem_gitmem"), ("claude", "gitmem")])
@pytest.mark.parametrize("by_url", [True, False])
@pytest.mark.slow
def test_the_marketplace_installs_a_plugin_whose_server_connects(repo, clone, agent, server, by_url):
    require(claude.unavailable())
    repo.mem("init", "--agent", agent)
    state = repo.home / ".claude.json"  # `mcp list` checks servers only in a trusted folder
    trust = {"projects": {str(repo.root): {"hasTrustDialogAccepted": True}}}
    state.write_text(json.dumps((json.loads(state.read_text()) if state.exists() else {}) | trust))
    # Claude Code clones only from a URL, so git is told where this made-up one leads.
    url = "https://example.invalid/gitmem.git"
    repo.git("config", "--global", f"url.{clone}.insteadOf", url)
    commands = [
        ["claude", "plugin", "validate", clone],
        ["claude", "plugin", "validate", clone / "agent-hooks"],
        ["claude", "plugin", "marketplace", "add", url if by_url else clone],
        ["claude", "plugin", "install", "gitmem@gitmem"],
        ["claude", "mcp", "list"],
        ["claude", "-p", "--output-format", "stream-json", "--verbose", "Walrus care"],
        ["git", "mem", "flush"],
    ]
    commands = [
        [claude.find_client() if word == "claude" else str(word) for word in each] for each in commands
    ]
    env = {"PATH": repo.env["PATH"], "MB_SUMMARY_BACKEND": "none"}
    done = claude.run_commands(repo.root, repo.home, commands, [{"text": "Fine."}], env, 180)
    assert not any(each.returncode for each in (done, *done.then)), (done.stdout, done.stderr, done.then)
    *_, listed, chat, _ = done.then
    [line] = [line for line in listed.stdout.splitlines() if line.startswith(PLUGIN_SERVER)]
    assert line.endswith("Connected")
    start = next(each for each in map(json.loads, chat.stdout.splitlines()) if each.get("subtype") == "init")
    assert {each["name"]: each["status"] for each in start["mcp_servers"]}[PLUGIN_SERVER] == "connected"
    assert [tool for tool in start["tools"] if tool.endswith("memory_why")] == [f"mcp__{server}__memory_why"]
    assert len(repo.found("walrus")) == 1


def test_beside_init_the_server_offers_no_tools_and_needs_no_git_mem(repo):
    repo.mem("init", "--agent", "claude")
    arguments, env = [str(CHECKOUT / "agent-hooks/plugin.sh"), "mcp"], repo.env | {"PATH": claude.SYSTEM_PATH}

    async def tools():
        async with Client(StdioServerParameters(command="sh", args=arguments, env=env)) as client:
            return (await client.list_tools()).tools

    assert asyncio.run(tools()) == []
