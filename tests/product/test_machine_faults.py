"""Old tools, missing libraries and failing disks. Each gets its cause and a way out, and is never called a bug."""

import importlib.util
import random
import re
import shutil
import sqlite3
import sys
import tomllib

import pytest
from harness import BIN, CHECKOUT
from packaging.requirements import Requirement
from packaging.tags import mac_platforms

from gitmem.base import faults
from gitmem.stores.index.index import Index


def on_start(repo, code):
    """Run this code first in each later Python of the repository's."""
    (repo.home / "sitecustomize.py").write_text(code)
    repo.env["PYTHONPATH"] = str(repo.home)


def claim_git_version(repo, version):
    """Put a git first on PATH that answers `version` so. `git mem` itself would put the real one first."""
    git = repo.home / "bin/git"
    git.parent.mkdir()
    git.write_text(
        f'#!/bin/sh\n[ "$3" = version ] && exec echo "git version {version}"\nexec {shutil.which("git")} "$@"\n'
    )
    git.chmod(0o755)
    repo.env["PATH"] = f"{git.parent}:{repo.env['PATH']}"


@pytest.mark.parametrize("version", ["2.33.8", "2.9.5", "1.99.0"])
def test_a_git_that_is_too_old_is_refused_before_anything_is_written(plain, version):
    claim_git_version(plain, version)
    said = plain.run("git-mem", "init", "--agent", "none", code=1).stderr
    assert version in said and "git 2.34 or newer" in said
    assert plain.is_clean() and not plain.state.exists()
    assert "git 2.34 or newer" in plain.run("git-mem", "doctor", code=1).stdout


@pytest.mark.parametrize("version", ["2.34.0", "2.39.5 (Apple Git-154)", "2.100.0.rc1", "3.0.0"])
def test_a_git_that_is_new_enough_is_accepted(plain, version):
    claim_git_version(plain, version)
    assert "Created the bank" in plain.run("git-mem", "init", "--agent", "none", "--no-import").stdout


def test_a_sqlite_that_is_too_old_is_refused(plain):
    on_start(plain, "import sqlite3; sqlite3.sqlite_version_info = (3, 31, 1)")
    assert "SQLite 3.34 or newer" in plain.refusal("init")


@pytest.mark.parametrize("command", ["log", "demo"])
def test_missing_git_is_named(repo, command):
    assert "git is not on PATH" in repo.run(BIN / "git-mem", command, code=1, PATH=str(repo.home)).stderr


@pytest.mark.parametrize(
    ("module", "command", "expected"),
    [("_sqlite3", "--help", "built without _sqlite3"), ("textual", "browse", "install gitmem again")],
)
def test_a_library_that_does_not_load_is_named(repo, module, command, expected):
    on_start(repo, f"import sys; sys.modules[{module!r}] = None")
    program = (
        "import sys, gitmem.__main__ as m; sys.stdin.isatty = sys.stdout.isatty = lambda: True; m.main()"
    )
    said = repo.run(sys.executable, "-c", program, command, code=1).stderr
    assert expected in said and "Traceback" not in said and "bug" not in said


@pytest.mark.parametrize("module", ["fastembed", "onnxruntime"])
def test_only_search_by_meaning_needs_onnxruntime(repo, module):
    on_start(repo, f"import sys; sys.modules[{module!r}] = None")
    chat = repo.chat().turn("Cache the pages in Redis", "Done.")
    said = repo.refusal("reindex", HF_HUB_OFFLINE="1")
    assert "ONNX Runtime" in said and "keyword search still works" in said and "download" not in said
    assert repo.found("redis") == [chat.id]
    assert "ok   search: keywords only: search by meaning needs" in repo.mem("doctor")


@pytest.mark.parametrize("command", ["status", "-h"])
def test_output_to_a_full_disk_is_one_error(repo, command):
    said = repo.run("sh", "-c", f"git mem {command} >/dev/full", code=1).stderr
    assert re.fullmatch(r"error: .*No space left on device; free some space.*\n", said)


def test_closed_streams_and_pipes_are_no_error(repo):
    assert repo.run("sh", "-c", "git-mem status <&- >&-").stderr == ""
    closed_pipe = (
        "import os; r, w = os.pipe(); os.close(r); os.dup2(w, 1); os.execlp('git-mem', 'git-mem', 'status')"
    )
    assert repo.run(sys.executable, "-c", closed_pipe, code=1).stderr == ""


def test_a_disk_that_refuses_the_index_is_named(repo):
    repo.chat().turn("Cache the pages in Redis", "Done.")
    repo.mem("flush")
    repo.env["PYTHONDONTWRITEBYTECODE"] = "1"  # under the limit, Python would keep half a .pyc file
    said = repo.run("sh", "-c", "ulimit -f 1; git-mem reindex --full", code=1, MB_SEMANTIC="off").stderr
    assert "cannot use" in said and "check its disk" in said


def test_a_disk_that_refuses_a_bank_commit_is_named(repo):
    repo.write({".memory-bank/status.md": random.Random(1).randbytes(90_000).hex()})
    repo.env["PYTHONDONTWRITEBYTECODE"] = "1"
    assert "free space" in repo.run("sh", "-c", "ulimit -f 20; git-mem commit --force", code=1).stderr


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ("PRAGMA max_page_count = 1", "free some space"),
        ("PRAGMA query_only = ON", "permissions"),
        ("BEGIN; SELECT * FROM sqlite_master", "another process"),
    ],
)
def test_sqlite_faults_are_explained_wherever_they_happen(tmp_path, before, expected):
    db, other = (sqlite3.connect(tmp_path / "db", timeout=0, isolation_level=None) for _ in range(2))
    for statement in before.split(";"):
        (other if "BEGIN" in before else db).execute(statement)
    with pytest.raises(sqlite3.Error) as caught:
        db.execute("CREATE TABLE words (text)")
    assert expected in str(faults.explain(caught.value))
    db.close()
    other.close()


def test_a_bug_is_still_called_one(repo):
    on_start(repo, "import gitmem.features.doctor.reports as r; r.status = lambda _: 1 / 0")
    assert "this is a bug in gitmem" in repo.run("git", "mem", "status", code=1).stderr
    assert "command status failed" in repo.mem("doctor")
    assert faults.explain(sqlite3.OperationalError('near "SELEC": syntax error')) is None
    assert faults.explain(ImportError("no such name", name="gitmem.base.text")) is None


@pytest.mark.parametrize(
    ("platforms", "newest_python"),
    [
        ([f"manylinux_2_{minor}_x86_64" for minor in range(5, 37)], 14),
        ([f"manylinux_2_{minor}_aarch64" for minor in range(17, 29)], 14),
        ([f"manylinux_2_{minor}_x86_64" for minor in range(5, 27)], 0),
        (["musllinux_1_2_x86_64", "linux_x86_64"], 0),
        (["manylinux_2_27_ppc64le"], 0),
        (list(mac_platforms((15, 0), "arm64")), 14),
        (list(mac_platforms((15, 0), "x86_64")), 13),
        (list(mac_platforms((13, 0), "arm64")), 13),
        (list(mac_platforms((12, 0), "x86_64")), 12),
        (list(mac_platforms((10, 15), "x86_64")), 0),
    ],
)
def test_fastembed_is_a_dependency_just_where_onnxruntime_has_a_wheel(platforms, newest_python):
    config = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["tool"]["hatch"]["metadata"]["hooks"][
        "custom"
    ]
    spec = importlib.util.spec_from_file_location("hook", CHECKOUT / config["path"])
    spec.loader.exec_module(hook := importlib.util.module_from_spec(spec))
    chosen = [Requirement(line) for line in hook.choose(config, platforms)]
    for minor in range(11, 16):
        python = {"python_version": f"3.{minor}"}
        names = {each.name for each in chosen if not each.marker or each.marker.evaluate(python)}
        assert "pygit2" in names and ("fastembed" in names) == (minor <= newest_python)


def test_opening_a_cache_does_not_bring_back_a_clone_that_was_moved(tmp_path):
    with pytest.raises(FileNotFoundError):
        Index(tmp_path / "shop/.git/gitmem/index.sqlite")
    assert not (tmp_path / "shop").exists()
