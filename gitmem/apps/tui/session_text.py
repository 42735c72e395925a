"""How a session looks: as a row, as a page, and among the others in the chart."""

from collections.abc import Sequence

from rich.text import Text

from gitmem.apps.tui.queries import Activity, Preview
from gitmem.apps.tui.styling import BLUE, FATE_COLOURS, GREY, YELLOW, bars
from gitmem.base.records import Hit
from gitmem.base.text import age, clip, count, local_time, one_line
from gitmem.features.recall.reading import Line

DAYS = 49


def rows(hits: Sequence[Hit]) -> list[Text]:
    fate_width = max((len(hit.fate) + 1 for hit in hits if hit.fate in FATE_COLOURS), default=0)
    return [_row(hit, fate_width) for hit in hits]


def _row(hit: Hit, fate_width: int) -> Text:
    fate = hit.fate if hit.fate in FATE_COLOURS else ""
    author = f"{clip(one_line(hit.entry.author), 24)}: " if hit.entry.kind == "team" else ""
    return Text.assemble(
        (one_line(hit.entry.id), BLUE),
        (f"{age(hit.when):>5} ", GREY),
        (fate.ljust(fate_width), FATE_COLOURS.get(fate, "")),
        (author, YELLOW),
        one_line(hit.summary),
    )


def page_top(hit: Hit, preview: Preview) -> list[Line]:
    """Return what stands above the chat: its title, its commits, and the part that a search found."""
    entry = hit.entry
    about = " · ".join(filter(None, (local_time(entry.when), entry.branch, entry.author)))
    lines = [Line("heading", clip(one_line(entry.title), 150)), Line("fact", one_line(about))]
    for line in preview.work or ["commit: none"]:
        label, _, value = one_line(line).partition(" ")
        lines.append(Line("typed", f"{label:8}{value}"))
    if preview.match:
        lines += [Line("typed"), Line("heading", "# Best match"), *preview.match]
        lines += [Line("typed"), Line("heading", "# The whole chat")]
    return lines


def chart(activity: Activity) -> Text:
    upper, lower = bars(activity.days)
    recent = f"{sum(activity.days):,} in the last {DAYS // 7} weeks"
    return Text.assemble(upper, f"  {count(activity.total, 'session')}\n", lower, (f"  {recent}", GREY))
