"""Marking a stage as done, in its plan and in checklist.md. Doing it twice changes nothing."""

import re
from itertools import pairwise
from pathlib import Path

from gitmem.base import layout
from gitmem.base.frontmatter import header_end
from gitmem.base.private import private_spans
from gitmem.base.workspace import Worktree
from gitmem.features.pipeline.outline import Outline
from gitmem.features.pipeline.stages import PlanFile, Stage, label_in, name_in, words_in
from gitmem.stores.bank.textfile import TextFile

_OWNER = re.compile(r"\s*<!--\s*mb-plan:\s*(.*\S)\s*-->")


def _mark_finished(file: TextFile) -> None:
    end = header_end(file.lines)
    row = next((n for n, line in enumerate(file.lines[:end]) if re.match(r"(?i)status\s*:", line)), None)
    if row is not None:
        file.replace(row, row + 1, ["status: done"])
    elif end:
        file.replace(end - 1, end - 1, ["status: done"])
    else:
        file.replace(0, 0, ["---", "status: done", "---"])


def tick_plan(plan: PlanFile, stage: Stage) -> None:
    outline, file, start = plan.outline, plan.outline.file, stage.start
    boxes = outline.boxes(start, stage.end)
    outline.tick([start, *boxes])
    if not (boxes or stage.done):
        if start not in outline.levels:
            file.replace(start, start + 1, [file.lines[start], "- [x] Done"])
        elif "✅" not in file.lines[start]:
            # The mark goes before any private text, which would hide it.
            heading = file.lines[start].rstrip()
            public = heading[: spans[0][0]].rstrip() if (spans := private_spans(heading)) else heading
            file.replace(start, start + 1, [f"{public} ✅{heading[len(public) :]}"])
    if all(other.done for other in plan.stages if other != stage):
        _mark_finished(file)
    file.save()


def _owners(checklist: Outline) -> dict[int, str]:
    """Return the plan that each row belongs to, where a marker above the row's section names one."""
    marks = {row: found[1] for row, line in enumerate(checklist.lines) if (found := _OWNER.match(line))}
    owners: dict[int, str] = {}
    for start, end in pairwise([*marks, len(checklist.lines)]):
        heading = next((row for row in checklist.levels if start < row < end), None)
        last = end if heading is None else min(end, checklist.section_end(heading))
        owners |= dict.fromkeys(range(start, last), Path(marks[start]).name)
    return owners


def _matches(checklist: Outline, plan: PlanFile, stage: Stage) -> list[int]:
    """Return the stage's rows. Outside the plan's block a title must be unique: other plans may use it."""
    owners, label, words = _owners(checklist), label_in(stage.title), words_in(stage.title)
    titles = {n: checklist.title(n) for n in (*checklist.levels, *checklist.boxes(0, len(checklist.lines)))}
    own = {row: title for row, title in titles.items() if owners.get(row) == Path(plan.path).name}
    if found := [n for n, title in own.items() if words_in(title) == words or label_in(title) == label != []]:
        return found
    free = {row: title for row, title in titles.items() if row in own or row not in owners}
    for wanted in filter(None, (words, name_in(stage.title))):
        if found := [row for row, title in free.items() if words_in(title) == wanted]:
            return found if len(found) == 1 else []
    return []


def _recount(checklist: Outline, ticked: list[int]) -> None:
    """Update the count that a heading above the ticked rows may end in, as in "Checkout — 1/3"."""
    for heading in checklist.levels:
        boxes = checklist.boxes(heading, checklist.section_end(heading))
        if set(boxes) & set(ticked):
            done = sum(not checklist.is_open(box) for box in boxes)
            line = checklist.file.lines[heading]
            counted = re.sub(rf"(?<=— )\d+(?=/{len(boxes)}\s*$)", str(done), line)
            if counted != line:
                checklist.file.replace(heading, heading + 1, [counted])


def tick_checklist(worktree: Worktree, plan: PlanFile, stage: Stage) -> None:
    checklist = Outline(TextFile(worktree, layout.CHECKLIST))
    if checklist.file.path == plan.outline.file.path:
        return  # it is the plan, which `tick_plan` saves
    rows = _matches(checklist, plan, stage)
    for heading in checklist.levels.keys() & rows:
        rows += checklist.boxes(heading, checklist.section_end(heading))
    checklist.tick(rows)
    _recount(checklist, rows)
    checklist.file.save()
