"""The bundled workflows, with the bank's pipeline.yaml merged over them key by key."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from gitmem.base import layout, paths
from gitmem.base.errors import UsageError
from gitmem.base.sanitize import sanitize
from gitmem.base.workspace import Worktree
from gitmem.features.pipeline import document
from gitmem.features.pipeline.document import YamlValue
from gitmem.stores.bank.textfile import bank_file

PLANNING = ("discuss", "sdd", "plan")
CHECKS = ("verify", "review", "judge")
STEPS = (*PLANNING, "implement", *CHECKS, "fix", "done")
AT_THE_CAP = ("stop_for_human", "continue_with_warning", "judge_decides")
# Memory Bank adds these to a workflow with a section such as `review: {enabled: true}`.
_SWITCHED = ("review", "judge")


@dataclass(frozen=True)
class Workflow:
    name: str
    steps: list[str]
    returns_to: str = "verify"
    max_cycles: int = 2
    on_max_cycles: str = "stop_for_human"
    consolidate: bool = False
    instructions: dict[str, str] = field(default_factory=dict)


def _section(fields: dict[str, YamlValue], name: str, *known: str) -> dict[str, YamlValue]:
    return fields[name].fields(known) if name in fields else {}


def _steps(value: YamlValue) -> list[str]:
    steps: list[str] = []
    for item in value.items():
        step = item.choice(STEPS)
        if steps and STEPS.index(step) <= STEPS.index(steps[-1]):
            raise item.error(f"has {step} after {steps[-1]}; the order is {', '.join(STEPS)}, each once")
        steps.append(step)
    if steps[0] in ("fix", "done"):
        raise value.error(f"needs a step before {steps[0]}")
    return steps


def _instructions(fields: dict[str, YamlValue]) -> dict[str, str]:
    texts = _section(fields, "instructions")
    for step, text in texts.items():
        if step not in STEPS[:-1]:
            raise text.error(f"is not one of the agent's steps: {', '.join(STEPS[:-1])}")
    return {step: sanitize(text.text(), redacts=False) for step, text in texts.items()}


def _merged(name: str, base: Workflow | None, value: YamlValue) -> Workflow:
    fields = value.fields(("steps", "loop", "consolidate", "instructions"))
    if base is None and "steps" not in fields:
        raise value.error("needs steps, such as `steps: [implement, verify, done]`")
    old = base or Workflow(name, [])
    loop = _section(fields, "loop", "returns_to", "max_cycles", "on_max_cycles")
    return Workflow(
        name,
        _steps(fields["steps"]) if "steps" in fields else old.steps,
        loop["returns_to"].choice(STEPS) if "returns_to" in loop else old.returns_to,
        loop["max_cycles"].number() if "max_cycles" in loop else old.max_cycles,
        loop["on_max_cycles"].choice(AT_THE_CAP) if "on_max_cycles" in loop else old.on_max_cycles,
        fields["consolidate"].switch() if "consolidate" in fields else old.consolidate,
        old.instructions | _instructions(fields),
    )


class Workflows:
    def __init__(self, worktree: Worktree) -> None:
        self._defined: dict[str, Workflow] = {}
        self._aliases: dict[str, YamlValue] = {}
        self._instructions: dict[str, str] = {}
        self._switched_on: list[str] = []
        self._default: YamlValue | None = None
        bundled = sorted(paths.bundled("pipelines").glob("*.yaml"))
        for path in filter(Path.is_file, [*bundled, bank_file(worktree, layout.WORKFLOWS)]):
            if top := document.read(path):
                self._add(top.fields(("version", "workflow", "workflows", "instructions")))

    def _add(self, top: dict[str, YamlValue]) -> None:
        if "version" in top:
            top["version"].choice(["1"])
        for name, value in _section(top, "workflows").items():
            self._defined[name] = _merged(name, self._defined.get(name), value)
        choosing = _section(top, "workflow", "default", "aliases")
        if misplaced := choosing.keys() & self._defined.keys():
            raise choosing[min(misplaced)].error("belongs under `workflows:`")
        self._default = choosing.get("default", self._default)
        self._aliases |= _section(choosing, "aliases")
        self._instructions |= _instructions(top)
        for step in _SWITCHED:
            if (enabled := _section(top, step).get("enabled")) and enabled.switch():
                self._switched_on.append(step)

    def choose(self, name: str | None) -> Workflow:
        """Return the named workflow, or the default one. A workflow's own name wins over an alias."""
        names = sorted(self._defined.keys() | self._aliases.keys())
        if name is None and self._default:
            name = self._default.choice(names)
        if name not in names:
            raise UsageError(f"there is no workflow {name!r}; choose from {', '.join(names)}")
        if name not in self._defined:
            name = self._aliases[name].choice(sorted(self._defined))
        found = self._defined[name]
        added = self._switched_on if "verify" in found.steps else []
        steps = [step for step in STEPS if step in found.steps or step in added]
        texts = self._instructions | found.instructions
        return replace(found, steps=steps, instructions={s: texts[s] for s in steps if s in texts})
