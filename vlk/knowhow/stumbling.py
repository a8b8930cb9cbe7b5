"""Calls that go wrong: meeting a known trap, and following an unknown one until the agent finds the way."""

import json
from collections.abc import Sequence

from vlk.db.database import Database, Row
from vlk.facts import beliefs
from vlk.facts.sql import facts, tellings
from vlk.knowhow import refusals, sql
from vlk.knowhow.rules import corrections, differences, paths, stumbles, teaching
from vlk.knowhow.rules.complaints import About, Complaint
from vlk.knowhow.rules.corrections import Correction, Trap, correction_from
from vlk.knowhow.rules.forms import keys_of
from vlk.knowhow.rules.outcome import Outcome
from vlk.knowhow.rules.stumbles import Stumble, fields_of, stumble_from
from vlk.model import Fact, Scope
from vlk.tuples import NamedTuple


class Met(NamedTuple):
    """A complaint that Vlk has an answer to."""

    complaint: Complaint
    fact: Fact | None  # None if the shell only stands in the wrong folder
    path: str = ""  # where a missing path really is


class Stumbling:
    """One call of one agent, inside the caller's transaction."""

    def __init__(self, db: Database, scope: Scope, outcome: Outcome, exists: "paths.Exists", now: float) -> None:
        self.db, self.scope, self.outcome, self.exists, self.now = db, scope, outcome, exists, now

    async def follow(self, row: Row) -> None:
        """See what the call makes of an earlier stumble."""
        stumble = stumble_from(json.loads(row["body"]))
        found = stumbles.remedy(stumble, self.outcome, self.exists)
        if found and not await refusals.is_refused(self.db, self.scope.project, found[1]):
            await self._learn(found[0], stumble, row["timeline_id"])
            if (found[0].trap, found[0].right) != (Trap.PATH, ""):  # where the path really is may yet be found
                await sql.drop_stumble(self.db, row["id"])
        elif stumbles.is_over(stumble, self.outcome):
            await sql.drop_stumble(self.db, row["id"])
        elif (later := stumbles.after(stumble, self.outcome)) != stumble:
            await sql.set_stumble(self.db, row["id"], fields_of(later))

    async def meet(self, complaint: Complaint, known: Sequence[Fact]) -> Met | None:
        """Keep one of the call's own complaints as a stumble, and find its answer."""
        if path := paths.from_root(complaint, self.outcome.folder, self.exists):
            return Met(complaint, None, path)
        if complaint.form:
            await self._keep(Stumble(complaint, complaint.form, self.outcome.batch))
        for fact in known:
            if stumbles.answers(correction_from(fact.rule), complaint, self.outcome.forms):
                return await self._relapse(fact, complaint) if fact.status == "live" else Met(complaint, fact)
        return self._moved(complaint, known) if complaint.about == About.PATH else None

    async def _keep(self, stumble: Stumble) -> None:
        await sql.add_stumble(self.db, self.scope, fields_of(stumble), stumbles.NEXT_CALLS, self.now)
        if stumble.complaint.about == About.POLICY:  # a fact even with no remedy
            refusal = differences.refusal(stumble.complaint, stumble.failed)
            if not teaching.objection(refusal):
                await self._learn(refusal, stumble, None)

    async def _learn(self, rule: Correction, stumble: Stumble, entry: int | None) -> None:
        db, scope = self.db, self.scope
        for fact in await sql.corrections(db, scope.project, {rule.key, *keys_of(stumble.failed)}):
            old = correction_from(fact.rule)
            if corrections.is_same(old, rule) or _is_trap_of(old, stumble):
                if fact.status == "live":
                    await self._bear_out((await self._merge(fact, rule)).id, entry, old.right == rule.right)
                return
        number = await self._believe(teaching.fact_of(rule, scope.project, stumble.complaint.line, self.now), rule)
        await self._bear_out(number, entry, True)
        for row in await sql.earlier_stumbles(db, scope):
            if _is_trap_of(rule, stumble_from(json.loads(row["body"]))):
                other = scope._replace(session=row["session_id"])
                await sql.witness(db, number, other, row["timeline_id"], row["seen_at"])

    async def _believe(self, new: Fact, rule: Correction) -> int:
        """A trap that had ended and is back keeps its evidence and its track record."""
        for old in await sql.ended(self.db, new.project, new.diagnostic):
            if not old.author and corrections.is_same(correction_from(old.rule), rule):
                again = new._replace(id=old.id, revision=old.revision)
                return await beliefs.revise(self.db, again, "the trap has been met again", self.now)
        return await facts.add(self.db, new)

    async def _bear_out(self, fact: int, entry: int | None, was_applied: bool) -> None:
        await sql.witness(self.db, fact, self.scope, entry, self.now)
        if was_applied and not self.outcome.refused:
            await tellings.note_followed(self.db, self.scope, fact, True, self.now)

    async def _merge(self, fact: Fact, new: Correction) -> Fact:
        """Let a fact take in what another finding of the same trap adds."""
        old = correction_from(fact.rule)
        rule = corrections.merged(old, new)
        if rule == old or fact.author:
            return fact
        made = teaching.fact_of(rule, fact.project, fact.line, self.now)
        better = fact._replace(diagnostic=rule.key, subject=rule.subject, statement=made.statement, rule=made.rule)
        if better.statement == fact.statement:
            await sql.set_rule(self.db, fact.id, better.rule)
            return better
        return better._replace(id=await beliefs.revise(self.db, better, "another call showed more of it", self.now))

    async def _relapse(self, fact: Fact, complaint: Complaint) -> Met:
        rule = correction_from(fact.rule)
        await sql.note_relapse(self.db, fact.id, self.scope, self.now)
        await sql.witness(self.db, fact.id, self.scope, None, self.now)
        if rule.trap == Trap.PATH:
            return Met(complaint, fact, paths.moved(rule, complaint.word, self.exists))
        if rule.target and complaint.form:
            fact = await self._merge(fact, rule._replace(target=corrections.target_of(complaint.form)))
        return Met(complaint, fact)

    def _moved(self, complaint: Complaint, known: Sequence[Fact]) -> Met | None:
        """A path that is wrong as a known one was, and is found where that one was."""
        for fact in known:
            if (fact.kind, fact.status, fact.author) != (Trap.PATH, "live", ""):
                continue
            if path := paths.moved(correction_from(fact.rule), complaint.word, self.exists):
                return Met(complaint, fact, path)
        return None


def _is_trap_of(rule: Correction, stumble: Stumble) -> bool:
    return stumbles.answers(rule, stumble.complaint, [stumble.failed])
