"""Search by meaning, with the real model, and the server that keeps it loaded."""

import os
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest
from harness import until
from servers import NEAR, children_of, load_model, server_ids

from gitmem.adapters.git.discovery import find_location
from gitmem.adapters.git.startup import RepositoryLookup
from gitmem.base.records import Meaning
from gitmem.features.inject.same_subject import closeness_to_chat
from gitmem.features.semantic.embedding import loaded
from gitmem.stores.index.index import Index
from gitmem.stores.index.likeness import latest_block

PARAPHRASE = "customers get billed two times"


@pytest.fixture
def shop(repo, embedding_model):
    repo.charged = repo.remember(
        "Orders were charged twice", "The card processor resends payments; duplicates are now ignored."
    )
    repo.remember("Make the header blue", "The navigation bar now uses the brand colour.")
    repo.mem("reindex", MB_SEMANTIC_MODEL=embedding_model)
    return repo


def passages(repo):
    with closing(sqlite3.connect(repo.state / "vectors.sqlite")) as db:
        return db.execute("SELECT id FROM passages").fetchall()


def test_a_paraphrase_is_found_once_reindex_has_run(shop):
    assert shop.found(PARAPHRASE) == [shop.charged.id] and shop.recall(PARAPHRASE, MB_SEMANTIC="off") == []
    assert shop.found("the migration of arctic terns") == shop.found(PARAPHRASE, "--branch", "other") == []
    before = passages(shop)
    assert "Embedded" not in shop.run("git", "mem", "reindex").stderr
    (shop.state / "index.sqlite").unlink()
    shop.mem("flush")
    assert passages(shop) == before and shop.found(PARAPHRASE) == [shop.charged.id]
    (shop.state / "vectors.sqlite").write_bytes(b"damaged" * 999)
    assert shop.found("charged") == [shop.charged.id]
    shop.mem("flush")
    assert shop.found(PARAPHRASE) == [shop.charged.id]


def test_a_killed_reindex_goes_on_where_it_was(repo, embedding_model):
    for number in range(20):
        repo.chat().user(f"Task {number}").reply(" ".join(f"Step {number}.{n} is done." for n in range(150)))
    repo.mem("import", repo.home / "transcripts")
    repo.env["MB_SEMANTIC_MODEL"] = embedding_model
    with subprocess.Popen(["git-mem", "reindex"], cwd=repo.root, env=repo.env, stderr=subprocess.PIPE) as run:
        assert run.stderr.readline() == b"Embedded 10%\n"
        run.kill()
    early = passages(repo)
    repo.mem("reindex")
    resumed = passages(repo)
    assert 0 < len(early) < len(resumed) and set(early) <= set(resumed)
    repo.mem("reindex", "--full")
    assert len(passages(repo)) == len(resumed)


def test_a_reindex_that_does_not_wait_begins_with_the_newest_and_leaves_the_rest(repo, embedding_model):
    for number in range(150):
        report = " ".join(f"Step {number}.{n} is done." for n in range(150))
        repo.chat(when=1_790_000_000 - 3600 * number).user(f"Task {number}").reply(report)
    newest = repo.chat().user("Orders were charged twice").reply("The card processor resends payments.")
    repo.mem("import", repo.home / "transcripts")
    assert "worker goes on" in repo.mem("reindex", "--no-wait", MB_SEMANTIC_MODEL=embedding_model)
    progress = repo.json("status")["embedding"]
    assert 0 < progress["done"] < progress["total"] and repo.found(PARAPHRASE)[0] == newest.id
    until(lambda: "Embedding" not in repo.mem("status"))


def test_private_text_has_no_vector(shop):
    chat = shop.remember("Plan the party", "The venue is booked. We dismiss three employees in March.")
    shop.mem("flush")
    assert shop.found("staff layoffs") == [chat.id]
    chat.hand_edit(
        "We dismiss three employees in March.", "<private>We dismiss three employees in March.</private>"
    )
    assert shop.found("staff layoffs") == [] and len(passages(shop)) == 2
    shop.mem("flush")
    assert shop.found("staff layoffs") == [] and len(passages(shop)) == 3


def test_the_server_answers_stays_current_and_leaves_on_flush(shop):
    server = load_model(shop)
    side = shop.worktree("side")
    until(lambda: "resends payments" in side.chat().ask(NEAR))  # a busy machine can miss the 150 ms
    assert side.chat().ask(NEAR, env={"MB_SEMANTIC": "off"}) == side.chat().ask("ok, run the tests") == ""
    later = shop.remember("Sign-in emails land in spam", "The sender domain lacked a DKIM record.")
    until(lambda: shop.found("junk mail folder")[:1] == [later.id])

    os.killpg(server, signal.SIGSTOP)
    chat = shop.chat()
    assert "DKIM" in chat.ask("Which DKIM record did the sender domain lack?")
    os.killpg(server, signal.SIGCONT)
    assert chat.ask("Which DKIM record did the sender domain lack?") == ""
    shop.mem("flush")
    assert server_ids(shop.home) == []
    assert shop.json("status")["failures"] == [] and shop.is_clean()


def test_a_killed_model_process_is_replaced(shop):
    for child in children_of(shop, server := load_model(shop)):
        os.kill(child, signal.SIGKILL)
    assert "resends" in shop.chat().ask("Why were orders charged twice?") and load_model(shop) == server
    until(lambda: "resends payments" in shop.chat().ask(NEAR))


def test_clones_share_the_model_and_not_their_vectors(shop, make_repo, embedding_model):
    mail = make_repo(name="mail").init()
    spam = mail.remember("Sign-in emails land in spam", "The sender domain lacked a DKIM record.")
    mail.mem("reindex", MB_SEMANTIC_MODEL=embedding_model)
    assert load_model(shop) == load_model(mail)
    assert mail.found("junk mail folder") == [spam.id] and mail.found(PARAPHRASE) == []
    assert shop.found(PARAPHRASE) == [shop.charged.id]


@pytest.mark.parametrize("fault", ["gone", "broken", "changed"])
def test_without_its_model_it_falls_back_to_keywords(shop, embedding_model, fault):
    folder = shop.home / "model"
    shutil.copytree(embedding_model, folder, copy_function=os.symlink)
    before = passages(shop)
    assert "Embedded 100%" in shop.run("git", "mem", "reindex", MB_SEMANTIC_MODEL=str(folder)).stderr
    assert len(passages(shop)) == len(before)
    if fault == "changed":
        shop.env["MB_SEMANTIC_MODEL"] = "another/model"
    else:
        (folder / ("onnx/model.onnx" if fault == "gone" else "tokenizer.json")).unlink()
    assert shop.found(PARAPHRASE) == [] and shop.found("charged") == [shop.charged.id]
    assert "resends" in shop.chat().ask("Why were orders charged twice?")
    assert "warn search: keywords only" in (said := shop.mem("doctor")) and "git mem reindex" in said


def test_a_folder_without_weights_is_named(repo):
    for folder in (repo.home, repo.home / "missing"):
        assert "set MB_SEMANTIC_MODEL" in repo.refusal("reindex", MB_SEMANTIC_MODEL=str(folder))


def test_offline_reindex_says_so_and_opts_into_nothing(repo):
    assert "keyword search still works" in repo.refusal("reindex", HF_HUB_OFFLINE="1")
    assert "ok   search: keywords only" in repo.mem("doctor") and "Indexed" in repo.mem(
        "reindex", MB_SEMANTIC="off"
    )


def test_a_chat_is_near_its_subject_even_before_its_last_turn_is_embedded(shop):
    chat = shop.remember("Look at the ticket", "Buyers see two identical debits on their bank statements.")
    shop.mem("flush")
    chat.turn("go on", "The logs are in the usual place.")
    workspace = find_location(RepositoryLookup(str(shop.root)), shop.env).workspace
    model = loaded(workspace)
    with Index(shop.state / "index.sqlite", read_only=True) as index:
        others = [entry.key for entry in index.latest(".", 9) if entry.key != chat.id]
        blocks = {key: latest_block(index, key) for key in [chat.id, *others]}
        meaning = Meaning(model.nearest, model.closeness)
        cosines = closeness_to_chat(index, meaning, chat.id, "", list(blocks.values()))
    assert blocks[chat.id] not in cosines
    assert cosines.pop(blocks[shop.charged.id]) > max(cosines.values())
