"""gitmem installed outside the checkout."""

import json
import shutil
import sys

import pytest
from installation import Installation, copy_of_checkout


@pytest.mark.parametrize("source", ["wheel", "git URL"])
@pytest.mark.slow
def test_an_installed_gitmem_has_its_shim_skill_and_man_page(plain, tmp_path, source):
    copy = copy_of_checkout(tmp_path / "source")
    if source == "wheel":
        plain.run(sys.executable, "-m", "build", "--no-isolation", cwd=copy)
        (wanted,) = (copy / "dist").glob("*.whl")
    else:
        plain.at(copy).git("init", "-q")
        plain.at(copy).commit()
        wanted = f"git+{copy.as_uri()}"
    venv = tmp_path / "a venv"
    packages = Installation(plain, venv).install(wanted).packages
    shutil.rmtree(copy)

    plain.mem("init")
    hooks = json.loads((plain.home / ".claude/settings.json").read_text())["hooks"]
    chat = plain.chat().user("Walrus care")
    plain.run("sh", "-c", hooks["Stop"][0]["hooks"][0]["command"], stdin=json.dumps(chat.payload("Stop")))
    assert plain.found("walrus") == [chat.id]
    assert str(venv) in (plain.home / ".local/share/gitmem/bin/git-mem").read_text()
    assert "git mem recall" in (plain.home / ".claude/skills/mb/SKILL.md").read_text()
    assert (packages / "gitmem/data/agent-hooks/.claude-plugin/plugin.json").exists()
    assert "recall" in (venv / "share/man/man1/git-mem.1").read_text()
