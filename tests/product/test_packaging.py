"""gitmem installed outside the checkout."""

import json
import shutil
import sys
import sysconfig

import pytest
from harness import CHECKOUT


@pytest.mark.parametrize("source", ["wheel", "git URL"])
@pytest.mark.slow
def test_an_installed_gitmem_has_its_shim_skill_and_man_page(plain, tmp_path, source):
    copy = tmp_path / "source"
    shutil.copytree(CHECKOUT, copy, ignore=shutil.ignore_patterns(".[!c]*", "__pycache__", "tests"))
    if source == "wheel":
        plain.run(sys.executable, "-m", "build", "--no-isolation", cwd=copy)
        (wanted,) = (copy / "dist").glob("*.whl")
    else:
        plain.at(copy).git("init", "-q")
        plain.at(copy).commit()
        wanted = f"git+{copy.as_uri()}"
    venv = tmp_path / "a venv"
    plain.run(sys.executable, "-m", "venv", "--without-pip", venv)
    # The libraries are lent from this environment, so that the test needs no network.
    (packages,) = venv.glob("lib/python*/site-packages")
    (packages / "lent.pth").write_text(sysconfig.get_path("purelib"))
    options = ("--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed")
    plain.run(venv / "bin/python", "-m", "pip", "install", *options, wanted)
    shutil.rmtree(copy)

    plain.env["PATH"] = f"{venv / 'bin'}:{plain.env['PATH']}"
    assert str(packages) in plain.run(venv / "bin/python", "-c", "import gitmem; print(gitmem)").stdout
    plain.mem("init")
    hooks = json.loads((plain.home / ".claude/settings.json").read_text())["hooks"]
    chat = plain.chat().user("Walrus care")
    plain.run("sh", "-c", hooks["Stop"][0]["hooks"][0]["command"], stdin=json.dumps(chat.payload("Stop")))
    assert plain.found("walrus") == [chat.id]
    assert str(venv) in (plain.home / ".local/share/gitmem/bin/git-mem").read_text()
    assert "git mem recall" in (plain.home / ".claude/skills/mb/SKILL.md").read_text()
    assert (packages / "gitmem/data/agent-hooks/.claude-plugin/plugin.json").exists()
    assert "recall" in (venv / "share/man/man1/git-mem.1").read_text()
