"""Recall's choice and order of candidates, and the verdict on each."""

from itertools import compress

import numpy as np

from vlk.db.database import Database
from vlk.episodes.sql import snapshots
from vlk.graph.rules.arrays import Flags, Floats, Ints, among, numbers, positions
from vlk.graph.rules.strengths import PROMOTED, weigh
from vlk.recall.finding import SUPERSEDED, Lookup, in_order, look_up, verbatim
from vlk.recall.rules import matching, spreading
from vlk.recall.rules.matching import Matches, id_array
from vlk.recall.rules.reach import Reach
from vlk.recall.sql import matched
from vlk.tuples import NamedTuple

_CLOSELY_RANKED = 60  # the rest follow by their keys alone
_SPREADING = 30
_PROMOTION = 1.25
_OPPONENT = 0.8  # the share of a disputed claim's score that its newest opponent gets


class Claims(NamedTuple):
    """Every claim on the propositions that a result touches, in order of id."""

    ids: Ints
    proposition: Ints  # the id of one claim on it, the same for all
    supports: Flags
    strength: Floats
    in_conflict: Flags


class Candidates(NamedTuple):
    """A frozen result. It holds no text of an episode, so what is forgotten later does not linger here."""

    ids: Ints  # best first
    keys: list[str]
    layer: str  # the one that was searched
    reasons: dict[int, list[str]]  # why the leading candidates matched
    claims: Claims
    superseded: Ints
    conflicts: list[int]  # a claim on each proposition that is in conflict, the best ranked first

    def standing(self, entry: int) -> tuple[str, float, bool]:
        """A candidate's verdict and strength, and whether it is superseded."""
        wanted = np.array([entry])
        at, superseded = positions(self.claims.ids, wanted)[0], bool(among(wanted, self.superseded)[0])
        if at < 0:
            return "available", 0.0, superseded
        strength = float(self.claims.strength[at])
        if self.claims.in_conflict[at]:
            return "conflict", strength, superseded
        return "retained" if strength >= PROMOTED else "available", strength, superseded


class _Layer(NamedTuple):
    name: str
    ids: Ints
    is_listed: bool  # the ids are all that is in it, rather than all that is not

    def holds(self, ids: Ints) -> Flags:
        flags: Flags = among(ids, self.ids) == self.is_listed
        return flags


async def _find_keys(db: Database, reach: Reach, query: str) -> Lookup:
    counts = await snapshots.outcome_counts(db, None if reach.all_projects else reach.scope.project)
    return await look_up(db, reach, query, sum(counts.values()))


def _keys_in(lookup: Lookup, having: Flags) -> list[list[str]]:
    """The query's keys that each entry has."""
    return [list(compress(lookup.keys, column)) for column in having.T.tolist()]


async def find_candidates(db: Database, reach: Reach, query: str, layer_name: str) -> Candidates:
    lookup = await _find_keys(db, reach, query)
    layer = await _layer(db, reach, layer_name, lookup.matches)
    direct = lookup.matches.only(layer.holds(lookup.matches.ids)).best()
    nearby = np.array(await matched.neighbours(db, direct[:_SPREADING].tolist()), np.int64)
    pool = {*lookup.named, *direct[:_CLOSELY_RANKED].tolist(), *nearby[layer.holds(nearby)].tolist()}

    claiming, superseded = map(id_array, await matched.claims_and_superseded(db, reach))
    revisions = await _revisions(db, _array(pool), superseded)
    found = np.sort(np.concatenate((direct, _array({*pool, *revisions.values()}))))
    claims = await _claims(db, claiming[among(claiming, found)])

    leading, reasons = await _rank(db, lookup, pool, claims, superseded, revisions)
    first = _array(set(leading))
    ids = np.concatenate((np.array(leading, np.int64), direct[~among(direct, first)]))
    ids = np.concatenate((ids, claims.ids[~among(claims.ids, found) & ~among(claims.ids, first)][::-1]))
    reasons |= {entry: ["id"] for entry in lookup.named}
    return Candidates(
        ids.astype(np.min_scalar_type(ids.max(initial=0))),  # many results may be open, so each is kept small
        lookup.keys,
        layer.name,
        reasons,
        claims,
        superseded,
        _conflicts(ids, claims),
    )


async def reasons_for(
    db: Database, reach: Reach, query: str, candidates: Candidates, ids: list[int]
) -> dict[int, list[str]]:
    """Why each of these candidates matched. Few results are read past the leading ones, so the rest are looked up."""
    if not (rest := [entry for entry in ids if entry not in candidates.reasons]):
        return candidates.reasons
    lookup = await _find_keys(db, reach, query)
    found = _keys_in(lookup, lookup.matches.having(np.array(rest)))
    return candidates.reasons | {entry: keys or ["proposition"] for entry, keys in zip(rest, found, strict=True)}


def _array(ids: set[int]) -> Ints:
    return np.array(sorted(ids), np.int64)


async def _layer(db: Database, reach: Reach, name: str, matches: Matches) -> _Layer:
    local, mine, this_turn = map(id_array, await matched.layers(db, reach))
    if name == "session_first":
        name = "session" if among(mine, matches.ids).any() else "main"
    if name == "all":
        return _Layer(name, local[~among(local, mine) | among(local, this_turn)], is_listed=False)
    return _Layer(name, mine if name == "session" else local, is_listed=name == "session")


async def _revisions(db: Database, pool: Ints, superseded: Ints) -> dict[int, int]:
    old = pool[among(pool, superseded)]
    return await matched.latest_revisions(db, old.tolist()) if len(old) else {}


async def _claims(db: Database, touched: Ints) -> Claims:
    if not len(touched):
        return Claims(touched, touched, touched > 0, touched.astype(np.float32), touched > 0)
    table = np.array([numbers(column) for column in await matched.claims_beside(db, touched.tolist())])
    ids, proposition, sources, supports, live = table[:, np.argsort(table[0])]
    strength, disputed = weigh(positions(ids, proposition), sources, supports > 0, live > 0)
    if disputed.any():
        kept = proposition[among(ids, _array(set(await matched.both_kept(db))))]
        disputed &= ~among(proposition, np.sort(kept))
    return Claims(ids, proposition, supports > 0, strength, disputed)


def _conflicts(ids: Ints, claims: Claims) -> list[int]:
    if not claims.in_conflict.any():
        return []
    at = positions(claims.ids[claims.in_conflict], ids)
    return list(dict.fromkeys(claims.proposition[claims.in_conflict][at[at >= 0]].tolist()))


async def _rank(
    db: Database, lookup: Lookup, pool: set[int], claims: Claims, superseded: Ints, revisions: dict[int, int]
) -> tuple[list[int], dict[int, list[str]]]:
    """The pool in order, with what must be seen beside it: corrections and opponents. And why each is there."""
    if not (rows := await matched.traits(db, pool)):
        return [], {}
    ids, tokens, region, position, is_part, asks = np.array([row[:] for row in rows], np.int64).T
    having = lookup.matches.having(ids)
    in_subject = lookup.matches.about(ids)
    evidence = matching.evidence(lookup.matches.rarity, having, tokens.astype(np.float32))
    is_old = among(ids, superseded)
    factor = matching.focus(in_subject) * np.where(is_old, SUPERSEDED, 1)
    factor *= np.where(among(ids, claims.ids[claims.strength >= PROMOTED]), _PROMOTION, 1)

    alone = evidence.sum(axis=0) * factor
    # A label or a cue speaks for its own entry, not for its neighbours.
    places = spreading.Places(region, position, is_part > 0, asks > 0)
    linked = (spreading.spread(evidence * ~in_subject, places) + (evidence * in_subject).sum(axis=0)) * factor
    exact = await verbatim(db, lookup, ids, having) & ~is_old
    # Links are a guess, so the best match by its own words keeps first place.
    best = int(in_order(ids, alone, exact)[0])

    matched_keys = _keys_in(lookup, having)
    reasons = {entry: keys or ["neighbour"] for entry, keys in zip(ids.tolist(), matched_keys, strict=True)}
    scores = dict(zip(ids.tolist(), linked.tolist(), strict=True))
    scores[best] = float(linked.max()) * 1.001
    for old, latest in revisions.items():
        scores[latest] = max(scores.get(latest, 0), scores[old] / SUPERSEDED)
        reasons.setdefault(latest, ["correction"])
    for claim, opponent in _opponents(ids, claims):
        scores[opponent] = max(scores.get(opponent, 0), scores[claim] * _OPPONENT)
        if opponent not in reasons and not among(np.array([opponent]), lookup.matches.ids)[0]:
            reasons[opponent] = ["proposition"]

    ranked = np.array(list(scores))
    order = in_order(ranked, np.array(list(scores.values()), np.float32), among(ranked, ids[exact]))
    return list(dict.fromkeys((*lookup.named, *order.tolist()))), reasons


def _opponents(ids: Ints, claims: Claims) -> list[tuple[int, int]]:
    """Each of these entries that is in conflict, and the newest claim on the other side."""
    disputed = claims.in_conflict
    entries, propositions, sides = claims.ids[disputed], claims.proposition[disputed], claims.supports[disputed]
    return [
        (int(entries[at]), int(entries[(propositions == propositions[at]) & (sides != sides[at])][-1]))
        for at in np.flatnonzero(among(entries, ids))
    ]
