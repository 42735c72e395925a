import json
import re

import pytest
from harness import all_files

OWN = {"model": "opus", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}


@pytest.fixture
def settings(plain):
    path = plain.home / ".claude/settings.json"
    path.parent.mkdir()
    path.write_text(json.dumps(OWN, indent=4) + "\n")
    return path


def commands(path, event):
    return [
        hook["command"] for group in json.loads(path.read_bytes())["hooks"][event] for hook in group["hooks"]
    ]


def test_init_says_what_it_changed_and_a_second_run_changes_nothing(plain, settings):
    said = plain.mem("init")
    assert all(word in said for word in (".memory-bank", "settings.json", "/mb skill", "Commit the bank"))
    before = all_files(plain.home, plain.root / ".memory-bank")
    assert "nothing changed" in plain.mem("init")
    assert all_files(plain.home, plain.root / ".memory-bank") == before
    assert commands(settings, "Stop")[0] == "say done" and len(commands(settings, "Stop")) == 2
    assert "fail " not in plain.mem("doctor")


def test_uninstall_keeps_the_data_and_global_restores_the_settings(plain, settings):
    before = settings.read_bytes()
    plain.mem("init")
    chat = plain.remember("Walrus care")
    assert "--global" in plain.mem("uninstall") and "nothing is recorded" in plain.mem("status")
    assert len(chat.turn("Pelican care").bullets) == 1 and plain.chat().start() == ""
    assert plain.found("walrus") == [chat.id] and settings.read_bytes() != before
    plain.mem("uninstall", "--global", cwd=plain.home)
    assert settings.read_bytes() == before and not (plain.home / ".claude/skills/mb").exists()


def test_purge_asks_and_then_leaves_only_tracked_files(repo):
    repo.remember("Walrus care").end()
    assert "--yes" in repo.refusal("uninstall", "--purge")
    assert repo.found("walrus")
    repo.mem("uninstall", "--purge", "--yes")
    assert not repo.state.exists() and not repo.sessions.exists()
    assert repo.git("for-each-ref", "refs/gitmem") == "" and "gitmem" not in repo.read(".git/config")
    assert repo.is_clean()


def test_installed_commands_work_under_awkward_paths_and_after_gitmem_is_gone(make_repo):
    repo = make_repo(name="Jane O'Neil (é)/shop")
    repo.env["GITMEM_HOME"] = str(repo.root.parent / "data")
    repo.write({"json.py": "raise SystemExit('the project shadowed a module')"})
    repo.mem("init")
    (command,) = commands(repo.home / ".claude/settings.json", "Stop")
    chat = repo.chat().user("Walrus care")
    repo.run("sh", "-c", command, stdin=json.dumps(chat.payload("Stop")))
    assert len(chat.bullets) == 1
    shim = repo.root.parent / "data/bin/git-mem"
    shim.write_text(re.sub(r"python=.*", "python=/gone/python", shim.read_text()))
    done = repo.run("sh", "-c", command, stdin="{}")
    assert done.stdout == done.stderr == ""
    assert "is gone" in repo.mem("doctor", code=1)


def test_local_hooks_stay_out_of_git_and_of_the_home(repo):
    repo.mem("init", "--local")
    assert commands(repo.root / ".claude/settings.local.json", "Stop") and repo.is_clean()
    assert not (repo.home / ".claude").exists()
    repo.mem("uninstall")
    assert all_files(repo.root / ".claude") == {}


@pytest.mark.parametrize("text", ['{\n"hooks": ,}', '{"hooks": {"Stop": "x"}}', "[1]"])
def test_broken_settings_are_refused_before_anything_changes(plain, settings, text):
    settings.write_text(text)
    assert str(settings) in plain.refusal("init")
    assert settings.read_text() == text and plain.is_clean()


def test_a_linked_settings_file_a_bom_and_the_users_own_skill_survive(plain, settings):
    real = settings.rename(plain.home / "dotfiles.json")
    real.write_bytes(b"\xef\xbb\xbf" + real.read_bytes().replace(b"\n", b"\r\n"))
    settings.symlink_to(real)
    skill = plain.home / ".claude/skills/mb/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("mine")
    assert "Kept your own" in plain.mem("init")
    assert settings.is_symlink() and len(commands(real, "Stop")) == 2
    plain.mem("uninstall", "--global")
    assert skill.read_text() == "mine"


def test_init_imports_this_repositorys_chats_only(make_repo):
    repo, twin = make_repo(name="my-shop"), make_repo(name="my_shop")
    folder = repo.home / ".claude/projects" / re.sub(r"\W|_", "-", str(repo.root))
    ours = repo.chat(folder=folder).user("Walrus care").reply("Clams.")
    (repo.root / "src").mkdir()
    below = (
        repo.at(repo.root / "src").chat(folder=folder.with_name(f"{folder.name}-src")).user("Walrus tusks")
    )
    twin.chat(folder=folder).user("Walrus of the twin")
    assert "Imported 2 turns from 2 sessions" in repo.mem("init")
    assert set(repo.found("walrus")) == {ours.id, below.id}


def test_import_names_what_it_cannot_read(repo):
    assert "does not exist" in repo.refusal("import", "nowhere")
    assert "holds no chat" in repo.refusal("import", "README.md")


def test_no_bank_is_created_where_a_sparse_checkout_hides_one(repo):
    repo.commit({"src/a.py": "x\n"})
    repo.git("sparse-checkout", "set", "src")
    repo.mem("init", "--agent", "none")
    assert not (repo.root / ".memory-bank/status.md").exists()


def test_config_precedence_spellings_and_mistakes(repo):
    assert repo.mem("config", "get", "MB_RECENT_KEEP") == "5\n"
    repo.mem("config", "set", "--global", "recent_keep", "6")
    repo.mem("config", "set", "gitmem.recentKeep", "7")
    assert repo.mem("config", "get", "recentKeep") == "7\n"
    assert repo.mem("config", "get", "recentKeep", cwd=repo.home) == "6\n"
    assert repo.mem("config", "get", "recentKeep", MB_RECENT_KEEP="8") == "8\n"
    repo.mem("config", "set", "memory_use", "No")
    assert repo.git("config", "gitmem.memoryUse") == "false\n"
    assert re.search(r"gitmem.memoryUse +MB_MEMORY_USE +off +git config", repo.mem("config", "list"))
    assert "whole number" in repo.refusal("config", "set", "recentKeep", "-1", code=2)
    assert "config list" in repo.refusal("config", "get", "nothing", code=2)
    assert "MB_RECENT_KEEP='many' is ignored" in repo.mem("doctor", code=1, MB_RECENT_KEEP="many")


def test_the_demo_touches_nothing_of_the_users(plain):
    before = all_files(plain.home)
    said = plain.mem("demo")
    assert all(text in said for text in ("# Recent Sessions", "# Relevant Memory", "(nothing", "[REDACTED]"))
    assert all_files(plain.home) == before and not plain.state.exists()
