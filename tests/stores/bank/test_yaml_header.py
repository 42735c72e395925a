"""The frontmatter of plans and notes is YAML."""

import json
import random
import sys

import pytest

from gitmem.base.frontmatter import split_header
from gitmem.stores.bank.yaml_header import read_fields

NESTED = "status: in_progress\nreview:\n  status: done"


@pytest.mark.parametrize(
    ("header", "fields"),
    [
        (NESTED, {"status": "in_progress", "review": ""}),
        ("status: queued\nwhy: |\n  status: done", {"status": "queued", "why": "status: done"}),
        ("Status:\t'done' # shipped", {"status": "done"}),
        ('tags: ["a", no, 1.10] # three', {"tags": "a, no, 1.10"}),
        ("tags:\n- a\n- b\nlinks:\n  - c", {"tags": "a, b", "links": "c"}),
        ('type: "\\e[31mred"', {"type": "red"}),
        ("", {}),
        ("tags: #auth #tax", {"tags": "auth, tax"}),
        # Broken YAML keeps every field.
        (f"title: Fix: it\n{NESTED}", {"title": "Fix: it", "status": "in_progress", "review": ""}),
        ("tags: [a, b\nstatus: 'done' # shipped", {"tags": "[a, b", "status": "done"}),
        ("status:queued\nreview: a: b\n  status: done", {"status": "queued", "review": "a: b"}),
        (f"deep: {'[' * 600}\nstatus: done", {"deep": "[" * 600, "status": "done"}),
    ],
    ids=lambda value: str(value)[:20],
)
def test_only_top_level_fields_count(header, fields):
    assert read_fields(header) == fields


def test_no_broken_field_hides_another():
    chance = random.Random(1)
    pieces = [*"[]{}:,&*!|>'\"%@`#-? a\t\0", "\n  ", "\\U99999999"]
    for _ in range(300):
        noise = "".join(chance.choices(pieces, k=8))
        assert read_fields(f"status: done\nother: {noise}")["status"] == "done", noise


@pytest.mark.parametrize("header", [
    "status: done", "", "# why\n\nstatus:done", "tags:\n\n- a\n\n- b", "why: |\n  a\n\n  ---\n  b", "why: a\nwrapped",
    '"due date": today', "статус: готово",
])  # fmt: skip
@pytest.mark.parametrize("close", ["---", "--- ", "..."])
def test_fields_between_rules_are_a_header(header, close):
    assert split_header(f"\n---\n{header}\n{close}\nBody\n---\n") == (header, "Body\n---\n")


@pytest.mark.parametrize("between", [
    "**Draft** on the pelican", "# Pelican", "- pelican\n- heron", "https://pelican.example", "  Indented prose",
    "tags: a\n\n# Never closed\nThe pelican", "status: queued\n\n## Stage 1\n\n- [ ] Feed",
])  # fmt: skip
def test_prose_between_rules_is_body(between):
    text = f"---\n{between}\n---\nMore\n"
    assert split_header(text) == ("", text)


def test_what_a_note_says_between_rules_is_recalled(repo):
    tops = {
        "a": "**Draft** on the pelican",
        "b": "Warning: the heron bites",
        "c": "title: Ibis",
        "d": "type: stork",
    }
    repo.commit(
        {f".memory-bank/notes/{name}.md": f"---\r\n{top}\r\n---\r\nMore.\r\n" for name, top in tops.items()}
    )
    for word, name in (("pelican", "a"), ("heron", "b"), ("ibis", "c")):
        assert repo.found(word) == [f"notes/{name}.md"]
    assert repo.found("stork") == []


def test_a_plan_is_read_as_people_write_it(repo):
    stage = "## Stage 1: Feed\n- [ ] Fish\n"
    repo.commit({".memory-bank/plans/old.md": f"---\nStatus: Done\n...\n{stage}"})
    repo.commit({".memory-bank/plans/new.md": f"---\n# Walrus\n{stage}---\nMore\n"})
    assert "Feed" in repo.mem("work")


def test_a_nested_status_does_not_close_a_plan(repo):
    repo.commit({".memory-bank/plans/walrus.md": f"---\n{NESTED}\n---\n# Walrus\n## Stage 1\n- [ ] Feed\n"})
    assert "plans/walrus.md" in repo.mem("work")


def test_the_prompt_hook_indexes_an_edited_note_without_yaml_and_a_command_finishes_it(repo):
    name, body = ".memory-bank/notes/hooks.md", "# Payment webhook\nThe payment webhook retries {} times.\n"
    repo.write({name: body.format("three")})
    repo.mem("flush")
    assert repo.found("webhook") == ["notes/hooks.md"]
    repo.write({name: "---\ntags: >\n  okapi\n---\n" + body.format("seven")})
    payload = json.dumps(repo.chat().payload("UserPromptSubmit", prompt="payment webhook retries"))
    command = ("-X", "importtime", "-m", "gitmem", "hook", "claude", "UserPromptSubmit")
    traced = repo.run(sys.executable, *command, stdin=payload)
    assert "seven" in traced.stdout
    assert "yaml" not in traced.stderr
    assert repo.found("okapi") == ["notes/hooks.md"]
