"""Team sync through a bare remote, and forgetting."""

import json
import subprocess

import pytest
from harness import code

from gitmem.base import layout
from gitmem.base.text import checksum

REDIS = "Cache the product pages in Redis"
QUESTION = "How do we cache the product pages in Redis?"


@pytest.fixture
def remote(repo):
    path = repo.root.with_name("remote.git")
    repo.git("init", "-q", "--bare", "-b", "main", path)
    repo.git("remote", "add", "origin", path)
    repo.git("push", "-q", "-u", "origin", "main")
    return repo.at(path)


@pytest.fixture
def join(repo, remote):
    clones = []

    def joined(name):
        clones.append(repo.clone(remote.root, name))
        clones[-1].mem("init", "--agent", "none", "--no-import")
        return clones[-1]

    yield joined
    for clone in clones:
        clone.mem("flush", code=None)


def published(remote):
    """All that the remote keeps once it has dropped what no ref names."""
    remote.git("gc", "-q", "--prune=now")
    return remote.git("cat-file", "--batch-all-objects", "--batch")


def test_a_chat_a_squash_merge_and_a_revert_across_three_clones(repo, remote, join):
    repo.git("checkout", "-q", "-b", "cache")
    chat = repo.build(REDIS, "cache.py", code("redis"), "Redis, because every server shares it.")
    repo.commit(message="Add the cache")
    repo.git("push", "-q", "origin", "cache")
    repo.mem("sync", "--yes")

    second = repo.clone(remote.root, "second")
    second.git("merge", "-q", "--squash", "origin/cache")
    squash = second.commit(message="Cache pages (#12)")
    second.git("push", "-q", "origin", "main", ":cache")

    third = join("third")
    assert "Received 1 session" in third.mem("sync", "--fetch")
    (found,) = third.json("why", "cache.py:3")
    assert (found["session"], found["author"], found["commits"], found["fate"]) == (
        chat.id,
        "Dev",
        [squash],
        "present",
    )
    third.git("revert", "--no-edit", "HEAD")
    assert "[reverted] Dev: " in third.mem("recall", "redis")
    third.git("push", "-q")

    repo.git("checkout", "-q", "main")
    repo.git("pull", "-q", "--prune")
    repo.mem("flush")
    assert "[reverted]" in repo.chat().ask(QUESTION)


def test_a_plain_fetch_brings_a_fate_up_to_date(repo, join):
    other = join("other")
    other.git("checkout", "-q", "-b", "cache")
    other.build(REDIS, "cache.py", code("redis"))
    other.commit(message="Add the cache")
    other.mem("sync", "--yes")
    repo.mem("sync", "--fetch")
    assert repo.recall("redis")[0]["fate"] == "no-commit"
    other.git("push", "-q", "origin", "cache")
    repo.git("fetch", "-q")
    assert repo.recall("redis")[0]["fate"] == "other-branch"


def test_the_first_sync_asks_and_nothing_private_leaves(repo, remote):
    secret = "ghp_" + "a1B2" * 9
    chat = repo.chat().turn(
        f"Read {repo.home}/plans.txt with {secret} <private>salary</private>",
        env={"MB_REDACT_SECRETS": "off"},
    )
    chat.turn("The merger is next week")
    chat.hand_edit("merger is next week", "<private>merger</private> is next week")
    repo.remember("A deleted walrus").file.unlink()
    repo.mem("import", repo.chat().user("An imported giraffe").reply("Done.").transcript)
    config = repo.git("config", "--get-regexp", "^remote")

    asked = repo.run("git", "mem", "sync", code=1)
    assert "This sends 1 session" in asked.stdout and "--yes" in asked.stderr
    repo.mem("sync", "--fetch")
    assert "gitmem" not in remote.git("for-each-ref")
    assert "--all" in repo.mem("sync", "--yes")
    sent = published(remote)
    assert "~/plans.txt" in sent
    assert not [
        text for text in (secret, "salary", "merger", "walrus", "giraffe", str(repo.home)) if text in sent
    ]
    assert "Nothing new" in repo.mem("sync")
    repo.refusal("sync", "--all")
    repo.mem("sync", "--all", "--yes")
    assert "giraffe" in published(remote) and repo.git("config", "--get-regexp", "^remote") == config
    assert remote.git("for-each-ref", "--format=%(refname)", "refs/gitmem").startswith("refs/gitmem/shared/")


def test_teammates_are_injected_only_on_request_and_never_republished(repo, remote, join):
    chat, other = repo.remember(REDIS, "Pages expire after ten minutes."), join("other")
    repo.mem("sync", "--yes")
    assert "Published 0 sessions" in other.mem("sync", "--yes", "--all")
    assert other.found("redis") == [chat.id] and "author: Dev" in other.mem("show", chat.id)
    assert other.chat().ask(QUESTION) == "" and REDIS not in other.chat().start()
    other.mem("config", "set", "injectTeam", "on")
    assert "Dev: " in other.chat().ask(QUESTION) and REDIS in other.chat().start()
    assert not chat.files[0].is_relative_to(other.root) and not list(other.sessions.glob("2*.md"))


def test_two_clones_sync_at_once_with_notes(repo, remote, join):
    clones, chats = [repo, join("other")], []
    for clone, word in zip(clones, ("redis", "queue"), strict=True):
        clone.mem("config", "set", "notes", "on")
        chats.append(clone.build(f"Add {word}", f"{word}.py", code(word)))
        clone.commit(message="Add it")
    runs = [subprocess.Popen(["git", "mem", "sync", "--yes"], cwd=c.root, env=c.env) for c in clones]
    assert [run.wait() for run in runs] == [0, 0]
    assert all(chat.id in remote.git("grep", "", "refs/notes/gitmem") for chat in chats)
    for clone in clones:
        clone.mem("sync")
        assert sorted(clone.found("redis queue")) == sorted(chat.id for chat in chats)
        assert all(chat.id in clone.git("grep", "", "refs/notes/gitmem") for chat in chats)


def test_a_purge_names_what_stays_published_and_ends_the_consent(repo, remote):
    repo.remember("Feed the walrus")
    repo.mem("sync", "--yes")
    ref = repo.mem("uninstall", "--purge", "--yes").partition("git push REMOTE --delete ")[2].split()[0]
    repo.git("push", "-q", "origin", "--delete", ref)
    assert "walrus" not in published(remote) and "gitmem" not in repo.git("config", "--local", "--list")
    repo.init().remember("Groom the giraffe")
    assert "no terminal" in repo.refusal("sync")


def test_the_owner_forgets_everywhere(repo, remote, join):
    repo.mem("config", "set", "notes", "on")
    chat, other = repo.build("Feed the walrus", "zoo.py", code("zoo")), join("other")
    repo.commit(message="Add it")
    kept = repo.remember("Groom the giraffe")
    repo.mem("sync", "--yes")
    other.mem("sync", "--fetch")
    assert "no terminal" in repo.refusal("forget", "walrus")
    assert "transcript" in repo.mem("forget", "walrus", "--yes")
    repo.mem("sync")
    other.mem("sync", "--fetch")
    chat.turn("More about the walrus")
    assert "walrus" not in published(remote)
    for clone in (repo, other):
        clone.mem("import", chat.transcript)
        clone.mem("restore")
        clone.mem("flush")
        clone.git("gc", "-q", "--prune=now")
        assert clone.found("walrus giraffe") == [kept.id] and clone.places_holding("walrus") == []


def test_anyone_else_only_hides_it(repo, join):
    chat, other, third = repo.remember("Feed the walrus"), join("other"), join("third")
    repo.mem("sync", "--yes")
    other.mem("sync", "--fetch")
    assert "only hidden" in other.mem("forget", "--id", chat.id[:8], "--yes")
    for clone in (other, repo, third, other):
        clone.mem("sync", "--yes")
    assert (other.found("walrus"), repo.found("walrus"), third.found("walrus")) == ([], [chat.id], [chat.id])


def test_removed_text_and_deleted_sessions_are_withdrawn(repo, remote, join):
    edited, deleted, other = (
        repo.remember("Feed the walrus fish"),
        repo.remember("Groom the giraffe"),
        join("other"),
    )
    repo.mem("sync", "--yes")
    other.mem("sync", "--fetch")
    edited.hand_edit("walrus ", "")
    repo.mem("sync")
    assert "walrus" not in published(remote)
    deleted.file.unlink()
    repo.mem("sync")
    assert "dropped 1" in other.mem("sync", "--fetch")
    assert other.found("walrus giraffe") == [] and other.found("fish") == [edited.id]
    assert "giraffe" not in published(remote) and other.places_holding("walrus", objects=False) == []


def test_a_fetched_ref_is_not_trusted(repo, remote, join):
    chat, other = repo.remember("Feed the walrus"), join("other")
    repo.mem("sync", "--yes")
    for name, files in {
        "future": {"version": "2\n"},
        "odd": {
            "version": "1\n", "sessions/.hidden.md": "x", "sessions/a/b.md": "x", "hooks/post-commit": "x",
            "sessions/huge.md": "x" * (9 << 20), "sessions/broken.md": "<!-- gitmem [] -->\n", f"forgotten/{chat.id}": "",
        },
    }.items():  # fmt: skip
        stream = f"commit refs/gitmem/shared/{name}\ncommitter A <a@example.invalid> 1 +0000\ndata 0\n"
        stream += "".join(
            f"M 100644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items()
        )
        remote.git("fast-import", "--quiet", stdin=stream)
    for clone in (other, repo):
        said = clone.run("git", "mem", "sync", "--fetch").stderr
        assert all(
            text in said for text in ("newer gitmem", ".hidden", "a/b.md", "hooks/", "8 MB", "damaged")
        )
        assert clone.found("walrus") == [chat.id]


def test_offline_or_rejected_it_loses_nothing(repo, remote, join):
    chat, other = repo.remember("Feed the walrus"), join("other")
    assert "no remote 'nowhere'" in repo.refusal("sync", "nowhere")
    away = remote.root.rename(remote.root.with_name("away"))
    assert "cannot fetch" in repo.refusal("sync", "--yes")
    away.rename(remote.root)
    remote.write({"hooks/pre-receive": "#!/bin/sh\necho closed today\nexit 1\n"})
    (remote.root / "hooks/pre-receive").chmod(0o755)
    assert "closed today" in repo.refusal("sync", "--yes")
    (remote.root / "hooks/pre-receive").unlink()
    repo.mem("sync")
    other.mem("sync", "--fetch")
    assert other.found("walrus") == [chat.id]


def test_a_copied_clone_publishes_under_its_own_id(repo, remote):
    repo.remember("Feed the walrus")
    repo.mem("sync", "--yes")
    repo.mem("flush")
    repo.run("cp", "-a", repo.root, repo.root.with_name("copy"))
    copy = repo.at(repo.root.with_name("copy"))
    copy.mem("sync")
    assert len(remote.git("for-each-ref", "refs/gitmem").splitlines()) == 2 and len(copy.found("walrus")) == 1


def noted(clone):
    return clone.git("grep", "", "refs/notes/gitmem", code=None)


def test_hiding_a_teammates_session_hides_its_note(repo, join):
    chat, other = repo.build("Feed the walrus", "zoo.py", code("zoo")), join("other")
    repo.commit()
    for clone in (repo, other):
        clone.mem("config", "set", "notes", "on")
        clone.mem("sync", "--yes")
    assert "walrus" in noted(other)
    other.mem("forget", "--id", chat.id, "--yes")
    assert "walrus" not in noted(other)
    other.mem("sync")
    repo.mem("sync")
    assert "walrus" not in noted(other) and "walrus" in noted(repo)


def test_notes_that_were_switched_off_still_lose_what_is_taken_back(repo, remote, join):
    other, chats = join("other"), []
    for word in ("walrus", "giraffe", "okapi"):
        chats.append(repo.build(f"Feed the {word}", f"{len(chats)}.py", code(f"zoo{len(chats)}")))
        repo.commit()
    for clone in (repo, other):
        clone.mem("config", "set", "notes", "on")
        clone.mem("sync", "--yes")
        clone.mem("config", "set", "notes", "off")
    repo.mem("forget", "--id", chats[0].id, "--yes")
    chats[1].hand_edit("giraffe", "animal")
    repo.build("Feed the lemur", "new.py", code("new"))
    repo.commit()
    for clone in (repo, other):
        clone.mem("sync")
    for clone in (remote, repo, other):
        kept = published(clone)
        assert "walrus" not in kept and "giraffe" not in kept
        assert "okapi" in noted(clone) and "lemur" not in noted(clone)


def test_fetched_notes_carry_no_control_characters_or_secrets(repo, remote):
    secret = "ghp_" + "a1B2" * 9
    repo.git("notes", "--ref=theirs", "add", "-m", f"gitmem-v1 session abc (A)\n  plain \x1b[2J {secret}")
    repo.git("push", "-q", "origin", "refs/notes/theirs:refs/notes/gitmem")
    repo.mem("config", "set", "notes", "on")
    repo.mem("sync", "--fetch")
    assert "plain" in noted(repo) and "\x1b" not in noted(repo) and secret not in noted(repo)


def test_a_turn_that_a_teammate_took_back_loses_its_links(repo, join):
    chat = repo.build("Feed the walrus", "zoo.py", code("zoo"), "Fed it.").turn("And the giraffe?")
    commit = repo.commit()
    repo.git("push", "-q")
    repo.mem("sync", "--yes")
    other = join("other")
    other.mem("sync", "--fetch")
    assert other.json("show", chat.id)["commits"] == [commit]
    chat.hand_edit("## Live log\n", "## Live log\n<private>")
    chat.hand_edit("Fed it.\n", "Fed it.</private>\n")
    repo.mem("sync")
    other.mem("sync", "--fetch")
    assert other.json("show", chat.id)["commits"] == []


def test_a_home_path_glued_to_an_option_stays_here(repo, remote):
    repo.remember(f"Build with -I{repo.home}/include -L/home/alice/lib and see src/home/page.tsx")
    repo.mem("sync", "--yes")
    assert "-I~/include -L~/lib and see src/home/page.tsx" in published(remote)


def test_a_second_remote_is_shown_what_it_will_get(repo, remote):
    repo.remember("Feed the walrus")
    repo.mem("sync", "--yes")
    repo.git("init", "-q", "--bare", "../public.git")
    repo.git("remote", "add", "public", "../public.git")
    assert "walrus" in repo.run("git", "mem", "sync", "public", code=1).stdout


def test_a_moved_clone_is_told_what_its_old_ref_still_holds(repo, remote):
    chat = repo.remember("Feed the walrus")
    repo.mem("sync", "--yes")
    repo.mem("flush")
    old = remote.git("for-each-ref", "--format=%(refname)", "refs/gitmem").strip()
    moved = repo.at(repo.root.rename(repo.root.with_name("moved")))
    moved.mem("forget", "--id", chat.id, "--yes")
    assert f"git push origin --delete {old}" in moved.run("git", "mem", "sync").stderr
    moved.git("push", "-q", "origin", "--delete", old)
    assert moved.run("git", "mem", "sync").stderr == "" and "walrus" not in published(remote)


def test_a_deleted_chat_that_goes_on_leaves_no_old_text(repo, remote):
    chat = repo.remember("Feed the walrus")
    repo.mem("sync", "--yes")
    chat.file.unlink()
    chat.turn("Groom the giraffe")
    repo.mem("sync")
    assert "walrus" not in published(remote) and "giraffe" in published(remote)


def bare(repo, name):
    repo.git("init", "-q", "--bare", repo.root.with_name(name))
    return repo.at(repo.root.with_name(name))


def test_every_push_url_is_named_and_a_new_one_is_asked_about(repo, remote):
    repo.mem("config", "set", "notes", "on")
    chat = repo.build("Feed the walrus", "zoo.py", code("zoo"))
    repo.commit()
    repo.mem("sync", "--yes")
    second = bare(repo, "a=second.git")
    repo.git("remote", "set-url", "--add", "origin", second.root)
    asked = repo.run("git", "mem", "sync", code=1).stdout
    assert str(remote.root) in asked and str(second.root) in asked and second.git("for-each-ref") == ""
    repo.mem("sync", "--yes")
    assert "walrus" in noted(second) and "Nothing new" in repo.mem("sync")

    repo.mem("forget", "--id", chat.id, "--yes")
    away = remote.root.rename(remote.root.with_name("away"))
    repo.git("config", "--replace-all", "remote.origin.url", second.root)
    repo.git("config", "--add", "remote.origin.url", remote.root)
    assert f"cannot push to origin at {remote.root};" in repo.refusal("sync")
    assert "walrus" not in published(second)
    away.rename(remote.root)
    repo.mem("sync")
    assert "walrus" not in published(remote)


@pytest.mark.parametrize("how", ["pushurl", "pushInsteadOf", "insteadOf", "two pushurls"])
def test_only_the_url_that_git_would_push_to_is_named_and_written(repo, remote, how):
    fork, decoy = bare(repo, "fork.git"), bare(repo, "decoy.git")
    repo.remember("Feed the walrus")
    repo.mem("sync", "--yes")
    if "pushurl" in how:
        repo.git("remote", "set-url", "--push", "origin", fork.root)
    else:
        repo.git("config", f"url.{fork.root}.{how}", remote.root)
    if how == "two pushurls":
        repo.git("remote", "set-url", "--push", "--add", "origin", bare(repo, "third.git").root)
    # Git rewrites a URL once, and a pushurl not by this rule.
    repo.git("config", f"url.{decoy.root}.pushInsteadOf", fork.root)
    assert str(fork.root) in repo.run("git", "mem", "sync", code=1).stdout
    for word in ("giraffe", "okapi"):
        repo.remember(f"Groom the {word}")
        repo.mem("sync", "--yes")
        assert word in published(fork) and word not in published(remote)
    assert decoy.git("for-each-ref") == ""


def test_a_url_that_is_no_longer_pushed_to_is_named_if_it_holds_forgotten_text(repo, remote):
    chat = repo.remember("Feed the walrus")
    repo.mem("sync", "--yes")
    repo.git("remote", "set-url", "--push", "origin", bare(repo, "fork.git").root)
    repo.mem("forget", "--id", chat.id, "--yes")
    assert f"git push {remote.root} --delete" in repo.run("git", "mem", "sync", "--yes").stderr


def back_up(repo):
    """Return a function that swaps the clone with a copy of it as it is now, at the same path."""
    repo.mem("flush")
    other, moving = repo.root.with_name("backup"), repo.root.with_name("moving")
    repo.run("cp", "-a", repo.root, other)

    def swap():
        repo.mem("flush")
        repo.root.rename(moving)
        other.rename(repo.root)
        moving.rename(other)

    return swap


def test_a_restored_clone_undoes_nothing_that_it_published_since(repo, remote, join):
    words = ("walrus", "giraffe", "okapi", "lemur")
    edited, deleted, forgotten, longer = (repo.remember(f"Feed the {word}") for word in words)
    repo.mem("sync", "--yes")
    swap = back_up(repo)
    edited.hand_edit("walrus", "animal")
    deleted.file.unlink()
    repo.mem("forget", "--id", forgotten.id, "--yes")
    longer.turn("Groom the quokka")
    newer = repo.remember("Wash the pelican")
    repo.mem("sync")
    swap()
    assert "restored from a backup" in repo.mem("sync") and "Nothing new" in repo.mem("sync")
    assert repo.found("pelican") == [newer.id] and repo.found("okapi") == []
    assert "pelican" not in repo.chat().start()

    edited.turn("Count the penguins")
    longer.hand_edit("lemur", "ape")
    repo.remember("Brush the zebra")
    repo.mem("sync")
    swap()
    repo.mem("sync")
    other = join("other")
    other.mem("sync", "--fetch")
    assert not [word for word in words if word in published(remote)]
    assert all(other.found(word) for word in ("animal", "quokka", "pelican", "penguins", "zebra"))

    swap()
    repo.mem("forget", "--id", newer.id, "--yes")
    repo.mem("sync")
    assert "pelican" not in published(remote)


def test_a_second_remote_that_is_behind_is_no_twin(repo, remote):
    public = bare(repo, "public.git")
    repo.git("remote", "add", "public", public.root)
    chat = repo.remember("Feed the walrus")
    repo.mem("sync", "public", "--yes")
    chat.file.unlink()
    repo.remember("Groom the giraffe")
    repo.mem("sync", "origin", "--yes")
    said = repo.mem("sync", "public")
    assert "backup" not in said and "Published 1 session, and withdrew 1" in said
    assert "walrus" not in published(public) and "giraffe" in published(public)


def test_its_own_ref_in_a_newer_format_is_left_alone(repo, remote):
    repo.mem("sync", "--yes")
    ref = remote.git("for-each-ref", "--format=%(refname)", "refs/gitmem").strip()
    remote.git("update-ref", ref, newer := commit_of(remote, {"version": "2\n"}))
    assert "upgrade gitmem" in repo.refusal("sync") and remote.git("rev-parse", ref).strip() == newer


def commit_of(remote, files, folders=""):
    rows = (
        f"100644 blob {remote.git('hash-object', '-w', '--stdin', stdin=text).strip()}\t{name}\n"
        for name, text in files.items()
    )
    return remote.git(
        "commit-tree", "-m", "x", remote.git("mktree", stdin="".join(rows) + folders).strip()
    ).strip()


def test_folders_that_repeat_without_end_are_skipped(repo, remote):
    repo.mem("config", "set", "notes", "on")
    commit = commit_of(remote, {"a.md": "x"})
    for _ in range(12):
        tree = remote.git("rev-parse", f"{commit}^{{tree}}").strip()
        commit = commit_of(
            remote, {"version": "1\n"}, "".join(f"040000 tree {tree}\t{n}\n" for n in range(10))
        )
    for ref in ("refs/gitmem/shared/abc", "refs/notes/gitmem"):
        remote.git("update-ref", ref, commit)
    chat = repo.remember("Feed the walrus")
    assert repo.run("git", "mem", "sync", "--yes").stderr.count("folders repeat") == 2
    repo.mem("forget", "--id", chat.id, "--yes")


@pytest.mark.parametrize("roles", [(layout.CACHE, layout.SCRATCH), ()])
def test_removed_text_leaves_the_remote_whatever_was_deleted_here(repo, remote, roles):
    chat = repo.remember("Feed the walrus fish", "We chose cod.").end()
    repo.mem("sync", "--yes")
    chat.hand_edit("walrus ", "")
    repo.mem("flush")
    names = [name for _, name, role, _ in layout.TABLE if role in roles] or [layout.EDITED, layout.PUBLISHED]
    repo.run("rm", "-rf", *(repo.state / name for name in names))
    for ref in repo.git("for-each-ref", "--format=%(refname)", "refs/gitmem").split():
        repo.git("update-ref", "-d", ref) if roles else None
    repo.mem("sync")
    assert "walrus" not in published(remote) and "fish" in published(remote)
    repo.mem("update")
    assert chat.id[:8] in repo.read(".memory-bank/progress.md")


def test_a_teammates_repetitive_session_stays_in_proportion(repo, remote):
    """At these sizes, a quadratic step would take hours or fill the disk."""
    text = f"---\nsession_id: k\nbranch: {'b' * 100_000}\n---\n## Live log\n"
    text += '- 09:00 — User: "walrus"\n' * 3000 + "\n" * 500_000 + f"## Summary\nwalrus{' ' * 500_000}fed\n"
    ledger = json.dumps({"checksum": checksum(text), "agent": "claude", "author": "Mate", "turns": {}})
    stored = f"<!-- gitmem {ledger} -->\n{text}"
    folder = remote.git("rev-parse", commit_of(remote, {"k.md": stored, "l.md": stored}) + "^{tree}").strip()
    commit = commit_of(remote, {"version": "1\n"}, f"040000 tree {folder}\tsessions\n")
    remote.git("update-ref", "refs/gitmem/shared/abc", commit)
    assert "repeats another session" in repo.run("git", "mem", "sync", "--fetch").stderr
    (hit,) = repo.recall("walrus")
    assert len(hit["id"]) < 30 and "walrus" in repo.mem("show", hit["id"])
    assert (repo.state / layout.INDEX).stat().st_size < 10 * len(text)


def test_another_remote_that_still_has_forgotten_text_is_named(repo, remote):
    def warnings():
        return repo.run("git", "mem", "sync").stderr

    repo.git("init", "-q", "--bare", "../second.git")
    repo.git("remote", "add", "second", "../second.git")
    chat = repo.remember("Feed the walrus")
    repo.mem("sync", "--yes")
    repo.mem("sync", "second", "--yes")
    chat.turn(REDIS)
    assert warnings() == ""
    repo.mem("forget", "--id", f"{chat.id}:1", "--yes")
    assert "git mem sync second" in warnings()
    repo.mem("sync", "second")
    assert warnings() == "" and "walrus" not in published(repo.at(repo.root.with_name("second.git")))
