"""Everything that gitmem writes is declared in base/layout.py."""

from fnmatch import fnmatch

from harness import code

from gitmem.base import layout

PLAN = "---\nstatus: in_progress\n---\n# Checkout\n\n<!-- mb-stage:1 -->\n### Stage 1: Cart\n- [ ] Totals add up\n"


def declared_beside(name):
    """Return all the names that the table declares under the same root as this one."""
    (root,) = {root for root, other, *_ in layout.TABLE if other == name}
    return {other.rstrip("/") for other_root, other, *_ in layout.TABLE if other_root == root}


def is_covered(name, declared):
    """A declared folder covers what is in it, and a database covers the two files that SQLite adds."""
    name = name.removesuffix("-wal").removesuffix("-shm")
    return any(fnmatch(name, other) or name.startswith(f"{other}/") for other in declared)


def undeclared(repo):
    per_worktree = declared_beside(layout.MANIFEST)
    roots = {
        repo.root / layout.BANK: declared_beside(layout.PROGRESS),
        repo.state: declared_beside(layout.STORE) | per_worktree,
        repo.home / ".local/share/gitmem": declared_beside(layout.MEMORIES),
    } | dict.fromkeys(repo.root.glob(f".git/worktrees/*/{layout.STATE}"), per_worktree)
    found = [
        path
        for root, declared in roots.items()
        for path in root.rglob("*")
        if path.is_file() and not is_covered(str(path.relative_to(root)), declared)
    ]
    # The row for the session folder stands only for the copies of sessions, whose names begin with a date.
    beside_copies = declared_beside(layout.COPIES) - {layout.COPIES} | {f"{layout.COPIES}/[0-9]*.md"}
    found += [
        path
        for path in repo.sessions.glob("*")
        if not is_covered(f"{layout.COPIES}/{path.name}", beside_copies)
    ]
    refs = repo.git("for-each-ref", "--format=%(refname)", "refs/gitmem", "refs/notes").split()
    return {
        *map(str, found),
        *(ref for ref in refs if not is_covered(ref, declared_beside(layout.LOCAL_REF))),
    }


def test_a_varied_use_writes_only_what_is_declared(repo, model):
    found = set()

    def look(*repos):
        """Some files last only until the next step."""
        for each in repos:
            each.mem("flush")
            found.update(undeclared(each))

    repo.mem("init", "--agent", "claude")
    repo.mem("config", "set", "notes", "on")
    repo.git("init", "-q", "--bare", "-b", "main", "../remote.git")
    repo.git("remote", "add", "origin", repo.root.with_name("remote.git"))
    repo.git("push", "-q", "-u", "origin", "main")
    repo.pin("Indent with tabs")
    built = repo.build("Cache the pages in Redis", "cache.py", code("redis"))
    repo.git("add", "cache.py")
    repo.git("commit", "-qm", "Add the cache", MB_DRIFT_WARN_COMMITS="0")
    built.end()
    chat = repo.chat()
    chat.start()
    chat.ask("Remember that we cache the pages in Redis")
    chat.turn("Always use pnpm here.").turn("Hide the quagga", env={"MB_EPHEMERAL": "1"})
    repo.run("git-mem", "hook", "claude", "Stop", stdin="not JSON")
    look(repo)

    repo.mem("sync", "--yes")
    teammate = repo.clone(repo.root.with_name("remote.git"), "teammate")
    teammate.mem("init", "--agent", "none")
    teammate.mem("sync", "--yes")
    built.hand_edit("the pages", "everything")
    repo.mem("forget", "--yes", "--id", chat.id)
    (repo.state / layout.STORE / "sessions/damaged.md").write_bytes(b"\0")
    repo.mem("doctor", "--fix", code=None)
    look(repo, teammate)

    side = repo.worktree("side")
    side.remember("Feed the walrus").end()
    for each in (repo, side):
        each.commit({".memory-bank/plans/2026-01-05_checkout.md": PLAN})
        each.mem("work")
        each.mem("done", "-m", "Planned the checkout")
        each.mem("commit")
    look(repo)
    assert found == set(), "declare these in gitmem/base/layout.py"


def test_the_check_sees_a_stray_in_each_place(repo):
    strays = [repo.state / "stray", repo.sessions / "stray", repo.home / ".local/share/gitmem/stray"]
    repo.write(dict.fromkeys(strays, ""))
    repo.git("update-ref", "refs/gitmem/stray", "HEAD")
    assert undeclared(repo) == {*map(str, strays), "refs/gitmem/stray"}
