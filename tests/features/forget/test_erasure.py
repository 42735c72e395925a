"""`forget` and `uninstall --purge`: what they erase, and what they say is left."""

import pytest
from harness import code

WALRUS = "Feed the walrus at noon"
SUMMARY = "### What changed\n- The walrus eats at noon\n### Decisions\n### Open questions\n### Files\n"


def forget(repo, name):
    return repo.mem("forget", "--id", name, "--yes")


def is_gone(repo, word):
    repo.mem("flush")
    repo.git("gc", "-q", "--prune=now")
    return repo.places_holding(word) == []


@pytest.mark.parametrize("how", ["id", "prefix", "words", "turn"])
def test_a_session_whose_file_was_deleted_can_be_forgotten(repo, how):
    repo.git("config", "core.logAllRefUpdates", "always")
    chat = repo.remember(WALRUS).end()
    repo.mem("flush")
    chat.file.unlink()
    names = {"id": chat.id, "prefix": chat.id[:6].upper(), "turn": f"{chat.id}:1"}
    said = forget(repo, names[how]) if how in names else repo.mem("forget", "walrus", "--yes")
    repo.mem("restore")
    assert is_gone(repo, "walrus") and len(said.splitlines()) == 3, said


def test_a_prefix_that_also_fits_a_deleted_session_is_ambiguous(repo):
    repo.remember(WALRUS, session="abc-1").file.unlink()
    repo.remember("Groom the giraffe", session="abc-2")
    assert "ambiguous" in repo.refusal("forget", "--id", "abc", "--yes")


def test_one_turn_is_erased_with_the_summary_and_never_comes_back(repo, model):
    model.on("summary", SUMMARY)
    repo.mem("config", "set", "notes", "on")
    chat = repo.remember("Groom the giraffe").user(WALRUS).write("zoo.py", code("zoo")).reply("Fed.").stop()
    repo.commit()
    repo.mem("summarize", chat.id)
    old_buffer = chat.text
    assert "session's summary" in forget(repo, f"{chat.id[:8]}:2")
    assert is_gone(repo, "walrus") and repo.json("show", chat.id)["commits"] == []

    chat.reply("The walrus is full.").stop().turn("Wash the pelican")
    chat.file.write_text(old_buffer)
    repo.mem("import", chat.transcript)
    assert is_gone(repo, "walrus") and repo.found("giraffe") == repo.found("pelican") == [chat.id]

    repo.mem("uninstall", "--purge", "--yes")
    repo.init().mem("import", chat.transcript)
    assert len(chat.bullets) == 2 and not repo.found("walrus")


def test_a_chat_goes_on_after_its_only_turn_is_erased(repo):
    chat = repo.remember(WALRUS)
    forget(repo, f"{chat.id}:1")
    assert is_gone(repo, "walrus") and len(chat.turn("Groom the giraffe").bullets) == 1


def test_a_turn_that_came_in_a_file_is_not_imported_again(repo):
    chat = repo.chat().user(WALRUS).reply("Fed.").user("Groom the giraffe").reply("Done.")
    turns = "".join(f'- 09:0{n} — User: "{text}"\n' for n, text in enumerate([WALRUS, "Groom the giraffe"]))
    header = f"---\nsession_id: {chat.id}\ntranscript: {chat.transcript}\n---\n"
    repo.write({f".memory-bank/session/2026-01-05_0900_{chat.id[:8]}.md": f"{header}\n## Live log\n{turns}"})
    forget(repo, repo.recall("walrus")[0]["id"])
    repo.mem("import", chat.transcript)
    assert is_gone(repo, "walrus") and len(chat.bullets) == 1


def test_a_part_that_cannot_be_erased_alone_erases_nothing(repo):
    chat = repo.remember(WALRUS, "Fed it.").turn("Groom the giraffe", "Groomed it.")
    for anchor in ("7", "", "cabc1234"):
        repo.refusal("forget", "--id", f"{chat.id}:{anchor}", "--yes", code=3)
    chat.hand_edit("Fed it.", "<private>Fed it.")
    chat.hand_edit("Groomed it.", "Groomed it.</private>")
    for number in (1, 2):
        assert "<private>" in repo.refusal("forget", "--id", f"{chat.id}:{number}", "--yes")
    assert len(chat.bullets) == 2


@pytest.mark.parametrize("anchor", ["", ":1"])
def test_every_place_that_still_has_the_words_is_named(repo, anchor):
    repo.git("init", "-q", "--bare", "../remote.git")
    repo.git("remote", "add", "origin", "../remote.git")
    chat, echo = repo.remember(WALRUS), repo.remember(f"You said: {WALRUS}")
    repo.mem("sync", "--yes")
    old = repo.commit({".memory-bank/notes/old.md": f"{WALRUS.upper()}\n"})
    repo.git("rm", "-q", ".memory-bank/notes/old.md")
    quoting = repo.commit(message=WALRUS)
    repo.write({".memory-bank/lessons.md": WALRUS})
    repo.git("stash")
    repo.worktree("side").write({".memory-bank/notes/side.md": f"# Zoo\n{WALRUS}\n"})
    chat.file.with_suffix(".md~").write_text(chat.text)
    repo.pin(WALRUS)
    said = forget(repo, chat.id + anchor)
    places = [
        echo.id[:8],
        old[:7],
        quoting[:7],
        "lessons.md",
        "side.md:2",
        ".md~",
        "MEMORY.md",
        "gitmem/shared/",
    ]
    assert [place for place in places if place not in said] == [] and "still has it" not in said, said


def test_an_erasure_that_fails_says_so(repo):
    chat = repo.remember(WALRUS).end()
    repo.mem("flush")
    (repo.state / "locks/save").unlink()
    (repo.state / "locks/save").mkdir()
    said = forget(repo, chat.id)
    (repo.state / "locks/save").rmdir()
    assert "refs/gitmem/local: still has it" in said and is_gone(repo, "walrus")


def test_a_purge_removes_the_notes_and_names_what_stays(repo):
    repo.mem("config", "set", "notes", "on")
    repo.build(WALRUS, "zoo.py", code("zoo")).end()
    repo.commit()
    repo.git("add", "-f", repo.remember("Groom the giraffe").file)
    repo.git("commit", "-qm", "Keep a session")
    repo.mem("flush")
    assert "walrus" in repo.git("log", "--notes=gitmem")
    assert "1 session file in commits" in repo.mem("uninstall", "--purge", "--yes")
    repo.git("gc", "-q", "--prune=now")
    assert repo.places_holding("walrus") == []


@pytest.mark.parametrize("first", ["original", "copy"])
def test_curated_memory_goes_with_the_last_clone_that_shares_it(repo, first):
    repo.pin("Use pnpm, never npm")
    file = repo.memory_file()
    repo.mem("flush")
    moved = repo.at(repo.root.rename(repo.root.with_name("moved")))
    moved.run("cp", "-a", moved.root, repo.root)
    copy = repo  # which stands where the original did
    if first == "original":
        copy.pin("Indent with tabs")
    one, other = (moved, copy) if first == "original" else (copy, moved)
    # A clone that has pinned a fact where it stands is named. Of any other, only the folder is known.
    named = f"shared with {copy.root}\n" if first == "original" else file.parent.name
    assert named in one.mem("uninstall", "--purge", "--yes") and other.recall("pnpm")
    other.mem("uninstall", "--purge", "--yes")
    assert not file.parent.exists()


def test_a_turn_in_a_tracked_file_leaves_recall_and_the_file_is_named(repo):
    chat = repo.remember(WALRUS).turn("Groom the giraffe")
    name = chat.file.name
    repo.git("add", "-f", chat.file)
    repo.git("commit", "-qm", "Keep a session")
    said = forget(repo, f"{chat.id}:1")
    assert f"{name}:" in said and "history" in said and repo.is_clean()
    assert repo.found("walrus") == [] and repo.found("giraffe") == [chat.id]


@pytest.mark.parametrize("use", [lambda copy: copy.mem("log"), lambda copy: copy.chat().start()])
def test_any_use_of_a_copy_keeps_its_curated_memory_from_the_originals_purge(repo, use):
    repo.pin("Use pnpm, never npm")
    repo.mem("flush")
    repo.run("cp", "-a", repo.root, "../copy")
    use(copy := repo.at(repo.root.with_name("copy")))
    assert "Kept the project's" in repo.mem("uninstall", "--purge", "--yes") and copy.recall("pnpm")


def test_a_snapshot_with_the_same_inode_is_another_clone(repo):
    repo.pin("Use pnpm, never npm")
    file = repo.memory_file()
    with file.with_name(".clones-v1").open("a") as clones:
        print("0badcafe", -1, (repo.root / ".git").stat().st_ino, file=clones)
    repo.mem("uninstall", "--purge", "--yes")
    assert file.exists()


@pytest.mark.parametrize("goes_on", [False, True])
def test_the_rest_of_a_forgotten_chat_comes_back_by_no_fork_or_new_set_up(repo, goes_on):
    chat = repo.remember(WALRUS).user("The walrus had no Stop").reply("Done.")
    forget(repo, chat.id)
    if goes_on:
        chat.turn("The walrus goes on")
    fork = repo.chat()
    fork.transcript.write_text(chat.transcript.read_text().replace(chat.id, fork.id))
    assert len(fork.turn("Groom the giraffe").bullets) == 1
    repo.mem("uninstall", "--purge", "--yes")
    repo.init().mem("import", chat.transcript)
    assert repo.found("walrus") == []


@pytest.mark.parametrize("anchor", ["", ":1"])
def test_a_file_in_a_worktree_that_was_moved_is_named(repo, anchor):
    side = repo.worktree("side")
    chat = side.remember(WALRUS)
    repo.mem("flush")
    side.root.rename(side.root.with_name("moved"))
    assert "in the worktree side" in forget(repo, chat.id + anchor)
