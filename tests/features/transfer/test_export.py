"""`export FILE` and `import FILE`."""

import json

import pytest
from harness import all_files, code

from gitmem.features.transfer import export_file
from gitmem.stores.sessions.session import Session


@pytest.fixture
def fresh(repo):
    """Makes a clone with a home of its own, as on another machine."""
    clones = []

    def made(name):
        clones.append(repo.clone(repo.root, name))
        clones[-1].mem("init", "--agent", "none", "--no-import")
        return clones[-1]

    yield made
    for clone in clones:
        if clone.has_worker():
            clone.mem("flush", code=None)


def exported(clone, name):
    path = clone.home / name
    clone.mem("export", path)
    return path


def texts(clone):
    return {path.name: path.read_text().split() for path in clone.sessions.glob("2*.md")}


def facts(clone):
    return sorted(fact["text"] for fact in clone.json("facts"))


def test_a_memory_moves_to_another_machine_and_a_second_import_changes_nothing(repo, fresh):
    chat = repo.build("Cache the pages in Redis", "cache.py", code("redis"))
    chat.turn("Now the walrus queue").turn("And the heron report")
    chat.hand_edit("walrus", "<private>walrus</private>")
    repo.commit(message="Add the cache")
    deleted = repo.remember("Rename the otter table")
    deleted.file.unlink()
    repo.pin("Deploys go out on Tuesdays")
    repo.pin("global", "Answer in Dutch")
    repo.remember("Always use pnpm in this project.")
    path = exported(repo, "shop.gitmem")
    assert path.stat().st_mode & 0o777 == 0o600
    assert "walrus" not in path.read_text() and "Dutch" not in path.read_text()

    other = fresh("other")
    assert "Merged 3 sessions and 2 facts" in other.mem("import", path)
    assert [hit["session"] for hit in other.json("why", "cache.py:2")] == [chat.id]
    assert facts(other) == [text for text in facts(repo) if "Dutch" not in text]
    assert other.is_clean() and "heron" in other.saved_text() and not other.found("otter")
    for clone in (other, repo):
        before = all_files(clone.state / "store/sessions", clone.sessions), facts(clone)
        path.write_bytes(b"\xef\xbb\xbf" * (clone is other) + path.read_bytes().replace(b"\n", b"\r\n\n"))
        assert "no session or fact that is new" in clone.mem("import", path)
        assert (texts(clone) != {}, facts(clone)) == (True, before[1])
        assert all_files(clone.sessions).items() <= before[0].items()
    other.mem("restore")
    assert other.found("otter") == [deleted.id]

    # The chat goes on in the new clone, and no turn is recorded twice.
    chat.repo = other
    chat.turn("Last, the ibis export")
    assert len(chat.bullets) == 4 and "walrus" not in chat.text


def test_in_either_order_new_turns_arrive_and_nothing_taken_back_returns(repo, fresh):
    chat = repo.remember("Plan the walrus queue").turn("Ask the heron team").turn("Use the lemur box")
    chat.turn("Call the tapir API")
    gone, deleted = repo.remember("Rename the otter table"), repo.remember("Paint the bison page")
    fact = repo.pin("Deploys go out on Tuesdays")
    old = exported(repo, "old")
    repo.mem("forget", "--id", f"{chat.id}:2", "--yes")
    chat.hand_edit("lemur", "marmot and stoat")
    chat.hand_edit("tapir", "<private>tapir</private>")
    deleted.file.unlink()
    for name in (gone.id, fact):
        repo.mem("forget", "--id", name, "--yes")
    chat.turn("Ship the ibis export")
    repo.pin("Releases need two reviews")
    new = exported(repo, "new")

    one, two = fresh("one"), fresh("two")
    one.mem("import", old)
    assert "Erased 1 session" in one.mem("import", new)
    two.mem("import", new, old)
    for clone in (one, two, repo):
        clone.mem("import", old)
        assert facts(clone) == ["Releases need two reviews"]
        assert clone.found("ibis") == clone.found("marmot") == [chat.id] and not clone.found("bison")
        for word in ("heron", "otter", "lemur", "Tuesdays", *["tapir"] * (clone is not repo)):
            assert clone.places_holding(word, objects=False) == [] and word not in clone.saved_text()
    assert texts(one) == texts(two) and "<private>tapir</private>" in chat.text

    repo.pin("Deploys go out on Tuesdays")  # said again after it was forgotten
    repo.mem("import", new)
    one.mem("import", exported(repo, "newest"))
    assert facts(repo) == facts(one) == ["Deploys go out on Tuesdays", "Releases need two reviews"]


def test_two_clones_that_each_changed_a_session_agree_after_an_exchange(repo, fresh):
    chat = repo.remember("Plan the walrus and heron queue").turn("Use the lemur box")
    other = fresh("other")
    other.mem("import", exported(repo, "first"))
    chat.hand_edit("walrus ", "")
    there = other.chat(chat.id)
    there.hand_edit("heron ", "")
    chat.turn("Ship the ibis export")
    there.turn("Feed the stoat")
    ours, theirs = exported(repo, "second"), exported(other, "second")
    repo.mem("import", theirs)
    other.mem("import", ours)
    assert chat.bullets == there.bullets and len(chat.bullets) == 4
    assert all(f"- turn: {number} " in chat.text for number in (1, 2, 3, 4))
    assert "walrus" not in there.text and "heron" not in chat.text


def test_a_clone_that_read_the_transcripts_itself_takes_the_edits_and_no_turn_twice(repo):
    chat = repo.remember("Plan the walrus queue").turn("Ask the heron team").turn("Use the lemur box")
    repo.mem("forget", "--id", f"{chat.id}:2", "--yes")
    chat.hand_edit("lemur", "marmot")
    path, before = exported(repo, "shop.gitmem"), chat.bullets
    repo.git("clone", "-q", repo.root, repo.root.with_name("again"))
    again = chat.repo = repo.at(repo.root.with_name("again"))
    again.mem("init", "--agent", "none", "--no-import")
    again.mem("import", chat.transcript, path)
    again.mem("import", path)
    again.mem("flush")
    assert chat.bullets == before

    again.git("clone", "-q", repo.root, repo.root.with_name("third"))
    third = chat.repo = repo.at(repo.root.with_name("third"))
    third.mem("init", "--agent", "none", "--no-import")
    third.mem("import", chat.transcript)
    third.mem("import", path)
    third.mem("flush")
    assert chat.bullets == before and "- turn: 3 " in chat.text


def test_a_file_of_another_project_is_refused(repo, fresh, make_repo):
    chat = repo.remember("Plan the walrus queue")
    repo.git("remote", "add", "origin", "https://ann:hunter2@example.invalid/team/shop.git")
    path, twin, stranger = exported(repo, "shop.gitmem"), fresh("twin"), make_repo(name="zoo")
    assert "hunter2" not in path.read_text()
    stranger.git("commit", "-q", "--amend", "-m", "Another beginning")
    assert "another project, shop (it shares no commit" in stranger.init().refusal("import", path)
    twin.git("remote", "set-url", "origin", "git@example.invalid:team/made-from-the-same-template")
    assert "example.invalid/team/shop" in twin.refusal("import", path)
    assert stranger.found("walrus") == twin.found("walrus") == []
    twin.git("remote", "set-url", "origin", "git@mirror.invalid:team/shop")
    twin.mem("import", path)
    stranger.mem("import", "--force", path)
    assert stranger.found("walrus") == twin.found("walrus") == [chat.id]


def test_an_older_file_brings_back_no_fact_that_was_removed(repo):
    repo.pin("Deploys go out on Tuesdays")
    path, file = exported(repo, "old"), repo.memory_file()
    file.write_text(file.read_text().replace("- Deploys go out on Tuesdays\n", ""))
    assert "Left out 1 fact" in repo.mem("import", path) and facts(repo) == []
    repo.mem("import", "--force", path)
    assert facts(repo) == ["Deploys go out on Tuesdays"]
    file.unlink()
    assert "1 fact from" in repo.mem("import", path)


def test_a_fact_that_a_clone_forgot_leaves_the_sessions_that_it_never_had(repo, fresh):
    chat = repo.remember("Plan the walrus queue. Always use pnpm in this project.")
    repo.mem("flush")
    old, other = exported(repo, "old"), fresh("other")
    other.mem("forget", "--yes", "--id", other.pin("Always use pnpm in this project."))
    new = exported(other, "new")
    for clone, path in ((other, old), (repo, new), (repo, old)):
        clone.mem("import", path)
        assert facts(clone) == [] and clone.found("walrus") == [chat.id]
        assert clone.places_holding("pnpm", objects=False) == [] and "pnpm" not in clone.saved_text()


def test_a_bad_file_is_refused_whole(repo, fresh):
    repo.remember("Plan the walrus queue")
    path = exported(repo, "shop.gitmem")
    good, records, other = path.read_bytes(), list(export_file.records(path)), fresh("other")
    session = records[-1]

    def with_record(**record):
        return export_file.encode([*records, record])

    damaged = {
        good[:-40]: "cut short",
        good[: good.rindex(b'{"gitmem')]: "cut short",
        good.replace(b"walrus", b"walrux"): "damaged",
        b"x" + good: "damaged",
        good + good: "damaged",
        good.replace(b'-export": 1', b'-export": 2'): "Upgrade gitmem",
        with_record(**session | {"id": "../../outside"}): "not a plain name",
        with_record(kind="forgotten-session", id="../../HEAD"): "not a plain name",
        with_record(kind="tombstone", name="session/../../HEAD"): "not a plain name",
        with_record(kind="fact", section="pinned", entry=7): "wrong shape",
    }
    before = all_files(other.state / "store")
    for content, reason in damaged.items():
        path.write_bytes(content)
        assert reason in (said := other.refusal("import", path)) and "nothing was imported" in said
    with path.open("wb") as stream:
        stream.write(good)
        stream.truncate(export_file.FILE_LIMIT + 1)
    assert "over 1 GB" in other.refusal("import", path)
    assert all_files(other.state / "store") == before

    stored = Session.decode(session["id"], session["stored"])
    stored.ledger |= {"name": "../../../outside.md", "home": "../..", "subagents": {"outside": "1"}}
    path.write_bytes(export_file.encode([session | {"stored": stored.encode()}]))
    other.mem("import", path)
    assert len(texts(other)) == 1 and not list(other.home.parent.rglob("outside*"))
    assert "outside" not in json.dumps(other.saved_text())


def test_export_overwrites_only_an_export_and_obeys_the_switches(repo):
    chat = repo.remember("Plan the walrus queue")
    assert "not an export" in repo.refusal("export", "README.md") and repo.is_clean()
    assert "no folder" in repo.refusal("export", "missing/file")
    assert "memory is off" in repo.refusal("--no-memory", "export", "file")
    assert "git does not ignore it" in repo.run("git", "mem", "export", "file").stderr
    assert "forbid" in repo.refusal("--ephemeral", "import", "file")
    chat.hand_edit("walrus", "plain")
    repo.mem("--ephemeral", "export", "file")
    assert "walrus" not in repo.read("file")
