"""A repository with a fact in each kind of instruction file."""

import re


def auto_memory(repo):
    return f"../home/.claude/projects/{re.sub('[^A-Za-z0-9]', '-', str(repo.root))}/memory"


def lay_out(repo):
    """Put a fact into each place, named after it. The real clients are asked about the same files."""
    places = {
        "CLAUDE.md": "claude",
        "docs/style.md": "imported",
        "quoted.md": "quoted",
        "CLAUDE.local.md": "local",
        ".claude/rules/all.md": "rule",
        "../home/.claude/CLAUDE.md": "user",
        f"{auto_memory(repo)}/MEMORY.md": "auto",
        f"{auto_memory(repo)}/topic.md": "topic",
        "web/CLAUDE.md": "nested",
        "AGENTS.md": "agents",
        "../home/.codex/AGENTS.md": "codex",
        "GEMINI.md": "gemini",
    }
    texts = {path: f"- Mind the {name} walrus\n" for path, name in places.items()}
    for path in ("CLAUDE.md", "AGENTS.md", "GEMINI.md"):
        texts[path] += "\nSee @docs/style.md and `@quoted.md`\n"
    repo.write(texts | {".claude/rules/some.md": "---\npaths: [web/**]\n---\nMind the scoped walrus\n"})
    names = {*places.values(), "scoped"}
    repo.memory_file().parent.mkdir(parents=True, exist_ok=True)
    listed = "".join(f"- Mind the {name} walrus\n" for name in names)
    repo.memory_file().write_text(f"## Pinned\n{listed}## Learned\n")
    return names


def given(context):
    return set(re.findall(r"· Mind the (\w+) walrus", context))
