import json
import os
import shutil
import sys

import pytest
from storm.user import work_in


def fix(repo, **options):
    return [check["message"] for check in repo.json("doctor", "--fix", **options) if check["name"] == "fix"]


def assert_mended(repo, *phrases):
    work, said = work_in(repo), "\n".join(fix(repo))
    assert all(phrase in said for phrase in phrases), said
    assert fix(repo) == ["Nothing was repaired"] and work_in(repo) == work


@pytest.fixture
def chat(repo):
    chat = repo.remember("Feed the walrus")
    repo.mem("flush")
    return chat


def test_a_sound_clone_needs_no_repair(repo, chat):
    assert fix(repo) == ["Nothing was repaired"] and "upkeep" not in repo.mem("doctor")


@pytest.mark.parametrize("name", ["index", "links", "vectors"])
def test_a_damaged_cache_is_replaced(name, repo, chat):
    path = repo.state / f"{name}.sqlite"
    path.write_bytes((repo.state / "links.sqlite").read_bytes()[:5000])
    assert_mended(repo, f"Replaced the damaged {path}")
    assert repo.found("walrus") == [chat.id]


def test_only_gitmems_own_leftovers_go(repo, chat):
    repo.commit({".memory-bank/.kept.md.1-2.tmp": "Tracked"})
    own = [".git/refs/gitmem/shared/a.lock", ".git/refs/notes/gitmem.lock", ".memory-bank/.a.md.1-2.tmp"]
    others = [".git/refs/heads/main.lock", ".git/refs/notes/commits.lock", ".memory-bank/.mine.tmp"]
    repo.write(dict.fromkeys([*own, *others], ""))
    assert repo.mem("doctor").count("a killed process left") == len(own)
    assert sum(line.startswith("Removed") for line in fix(repo)) == len(own)
    assert [name for name in (*own, *others) if (repo.root / name).exists()] == others
    assert repo.read(".memory-bank/.kept.md.1-2.tmp") == "Tracked"


def test_missing_copies_come_back_and_deleted_ones_do_not(repo, chat):
    deleted = repo.remember("Visit zanzibar")
    deleted.file.unlink()
    repo.mem("flush")
    shutil.rmtree(repo.sessions)
    assert_mended(repo, "Wrote 1 missing file")
    assert chat.bullets and deleted.files == [] and repo.found("zanzibar") == []


def test_a_deletion_that_no_command_has_seen_yet_stands(repo, chat):
    chat.file.unlink()
    fix(repo)
    assert chat.files == [] and repo.found("walrus") == []


def test_private_files_are_closed_but_nothing_behind_a_link_or_in_git(repo, chat):
    repo.pin("Prefer tabs")
    repo.git("add", "-f", (tracked := repo.remember("Visit zanzibar").file))
    (repo.state / "link").symlink_to(repo.root / "README.md")
    private = [repo.state, repo.state / "index.sqlite", chat.file, repo.memory_file()]
    for path in (*private, tracked, repo.root / "README.md"):
        path.chmod(0o755)
    assert "others have access to 4 private paths; run `git mem doctor --fix`" in repo.mem("doctor")
    assert_mended(repo, "Closed 4 private paths")
    assert {path.stat().st_mode & 0o777 for path in private} == {0o700}
    assert {path.stat().st_mode & 0o777 for path in (tracked, repo.root / "README.md")} == {0o755}


def test_failed_jobs_run_again_unless_they_call_a_model(repo, chat):
    chat.user("Visit zanzibar").reply("Done.")
    for kind in ("capture", "summary"):
        job = {"kind": kind, "session": chat.id, "root": str(repo.root), "variables": {}, "error": "full"}
        job["not_before"] = 4e9 if kind == "capture" else 0
        (path := repo.state / f"queue/{kind}.{chat.id}.json").write_text(json.dumps(job))
        path.chmod(0o600)
    assert_mended(repo, f"Finished the job capture {chat.id}")
    assert len(chat.bullets) == 2 and os.listdir(repo.state / "queue") == [f"summary.{chat.id}.json"]


def test_hooks_and_drivers_are_put_back(repo):
    repo.mem("init", "--agent", "claude", "--no-import")
    shim, hook = repo.home / ".local/share/gitmem/bin/git-mem", repo.root / ".git/hooks/post-commit"
    for path in filter(os.path.exists, (shim, hook)):
        path.write_text(path.read_text().replace(os.path.dirname(sys.executable), "/gone"))
    repo.git("config", "--remove-section", "hook.gitmem-post-commit", code=None)  # where git has such hooks
    repo.git("config", "--remove-section", "merge.gitmem-ours")
    assert "doctor --fix" in repo.mem("doctor", code=1)
    assert_mended(repo, "hook shim", "git's post-commit hook", "merge drivers")


def test_an_uninstalled_clone_stays_so(repo):
    repo.mem("uninstall")
    assert fix(repo) == ["Nothing was repaired"] and "merge.gitmem" not in repo.git("config", "--list")
    assert "hook" not in repo.mem("doctor")


def test_doctor_neither_runs_nor_rewrites_a_projects_own_hooks(repo):
    repo.mem("init", "--agent", "codex", "--local", "--no-import")
    repo.write({"bin/git-mem": "#!/bin/sh\ntouch ran\n"})
    (repo.root / "bin/git-mem").chmod(0o755)
    shim, text = str(repo.home / ".local/share/gitmem/bin/git-mem"), repo.read(".codex/hooks.json")
    repo.write({".codex/hooks.json": text.replace(shim, str(repo.root / "bin/git-mem"))})
    assert shim in text and "Codex CLI's hooks are installed" in repo.mem("doctor")
    repo.git("add", "-f", ".codex/hooks.json")
    repo.commit()
    repo.mem("doctor", "--fix")
    assert not (repo.root / "ran").exists() and repo.is_clean()


@pytest.mark.parametrize("flag", ["--ephemeral", "--no-memory"])
def test_it_refuses_when_it_may_not_write(flag, repo, chat):
    chat.file.chmod(0o644)
    assert flag in repo.refusal(flag, "doctor", "--fix") and chat.file.stat().st_mode & 0o044
