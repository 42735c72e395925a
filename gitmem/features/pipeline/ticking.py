"""Marking a stage as done, in its plan and in checklist.md. Doing it twice changes nothing."""

import re
from itertools import pairwise
from pathlib import Path

from gitmem.base import layout
from gitmem.base.workspace import Worktree
from gitmem.features.pipeline.outline import Outline, header_end
from gitmem.features.pipeline.stages import PlanFile, Stage, label_in, name_in, words_in
from gitmem.stores.bank.textfile import TextFile

_OWNER = re.compile(r"\s*<!--\s*mb-plan:\s*(.*\S)\s*-->")


def _mark_finished(file: TextFile) -> None:
    end = header_end(file.lines)
    place = next((p for p, line in enumerate(file.lines[:end]) if re.match(r"(?i)status\s*:", line)), None)
    if place is not None:
        file.replace(place, place + 1, ["status: done"])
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
            # Before any private text, which would hide the mark.
            marked = re.sub(r"(?i)(?= ?<private>)|$", " ✅", file.lines[start].rstrip(), count=1)
            file.replace(start, start + 1, [marked])
    if all(other.done for other in plan.stages if other != stage):
        _mark_finished(file)
    file.save()


def _owners(checklist: Outline) -> dict[int, str]:
    """The plan that each line belongs to, where a marker above its section names one."""
    marks = {place: found[1] for place, line in enumerate(checklist.lines) if (found := _OWNER.match(line))}
    owners: dict[int, str] = {}
    for start, end in pairwise([*marks, len(checklist.lines)]):
        heading = next((place for place in checklist.levels if start < place < end), None)
        last = end if heading is None else min(end, checklist.section_end(heading))
        owners |= dict.fromkeys(range(start, last), Path(marks[start]).name)
    return owners


def _matches(checklist: Outline, plan: PlanFile, stage: Stage) -> list[int]:
    """Outside the plan's own block a title counts only if it is there once: it may be another plan's."""
    owners, label, words = _owners(checklist), label_in(stage.title), words_in(stage.title)
    titles = {p: checklist.title(p) for p in (*checklist.levels, *checklist.boxes(0, len(checklist.lines)))}
    own = {place: title for place, title in titles.items() if owners.get(place) == Path(plan.path).name}
    if found := [p for p, title in own.items() if words_in(title) == words or label_in(title) == label != []]:
        return found
    free = {place: title for place, title in titles.items() if place in own or place not in owners}
    for wanted in filter(None, (words, name_in(stage.title))):
        if found := [place for place, title in free.items() if words_in(title) == wanted]:
            return found if len(found) == 1 else []
    return []


def _recount(checklist: Outline, ticked: list[int]) -> None:
    """A plan's heading may end in a count, as in "Checkout — 1/3"."""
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
    places = _matches(checklist, plan, stage)
    for heading in checklist.levels.keys() & places:
        places += checklist.boxes(heading, checklist.section_end(heading))
    checklist.tick(places)
    _recount(checklist, places)
    checklist.file.save()
