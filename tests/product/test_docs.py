import re
import runpy

from harness import CHECKOUT


def test_generated_pages_are_current():
    pages = runpy.run_path(str(CHECKOUT / "scripts/generate_docs.py"))["pages"]()
    outdated = [path.name for path, text in pages.items() if path.read_text(encoding="utf-8") != text]
    assert outdated == [], "run: scripts/run python scripts/generate_docs.py"


def test_the_readme_lists_every_page_and_every_link_leads_somewhere():
    pages = [CHECKOUT / "README.md", *(CHECKOUT / "docs").glob("*.md")]
    links = {page: re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")) for page in pages}
    assert [link for page in pages for link in links[page] if not (page.parent / link).exists()] == []
    assert {f"docs/{page.name}" for page in pages[1:]} <= set(links[pages[0]])
