"""`remember --team`."""

import pytest

FACT = "Use pnpm, never npm"


def share(repo, text=FACT, **options):
    return repo.mem("remember", "--team", "--yes", text, **options)


def test_the_file_keeps_its_form_and_twice_is_harmless(plain):
    cases = {
        "": f"## Team notes\n\n- {FACT}\n",
        "\ufeff# Shop\r\n\r\n* Lint\r\n": f"\ufeff# Shop\r\n\r\n* Lint\r\n\r\n## Team notes\r\n\r\n* {FACT}\r\n",
        "# Legacy shop\n## Don't\n- Push": f"# Legacy shop\n## Don't\n- Push\n\n## Team notes\n\n- {FACT}",
        "## Team notes\n- A\n  b\n\nEnd\n## Z\n": f"## Team notes\n- A\n  b\n- {FACT}\n\nEnd\n## Z\n",
        "```\n## Team notes\n```\n\n": f"```\n## Team notes\n```\n\n## Team notes\n\n- {FACT}\n\n",
        "We use `pnpm`, not npm.": "We use `pnpm`, not npm.",
    }
    for before, after in cases.items():
        plain.write({"AGENTS.md": before})
        (plain.root / "AGENTS.md").chmod(0o664)
        share(plain)
        assert "already says" in share(plain) and plain.read("AGENTS.md") == after
    assert (plain.root / "AGENTS.md").stat().st_mode & 0o777 == 0o664
    assert plain.git("status", "--porcelain") == "?? AGENTS.md\n" and plain.json("facts") == []


@pytest.mark.parametrize(("files", "chosen", "caveat"), [
    ({"web/x": ""}, "AGENTS.md", ""),
    ({"CLAUDE.md": "Use npm, never pnpm"}, "CLAUDE.md", "CLAUDE.md:1 may say the opposite"),
    ({".claude/CLAUDE.md": "Lint", "AGENTS.md": "See .claude/CLAUDE.md"}, ".claude/CLAUDE.md", ""),
    ({"CLAUDE.md": "@AGENTS.md", "AGENTS.md": "Lint"}, "AGENTS.md", ""),
    ({"CLAUDE.md": "Lint", "AGENTS.md": "Lint"}, "AGENTS.md", "add the line `@AGENTS.md` to CLAUDE.md"),
    ({"CLAUDE.md": "Mine", ".gitignore": "CLAUDE.md"}, "AGENTS.md", "Claude Code does not read"),
    ({"AGENTS.md": "- x\n" * 8192}, "AGENTS.md", "Codex CLI reads only the start"),
])  # fmt: skip
def test_it_goes_to_the_file_in_use(plain, files, chosen, caveat):
    plain.write(files | {"web/x": ""})
    added, _, *caveats = share(plain, cwd=plain.root / "web").splitlines()
    assert added.startswith(f"Added to {chosen}:") and FACT in plain.read(chosen)
    assert len(caveats) == bool(caveat) and caveat in "".join(caveats)


def test_links_are_followed_only_within_the_work_tree(plain):
    link, config = plain.root / "AGENTS.md", plain.read(".git/config")
    for target in ("../outside.md", ".git/config", "setup.py", "AGENTS.md"):
        link.symlink_to(target)
        plain.refusal("remember", "--team", "--yes", FACT)
        link.unlink()
    assert plain.read(".git/config") == config and not (plain.root.parent / "outside.md").exists()
    link.symlink_to("README.md")
    share(plain, "Ask @ana about `@types/node`")
    assert link.is_symlink() and plain.read("README.md").endswith("- Ask `@ana` about `@types/node`\n")


def test_what_is_refused_changes_nothing(plain):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    for words in ([f"Log in with {token}"], ["Ask <private>Ana</private>"], ["global", FACT], [" "]):
        assert token not in plain.refusal("remember", "--team", "--yes", *words, code=2)
    plain.refusal("remember", "--team", FACT)
    plain.refusal("--ephemeral", "remember", "--team", "--yes", FACT)
    plain.refusal("remember", "--team", "--yes", FACT, cwd=plain.home)
    assert plain.is_clean()
    for content in (b"```\ncode\n", b"<!-- open\n", b"caf\xe9\n", "Lint".encode("utf-16")):
        plain.write({"AGENTS.md": content})
        assert "AGENTS.md" in plain.refusal("remember", "--team", "--yes", FACT)
        assert (plain.root / "AGENTS.md").read_bytes() == content
