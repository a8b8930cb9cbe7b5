"""Learning corrections, bearing them out, and ending them."""

import json
from collections.abc import Callable, Sequence

from vlk.db.database import Database, Row
from vlk.facts import beliefs
from vlk.facts.sql import facts, tellings
from vlk.knowhow import selecting, sql
from vlk.knowhow.rules import corrections
from vlk.knowhow.rules.complaints import About, Complaint
from vlk.knowhow.rules.corrections import Correction, Trap, correction_from
from vlk.knowhow.rules.forms import Form, keys_of
from vlk.knowhow.rules.outcome import Outcome, complaint_from
from vlk.model import Fact, Scope
from vlk.tuples import NamedTuple


class Met(NamedTuple):
    """A complaint that Vlk has an answer to."""

    complaint: Complaint
    fact: Fact | None  # None if the shell only stands in the wrong folder
    path: str = ""  # where a missing path really is


class Correcting:
    """One call, against the corrections that may be about it and the agent's stumbles."""

    def __init__(
        self, db: Database, scope: Scope, known: Sequence[Fact], now: float, existed: Callable[[str], bool] | None
    ) -> None:
        self.db, self.scope, self.now = db, scope, now
        self.exists = existed or self._is_on_disk
        self.known = [(fact, correction_from(fact.rule)) for fact in known if fact.rule]

    def _is_on_disk(self, path: str) -> bool:
        return bool(self.scope.worktree) and selecting.exists_in(self.scope.worktree, path)

    async def take_in(self, outcome: Outcome, waiting: Sequence[Row]) -> list[Met]:
        for fact, rule in list(self.known):
            # A call from history says nothing of what was learned after it.
            if fact.status == "live" and fact.created_at <= self.now and not outcome.refused:
                await self._test(fact, rule, outcome)
        for row in waiting:
            if row["is_fresh"] and not outcome.refused:
                await self._follow(row, outcome)
        met = [await self._meet(complaint, outcome) for complaint in outcome.complaints]
        return [each for each in met if each]

    async def _test(self, fact: Fact, rule: Correction, outcome: Outcome) -> None:
        disproved = any(
            corrections.is_disproved(rule, complaint, form)
            for complaint in outcome.complaints
            for form in ([complaint.form] if complaint.form else [])
        )
        if disproved:
            await tellings.note_followed(self.db, self.scope, fact.id, False, self.now)
            await self._end(fact, "the remedy then failed in the same way")
        elif outcome.passed and any(self._has_passed(rule, form) for form in outcome.forms):
            await self._end(fact, "the wrong form has since passed")
        elif any(corrections.is_right_form(rule, form) for form in outcome.forms):
            worked = outcome.got_going and rule.trap != Trap.LEFTOVER
            await tellings.note_followed(self.db, self.scope, fact.id, worked or None, self.now)
            await facts.note_use(self.db, [fact.id], self.now)

    def _has_passed(self, rule: Correction, form: Form) -> bool:
        if rule.at_times or rule.wrong == "`" or not (form.seen and corrections.is_wrong_form(rule, form)):
            return False
        return rule.trap != Trap.PATH or form.program in ("read", "edit") or self.exists(rule.wrong)

    async def _end(self, fact: Fact, why: str) -> None:
        if fact.author != "person":
            await beliefs.withdraw(self.db, fact, why, self.now)
            self.known = [each for each in self.known if each[0] is not fact]

    async def _follow(self, row: Row, outcome: Outcome) -> None:
        from vlk.knowhow import refusals
        from vlk.knowhow.rules import stumbles

        complaint, *rest = json.loads(row["body"])
        stumble = stumbles.Stumble(complaint_from(complaint), *rest)
        found = stumbles.remedy(stumble, outcome, self.exists)
        if found and not await refusals.is_refused(self.db, self.scope.project, found[1]):
            await self._learn(found[0], stumble.complaint, row["timeline_id"])
            if found[0].right or found[0].trap != Trap.PATH:  # where a path really is may yet be found
                await sql.drop_stumble(self.db, row["id"])
        elif outcome.got_going and stumbles.is_over(stumble, outcome):
            await sql.drop_stumble(self.db, row["id"])
        elif (later := stumbles.after(stumble, outcome)) != stumble:
            await sql.set_stumble(self.db, row["id"], later)

    async def _learn(self, rule: Correction, complaint: Complaint, entry: int | None) -> None:
        from vlk.knowhow.rules import stumbles
        from vlk.knowhow.rules.teaching import fact_of

        db, new = self.db, fact_of(rule, self.scope.project, complaint.line, self.now)
        forms = [complaint.form] if complaint.form else []
        keys = {rule.key, *(key for form in forms for key in keys_of(form))}
        known = [(fact, correction_from(fact.rule)) for fact in await sql.corrections(db, self.scope.project, keys)]
        for fact, old in known:
            if corrections.is_same(old, rule) or stumbles.answers(old, complaint, forms):
                if fact.status == "live":
                    await self._bear_out(await self._merge(fact, old, rule), entry, found=old.right == rule.right)
                return
        number = await facts.add(db, new)
        await self._bear_out(number, entry, found=True)
        for row in await sql.earlier_stumbles(db, self.scope):
            earlier = complaint_from(json.loads(row["body"])[0])
            if earlier.form and stumbles.answers(rule, earlier, [earlier.form]):
                other = self.scope._replace(session=row["session_id"])
                await sql.witness(db, number, other, row["timeline_id"], row["seen_at"])

    async def _bear_out(self, fact: int, entry: int | None, found: bool) -> None:
        await sql.witness(self.db, fact, self.scope, entry, self.now)
        if found and not await tellings.note_followed(self.db, self.scope, fact, True, self.now):
            await tellings.note_untold(self.db, self.scope, fact, True, self.now)

    async def _merge(self, fact: Fact, old: Correction, new: Correction) -> int:
        """Let a fact take in what another finding of the same trap adds. Returns its id from now on."""
        from vlk.knowhow.rules.teaching import fact_of

        rule = corrections.merged(old, new)
        if rule == old or fact.author:
            return fact.id
        better = fact_of(rule, fact.project, fact.line, self.now)
        if better.statement == fact.statement:
            await sql.set_rule(self.db, fact.id, better.rule)
            return fact.id
        revision = fact._replace(
            **{name: getattr(better, name) for name in ("diagnostic", "subject", "statement", "rule")}
        )
        return await beliefs.revise(self.db, revision, "another call showed more of it", self.now)

    async def _meet(self, complaint: Complaint, outcome: Outcome) -> Met | None:
        from vlk.knowhow.rules import differences, paths, stumbles
        from vlk.knowhow.rules.teaching import objection

        if path := paths.from_root(complaint, outcome.folder, self.exists):
            return Met(complaint, None, path)
        if complaint.form:
            stumble = stumbles.Stumble(complaint, outcome.batch)
            await sql.add_stumble(self.db, self.scope, stumble, stumbles.NEXT_CALLS, self.now)
        for fact, rule in self.known:
            if stumbles.answers(rule, complaint, outcome.forms):
                return await self._relapse(fact, rule, complaint) if fact.status == "live" else None
        if complaint.about == About.POLICY and (refusal := differences.refusal(complaint)) and not objection(refusal):
            await self._learn(refusal, complaint, None)
        return self._moved(complaint) if complaint.about == About.PATH else None

    async def _relapse(self, fact: Fact, rule: Correction, complaint: Complaint) -> Met:
        from vlk.knowhow.rules import paths

        await sql.note_relapse(self.db, fact.id, self.scope, self.now)
        await sql.witness(self.db, fact.id, self.scope, None, self.now)
        if rule.trap == Trap.PATH:
            return Met(complaint, fact, paths.moved(rule, complaint.word, self.exists))
        if rule.target and complaint.form:
            number = await self._merge(fact, rule, rule._replace(target=corrections.target_of(complaint.form)))
            fact = (await facts.get(self.db, [number]))[number]._replace(evidence_count=fact.evidence_count)
        return Met(complaint, fact)

    def _moved(self, complaint: Complaint) -> Met | None:
        """A path that is wrong as a known one was, and is found where that one was."""
        from vlk.knowhow.rules import paths

        for fact, rule in self.known:
            is_learned = fact.status == "live" and not fact.author
            if is_learned and rule.trap == Trap.PATH and (path := paths.moved(rule, complaint.word, self.exists)):
                return Met(complaint, fact, path)
        return None
