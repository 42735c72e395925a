"""`why A..B` explains a branch to its reviewer."""

import random
import re

from harness import code
from markdown_it import MarkdownIt

from gitmem.features.provenance.branch import MAX_COMMITS
from gitmem.features.provenance.branch_report import MAX_REQUESTS, as_text


def test_a_branch_is_explained_by_its_requests_what_it_overwrites_and_what_is_unknown(repo):
    redis = repo.build("Cache the pages in Redis", "cache.py", code("redis"), "Chose Redis, as it is shared.")
    repo.build("Add the tax", "tax.py", code("tax"))
    first = repo.commit(message="Cache and tax")
    repo.git("switch", "-qc", "topic")
    request = "Use files instead, @ops said <private>hunter two</private>\n# Fixes #1"
    files = repo.chat().user(request).edit("cache.py", code("redis"), code("disk"))
    files.reply("Pages are cached on disk, since Redis costs too much.").stop()
    swap = repo.commit(message="Cache on <b>disk</b>")
    by_hand = repo.commit({"tax.py": code("tax").replace(" = ", "=")}, "Format <private>hunter</private>")
    repo.git("switch", "-q", "main")
    repo.build("Greet the user", "greeting.py", code("greeting"))
    repo.commit(message="Greet")
    repo.git("switch", "-q", "topic")
    before_the_merge = repo.mem("why", "main...topic")
    repo.git("merge", "-q", "--no-edit", "main")
    said = repo.mem("why", "main..")
    assert said == before_the_merge == repo.mem("why", "main..topic")
    overview, behind, overwritten, unknown = said.split("\n## ")
    assert "1 of 2 commits" in overview and not re.search("hunter|Greet|Add the tax", said)
    assert all(
        text in behind for text in ("`@ops`", "Fixes `#1`", "costs too much", swap[:10], "`<b>disk</b>`")
    )
    assert all(
        text in overwritten
        for text in ("pages in Redis", "it is shared", f"6 lines of {first[:10]}, in cache.py")
    )
    assert by_hand[:10] in unknown and swap[:10] not in unknown
    rows = repo.json("why", "main..")
    assert [(row["section"], row["session"], row["range_commits"], row["files"]) for row in rows] == [
        ("behind", files.id, [swap], []),
        ("overwritten", redis.id, [], ["cache.py"]),
        ("no-chat", None, [by_hand], []),
    ]
    keys = {*repo.json("why", swap)[0], "section", "range_commits", "files"}
    assert all(row.keys() == keys for row in rows) and "hunter" not in str(rows)


def test_odd_ranges(repo):
    chat = repo.build("Name the file oddly", "main..HEAD", code("dots"))
    repo.commit()
    assert [row["session"] for row in repo.json("why", "main..HEAD:1")] == [chat.id]
    assert "of this file" in repo.mem("why", "main..HEAD")
    assert repo.json("why", "..main") == [] and "no commits" in repo.mem("why", "HEAD..HEAD~1")
    for target, name in (("mian..HEAD", "mian"), ("main..--all", "--all"), ("main..a..b", "a..b")):
        assert f"'{name}' is not a commit" in repo.refusal("why", target, code=3)
    empty = "commit refs/heads/long\ncommitter Dev <dev@example.invalid> 1 +0000\ndata 0\n"
    repo.git("fast-import", "--quiet", stdin=empty * (MAX_COMMITS + 1))
    assert f"over {MAX_COMMITS} commits" in repo.refusal("why", "main..long", code=2)
    unrelated = repo.mem("why", "main..long~1")
    assert f"0 of {MAX_COMMITS} commits" in unrelated and "480 later commits" in unrelated


def test_any_text_stays_text_in_markdown():
    pieces = [
        *"`\\*_[]()<>!&#@~|$:;.\"' \n",
        "a",
        "1",
        "www.",
        "http://",
        "GH-1",
        "&amp;",
        "<b>",
        "\n# ",
        "](x)",
    ]
    generator, parser = random.Random(1), MarkdownIt().enable("strikethrough")
    for _ in range(1500):
        text = "".join(generator.choices(pieces, k=generator.randint(1, 12)))
        _, inline, _ = parser.parse(f"x {as_text(text)}")
        assert {token.type for token in inline.children} <= {"text", "code_inline"}
        assert (
            "".join(token.content for token in inline.children).split()[1:] == text.replace("`", "").split()
        )
        plain = " ".join(token.content for token in inline.children if token.type == "text")
        assert not re.search(r"[@#$]|://|www\.|\bGH-1", plain)


def test_a_long_chat_is_shown_by_commit_and_each_commit_gets_its_turn(repo):
    repo.git("switch", "-qc", "topic")
    chat = repo.chat()
    for number in range(MAX_REQUESTS):
        chat.user(f"Write the large part {number}").write(f"{number}.py", code(f"large{number}", 9))
        chat.reply("Done.")
    chat.stop()
    large = repo.commit(message="Large")
    chat.user("Allow either a || b, see [this](http://x.invalid) in /home/me/a").write(
        "small.py", code("small", 3)
    )
    chat.reply("Done.").stop()
    small = repo.commit(message="# Small")
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "--no-edit", "topic")
    said = repo.mem("why", re.search(r"why (\S+)`", repo.mem("why", "HEAD"))[1])
    assert re.findall(r"(?m)^- (\w+)", said) == [large[:10], small[:10], "And"]
    assert said.count("**Request:**") == MAX_REQUESTS and "1 smaller request" in said
    assert "a `||` b, see this in `~/a`" in said and "`#` Small" in said
    assert len(repo.json("why", "HEAD~..")) == MAX_REQUESTS + 1
