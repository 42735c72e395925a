"""`git mem commit`, on both engines."""

import os
import re
import shutil

import pytest
from conftest import require

BANK = ".memory-bank"
PROGRESS, NOTE = f"{BANK}/progress.md", f"{BANK}/notes/[n]é w*.md"
SESSION = f"{BANK}/session"
MANAGED = "# gitmem: managed hook"


def with_bank(repo):
    repo.commit({PROGRESS: "# Progress\n", f"{BANK}/old.md": "old\n", "src/a.py": "1\n", "far/b.py": "1\n"})
    return repo


@pytest.fixture
def shop(plain):
    """A tracked bank, in a clone where `init` has not run."""
    return with_bank(plain)


@pytest.fixture(params=["pygit2", "git CLI (commit hooks)"])
def engine(request, shop):
    if request.param != "pygit2":
        hook(shop, "post-commit", "true")
    return request.param


def hook(repo, name, body, folder=".git/hooks"):
    repo.write({f"{folder}/{name}": f"#!/bin/sh\n{body}\n"})
    (repo.root / folder / name).chmod(0o755)


def edit_bank(repo):
    repo.write({PROGRESS: "# Progress\n\n### First\n\n### Add coupons\n", NOTE: "new\n"})
    (repo.root / BANK / "old.md").unlink()


def stage_partly(repo, path):
    repo.write({path: "staged\n"})
    repo.git("add", "-f", path)
    repo.write({path: "staged\nnot staged\n"})


def state(repo):
    """HEAD, and the index with its flags and intents."""
    script = "git rev-parse HEAD; git ls-files -s -v; git --no-optional-locks status --porcelain=2 -uall"
    return repo.run("sh", "-c", script).stdout


def commit(repo, *flags, **options):
    return repo.json("commit", "--force", *flags, **options)


def committed(repo):
    rows = repo.git("show", "--format=", "--name-status", "--no-renames", "-z").split("\0")
    return dict(zip(rows[1::2], rows[::2], strict=False))


def session_text(key, more=""):
    return f"---\nsession_id: {key}\n{more}---\n\n## Live log\n"


def test_it_commits_only_the_bank_and_keeps_what_is_staged(shop, engine):
    edit_bank(shop)
    left_out = [".index/vectors.npy", ".session-lock", ".work-progress.lock/pid", "status.md.tmp.7"]
    left_out += ["index.json.bak", "session/new.md", "a.log"]
    shop.write({f"{BANK}/{name}": "x\n" for name in left_out} | {".git/info/exclude": "*.log\n"})
    for path in (f"{SESSION}/staged.md", f"{BANK}/staged.log"):
        stage_partly(shop, path)
    shop.git("add", "-N", f"{SESSION}/new.md")
    shop.git("update-index", "--assume-unchanged", "src/a.py")
    shop.git("update-index", "--skip-worktree", "far/b.py")
    shop.git("config", "author.name", "Writer")
    before = state(shop)
    identity = {"GIT_COMMITTER_EMAIL": "c@example.invalid", "GIT_AUTHOR_DATE": "@1700000000 -0330"}
    outcome = commit(shop, cwd=shop.root / "src", **identity)
    assert outcome["engine"] == engine and outcome["commit"] == shop.git("rev-parse", "HEAD").strip()
    assert committed(shop) == {PROGRESS: "M", NOTE: "A", f"{BANK}/old.md": "D"}
    assert shop.git("log", "-1", "--format=%an %ai %ce %B") == (
        "Writer 2023-11-14 18:43:20 -0330 c@example.invalid chore(mb): Add coupons\n\n"
    )
    for ref in ("HEAD", "main"):
        entry = shop.git("reflog", "-1", "--format=%ge %gs", ref)
        assert entry == "c@example.invalid commit: chore(mb): Add coupons\n"
    assert shop.git("diff-files", "--name-only", PROGRESS) == ""

    def others(text):
        return [row for row in text.split("\n")[1:] if not any(w in row for w in ("s.md", "old.md", "[n]"))]

    assert others(state(shop)) == others(before)
    assert shop.mem("commit", "--force") == "The bank has nothing to commit\n"


def test_pygit2_leaves_few_commands_to_git(shop):
    edit_bank(shop)
    trace = shop.home / "trace"
    assert commit(shop, GIT_TRACE=str(trace))["engine"] == "pygit2" and shop.is_clean()
    started = re.findall(r"built-in: git (\S+)", trace.read_text())
    assert "status" in started
    assert len(started) <= 8, started


def test_rules_that_libgit2_misreads_are_followed(shop):
    shop.git("config", "filter.upper.clean", "tr a-z A-Z")
    rules = {".gitignore": "*.log\n", f"{BANK}/.gitignore": "!kept.log\n"}
    shop.commit(rules | {".gitattributes": f'"{BANK}/a b.md" filter=upper\n'})
    shop.write({f"{BANK}/kept.log": "x\n"})
    assert commit(shop)["engine"] == "pygit2"
    assert committed(shop) == {f"{BANK}/kept.log": "A"}
    shop.write({f"{BANK}/a b.md": "secret\n"})
    assert commit(shop)["engine"] == "git CLI (filters)"
    assert shop.git("show", f"HEAD:{BANK}/a b.md") == "SECRET\n"


def test_it_is_opt_in(shop):
    edit_bank(shop)
    before = state(shop)
    assert "add --force" in shop.refusal("commit", code=0)
    assert "forbid" in shop.refusal("--ephemeral", "commit", "--force") and state(shop) == before
    assert shop.mem("commit", MB_AUTO_COMMIT="1").endswith(" chore(mb): Add coupons\n") and shop.is_clean()


GUARDS = {
    "files outside the bank have changes (src/mine.py)": "true",
    "HEAD is detached": "git checkout -q --detach",
    "a rebase is in": "git rebase side",
    "a rebase is in progress": "git rebase --apply side",
    "a merge is": "git merge side",
    "a cherry-pick is": "git cherry-pick side~",
    "a revert is": "git revert -n HEAD",
    "several commits": "git cherry-pick side~ side; git commit -qam Resolved",
    "`git am` is": "git format-patch -1 --stdout side~ | git am",
    "a bisect is": "git bisect start",
    "a squash is pending": "git merge --squash -Xtheirs side",
    "unresolved conflicts (src/a.py)": "echo 4 >src/a.py; git stash; git reset --hard side; git stash pop",
}


def test_every_guard_skips_and_keeps_staged_work(shop, engine):
    shop.git("checkout", "-q", "-b", "side")
    shop.commit({"src/a.py": "2\n"})
    shop.commit({"src/c.py": "2\n"})
    shop.git("checkout", "-q", "main")
    shop.commit({"src/a.py": "3\n"})
    for number, (reason, script) in enumerate(GUARDS.items()):
        repo = shop.at(shutil.copytree(shop.root, shop.root.parent / str(number)))
        repo.run("sh", "-c", f"git status; {script}", code=None)
        edit_bank(repo)
        stage_partly(repo, "src/mine.py")
        before = state(repo)
        assert reason in repo.refusal("commit", "--force", code=0)
        assert state(repo) == before, reason
    edit_bank(shop)
    shop.write({"untracked.txt": "x"})
    assert "(untracked.txt)" in commit(shop)["skipped"]
    (shop.root / "untracked.txt").unlink()
    assert commit(shop)["engine"] == engine


def test_a_rejecting_hook_is_quoted_and_changes_nothing(shop):
    hook(shop, "pre-commit", 'echo "no thanks $GITMEM_BANK_COMMIT${GIT_DIR:-.}"; exit 1')
    edit_bank(shop)
    stage_partly(shop, PROGRESS)
    shop.write({f"{BANK}/intended.md": "x\n"})
    shop.git("add", "-N", f"{BANK}/intended.md")
    before = state(shop)
    assert "no thanks 1." in shop.refusal("commit", "--force") and state(shop) == before
    shop.write({f"{BANK}/old.md/inner.md": "a file became a folder\n"})
    before = state(shop)
    assert "not committed" in shop.refusal("commit", "--force") and state(shop) == before


@pytest.mark.parametrize("lock", ["index.lock", "refs/heads/main.lock"])
def test_a_held_lock_is_reported_and_changes_nothing(shop, engine, lock):
    edit_bank(shop)
    stage_partly(shop, PROGRESS)
    before = state(shop)
    shop.write({f".git/{lock}": ""})
    assert lock in shop.refusal("commit", "--force") and state(shop) == before
    (shop.root / ".git" / lock).unlink()
    assert commit(shop)["engine"] == engine and shop.is_clean()


def test_a_staged_change_that_the_file_undoes_is_nothing_to_commit(shop, engine):
    stage_partly(shop, PROGRESS)
    stage_partly(shop, f"{BANK}/gone.md")
    shop.write({PROGRESS: "# Progress\n"})
    (shop.root / BANK / "gone.md").unlink()
    shop.git("rm", "-q", "--cached", f"{BANK}/old.md")
    before = state(shop)
    assert shop.mem("commit", "--force") == "The bank has nothing to commit\n" and state(shop) == before


def test_only_the_users_own_hooks_call_for_the_cli(shop):
    def engine_now():
        shop.write({PROGRESS: shop.read(PROGRESS) + "more\n"})
        return commit(shop)["engine"]

    shop.commit({"COUNTRY.md": "its name holds the signature of an index extension\n"})
    hook(shop, "pre-commit", MANAGED)
    hook(shop, "pre-push", "exit 1")
    shop.git("config", "hook.gitmem-post-commit.event", "post-commit")
    shop.git("config", "hook.gitmem-post-commit.command", "true")
    shop.git("config", "commit.gpgSign", "false")
    assert engine_now() == "pygit2"
    hook(shop, "pre-commit.before-gitmem", "true")
    assert engine_now() == "git CLI (commit hooks)"
    hook(shop, "commit-msg", 'git mem commit --force 2>>"$1"', folder=".git/mine")
    shop.git("config", "core.hooksPath", ".git/mine")
    assert engine_now() == "git CLI (commit hooks)" and "hook of a bank commit" in shop.git("log", "-1")
    shop.git("config", "core.hooksPath", os.devnull)
    assert engine_now() == "pygit2"
    shop.git("config", "hook.lint.event", "pre-commit")
    shop.git("config", "hook.lint.command", "true")
    assert engine_now() == "git CLI (commit hooks)"


def test_an_empty_email_is_accepted_as_git_accepts_it(shop):
    edit_bank(shop)
    assert commit(shop, GIT_AUTHOR_EMAIL="")["engine"] == "git CLI (empty email)"


def test_signing(shop):
    require(not shutil.which("ssh-keygen") and "this needs ssh-keygen")
    shop.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", shop.home / "key")
    for pair in (("gpg.format", "ssh"), ("user.signingKey", shop.home / "key"), ("commit.gpgSign", "yes")):
        shop.git("config", *pair)
    edit_bank(shop)
    assert commit(shop)["engine"] == "git CLI (signing)"
    assert "BEGIN SSH SIGNATURE" in shop.git("cat-file", "commit", "HEAD")


def test_files_are_stored_as_git_would_store_them(shop):
    shop.git("config", "filter.upper.clean", "tr a-z A-Z")
    shop.commit({".gitattributes": "* text=auto\n*.up filter=upper\n"})
    for name, text, stored, reason in (
        ("a.up", "a\n", "A\n", "filters"),
        ("b", "b\r\n", "b\n", "line endings"),
    ):
        shop.write({f"{BANK}/{name}": text})
        assert commit(shop)["engine"] == f"git CLI ({reason})"
        assert shop.git("cat-file", "-s", f"HEAD:{BANK}/{name}") == "2\n"
        assert shop.git("show", f"HEAD:{BANK}/{name}") == stored
    (shop.root / BANK / "link").symlink_to("../README.md")
    (shop.root / PROGRESS).chmod(0o755)
    shop.write({f"{BANK}/caf\udce9.md": "a name that is not UTF-8\n"} if os.uname()[0] == "Linux" else {})
    assert commit(shop)["engine"] == "pygit2" and shop.is_clean()


KINDS = {
    "reftable": "true",
    "SHA-256": "true",
    "split index": "git update-index --split-index",
    "sparse checkout": f"git sparse-checkout set --sparse-index src {BANK}",
    "index extensions": "git update-index --untracked-cache",
}


@pytest.mark.parametrize("kind", KINDS)
def test_repositories_that_need_the_cli(kind, request, make_repo):
    if kind == "reftable":
        repo = with_bank(make_repo("--ref-format=reftable", path=request.getfixturevalue("new_git")))
    else:
        repo = with_bank(make_repo(*["--object-format=sha256"] * (kind == "SHA-256")))
    repo.run("sh", "-c", KINDS[kind])
    edit_bank(repo)
    repo.git("update-ref", "CHERRY_PICK_HEAD", "HEAD")
    assert "cherry-pick" in commit(repo)["skipped"]
    repo.git("cherry-pick", "--quit")
    assert commit(repo)["engine"] == f"git CLI ({kind})" and repo.is_clean()
    assert committed(repo) == {PROGRESS: "M", NOTE: "A", f"{BANK}/old.md": "D"}


def test_a_linked_worktree_and_an_unborn_branch(shop, engine):
    side, before = shop.worktree("side"), state(shop)
    edit_bank(side)
    assert commit(side)["engine"] == engine and side.is_clean() and state(shop) == before
    assert "Add coupons" in side.git("reflog", "-1") and "Add coupons" not in shop.git("reflog")
    side.git("switch", "-q", "--orphan", "unborn")
    (shop.root / ".git/worktrees/side/index").unlink()
    side.write({PROGRESS: "# Progress\n"})
    assert commit(side)["subject"].startswith("chore(mb): session-end 2")
    assert committed(side) == {PROGRESS: "A"} and side.is_clean()


@pytest.mark.parametrize("tracked", [True, False])
def test_a_bank_outside_the_sparse_cone_is_left_alone(plain, tracked):
    (with_bank(plain) if tracked else plain).git("sparse-checkout", "set", "src")
    plain.write({NOTE: "new\n"})
    before = state(plain)
    assert "sparse-checkout add" in commit(plain)["skipped"] and state(plain) == before


def test_another_bank_folder(plain):
    assert "there is no .memory-bank" in commit(plain)["skipped"]
    plain.write({"docs/my bank/progress.md": "### Moved\n", "../out/progress.md": "x\n"})
    (plain.root / "link").symlink_to("docs")
    for path in ("../out", ".", "docs", "link/my bank", ".git", "none"):
        assert f"--mb {path} " in plain.refusal("commit", "--force", "--mb", path, code=2)
    (plain.root / "link").unlink()
    assert commit(plain, "--mb", "my bank/", cwd=plain.root / "docs")["subject"] == "chore(mb): Moved"
    assert committed(plain) == {"docs/my bank/progress.md": "A"}


def test_private_text_is_located_but_never_shown(shop):
    shop.commit({PROGRESS: "<private>known</private>\n"})
    added = f"### Key <private>walrus</private> {'x' * 60}\n<private>\n### walrus\n</private>\n"
    shop.write({PROGRESS: shop.read(PROGRESS) + added})
    done = shop.run("git", "mem", "commit", "--force")
    assert [line.split()[1] for line in done.stderr.splitlines()] == [f"{PROGRESS}:2:", f"{PROGRESS}:3:"]
    assert "walrus" not in done.stdout + done.stderr
    assert shop.git("log", "-1", "--format=%s") == f"chore(mb): Key [PRIVATE] {'x' * 34}…\n"


def test_tracked_sessions_follow_their_edits_and_moves(shop, engine):
    shop.commit({f"{SESSION}/{key}.md": session_text(key) for key in "abc"})
    for key in "bc":
        (shop.root / SESSION / f"{key}.md").unlink()
    files = {".gitignore": "*\n", "a.md": "edited\n", "archive/stubs/b.md": session_text("b")}
    files |= {f"archive/{key}-2.md": session_text(key, "continues_after: 1\n") for key in "bc"}
    shop.write({f"{SESSION}/{name}": text for name, text in files.items()})
    assert commit(shop)["engine"] == engine and shop.is_clean()
    expected = {"a.md": "M", "b.md": "D", "c.md": "D", "archive/stubs/b.md": "A"}
    assert committed(shop) == {f"{SESSION}/{name}": change for name, change in expected.items()}


def test_finished_sessions_are_tracked_on_request(repo):
    finished, idle = repo.remember("Walrus tusk care").end(), repo.remember("Walrus tusk care")
    repo.remember("This chat is still open")
    repo.mem("flush")
    os.utime(idle.transcript, (1, 1))
    repo.write({f"{SESSION}/secret.md": session_text("s") + "<private>x</private>\n"})
    assert commit(repo)["commit"] is None
    outcome = commit(repo, MB_TRACK_SESSIONS="1")
    assert committed(repo) == {f"{SESSION}/{chat.file.name}": "A" for chat in (finished, idle)}
    assert outcome["warnings"] == [f"{SESSION}/secret.md is left out, because it holds <private> text"]
    repo.mem("consolidate", "--apply", "--days", "0")
    commit(repo)
    assert committed(repo)[f"{SESSION}/archive/{finished.file.name}"] == "A" and repo.is_clean()
