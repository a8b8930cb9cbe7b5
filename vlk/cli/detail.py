"""One entry, fact or contradiction, laid out in full."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import click

from vlk.browse.sql.listing import Item
from vlk.browse.views import Belief, Detail, headline
from vlk.cli import looking, output
from vlk.cli.common import print_json
from vlk.cli.output import Column, field, heading, joined
from vlk.curate.rules import deed
from vlk.facts.sql.tellings import TrackRecord
from vlk.loops.rules.streak import ABSENCES
from vlk.loops.sql.showings import Judged
from vlk.model import Fact, Role, State
from vlk.refs import fact_ref
from vlk.revisions.sql.contradictions import Contradiction
from vlk.secrets.stored import cleared
from vlk.text.counts import counted
from vlk.timeline.rules.transitions import Reason

_WHY: dict[str, str] = {
    Reason.RECORDED: "recorded as it happened",
    Reason.STORED: "stored on request",
    Reason.CAPTURED: "captured from the session's transcript",
    Reason.LESSON: "given as a lesson",
    Reason.IMPORT: "imported from a file",
    Reason.SYNC: "taken in from the team",
    Reason.ADOPTION: "adopted from the Rust Vlk",
    Reason.LOOP: "loop: the same failure kept coming",
    Reason.TIME_TRAVEL: "time travel: a lesson took its place",
    Reason.RESOLVED: "resolved: its check passed",
    Reason.STALE: "stale: not seen for a day",
    Reason.OVER_BUDGET: "over budget: it mattered least in its session",
    Reason.LIFTED: "lifted: its failure went away",
    Reason.AGED: "aged: old, unimportant and disconnected",
    Reason.SIZE_CAP: "size cap: the database was full",
    Reason.FORGOTTEN: "forgotten on request",
}
_TEXT_TITLES = {Role.LOG: "Log", Role.ANCHOR: "Failure", Role.LESSON: "Excerpt"}
_LINKS_SHOWN = 10


def print_detail(detail: Detail, as_json: bool) -> None:
    if as_json:
        fields = output.plain(detail)
        for each, verdict in zip(fields["verdicts"], detail.verdicts, strict=True):
            each |= {"counted": verdict.counted, "reason": verdict.reason}
        print_json(fields.pop("item") | fields.pop("entry") | fields)
        return
    item, entry = detail.item, detail.entry
    state = click.style(item.temporal_state, fg=output.STATE_COLOURS.get(item.temporal_state), bold=True)
    click.echo(f"{click.style(f'#{item.id} {item.role}', bold=True)} in {state}{', pinned' * item.pinned}")
    for label, text in _particulars(detail):
        if text:
            field(label, output.one_line(text))
    summary = entry.learning_summary or ""
    if summary and (item.role, entry.raw_log) != (Role.LOG, summary):
        heading("Notice" if item.role is Role.ANCHOR else "Lesson")
        output.say(summary, "  ")
    notice_quotes_it = item.role is Role.ANCHOR and entry.raw_log in summary
    if entry.raw_log.strip() and not notice_quotes_it:
        heading(_TEXT_TITLES.get(item.role, "Text"))
        output.quoted(entry.raw_log)
    _print_verdicts(detail.verdicts)
    heading("Moves")
    for move in detail.moves:
        states = f"{move.from_state or 'new':7} → {move.to_state:7}"
        output.say(_WHY.get(move.reason, move.reason), f"  {output.local(move.moved_at)}  {states}  ")
    _print_items("Evidence", detail.evidence)
    _print_items("Evidence for", detail.evidence_for)
    if detail.facts:
        heading("Facts")
        for fact in detail.facts:
            output.say(fact.statement, f"  {fact_ref(fact.id)}  ")
    for dispute in detail.contradictions:
        click.echo()
        print_contradiction(dispute)
    near = detail.links[:_LINKS_SHOWN]
    _print_items("Links", [link.item for link in near], [f"same {link.kind}" for link in near])


def _print_verdicts(verdicts: Sequence[Judged]) -> None:
    if verdicts:
        heading("Attempts")
    is_one_failure = len({verdict.diagnostic for verdict in verdicts}) == 1
    for verdict in verdicts:
        label = f"attempt {verdict.attempt}" if verdict.counted else "not counted"
        opening = f"  {output.local(verdict.at)}  {'gone' if verdict.event in ABSENCES else label:11}  "
        output.say(verdict.reason + f" ({verdict.times} times)" * (verdict.times > 1), opening)
        notes = [f"> {verdict.line}"] * (not is_one_failure)
        if verdict.changes:
            notes.append("after " + ", ".join(dict.fromkeys(path or f"`{text}`" for path, text in verdict.changes)))
        for note in notes:
            output.say(output.clipped(output.one_line(note), 300), " " * len(opening), dim=True)


def _particulars(detail: Detail) -> Iterator[tuple[str, object]]:
    item = detail.item
    yield "Project", looking.project_name(item.project)
    yield "Session", item.session_id + " (the only one that sees it)" * item.private
    yield "From", item.origin
    yield "Created", output.local(looking.seconds_of(item.created_at))
    if item.occurrences > 1:
        yield "Seen", f"{item.occurrences:,} times, last {output.ago(item.last_seen)}"
    if detail.resolved_at:
        yield "Resolved", output.local(detail.resolved_at)
    can_expire = item.temporal_state in (State.PRESENT, State.FUTURE) and not item.pinned
    if can_expire and item.expires_at:
        yield "Expires", output.ago(item.expires_at)
    yield "File", detail.entry.file_context
    yield _payload(detail.tool_payload)
    if detail.episode:
        yield from _episode(detail.episode)
    if detail.supersedes:
        yield "Supersedes", f"#{detail.supersedes}"
    if detail.superseded_by:
        yield "Superseded", f"by #{detail.superseded_by}"
    elif detail.episode:
        yield "Superseded", detail.episode["superseded_by"]
    if item.temporal_state is not State.PURGED:
        weight = (f"importance {detail.importance:.2f}", f"connectivity {detail.connectivity:.2f}")
        yield "Weight", joined((*weight, counted(item.tokens, "token")))


def _episode(episode: dict[str, Any]) -> Iterator[tuple[str, object]]:
    yield "Episode", episode["episode_id"]
    yield "Source", f"{episode['source']} (revision {episode['revision']})"
    if episode["proposition"]:
        yield "Claim", f"{episode['polarity']}s: {episode['proposition']}"
    yield "Cues", ", ".join(episode["cues"])


def _payload(text: str | None) -> tuple[str, object]:
    try:
        given = json.loads(text or "")
        exit_code = f" (exit {given['exit_code']})" if given.get("exit_code") is not None else ""
        return "Command", f"{given['command']}{exit_code}"
    except (ValueError, LookupError, AttributeError, RecursionError):
        return "Payload", text


def _print_items(title: str, items: Sequence[Item], notes: Sequence[str] = ()) -> None:
    if not items:
        return
    heading(title)
    rows = [["", f"#{item.id}", item.role, *notes[at : at + 1], headline(item)[:300]] for at, item in enumerate(items)]
    columns = [Column(""), Column("", right=True), Column(""), *[Column("")] * bool(notes), Column("", 20)]
    table = output.Table(columns, rows)
    for row in rows:
        table.print(row)


def _standing(fact: Fact) -> Iterator[str]:
    yield fact.type.replace("_", " ") + ", in doubt" * (fact.type != "pattern" and not fact.holds)
    if fact.author:
        yield deed("worded", fact.author)
    if fact.status != "live":
        yield fact.status
    if fact.revision > 1:
        yield f"revision {fact.revision}"
    yield f"seen {counted(fact.evidence_count, 'time')}"
    yield output.ago(fact.created_at)
    if fact.origin:
        yield f"from {fact.origin}"


def print_fact(fact: Fact, with_project: bool, record: TrackRecord | None = None) -> None:
    about = [*_standing(fact), *[looking.project_name(fact.project)] * with_project]
    output.say(output.one_line(joined(about)), click.style(f"{fact_ref(fact.id)}  ", bold=True), dim=True)
    fact = cleared(fact)
    if fact.line:
        output.say(output.one_line(fact.line), "  > ")
    output.say(output.one_line(fact.statement), "  ")
    edits = [change for change in fact.changes if change.path and change.text]
    for path, diff in edits:
        if len(edits) > 1:
            output.say(output.one_line(path), "    ", dim=True)
        for line in diff.split("\n"):
            output.say(line, "    ", "      ", fg={"+": "green", "-": "red"}.get(line[:1]))
    if record and record.told:
        told = f"Told {counted(record.told, 'time')}, followed {record.followed:,}, worked {record.worked:,}."
        output.say(told, "  ", dim=True)


def print_belief(belief: Belief, as_json: bool) -> None:
    if as_json:
        print_json(belief_json(belief))
        return
    print_fact(belief.fact, True, belief.record)
    if len(belief.revisions) > 1:
        heading("Revisions")
        for each in belief.revisions:
            output.say(each.statement, f"  {fact_ref(each.id)}  {output.local(each.created_at)}  {each.status:10}  ")
    if belief.evidence:
        heading("Evidence")
        for seen in belief.evidence:
            where = joined((seen.timeline_id and f"#{seen.timeline_id}", seen.session_id, seen.origin))
            output.say(output.one_line(where), f"  {output.local(seen.seen_at)}  ")
    for dispute in belief.contradictions:
        click.echo()
        print_contradiction(dispute)


def print_contradiction(dispute: Contradiction) -> None:
    outcome = f"kept {dispute.keep}: {dispute.resolution}" if dispute.keep else "open"
    title = click.style(f"Contradiction {dispute.id}  ", bold=True, fg=None if dispute.keep else "yellow")
    output.say(output.one_line(joined((dispute.reason, outcome))), title, "  ", dim=True)
    sides = {"first": (dispute.first, dispute.first_text), "second": (dispute.second, dispute.second_text)}
    names = {
        side: fact_ref(number) if dispute.between == "facts" else f"#{number}" for side, (number, _) in sides.items()
    }
    width = max(map(len, names.values()))
    for side, (_, text) in sides.items():
        output.say(output.clipped(output.one_line(text), 300), f"  {side:6}  {names[side]:{width}}  ")


def belief_json(belief: Belief) -> dict[str, Any]:
    fields: dict[str, Any] = output.plain(belief)
    return {**fields.pop("fact"), **fields.pop("record"), **fields}
