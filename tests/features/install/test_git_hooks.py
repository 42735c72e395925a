"""git's commit hooks: what they say, and how they live beside the user's own."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from conftest import require
from harness import CHECKOUT

NOTE = ".memory-bank/notes/a b.md"
STALE = "[MEMORY BANK] The bank is stale"


def git_folder(config_hooks):
    for git in (shutil.which("git"), CHECKOUT / ".tools/git/bin/git", "/usr/bin/git"):
        if os.path.exists(git):
            usage = subprocess.run([git, "hook", "-h"], capture_output=True, text=True)
            if ("git hook list" in usage.stdout + usage.stderr) == config_hooks:
                return os.path.dirname(git)
    return require(f"this needs a git {'with' if config_hooks else 'without'} config hooks (2.54)")


def use_git(repo, config_hooks):
    first, rest = repo.env["PATH"].split(os.pathsep, 1)
    repo.env["PATH"] = os.pathsep.join([first, git_folder(config_hooks), rest])
    return repo


@pytest.fixture(params=["wrapper", "config hook"])
def shop(request, make_repo):
    """Before `init`, with a bank that any further commit finds stale."""
    repo = use_git(make_repo(name="Jane O'Neil (é)/shop"), request.param == "config hook")
    repo.commit({".memory-bank/status.md": "# Status\n"})
    repo.commit({"a": "1"})
    repo.env["MB_DRIFT_WARN_COMMITS"] = "1"
    repo.kind = request.param
    return repo


only_wrapper = pytest.mark.parametrize("shop", ["wrapper"], indirect=True)


def init(repo):
    return repo.mem("init", "--agent", "none", "--no-import")


def commit(repo, *flags, code=0, **env):
    repo.write({"a": repo.read("a") + "1"})
    repo.git("add", "a")
    done = repo.run("git", "commit", "-m", "Change", *flags, code=code, **env)
    return done.stdout + done.stderr


def script(path, text, mode=0o750):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)


def hook_files(repo):
    paths = [*repo.root.glob(".git/hooks*"), *repo.root.glob(".git/hooks*/*")]
    return {path: (path.lstat().st_mode, path.is_file() and path.read_bytes()) for path in paths}


def node_tool(repo, name):
    folder = CHECKOUT / ".tools/node_modules/.bin"
    require(not (folder / name).exists() and f"this needs {name}; run scripts/install-test-tools")
    repo.env["PATH"] += f"{os.pathsep}{folder}"


def follow_steps(repo, said):
    steps = re.findall(r"add this line to (.+?)(?: \(an executable.*?)?: (.+)", said)
    for name, line in steps:
        path = repo.root / name.replace("~", str(repo.home), 1)
        first, _, rest = (path.read_text() if path.exists() else "#!/bin/sh\n").partition("\n")
        script(path, f"{first}\n{line}\n{rest}")
    assert "add this line" not in init(repo) and "warn git hooks" not in repo.mem("doctor")
    return len(steps)


def both_hooks_work(repo):
    link = repo.state / "queue/link..json"
    link.unlink(missing_ok=True)
    repo.write({NOTE: f"<private>{repo.read('a')}</private>\n"})
    repo.git("add", NOTE)
    said = commit(repo)
    assert said.count("adds <private> text") == 1 and link.exists()
    return said


def test_warnings(shop):
    assert "Installed git's pre-commit hook" in init(shop) and "nothing changed" in init(shop)
    assert shop.mem("doctor").count("ok   git hooks") == 2
    assert commit(shop).count(STALE) == 1 and STALE not in commit(shop)
    os.utime(shop.state / "nudged/commit", (0, 0))
    assert commit(shop, "--no-verify").count(STALE) == 1
    os.utime(shop.state / "nudged/commit", (0, 0))
    assert not (shop.state / "locks/worker").exists()
    assert STALE not in commit(shop, MB_DRIFT_WARN_COMMITS="9")
    shop.write({NOTE: "one\n<private>\nwalrus\n</private>\n"})
    shop.git("add", ".")
    said = commit(shop)
    assert f"{NOTE}:2 adds <private>" in said and "walrus" not in said and STALE not in said
    shop.write({NOTE: "zero\none\n<private>\nwalrus\npelican\n</private>\n"})
    assert f"{NOTE}:5 adds <private>" in commit(shop, "--", NOTE)
    shop.write({NOTE: shop.read(NOTE) + "public\n"})
    assert "MEMORY BANK" not in commit(shop, "-a")
    shop.write({NOTE: "<PRIVATE>seal"})
    assert "MEMORY BANK" not in commit(shop, "-a", GITMEM_BANK_COMMIT="1")
    side = shop.worktree("side")
    side.write({NOTE: "<PRIVATE>otter"})
    assert f"{NOTE}:1 adds <private>" in commit(side, "-a")


def test_no_wait_on_stdin_and_no_write_under_capture_off(repo):
    before = sorted(repo.state.rglob("*"))
    env = repo.env | {"MB_SESSION_CAPTURE": "off", "MB_DRIFT_WARN_COMMITS": "0"}
    for event in ("pre-commit", "post-commit"):
        pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(["git-mem", "hook", "git", event], cwd=repo.root, env=env, **pipes) as hook:
            assert hook.wait(60) == 0 and hook.stderr.read() == b""
    assert sorted(repo.state.rglob("*")) == before


def test_a_commit_is_silent_once_gitmem_is_gone(shop):
    init(shop)
    for path in (shop.root / ".git/config", *shop.root.glob(".git/hooks/*-commit")):
        path.write_text(path.read_text().replace(os.path.dirname(sys.executable), "/gone"))
    assert commit(shop, "-q") == "" and "warn git hooks" in shop.mem("doctor")
    init(shop)
    assert STALE in commit(shop)


def test_the_users_hooks_keep_their_name_neighbours_and_verdict(shop):
    hooks = shop.root / ".git/hooks"
    script(hooks / "verdict.py", "import os\nCODE = int(os.environ.get('CODE', 0))\n", 0o600)
    script(hooks / "pre-commit", f"#!{sys.executable} -B\nimport verdict\nraise SystemExit(verdict.CODE)\n")
    script(shop.root / "dispatch", '#!/bin/sh\n. "$(dirname "$0")/words"\necho "$word $(basename "$0") $*"\n')
    script(hooks / "words", "word=mine\n", 0o644)
    (hooks / "post-commit").symlink_to("../../dispatch")
    before = hook_files(shop)
    init(shop)
    assert "mine post-commit \n" in both_hooks_work(shop)
    assert "mine post-commit x y" in shop.run("git", "hook", "run", "post-commit", "--", "x", "y").stderr
    commit(shop, code=1, CODE="7")
    shop.mem("uninstall")
    assert hook_files(shop) == before and "[hook" not in shop.read(".git/config")


@only_wrapper
def test_a_second_hook_and_appended_lines_are_kept(shop):
    hooks = shop.root / ".git/hooks"
    script(hooks / "pre-commit", "#!/bin/sh\necho first\n")
    init(shop)
    script(hooks / "pre-commit", "#!/bin/sh\necho second\n")
    script(hooks / "post-commit", (hooks / "post-commit").read_text() + "echo third\n")
    assert "Merge your two hooks" in init(shop) and "third" in commit(shop)
    assert "Kept your" in shop.mem("uninstall")
    assert commit(shop, "-q") == "second\nthird\n" and "first" in shop.read(
        ".git/hooks/pre-commit.before-gitmem"
    )


@only_wrapper
def test_a_newer_git_takes_over_from_the_wrapper(shop):
    script(shop.root / ".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n", 0o644)
    before = hook_files(shop)
    init(shop)
    both_hooks_work(shop)
    assert "git config hook.gitmem-pre-commit" in init(use_git(shop, config_hooks=True))
    both_hooks_work(shop)
    assert hook_files(shop) == before


@pytest.mark.parametrize("manager", ["husky", "lefthook", "global hooksPath"])
@pytest.mark.slow
def test_beside_a_hook_manager(shop, manager):
    if manager == "husky":
        shop.write({".husky/pre-commit": "echo mine\n"})
        install = ["husky"]
    elif manager == "lefthook":
        shop.write({"lefthook.yml": "pre-commit:\n  commands:\n    own:\n      run: echo mine\n"})
        install = ["lefthook", "install"]
    else:
        script(shop.home / "hooks/pre-commit", "#!/bin/sh\necho mine\n")
        install = ["git", "config", "--global", "core.hooksPath", shop.home / "hooks"]
    if install[0] == manager:
        node_tool(shop, manager)
    shop.run(*install)
    shop.commit()
    before = hook_files(shop), shop.git("status", "--porcelain", "--", ":!.memory-bank")
    said = init(shop)
    assert shop.git("status", "--porcelain", "--", ":!.memory-bank") == before[1]
    assert bool(follow_steps(shop, said)) == (shop.kind == "wrapper")
    shop.run(*install)
    assert "mine" in both_hooks_work(shop)
    shop.mem("uninstall")
    said = commit(shop)
    assert "mine" in said and STALE not in said and hook_files(shop) == before[0]


@pytest.mark.parametrize("first", ["pre-commit", "gitmem"])
@pytest.mark.slow
def test_beside_the_pre_commit_framework(shop, first):
    own = "{id: own, name: framework, entry: 'true', language: system, always_run: true}"
    shop.commit({".pre-commit-config.yaml": f"repos: [{{repo: local, hooks: [{own}]}}]\n"})
    script(shop.root / ".git/hooks/pre-commit", "#!/bin/sh\necho mine\n")
    if first == "pre-commit":
        shop.run("pre-commit", "install")
    init(shop)
    shop.run("pre-commit", "install")
    said = both_hooks_work(shop)
    assert "mine" in said and "framework" in said and "nothing changed" in init(shop)
    shop.mem("uninstall")
    assert shop.read(".git/hooks/pre-commit.legacy") == "#!/bin/sh\necho mine\n"
    assert not list(shop.root.glob(".git/**/*before-gitmem"))


@only_wrapper
@pytest.mark.slow
def test_the_published_pre_commit_hooks_need_no_init(shop, make_repo):
    source = make_repo(name="source")
    revision = source.commit({".pre-commit-hooks.yaml": (CHECKOUT / ".pre-commit-hooks.yaml").read_text()})
    entry = (
        f"{{repo: '{source.root}', rev: '{revision}', hooks: [{{id: gitmem}}, {{id: gitmem-post-commit}}]}}"
    )
    shop.commit({".pre-commit-config.yaml": f"repos: [{entry}]\n"})
    shop.run("pre-commit", "install", "-t", "pre-commit", "-t", "post-commit")
    assert commit(shop).count(STALE) == 1 and os.listdir(shop.state) == ["nudged"]
