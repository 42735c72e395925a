"""A failed command, and the command with which its chat got past the error."""

import re
from itertools import takewhile

from gitmem.base.shell import Step, steps, unquoted
from gitmem.base.text import short_code
from gitmem.stores.index.actions.errors import (
    KEY_LINE_CHARS,
    KEY_LINE_END,
    Trouble,
    gist,
    is_about_setup,
    is_echo,
    is_one_off,
    trouble_in,
)
from gitmem.stores.index.actions.pitfalls import ALIKE, ID_PREFIX, repeats
from gitmem.stores.index.actions.purposes import checks_code, looks_around, only_looks, risks_of

HIDDEN_FAILURE = "ok, but a step failed"  # an outcome, as "exit 1" is
FIX_WITHIN = 5  # commands after the failure
_REFUSING = {"no", "not", "only"}
_MOVING_ON = ("git add", "git commit", "git push")  # what an agent does next, whether or not it found a way


class Run:
    """A command as a session lists it, with its outcome."""

    def __init__(self, line: str) -> None:
        command, _, outcome = line.removeprefix("`").partition("` → ")
        has_failed = outcome.startswith(("exit", HIDDEN_FAILURE))
        self.line, self.steps, self.worked = line, steps(command), outcome.startswith("ok") and not has_failed
        said = outcome.partition(": ")[2] if has_failed else ""
        self.error = "" if said.startswith("…") else said.partition(KEY_LINE_END)[0][:KEY_LINE_CHARS]


class Fix:
    """What worked: a changed form of the command or, if it `prepares`, one after which the command worked."""

    def __init__(self, step: str, line: str, likeness: float) -> None:
        self.step, self.line, self.likeness, self.prepares = step, line, likeness, False


def _named(step: Step, error: str) -> list[str]:
    """Return the step's words that the error repeats."""
    said = {word.strip("\"'`‘’.,:;") for word in error.split()}
    return [word for word in step.words if {word, unquoted(word), word.partition("=")[0]} & said]


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text))


def _likeness(one: Step, other: Step) -> float:
    ours, theirs = _words(str(one)), _words(str(other))
    return 2 * len(ours & theirs) / (len(ours) + len(theirs) or 1)


def _without_numbers(step: Step) -> str:
    return re.sub(r"\b\d+\b", "", str(step))


def _mistake(step: Step, error: str) -> list[str]:
    """Return the words that make a command wrong: those that its error names, with the subcommands before."""
    named, plain = _named(step, error), [word for word in step.words if word[0] != "-"]
    options = [word for word in named if word[0] == "-"]
    last = max((place for place, word in enumerate(plain) if word in named), default=0)
    if last or gist(error).startswith("command not found"):
        return plain[: last + 1] + options
    return [*plain[:1], *takewhile(str.isalpha, plain[1:3]), *options] if options else step.words


def hidden_error(command: str, output: str) -> str:
    """Return the error with which a step was refused, if a pipe such as `| tail` hid its exit code."""
    first = " ".join(output.lstrip().partition("\n")[0].split())[:KEY_LINE_CHARS]
    if "|" not in command or trouble_in(first) != Trouble.MISUSE:
        return ""
    failure = Failure.of(steps(command), first)
    return first if failure and not failure.step.is_checked and _named(failure.step, first) else ""


class Failure:
    def __init__(self, step: Step, error: str) -> None:
        self.step, self.error, self.trouble = step, error, trouble_in(error)
        # The same program with the same error, in any chat, has the same id.
        self.id = ID_PREFIX + short_code(f"{step.program} {gist(error)}", 7)
        self.mistake = _mistake(step, error)

    @classmethod
    def of(cls, tried: list[Step], error: str) -> "Failure | None":
        """Return the step that failed, unless the error says nothing about how to run a command."""
        trouble = trouble_in(error)
        if not (tried and error) or trouble in (Trouble.UNFINISHED, Trouble.PASSING) or is_echo(error):
            return None
        step = max(tried, key=lambda step: (len(_named(step, error)), not looks_around(step)))
        # The error may name its program, which ran inside `ssh` or `docker exec`.
        if (only_looks(step.program) or only_looks(error.partition(": ")[0])) and " option" not in error:
            return None
        if is_one_off(error):
            return None
        # Checkers have too many ways to say that the code is wrong, so theirs must be a known other trouble.
        if checks_code(step) and trouble != Trouble.MISUSE and not is_about_setup(error):
            return None
        return cls(step, error)

    def is_mended_by_reading(self, fix: str) -> bool:
        """Tell whether the fix only leaves out the option that the error refuses, as anyone would."""
        refused = {word for word in _named(self.step, self.error) if word[0] == "-"}
        left_out = set(self.step.words) - set(fix.split())
        adds_option = any(word[0] == "-" and word not in self.step.words for word in fix.split())
        is_same_program = fix.split()[:2] == str(self.step).split()[:2]
        return (
            self.trouble == Trouble.MISUSE
            and is_same_program
            and bool(refused & left_out)
            and not adds_option
        )

    def _added_by(self, step: Step) -> set[str]:
        return set(step.words) - set(self.step.words)

    def _keeps_mistake(self, step: Step) -> bool:
        ours = self.step
        is_same_program = (step.setting, step.words[0]) == (ours.setting, ours.words[0])
        return is_same_program and repeats(self.mistake, step.words)

    def is_repeated_by(self, step: Step) -> bool:
        """Tell whether it is the same command. More arguments change nothing for one that was refused."""
        if _without_numbers(step) == _without_numbers(self.step):
            return True
        adds_option = any(word[0] == "-" for word in self._added_by(step))
        return self.trouble == Trouble.MISUSE and self._keeps_mistake(step) and not adds_option

    def _fix_in(self, run: Run, may_have_edited: bool) -> Fix | None:
        """Return the step of a successful run that is most like the failed one."""
        doing = [s for s in run.steps if not looks_around(s) or s.program == self.step.program != "git"]
        if not (step := max(doing, key=lambda step: _likeness(self.step, step), default=None)):
            return None
        # If the command only grew, then an edit may be what helped, unless the error asked for the addition.
        was_asked = not self._added_by(step).isdisjoint(_named(step, self.error))
        is_doubtful = may_have_edited and self._keeps_mistake(step) and not was_asked
        return Fix(str(step), run.line, 0 if is_doubtful else _likeness(self.step, step))

    def _shows_the_way(self, fix: Fix) -> bool:
        """Tell whether a reader could see what the fix has to do with the error."""
        ours, theirs = _words(str(self.step)), _words(fix.step)
        said = {word for word in _words(self.error) if not word.isdecimal()}
        if self.trouble == Trouble.NONE and not said & (ours | theirs | _REFUSING):
            return False  # the output is a banner or the like
        if self.step.program != "git" and fix.step.startswith(_MOVING_ON):
            return False
        # Two long scripts differ in much, and what mattered may have been cut off.
        starts_alike = str(self.step).split()[:2] == fix.step.split()[:2]
        return not (starts_alike and str(self.step).endswith("…")) or bool(said & (ours ^ theirs))

    def way_past(self, later: list[Run], may_have_edited: bool) -> Fix | None:
        """Return what worked among the commands that followed, if anything did."""
        fixes: list[Fix] = []
        for run in (run for run in later[:FIX_WITHIN] if run.worked):
            if any(risks_of(step) - risks_of(self.step) for step in run.steps):
                break  # that is no way to pass on, and what follows may owe its success to it
            if again := list(filter(self.is_repeated_by, run.steps)):
                if not any(step.is_checked for step in again):
                    continue  # a pipe may hide that it failed again
                # It works unchanged. So the one command in between helped, unless an edit did.
                if len(fixes) != 1 or (may_have_edited and self.trouble != Trouble.MISUSE):
                    return None
                if fixes[0].likeness >= ALIKE and self.trouble == Trouble.MISUSE:
                    return None  # a like command set nothing up, so both only ran in another folder
                fixes[0].prepares = True
                return fixes[0]
            if fix := self._fix_in(run, may_have_edited):
                fixes.append(fix)
        fixes = list(filter(self._shows_the_way, fixes))
        changed = [fix for fix in fixes if fix.likeness >= ALIKE]
        return max(changed, key=lambda fix: fix.likeness, default=next(iter(fixes), None))
