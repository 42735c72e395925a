"""How a session looks: as a row, as a page, and among the others in the chart."""

import re
from collections.abc import Sequence

from rich.text import Text

from gitmem.apps.tui.queries import Activity, Preview
from gitmem.apps.tui.styling import BLUE, FATE_COLOURS, GREY, YELLOW, bars, first_lines, markdown_line, plain
from gitmem.base.records import BULLET, Hit
from gitmem.base.text import age, clip, count, local_time, one_line

DAYS = 49
_MOST_LINES, _MOST_CHARS = 200, 20_000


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


def _log_line(line: str) -> Text:
    text = markdown_line(line)
    if start := re.match(rf"{BULLET}|\s+- \w+:", text.plain):
        text.stylize(GREY, 0, start.end())
    return text


def page(hit: Hit, preview: Preview) -> Text:
    entry = hit.entry
    about = " · ".join(filter(None, (local_time(entry.when), entry.branch, entry.author)))
    lines = [plain(clip(one_line(entry.title), 150), "bold"), plain(one_line(about), GREY)]
    for line in preview.work or ["commit: none"]:
        label, _, value = one_line(line).partition(" ")
        colour = FATE_COLOURS.get(hit.fate, "") if label == "fate:" else ""
        lines.append(Text.assemble((f"{label:8}", GREY), (value, colour)))
    match = f"## Best match\n{clip(preview.match, 2000)}\n\n" if preview.match else ""
    shown, more = first_lines((match + preview.log).split("\n"), _MOST_LINES, _MOST_CHARS)
    lines += [Text(), *map(_log_line, shown)]
    if more:
        lines.append(plain(f"{more}; `git mem show {entry.id}` prints them all", YELLOW))
    return Text("\n").join(lines)


def chart(activity: Activity) -> Text:
    upper, lower = bars(activity.days)
    recent = f"{sum(activity.days):,} in the last {DAYS // 7} weeks"
    return Text.assemble(upper, f"  {count(activity.total, 'session')}\n", lower, (f"  {recent}", GREY))
