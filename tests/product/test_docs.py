import re
import runpy

from harness import CHECKOUT

README = CHECKOUT / "README.md"
MANUAL = sorted((CHECKOUT / "docs").glob("*.md"))
# Not after a slash or a word: .git/gitmem/log and refs/gitmem/local are no source files.
SOURCE_PATH = re.compile(r"(?<![\w/.-])(?:gitmem|tests|benchmarks|agent-hooks|git-hooks)/[\w./*-]*")


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def relative_links(page):
    return re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))


def anchors(page):
    """Return the anchors that GitHub gives to the page's headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    broken = []
    for link in relative_links(page):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    return broken


def missing_source_paths(page):
    """Return the source paths that the page names and the checkout lacks. NAME stands for any name."""
    paths = [path.rstrip("./") for path in SOURCE_PATH.findall(page.read_text(encoding="utf-8"))]
    return [path for path in paths if not any(CHECKOUT.glob(path.replace("NAME", "*")))]


def test_generated_pages_are_current():
    pages = runpy.run_path(str(CHECKOUT / "scripts/generate_docs.py"))["pages"]()
    outdated = [path.name for path, text in pages.items() if path.read_text(encoding="utf-8") != text]
    assert outdated == [], "run: scripts/run python scripts/generate_docs.py"


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in MANUAL} <= set(relative_links(README))


def test_every_link_leads_to_a_file_and_a_heading():
    assert [(page.name, link) for page in [README, *MANUAL] for link in broken_links(page)] == []


def test_every_source_path_that_a_page_names_exists():
    assert [(page.name, path) for page in [README, *MANUAL] for path in missing_source_paths(page)] == []


def test_the_checks_see_a_dead_link_a_dead_anchor_and_a_moved_module(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The `why` command\n"
        "[a](page.md#the-why-command) [b](gone.md) [c](#gone)\n"
        "`gitmem/base/layout.py`, `gitmem/gone.py`, `.git/gitmem/log`, `tests/NAME/` and tests/gone.py.\n"
    )
    assert broken_links(page) == ["gone.md", "#gone"]
    assert missing_source_paths(page) == ["gitmem/gone.py", "tests/gone.py"]
