"""A file that is saved in another encoding than UTF-8 is named and left alone, and its last text stays."""

import pytest

ENCODINGS = pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
NOTE = ".memory-bank/notes/2026-01-05_hooks.md"


def save_as(path, encoding):
    content = path.read_text().encode(encoding)
    path.write_bytes(content)
    return content


def names(said, path):
    return any(path.name in line and "save it as UTF-8" in line for line in said.splitlines())


@ENCODINGS
def test_a_session_keeps_its_text_and_its_new_turns(repo, encoding):
    chat = repo.remember("Retry the Zürich webhook")
    path = chat.file
    saved = save_as(path, encoding)
    chat.turn("Add the walrus")
    assert names(repo.run("git", "mem", "flush").stderr, path) and names(repo.mem("doctor"), path)
    assert repo.found("Zürich walrus") == [chat.id] and "Zürich" in repo.saved_text()
    assert path.read_bytes() == saved
    path.write_text(saved.decode(encoding).replace("Zürich", "Genève"))
    assert repo.run("git", "mem", "flush").stderr == "" and repo.found("Zürich") == []
    assert "Genève" in chat.text and "walrus" in chat.text


@ENCODINGS
def test_a_note_keeps_its_place_in_recall_and_in_the_catalog(repo, encoding):
    repo.write({NOTE: "# Hooks\n\nThe Zürich webhook retries.\n"})
    repo.mem("update")
    saved = save_as(repo.root / NOTE, encoding)
    for command in (
        ["recall", "--full", "webhook"],
        ["search", "webhook"],
        ["context"],
        ["conflicts"],
        ["update"],
    ):
        assert names(repo.run("git", "mem", *command).stderr, repo.root / NOTE), command
    assert "Zürich" in repo.mem("recall", "webhook") and "Zürich" in repo.read(".memory-bank/index.json")
    assert (repo.root / NOTE).read_bytes() == saved


def test_no_break_spaces_leave_a_turn_a_turn(repo):
    chat = repo.remember("Retry the webhook")
    (line,) = (line for line in chat.text.split("\n") if "User:" in line)
    chat.hand_edit(line, line.replace(" ", "\xa0"))
    assert repo.found("webhook") == [chat.id]


def test_a_pipeline_is_refused(repo):
    repo.write({".memory-bank/pipeline.yaml": "version: 1\n# Zürich\n".encode("cp1252")})
    repo.write({".memory-bank/plans/a.md": "# Plan\n\nBuild it.\n"})
    assert "pipeline.yaml:2: the file is not UTF-8" in repo.refusal("work", "a")


def test_a_core_file_is_not_added_to(repo):
    progress = repo.root / ".memory-bank/progress.md"
    progress.write_bytes(saved := "# Progress\n\n### Zürich\n".encode("cp1252"))
    assert "progress.md:3: the file is not UTF-8 text (it has the byte 0xFC)" in repo.refusal(
        "done", "-m", "Café"
    )
    assert names(repo.mem("doctor"), progress) and progress.read_bytes() == saved


@ENCODINGS
def test_the_last_facts_stay_in_force_but_not_one_removed_by_hand(repo, encoding):
    repo.pin("Deploy to Zürich")
    path = repo.memory_file()
    repo.pin("Feed the walrus")
    path.write_text(path.read_text().replace("- Feed the walrus\n", "- <private>Ask Bob</private>\n"))
    repo.chat().start()
    saved = save_as(path, encoding)
    given = repo.chat().start()
    assert "Deploy to Zürich" in given and "walrus" not in given
    assert "Bob" not in path.with_name(".last-good").read_text()
    assert names(repo.refusal("remember", "--yes", "Use uv"), path)
    assert names(repo.refusal("forget", "--id", repo.recall("Zürich")[0]["id"], "--yes"), path)
    assert path.read_bytes() == saved


@pytest.mark.parametrize("published_before", [False, True])
def test_sync_holds_back_a_session_whose_edits_cannot_be_read(repo, tmp_path, published_before):
    remote = tmp_path / "remote.git"
    repo.git("init", "-q", "--bare", remote)
    repo.git("remote", "add", "origin", remote)

    def published():
        refs = repo.git("-C", remote, "for-each-ref", "--format=%(refname)").split()
        return repo.git("-C", remote, "grep", "-h", "", *refs)

    chat = repo.remember("Retry the webhook")
    if published_before:
        repo.mem("sync", "--yes")
    path = chat.turn("Bill the walrus").file
    repo.remember("Feed the narwhal")
    chat.hand_edit("walrus", "customer")
    saved = save_as(path, "utf-16")
    assert f"held back session {chat.id[:8]}" in repo.run("git", "mem", "sync", "--yes").stderr
    assert "narwhal" in (text := published()) and "walrus" not in text
    assert ("webhook" in text) == published_before
    path.write_text(saved.decode("utf-16"))
    assert repo.run("git", "mem", "sync").stderr == "" and "customer" in published()
