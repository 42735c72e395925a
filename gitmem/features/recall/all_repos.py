"""Recall across repositories: one place's memory, together with the sessions of the user's other clones."""

import re
from contextlib import suppress
from pathlib import Path

from gitmem.adapters.git.discovery import heads_of
from gitmem.base.errors import AmbiguousIdError, GitmemError, UnknownIdError, UsageError
from gitmem.base.records import Entry, Hit
from gitmem.base.workspace import Location
from gitmem.features.provenance import fates
from gitmem.features.recall import past, pitfalls
from gitmem.features.recall.memory import Memory
from gitmem.features.recall.other_clones import OtherClones, short_names
from gitmem.features.recall.past import Expanded
from gitmem.features.recall.rows import later_first, without_retellings
from gitmem.features.remember import curation
from gitmem.stores.curated.scopes import GLOBAL
from gitmem.stores.index.index import NO_FILTERS, Filters
from gitmem.stores.index.joint_ranking import Searched, search_jointly
from gitmem.stores.index.reversals import with_reversals
from gitmem.stores.reconcile.reader import Reader
from gitmem.stores.reconcile.visitor import Visitor
from gitmem.stores.sessions.claims import Claims

_SESSION_SOURCE = r"(?:.*:)?((?:session|team)/[^:]*\.md)$"  # a row puts the clone's name before it


class AllRepos(Memory):
    """A Memory whose searches take in the other clones, and that looks there for an id which it lacks."""

    def __init__(self, location: Location) -> None:
        super().__init__(location, quick=True)
        self._others = OtherClones(location.clone)
        self._here = str(location.clone.root) if location.clone else ""

    def repo_names(self) -> dict[str, str]:
        return short_names({self._here, *self._others.visitors} - {""})

    def reader_of(self, hit: Hit) -> Reader:
        return self.reader if hit.repo in ("", self._here) else self._others.visitors[hit.repo]

    def root_around(self, path: Path) -> Path:
        roots = (Path(root) for root in self.repo_names() if path.is_relative_to(root))
        return max(roots, default=self.location.folder)

    def find(self, query: str, limit: int, filters: Filters = NO_FILTERS) -> list[Hit]:
        return [
            hit if hit.repo or hit.entry.source.startswith(f"{GLOBAL}/") else hit._replace(repo=self._here)
            for hit in super().find(query, limit, filters)
        ]

    def _past(self, query: str, limit: int, filters: Filters, has_facts: bool) -> list[Hit]:
        if self._reader and not self._others.visitors:
            return super()._past(query, limit, filters, has_facts)

        def across(own: list[Searched]) -> list[Hit]:
            return self._others.read(
                lambda visitors: self._ranked([*own, *map(self._searched, visitors)], query, limit, filters)
            )

        if not (reader := self._reader):
            return across([])
        worktree = reader.workspace.worktree.name
        return reader.with_index(
            lambda index: across([Searched(self._here, index, worktree, reader.may_quote)])
        )

    def _searched(self, visitor: Visitor) -> Searched:
        def may_quote(entry: Entry) -> bool:
            return visitor.may_quote(entry) and not self._is_forgotten(entry)

        return Searched(str(visitor.workspace.root), visitor.index, "", may_quote)

    def _is_forgotten(self, entry: Entry) -> bool:
        """Tell whether `forget` took a session out of this clone. Another's copy must not bring it back."""
        return bool(self._reader and Claims(self._reader.workspace).is_forgotten(entry.key))

    def _ranked(self, searched: list[Searched], query: str, limit: int, filters: Filters) -> list[Hit]:
        """Do for several clones what `past.find` does for one."""
        if not (searched and query.strip()):
            return self._with_fates(_newest(searched, limit, filters))
        hits = search_jointly(searched, query, limit + past.SPARE, filters, past.SUMMARY_WIDTH)
        chosen = sorted(self._with_fates(hits), key=lambda hit: -fates.weighted_score(hit))
        chosen = fates.ranked(without_retellings(chosen)[:limit])
        paired = {hit.id: hit for hit in chosen}
        for each in searched:  # a decision is reversed only within its own repository
            for hit in with_reversals(
                each.index, [it for it in chosen if it.repo == each.repo], each.worktree
            ):
                paired[hit.id] = hit._replace(repo=each.repo)
        if list(paired.values()) == chosen:
            return chosen
        quotable = {each.repo: each.may_quote for each in searched}
        return later_first(self._with_fates([it for it in paired.values() if quotable[it.repo](it.entry)]))[
            :limit
        ]

    def _with_fates(self, hits: list[Hit]) -> list[Hit]:
        """Return the hits that may be quoted, in their order, each with the fate that its clone gives it."""
        readers = {hit.repo: self.reader_of(hit) for hit in hits}
        _find_heads([reader for reader in readers.values() if isinstance(reader, Visitor)])
        known = {
            hit.id: hit
            for repo, reader in readers.items()
            for hit in past.with_current_fates(reader, [it for it in hits if it.repo == repo])
        }
        return [known[hit.id] for hit in hits if hit.id in known]

    def expand(self, wanted: str) -> Expanded:
        if source := re.match(_SESSION_SOURCE, wanted):
            wanted = source[1]
        if pitfalls.is_id(wanted) or curation.is_id(wanted):
            return super().expand(wanted)
        if self._reader:
            with suppress(UnknownIdError):
                return super().expand(wanted)
        if not self._others.visitors:
            return super().expand(wanted)  # which says what is wrong
        if found := self._others.read(lambda visitors: self._expand_in(visitors, wanted)):
            return found
        raise past.unknown(wanted)

    def _expand_in(self, visitors: list[Visitor], wanted: str) -> Expanded | None:
        prefix, colon, anchor = wanted.strip().partition(":")
        if not prefix:
            raise UsageError("the id is empty; `git mem recall --all-repos` lists ids")
        held: list[tuple[Visitor, Entry]] = []
        for visitor in visitors:
            entries = [*visitor.index.resolve(prefix, ""), visitor.index.session_at(prefix)]
            held += [(visitor, entry) for entry in entries if entry and not self._is_forgotten(entry)]
        held = [it for it in held if prefix in (it[1].id, it[1].key)] or held
        if len({entry.key for _, entry in held}) > 1:
            raise AmbiguousIdError(
                prefix, [f"{it.id} · {it.key} · {visitor.workspace.root}" for visitor, it in held]
            )
        # Several clones may hold the session, and not all of them every turn.
        for visitor, entry in sorted(held, key=lambda it: (it[1].kind == "team", -it[1].when)):
            root = visitor.workspace.root
            if not visitor.may_quote(entry):
                raise GitmemError(
                    f"{entry.id} has changed in {root}; run `git mem flush` there to take that up"
                )
            _find_heads([visitor])
            with suppress(UnknownIdError):
                hit, text = past.expand(visitor, f"{entry.id}{colon}{anchor}")
                return Expanded(hit._replace(repo=str(root)), text)
        return None

    def lines_of(self, path: str) -> list[str]:
        if re.match(_SESSION_SOURCE, path) and (self._reader or self._others.visitors):
            with suppress(UnknownIdError):
                return self.expand(path).text.splitlines()
        if ":" in path and self._here:
            path = path.removeprefix(f"{self.repo_names()[self._here]}:")
        return super().lines_of(path)


def _find_heads(visitors: list[Visitor]) -> None:
    """Give each clone its HEAD, which fates depend on. Only those with a hit are worth starting git for."""
    lacking = [visitor for visitor in visitors if not visitor.workspace.head]
    for visitor, head in zip(lacking, heads_of([it.workspace.worktree for it in lacking]), strict=True):
        visitor.workspace = visitor.workspace._replace(head=head)


def _newest(searched: list[Searched], limit: int, filters: Filters) -> list[Hit]:
    listed = [
        (each, entry) for each in searched for entry in each.index.latest(each.worktree, limit, filters)
    ]
    hits: dict[str, Hit] = {}
    for each, entry in sorted(listed, key=lambda it: (-it[1].when, it[1].kind == "team")):
        if len(hits) < limit and entry.id not in hits and each.may_quote(entry):
            hits[entry.id] = past.as_hit(entry)._replace(repo=each.repo)
    return list(hits.values())
