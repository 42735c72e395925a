"""Setting each client up, and leaving its settings as they were."""

import json
import random
import re
import tomllib

import pytest
from harness import CHECKOUT, all_files

from gitmem.adapters.clients.installing import installer_of
from gitmem.adapters.clients.json_text import rewritten, without_comments, without_last_commas

OWN = {
    ".codex/config.toml": '# Mine\nmodel = "o"  # the best\n\n[mcp_servers.docs]\ncommand = "docs"\n\n# Trusted\n[projects."/x"]\ntrust_level = "trusted"\n',
    ".codex/hooks.json": '{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}',
    ".gemini/settings.json": '// Mine\n{\n\t"ui": {"theme": "http://x"}, /* dark */\n\t"mcpServers": {\n\t\t"docs": {"command": "docs"} // ours\n\t}\n}\n',
}


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_init_detects_the_clients_and_uninstall_restores_every_byte(repo, start, newline):
    repo.at(repo.home).write({name: start + text.replace("\n", newline) for name, text in OWN.items()})
    folders = (repo.home / ".codex", repo.home / ".gemini")
    before = all_files(*folders)
    said = repo.mem("init")
    assert "run /hooks and trust" in said and "trust this folder" in said and "Claude Code" not in said
    assert "nothing changed" in repo.mem("init") and "fail " not in repo.mem("doctor")

    server = tomllib.loads((folders[0] / "config.toml").read_text("utf-8-sig"))["mcp_servers"]["gitmem"]
    assert set(server["tools"]) == {"memory_search", "memory_get", "memory_why"}
    assert server["default_tools_approval_mode"] == "prompt" and "MB_EPHEMERAL" in server["env_vars"]
    hooks = json.loads(without_comments((folders[1] / "settings.json").read_text("utf-8-sig")))["hooks"]
    assert hooks["BeforeAgent"][0]["hooks"][0]["timeout"] == 10_000
    for command in (folders[1] / "commands").iterdir():
        prompt = tomllib.loads(command.read_text())["prompt"]
        assert not any(expanded in prompt for expanded in ("!{", "@{", "{{", "$ARGUMENTS"))

    repo.mem("uninstall", "--global")
    assert all_files(*folders) == before


MORE_OWN = {
    ".copilot/mcp-config.json": '{"mcpServers": {"docs": {"command": "docs"}}}',
    ".copilot/hooks/mine.json": '{"version": 1, "hooks": {"agentStop": [{"type": "command", "bash": "say done"}]}}',
    ".config/opencode/opencode.jsonc": '{\n  // Mine\n  "theme": "dark"\n}\n',
    ".config/opencode/plugins/mine.js": "export default {}\n",
    ".qwen/settings.json": '{\n  "permissions": {"allow": ["Read"]} // Mine\n}\n',
    ".pi/agent/mcp.json": '{\n  "mcpServers": {\n    "docs": {"command": "docs"}\n  }\n}\n',
    ".cursor/hooks.json": '{\n  "version": 1,\n  "hooks": {"stop": [{"command": "say done"}]}\n}\n',
}
MORE_TITLES = {
    "copilot": "Copilot CLI",
    "opencode": "OpenCode",
    "qwen": "Qwen Code",
    "pi": "pi",
    "cursor": "Cursor",
}


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_the_same_holds_for_the_other_five(repo, start, newline):
    repo.at(repo.home).write({name: start + text.replace("\n", newline) for name, text in MORE_OWN.items()})
    folders = [repo.home / name for name in (".copilot", ".config", ".qwen", ".pi", ".cursor")]
    before = all_files(*folders)
    assert "Claude Code" not in repo.mem("init") and "nothing changed" in repo.mem("init")
    said = repo.mem("doctor")
    assert (
        all(f"{title}'s hooks are installed" in said for title in MORE_TITLES.values())
        and "lacks" not in said
    )
    stop = json.loads((repo.home / ".cursor/hooks.json").read_text("utf-8-sig"))["hooks"]["stop"]
    assert stop[0] == {"command": "say done"} and stop[1]["command"].endswith("hook cursor stop || true")
    assert not (repo.home / ".config/opencode/opencode.json").exists()
    repo.mem("uninstall", "--global")
    assert all_files(*folders) == before


@pytest.mark.parametrize("name", ["opencode.json", "opencode.jsonc"])
@pytest.mark.parametrize("servers", ["", '  "mcp": {\n    "docs": {"command": ["a,]",],}, // Ours\n  },\n'])
def test_opencodes_settings_may_have_trailing_commas(repo, name, servers):
    home, path, own = repo.at(repo.home), f".config/opencode/{name}", f'{{\n  "theme": "dark",\n{servers}}}\n'
    home.write({path: own})
    repo.mem("init", "--agent", "opencode")
    assert "gitmem" in json.loads(without_last_commas(without_comments(home.read(path))))["mcp"]
    assert "lacks" not in repo.mem("doctor")
    repo.mem("uninstall", "--global")
    assert home.read(path) == own


@pytest.mark.parametrize("client", MORE_TITLES)
def test_a_local_install_leaves_nothing_behind(repo, client):
    before = set(repo.root.iterdir())
    repo.mem("init", "--local", "--agent", client)
    assert set(repo.root.iterdir()) > before and repo.is_clean()
    assert f"{MORE_TITLES[client]}'s hooks are installed" in repo.mem("doctor")
    repo.mem("uninstall")
    assert set(repo.root.iterdir()) == before


def test_a_plugin_of_the_users_own_is_kept_and_a_lost_shim_is_named(repo):
    repo.mem("init", "--agent", "pi")
    (repo.home / ".local/share/gitmem/bin/git-mem").unlink()
    assert "pi's hook shim" in repo.mem("doctor", code=1)
    (plugin := repo.home / ".pi/agent/extensions/gitmem.js").write_text("// Mine\n")
    assert "move it away" in repo.refusal("init", "--agent", "pi")
    repo.mem("uninstall", "--global")
    assert plugin.read_text() == "// Mine\n"


def test_uninstall_leaves_a_clients_empty_folder(repo):
    (repo.home / ".codex").mkdir()
    repo.mem("init", "--agent", "codex", "--no-import")
    assert "stays, with your global memory" in repo.mem("uninstall", "--global", "--purge", "--yes")
    assert list((repo.home / ".codex").iterdir()) == []


def test_what_the_user_adds_after_gitmems_table_stays(repo):
    repo.mem("init", "--agent", "codex")
    config, added = repo.home / ".codex/config.toml", "\n# Why\n[features]\nhooks = false\n"
    config.write_text(config.read_text() + added)
    assert "features.hooks = false" in repo.mem("doctor", code=1)
    repo.mem("init", "--agent", "codex", GITMEM_HOME=str(repo.home / "moved"))
    assert "moved/bin/git-mem" in config.read_text()
    repo.mem("uninstall", "--global")
    assert all_files(config.parent) == {config: added.encode()}


def test_local_stays_out_of_git_and_of_the_home(repo):
    repo.mem("init", "--local", "--agent", "codex", "--agent", "gemini")
    assert "hook codex Stop" in repo.read(".codex/hooks.json") and repo.is_clean()
    assert not (repo.home / ".codex").exists() and not (repo.home / ".gemini").exists()
    repo.mem("uninstall")
    assert not (repo.root / ".codex").exists() and not (repo.root / ".gemini").exists()
    repo.commit({".gemini/settings.json": "{}"})
    assert "git tracks .gemini/settings.json" in repo.refusal("init", "--local", "--agent", "gemini")


@pytest.mark.parametrize("text", ["model = ", "mcp_servers = 3", "mcp_servers = {}"])
def test_a_broken_config_stops_only_its_own_client(plain, text):
    plain.at(plain.home).write({".codex/config.toml": text})
    assert ".codex/config.toml" in plain.refusal("init") and plain.is_clean()
    plain.mem("init", "--agent", "gemini")
    plain.mem("uninstall", "--global")
    assert plain.at(plain.home).read(".codex/config.toml") == text


def test_the_plugin_has_the_hooks_that_init_installs():
    plugin = (CHECKOUT / "agent-hooks/hooks/hooks.json").read_text()
    plugin = plugin.replace('sh \\"${CLAUDE_PLUGIN_ROOT}/plugin.sh\\"', "git-mem")
    hooks = json.loads(plugin)["hooks"]
    approval = hooks["PreToolUse"].pop()  # which `init` gives as permission rules
    assert approval["matcher"] == "^mcp__plugin_gitmem_gitmem__memory_(search|get|why)$"
    assert hooks == installer_of("claude").wanted_hooks("git-mem")


def any_value(chance, depth=0):
    kind, size = chance.randrange(4) if depth else 0, chance.randrange(4) if depth < 3 else 0
    if kind == 0:
        return {chance.choice(["a", "b", "é//", ",}"]): any_value(chance, depth + 1) for _ in range(size)}
    if kind == 1:
        return [any_value(chance, depth + 1) for _ in range(size)]
    return chance.choice([None, 7, "/* no */", 'a"\\', ""])


def test_any_json_text_can_be_rewritten_to_any_value():
    chance = random.Random(8)
    for _ in range(1000):
        lines = json.dumps(any_value(chance), indent=chance.choice([None, 0, 2])).split("\n")
        text = "".join(line + chance.choice(["\n", "\r\n", ' // "a", {\n', "/* ] */", ""]) for line in lines)
        wanted = any_value(chance)
        assert json.loads(without_comments(rewritten(f"// top\n{text}", wanted))) == wanted
        text = "".join(
            re.sub(r"(?<![,\[{])$", ",", line) + chance.choice(["\n", " // ,\n"]) for line in lines[:-1]
        )
        assert (
            json.loads(without_last_commas(without_comments(rewritten(text + lines[-1], wanted)))) == wanted
        )


def test_claudes_tools_in_a_linked_worktree_are_filed_under_the_repository(plain):
    side, state = plain.worktree("side"), plain.home / ".claude.json"
    side.mem("init", "--local")
    (main, entry), *others = json.loads(state.read_text())["projects"].items()
    assert (main, others) == (str(plain.root), []) and "memory tools" not in side.mem("doctor")
    state.write_text(json.dumps({"projects": {str(side.root): entry}}))  # as the first release left it
    assert "Claude Code lacks gitmem's memory tools" in side.mem("doctor")
    side.mem("doctor", "--fix")
    assert json.loads(state.read_text())["projects"] == {main: entry}
    plain.mem("uninstall")
    assert not state.exists() or "gitmem" not in state.read_text()
