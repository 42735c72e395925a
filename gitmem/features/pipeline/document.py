"""A YAML reader whose values know their file and line. It builds no objects, so no tag can run code."""

import difflib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import yaml
from yaml.constructor import SafeConstructor
from yaml.reader import ReaderError

from gitmem.base import files, settings
from gitmem.base.errors import GitmemError
from gitmem.base.text import clip

MAX_BYTES = 256 * 1024
MAX_DEPTH = 20
MAX_VALUES = 20_000
_TAG = "tag:yaml.org,2002:"


class YamlValue(NamedTuple):
    file: Path
    name: str
    node: yaml.Node

    def error(self, cause: str) -> GitmemError:
        return GitmemError(f"{self.file}:{self.node.start_mark.line + 1}: {self.name or 'the file'} {cause}")

    def fields(self, known: Sequence[str] = ()) -> dict[str, "YamlValue"]:
        """Return the non-empty values by key. An unknown key is refused only if it resembles a known one."""
        if self.node.tag == f"{_TAG}null":
            return {}
        if not isinstance(self.node, yaml.MappingNode):
            raise self.error("must hold `key: value` lines")
        found = {}
        for key, node in self.node.value:
            name = self._replace(node=key).text()
            path = f"{self.name}.{name}".lstrip(".")
            if name not in known and (meant := difflib.get_close_matches(name.lower(), known, 1, 0.8)):
                raise YamlValue(self.file, path, key).error(f"is not a key; did you mean {meant[0]}?")
            found[name] = YamlValue(self.file, path, node)
        return {name: value for name, value in found.items() if value.node.tag != f"{_TAG}null"}

    def items(self) -> list["YamlValue"]:
        if not isinstance(self.node, yaml.SequenceNode) or not self.node.value:
            raise self.error("must be a list, such as [implement, verify, done]")
        return [self._replace(node=node) for node in self.node.value]

    def text(self) -> str:
        if not isinstance(self.node, yaml.ScalarNode):
            raise self.error("must be text, not a list or a mapping")
        return str(self.node.value).strip()

    def choice(self, choices: Sequence[str]) -> str:
        if self.text() not in choices:
            raise self.error(f"has {clip(self.text(), 60)!r}, which is not one of {', '.join(choices)}")
        return self.text()

    def number(self) -> int:
        try:
            return settings.whole_number(self.text())
        except ValueError:
            raise self.error("must be a whole number") from None

    def switch(self) -> bool:
        try:
            return settings.switch(self.text())
        except ValueError:
            raise self.error("must be true or false") from None


def _refusal(event: yaml.Event, cause: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=cause, problem_mark=event.start_mark)  # type: ignore[arg-type]


def _check_limits(text: str) -> None:
    """Refuse YAML that is too deep or too large. This runs before any alias is expanded."""
    total = 0
    opened: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    for event in yaml.parse(text, yaml.SafeLoader):
        tag = getattr(event, "tag", None)
        if tag and tag not in SafeConstructor.yaml_constructors:
            raise _refusal(event, f"the tag {tag} is not allowed; write a plain value")
        if isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in opened):
                raise _refusal(event, f"the alias *{event.anchor} is inside its own anchor")
            total += sizes.get(event.anchor, 1)
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = total - before
        total += 1
        if len(opened) > MAX_DEPTH:
            raise _refusal(event, f"this is nested more than {MAX_DEPTH} deep")
        if total > MAX_VALUES:
            raise _refusal(event, f"there are over {MAX_VALUES:,} values, counting what aliases repeat")


def _flatten(node: yaml.Node, seen: set[yaml.Node]) -> None:
    """Resolve `<<` keys, and refuse a repeated key, which YAML would silently drop."""
    if node in seen or isinstance(node, yaml.ScalarNode):
        return
    seen.add(node)
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _flatten(item, seen)
    elif isinstance(node, yaml.MappingNode):
        names = set()
        for key, value in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in names:
                    raise yaml.MarkedYAMLError(None, None, f"{key.value} is given twice", key.start_mark)
                names.add(key.value)
            _flatten(value, seen)
        SafeConstructor().flatten_mapping(node)


def read(path: Path) -> YamlValue | None:
    """Return the file's top value, or None if the file holds nothing."""
    if path.stat().st_size > MAX_BYTES:
        raise GitmemError(f"{path}:1: the file is over {MAX_BYTES >> 10} KB; shorten it")
    text = files.read_text(path)
    try:
        _check_limits(text)
        if (node := yaml.compose(text, yaml.SafeLoader)) is None:
            return None
        _flatten(node, set())
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise GitmemError(f"{path}:{line}: there is a control character; save it as UTF-8 text") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        since = f" from line {error.context_mark.line + 1}" if error.context_mark else ""
        context = f" ({error.context}{since})" if error.context else ""
        raise GitmemError(f"{path}:{line}: {error.problem}{context}") from None
    return YamlValue(path, "", node)
