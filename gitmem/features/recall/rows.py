"""A hit as one row of text, and as JSON."""

from gitmem.base.records import Hit
from gitmem.base.text import age, clip, one_line, utc_time
from gitmem.features.provenance.fates import mark_of

ROW_WIDTH = 160
_SOURCE_WIDTH = 80


def without_retellings(hits: list[Hit], own_session: str = "") -> list[Hit]:
    """Leave out each progress entry whose session has a row too, or is the one that asks."""
    sessions = {own_session[:8], *(hit.entry.key[:8] for hit in hits if hit.entry.is_session)} - {""}
    return [hit for hit in hits if hit.entry.retells not in sessions]


def cells(hit: Hit, width: int = ROW_WIDTH, repo: str = "") -> tuple[str, str, str, str]:
    """Return a row's id, age, summary and source, which fit `width` with their separators.

    The name of a `repo` goes before the source.
    """
    source = one_line(f"{repo}:{hit.entry.source}".replace("·", "•") if repo else hit.entry.source)
    source = source if len(source) <= _SOURCE_WIDTH else "…" + source[1 - _SOURCE_WIDTH :]
    author = f"{clip(one_line(hit.entry.author), 24)}: ".replace("·", "•") if hit.entry.kind == "team" else ""
    superseded = "⊘ superseded " if hit.superseded else ""
    summary = superseded + mark_of(hit) + author + one_line(hit.summary).replace("·", "•")
    since = age(hit.when)
    return hit.id, since, clip(summary, width - len(hit.id + since + source) - 9), source


def later_first(hits: list[Hit]) -> list[Hit]:
    """Put what reverses a hit before it, so that no cut of the list leaves the earlier alone."""
    by_id = {hit.id: hit for hit in hits}
    ordered: dict[str, Hit] = {}
    for hit in hits:
        chain = [hit]
        while (later := by_id.get(chain[-1].reversed_by)) and later not in chain:
            chain.append(later)
        if not chain[-1].reversed_by:  # or else the later one may not be quoted
            ordered |= {link.id: link for link in reversed(chain)}
    return list(ordered.values())


def row(hit: Hit, width: int = ROW_WIDTH, repo: str = "") -> str:
    return " · ".join(cells(hit, width, repo))


def as_json(hit: Hit, all_repos: bool = False) -> dict[str, object]:
    entry = hit.entry
    return {
        "id": hit.id,
        "kind": "session" if entry.is_session else entry.kind,
        "session": entry.key if entry.key and entry.kind != "note" else None,
        "when": utc_time(hit.when),
        "branch": entry.branch or None,
        "author": entry.author or None,
        "summary": one_line(hit.summary),
        "source": entry.source,
        "superseded": hit.superseded,
        "fate": hit.fate,
        "commits": list(hit.commits),
        "reversed_by": hit.reversed_by or None,
        "title": one_line(entry.title),
        **({"repo": hit.repo or None} if all_repos or hit.repo else {}),
    }
