"""Links between sessions and commits, `why`, fates, and the mirror in git notes."""

import fcntl
import subprocess
import time

import pytest
from harness import code
from repository_kinds import KINDS, repository_of

REDIS = "Cache the product pages in Redis"


def built(repo, word="redis", prompt=REDIS):
    chat = repo.build(prompt, f"{word}.py", code(word), f"Chose {word}, because it is shared.")
    return chat, repo.commit({f"{word}.py": code(word)}, f"Add {word}")


def state(repo, chat):
    found = repo.json("show", chat.id)
    return found["fate"], found["commits"]


def head(repo):
    return repo.git("rev-parse", "HEAD").strip()


def behind(repo, target):
    return [(found["session"], found["relation"]) for found in repo.json("why", target)]


@pytest.mark.parametrize("kind", KINDS)
def test_a_line_leads_to_its_chat(kind, request, make_repo):
    repo = repository_of(kind, request, make_repo)
    repo.mem("init", "--agent", "none", "--no-import")
    chat, commit = built(repo)
    assert state(repo, chat) == ("present", [commit])
    said = repo.mem("why", "redis.py:2")
    assert all(
        text in said for text in (chat.id[:8], REDIS, "because it is shared", commit[:10], "wrote this line")
    )
    assert REDIS in repo.mem("show", said.split()[0]) and f"commit: {commit[:10]} Add redis" in repo.mem(
        "show", chat.id
    )


def test_why_tells_writing_from_working_on_and_follows_renames(repo):
    chat = repo.build(REDIS, "redis.py", code("redis"))
    commit = repo.commit({"redis.py": code("redis") + "added_by_hand = 1\n"})
    (repo.root / "lib é").mkdir()
    repo.git("mv", "redis.py", "lib é/cache.py")
    repo.commit(message="Move it")
    by_hand = repo.commit({"own.py": code("own")})
    assert behind(repo, "lib é/cache.py:1") == [(chat.id, "wrote this line")]
    assert behind(repo, "lib é/cache.py:7") == [(chat.id, "worked on this commit")]
    assert behind(repo, "lib é/cache.py") == [(chat.id, "wrote 6 lines of this file")]
    assert behind(repo, commit[:8]) == [(chat.id, "wrote 6 lines of this commit")]
    assert chat.id[:8] in repo.mem("why", "cache.py:1", cwd=repo.root / "lib é")
    assert state(repo, chat) == ("present", [commit])
    assert behind(repo, "own.py:1") == behind(repo, by_hand) == []
    assert "no recorded session" in repo.mem("why", "own.py:1")
    repo.write({"new.py": "x = 1\n"})
    assert "not committed" in repo.mem("why", "new.py:1")
    assert "has 6 lines" in repo.refusal("why", "own.py:7", code=2)
    for line in ("0", "2-4", "2:5", "9" * 5000):
        assert "line" in repo.refusal("why", f"own.py:{line}", code=2)
    for target in ("--all", "..", "../gone.py", "^HEAD", "lib é"):
        assert "not one file or one commit" in repo.refusal("why", "--", target, code=3)


def test_links_survive_amend_rebase_cherry_pick_and_squash(repo):
    repo.git("checkout", "-q", "-b", "topic")
    chat, first = built(repo)
    assert state(repo, chat) == ("present", [first])
    repo.git("commit", "-q", "--amend", "-m", "Reworded")
    assert state(repo, chat) == ("present", [head(repo)])
    repo.git("checkout", "-q", "main")
    base = repo.commit({"own.py": code("own")})
    assert state(repo, chat)[0] == "other-branch"
    repo.git("rebase", "-q", "main", "topic")
    rebased = head(repo)
    assert state(repo, chat) == ("present", [rebased])
    repo.git("checkout", "-q", "-b", "release", f"{base}~")
    repo.git("cherry-pick", "topic")
    assert set(state(repo, chat)[1]) == {rebased, head(repo)}
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--squash", "topic")
    squash = repo.commit(message="Squashed")
    repo.git("branch", "-q", "-D", "topic", "release")
    assert state(repo, chat) == ("present", [squash])


def test_imported_history_links(plain):
    long_ago = time.time() - 40 * 86400
    chat = plain.chat(when=long_ago).user(REDIS).write("redis.py", code("redis")).reply("Done.")
    plain.git("add", ".")
    plain.git("commit", "-q", "-m", "Speed up the catalogue", f"--date=@{long_ago + 60:.0f}")
    commit = head(plain)
    plain.init().mem("import", chat.transcript)
    assert state(plain, chat) == ("present", [commit])
    assert plain.found("catalogue") == [chat.id]
    for cache in ("links.sqlite", "index.sqlite"):
        (plain.state / cache).write_bytes(b"damaged" * 999)
    assert behind(plain, "redis.py:1") == [(chat.id, "wrote this line")] and plain.found("catalogue") == [
        chat.id
    ]


def test_a_printed_hash_links_but_boilerplate_does_not(repo):
    repo.write({"own.py": code("own")})
    committer = (
        repo.chat().user("Commit my work").shell("git add . && git commit -m Mine").reply("Done.").stop()
    )
    assert state(repo, committer) == ("present", [head(repo)])
    assert behind(repo, "own.py:1") == [(committer.id, "worked on this commit")]
    dropped = repo.build("Try something", "big.py", "import collections\n" + code("tried", 20))
    repo.commit({"big.py": "import collections\n" + code("mine", 20)})
    assert state(repo, dropped) == ("no-commit", []) and behind(repo, "big.py") == []


def test_a_correction_is_linked_as_that_and_gives_the_chat_no_line(repo):
    chat = repo.build(REDIS, "redis.py", code("redis", 30))
    first = repo.commit()
    fix = repo.commit({"redis.py": code("redis", 26) + code("mine", 2)}, "Drop the needless warm-up")
    assert state(repo, chat) == ("present", [first, fix])
    assert behind(repo, fix) == [(chat.id, "wrote 4 lines that this commit corrects")]
    assert behind(repo, "redis.py:27") == []
    assert [row["section"] for row in repo.json("why", f"{first}..")] == ["overwritten", "no-chat"]


@pytest.mark.parametrize(
    "hours, text",
    [
        (3, code("redis", 26)),
        (0, code("redis", 29)),
        (0, code("redis", 10)),
        (0, code("redis", 26) + code("mine", 20)),
    ],
    ids=["late", "one line", "most of the work", "amid other work"],
)
def test_other_changes_to_a_chats_lines_are_no_correction(repo, hours, text):
    chat = repo.build(REDIS, "redis.py", code("redis", 30), when=time.time() - hours * 3600 - 5)
    first = repo.commit()
    repo.commit({"redis.py": text})
    assert state(repo, chat)[1] == [first]


def test_the_latest_turn_wins_a_line(repo):
    earlier = repo.build("First try", "redis.py", code("redis"), when=time.time() - 3600)
    (repo.root / "redis.py").unlink()
    later, commit = built(repo)
    assert (
        behind(repo, commit) == [(later.id, "wrote 6 lines of this commit")] and state(repo, earlier)[1] == []
    )


def test_fates_are_marked_for_the_asking_worktree(repo):
    old = repo.worktree("old")
    kept, _ = built(repo, "kept", "Paginate the invoice export")
    rewritten, _ = built(repo, "legacy", "Throttle the newsletter sender")
    repo.commit({"legacy.py": code("modern")})
    partial, _ = built(repo, "half", "Translate the storefront footer")
    repo.commit({"half.py": code("half", 3)})
    reverted, _ = built(repo)
    repo.git("revert", "--no-edit", "HEAD")
    repo.mem("flush")
    fates = [state(repo, chat)[0] for chat in (kept, rewritten, partial, reverted)]
    assert fates == ["present", "rewritten", "partial", "reverted"]
    assert "[reverted]" in repo.mem("recall", "redis") and "[" not in repo.mem("recall", "invoice")
    assert "[reverted]" in repo.chat().ask("How do we cache the product pages in Redis?")
    marks = [line.partition(" [")[2] for line in repo.chat().start().split("\n") if line.startswith("## ")]
    assert sorted(marks) == ["", "", "reverted]", "rewritten]"]
    assert "[other branch]" in old.chat().ask("How did we paginate the invoice export?")
    repo.git("revert", "--no-edit", "HEAD")
    assert state(repo, reverted)[0] == "present"


def test_a_hook_leaves_out_a_stale_fate(repo):
    built(repo)
    repo.git("revert", "--no-edit", "HEAD")
    repo.mem("flush")
    repo.git("reset", "-q", "--hard", "HEAD~")
    said = repo.chat().ask("How do we cache the product pages in Redis?", env={"MB_EPHEMERAL": "1"})
    assert REDIS in said and "[" not in said


def test_work_that_is_still_there_wins_a_tie(repo):
    kept = repo.build(REDIS, "a.py", code("alpha"), when=time.time() - 200)
    repo.commit(message="Change")
    gone = repo.build(REDIS, "b.py", code("gamma"), when=time.time() - 100)
    repo.commit(message="Change")
    assert repo.found("product pages") == [gone.id, kept.id]
    repo.git("revert", "--no-edit", "HEAD")
    assert repo.found("product pages") == [kept.id, gone.id]


def test_a_private_turn_links_to_nothing(repo):
    chat, _ = built(repo)
    assert behind(repo, "redis.py:1")
    chat.turn("And now?")
    chat.hand_edit("## Live log\n", "## Live log\n<private>")
    chat.hand_edit("it is shared.\n", "it is shared.</private>\n")
    assert behind(repo, "redis.py:1") == []


def test_notes_mirror_summaries(repo, model):
    assert "notes on" in repo.refusal("notes")
    repo.mem("config", "set", "notes", "on")
    chats = [repo.build(f"Add {word}", f"{word}.py", code(word)) for word in ("redis", "queue")]
    commit = repo.commit(message="Add both")
    for chat in chats:
        chat.end()
    repo.mem("flush")
    note = repo.git("log", "-1", "--notes=gitmem", commit)
    assert note.count("Five attempts") == 2 and all(chat.id in note for chat in chats)
    repo.git("update-ref", "-d", "refs/notes/gitmem")
    writers = [subprocess.Popen(["git", "mem", "notes"], cwd=repo.root, env=repo.env) for _ in range(3)]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert repo.git("log", "-1", "--notes=gitmem", commit) == note
    repo.mem("forget", "--id", chats[0].id, "--yes")
    assert (
        chats[0].id not in (note := repo.git("log", "-1", "--notes=gitmem", commit)) and chats[1].id in note
    )


def test_a_reverted_merge_reverts_what_it_brought(repo):
    kept, _ = built(repo, "kept", "Paginate the invoice export")
    repo.git("checkout", "-q", "-b", "topic")
    chat, _ = built(repo)
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "--no-edit", "topic")
    assert state(repo, chat)[0] == "present"
    repo.commit({"kept.py": code("modern")})
    repo.git("revert", "--no-edit", "-m", "1", "HEAD~")
    assert (state(repo, chat)[0], state(repo, kept)[0]) == ("reverted", "rewritten")


@pytest.mark.parametrize("style", ["--no-reference", "--reference"])
def test_a_reverted_revert_brings_the_chat_back(repo, style):
    repo.write({"own.py": code("own")})
    committer = repo.chat().user("Commit it").shell("git add . && git commit -m Mine").reply("Done.").stop()
    for fate in ("present", "reverted", "present"):
        assert state(repo, committer)[0] == fate
        repo.git("revert", "--no-edit", style, "HEAD")
    chat, _ = built(repo)
    for _ in range(2):
        repo.git("revert", "--no-edit", style, "HEAD")
    assert behind(repo, "redis.py:1") == [(chat.id, "wrote this line")]
    repo.commit({"redis.py": code("modern")})
    assert state(repo, chat)[0] == "rewritten"


def test_a_command_in_one_worktree_leaves_the_others_their_marks(repo):
    old = repo.worktree("old")
    chat, _ = built(repo)
    repo.mem("flush")
    assert "[other branch]" in old.mem("recall", "redis")
    repo.git("-c", "core.hooksPath=/dev/null", "commit", "-q", "--amend", "-m", "Reworded")
    assert state(repo, chat)[0] == "present"
    assert "[other branch]" in old.mem("recall", "redis")


def test_a_commit_in_another_worktree_shows_at_once(repo):
    topic = repo.worktree("topic")
    topic.build(REDIS, "redis.py", code("redis"))
    repo.mem("flush")
    topic.commit()
    assert "[other branch]" in repo.mem("recall", "redis")


@pytest.mark.parametrize("name", ["a\u3000b.py", "a\u200cb.py", 'a "b".py', "a\tb.py"])
def test_a_file_with_an_unusual_name_is_present(repo, name):
    chat = repo.build(REDIS, name, code("redis"))
    commit = repo.commit()
    assert state(repo, chat) == ("present", [commit])
    repo.git("mv", name, "moved\u3000here.py")
    repo.commit()
    assert state(repo, chat) == ("present", [commit])


def test_git_settings_change_no_answer(repo):
    for setting in [
        "diff.noprefix=true",
        "color.ui=always",
        "log.showSignature=true",
        "diff.renames=false",
        "core.quotePath=false",
        "i18n.logOutputEncoding=ISO-8859-1",
        "blame.ignoreRevsFile=.git-blame-ignore-revs",
    ]:
        repo.git("config", "--global", *setting.split("="))
    chat = repo.build(REDIS, "redis.py", code("redis"))
    repo.commit(message="Café")
    assert "Café" in repo.mem("show", chat.id)
    assert behind(repo, "redis.py:1") == [(chat.id, "wrote this line")]


def test_a_printed_hash_links_though_it_was_rebased_before_any_linking(repo):
    repo.write({"own.py": code("own")})
    chat = repo.chat().user("Commit it").shell("git add . && git commit -m Mine").reply("Done.")
    repo.write({"more.py": code("more")})
    repo.git("add", ".")
    repo.git("commit", "-q", "--amend", "--no-edit")
    assert state(repo, chat.stop()) == ("present", [head(repo)])


@pytest.mark.parametrize("cut", ["--depth=1", "--filter=blob:none"])
def test_history_that_arrives_later_is_linked(repo, cut):
    chat, commit = built(repo)
    repo.commit({"redis.py": code("redis") + "added_by_hand = 1\n"})
    other, _ = built(repo, "queue", "Send mail from a queue")
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", cut, repo.root.as_uri(), "../cut")
    clone = repo.at(repo.root.with_name("cut"))
    clone.mem("init", "--agent", "none", "--no-import")
    for each in (chat, other):
        clone.run("sed", "-i.old", f"s|{repo.root}|{clone.root}|g", each.transcript)
        clone.mem("import", each.transcript)
    clone.mem("flush")
    if "depth" in cut:
        assert "--unshallow" in clone.mem("why", "README.md:1") and state(clone, chat)[1] == []
    else:
        assert behind(clone, "queue.py:1") == [(other.id, "wrote this line")]
    clone.git(*(("fetch", "-q", "--unshallow") if "depth" in cut else ("blame", "redis.py")))
    assert behind(clone, "redis.py:1") == [(chat.id, "wrote this line")]
    assert state(clone, chat) == ("present", [commit])


def orphan_with(repo, branch, files):
    """Commit the files on a branch with no history, as a tool does, without checking it out."""
    entries = (
        f"100644 blob {repo.run('git', 'hash-object', '-w', '--stdin', stdin=text).stdout.strip()}\t{name}\n"
        for name, text in files.items()
    )
    tree = repo.run("git", "mktree", stdin="".join(entries)).stdout.strip()
    repo.git("branch", branch, commit := repo.git("commit-tree", tree, "-m", "Publish").strip())
    return commit


def test_a_foreign_branch_that_quotes_a_chats_lines_is_not_read(repo):
    chat = repo.build(REDIS, "redis.py", code("redis"))
    quoting = orphan_with(repo, "transcripts", {"prompt.txt": code("redis")})
    assert behind(repo, quoting) == []
    published = orphan_with(repo, "pages", {"redis.py": code("redis")})
    assert behind(repo, published)
    assert state(repo, chat)[1] == [published]


def test_the_project_is_read_while_a_foreign_branch_is_checked_out(repo):
    chat, commit = built(repo)
    orphan_with(repo, "pages", {"index.html": "Hello\n"})
    repo.git("checkout", "-qf", "pages")
    repo.mem("flush")
    (repo.root / ".git/gitmem/links.sqlite").unlink()
    assert state(repo, chat) == ("other-branch", [commit])


def test_a_broken_ref_does_not_stop_linking(repo):
    chat, _ = built(repo)
    (repo.root / ".git/refs/heads/broken").write_text("1" * 40 + "\n")
    assert behind(repo, "redis.py:2") == [(chat.id, "wrote this line")]


def test_a_branch_that_merged_another_project_in_is_read(repo):
    orphan_with(repo, "library", {"library.py": code("library")})
    repo.git("checkout", "-qb", "side")
    repo.git("merge", "-q", "--allow-unrelated-histories", "--no-edit", "library")
    chat, commit = built(repo)
    repo.git("checkout", "-q", "-")
    repo.mem("flush")
    (repo.root / ".git/gitmem/links.sqlite").unlink()
    assert state(repo, chat) == ("other-branch", [commit])


def test_why_says_that_it_waits_for_the_worker(repo):
    chat = repo.build(REDIS, "cache.py", code("cache"))
    repo.commit()
    repo.mem("flush")
    assert repo.run("git", "mem", "why", "cache.py:1").stderr == ""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with (repo.state / "locks/links").open() as linking:
        fcntl.flock(linking, fcntl.LOCK_EX)
        why = subprocess.Popen(["git", "mem", "why", "cache.py:1"], cwd=repo.root, env=repo.env, **pipes)
        assert "still linking" in why.stderr.readline()
    assert chat.id[:8] in why.communicate()[0]
