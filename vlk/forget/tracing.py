"""From what a person names to all that must go with it.

A log, a chat record, a lesson and an episode are sources. Anchors, facts and working state are made from sources, so
they go with theirs. A source goes when it is the same one over again, or is chat that quotes it.
"""

from collections.abc import Collection, Iterable

from vlk.db.database import Database
from vlk.facts.sql import facts
from vlk.forget.rules import TELLING, Passages, commands_of, commands_taught, diff_passages, lines_of, words_of
from vlk.forget.sql import copies, working
from vlk.forget.sql.copies import Within
from vlk.model import EVERY_PROJECT, MACHINE, Entry, Fact, Role, State, Step
from vlk.output.reader import fingerprint_anything, read
from vlk.timeline.sql import entries
from vlk.tuples import NamedTuple

_DISTINCTIVE = 24  # characters; from here on a passage in another session is a copy, and no coincidence
_EVERYDAY = 20  # logs and chat records


class Selection(NamedTuple):
    """What would go."""

    entries: frozenset[int] = frozenset()
    facts: frozenset[int] = frozenset()
    trimmed: frozenset[int] = frozenset()  # logs and lessons' excerpts that only lose the lines that quote it
    passages: frozenset[str] = frozenset()  # what no working state may keep
    incidental: frozenset[str] = frozenset()  # likewise, but other calls may have the same of their own
    failures: frozenset[str] = frozenset()  # the error lines that it is about
    text: str = ""  # to be removed wherever it is
    project: str | None = None  # goes as a whole, or only says where `session` is
    session: str | None = None
    has_working_state: bool = False  # a session may have left nothing else

    @property
    def is_empty(self) -> bool:
        return not (self.entries or self.facts or self.has_working_state)

    @property
    def is_whole_project(self) -> bool:
        return self.project is not None and self.session is None

    @property
    def is_scope(self) -> bool:
        return (self.project, self.session) != (None, None)


def projects_of(projects: set[str]) -> set[str] | None:
    """Where copies of these projects' records may be. None stands for everywhere."""
    return None if projects & {EVERY_PROJECT, MACHINE} else projects


async def trace_records(db: Database, entry_ids: Collection[int], fact_ids: Collection[int]) -> Selection:
    sources = await _with_twins(db, entry_ids)
    fact_ids = await _with_kin(db, fact_ids)
    named = list((await facts.get(db, fact_ids)).values())
    projects = projects_of({entry.project for entry in sources} | {fact.project for fact in named})
    near = Within(projects, {entry.session_id for entry in sources} | await copies.witnesses(db, fact_ids))

    failed = [entry for entry in sources if entry.role in (Role.LOG, Role.ANCHOR)]
    failures = {line for entry in failed for line in await db.offload(_failures_in, entry)}
    chat = {entry.raw_log for entry in sources if entry.role is Role.TRANSCRIPT}
    remedies = await remedies_of(db, named)
    # Whoever gives a lesson or an episode may do so from any session.
    given = {entry.learning_summary or entry.raw_log for entry in sources if entry.role in (Role.LESSON, Role.EPISODE)}
    far = Passages(given | _distinctive(remedies))
    logged = lines_of(failures) | {entry.raw_log for entry in failed}

    async def quoting(passages: set[str], *roles: Role) -> set[int]:
        found = await copies.entries_quoting(db, Passages(passages), roles, near)
        return found | await copies.entries_quoting(db, far, roles, Within(projects))

    going = {*entry_ids, *(entry.id for entry in sources)}
    going |= await quoting(logged | remedies | _distinctive(chat), Role.TRANSCRIPT)
    going |= await copies.repeats_in_chat(db, going, same_record=False)
    going |= await copies.anchors_on(db, [entry.id for entry in failed], lines_of(failures))

    run = {text.partition("\n")[0].removeprefix("$ ") for text in chat if text.startswith("$ ")}
    spoken = {passage for text in chat for passage in _passages_in_chat(text)} - run | await _unusual(db, run, projects)
    made = await copies.facts_from(db, going, failures) | await copies.facts_quoting(db, Passages(spoken), near)
    made |= await copies.facts_quoting(db, Passages(given), Within(projects))
    made |= await _teaching(db, {command for fact in named for command in commands_taught(fact)} & remedies, near)
    return Selection(
        entries=frozenset(going),
        facts=frozenset(await copies.with_revisions(db, made | fact_ids)),
        trimmed=frozenset(await quoting(remedies, Role.LOG, Role.LESSON) - going),
        passages=frozenset(given | remedies),
        incidental=frozenset(
            failures
            | spoken
            | await _unusual(db, await copies.commands_of(db, going), projects)
            | await _own_paths(db, named)
        ),
        failures=frozenset(failures | {fact.line for fact in named}),
    )


async def trace_text(db: Database, text: str) -> Selection:
    """Everything, in any project, that holds this text or a clipped copy of it."""
    whole, everywhere = Passages((), [text]), Within()
    lines = _distinctive(lines_of([text]))  # what Vlk makes of a text often has just one of its lines
    found = await copies.entries_quoting(db, whole, set(Role) - {Role.ANCHOR}, everywhere)
    found |= await copies.entries_quoting(db, Passages(lines, [text]), [Role.ANCHOR], everywhere)
    made = await copies.facts_quoting(db, Passages(lines, [text]), everywhere)
    return Selection(frozenset(found), frozenset(made), passages=frozenset(lines), text=text)


async def trace_session(db: Database, project: str | None, session: str) -> Selection:
    """A session's entries, their copies in its forks, and all that was learned from it."""
    going = await copies.entries_in(db, project, session) | await copies.entries_in(db, EVERY_PROJECT, session)
    projects = None if project is None else [project, MACHINE]
    made = await copies.facts_from(db, going, ()) | await copies.facts_taught_by(db, session, Within(projects))
    # Another session's fix may be made of this one's changes.
    changes = await copies.changes_only_by(db, project, session)
    paths = {path for path, _, _ in changes}
    own = paths | {part for _, text, _ in changes for part in _passages_in_chat(text)}
    if changes:
        made |= await copies.facts_quoting(
            db, Passages(paths | _distinctive(own)), Within(projects), since=min(at for _, _, at in changes)
        )
    going |= await copies.repeats_in_chat(db, going, same_record=True)
    return Selection(
        entries=frozenset(going),
        facts=frozenset(await copies.with_revisions(db, made)),
        incidental=frozenset(own),
        project=project,
        session=session,
        has_working_state=await working.has_rows(db, project, session),
    )


async def trace_project(db: Database, project: str) -> Selection:
    made = await copies.facts_in(db, project) | await copies.machine_facts_taught_in(db, project)
    going = await copies.entries_in(db, project, None)
    return Selection(
        frozenset(going),
        frozenset(await copies.with_revisions(db, made)),
        project=project,
        has_working_state=await working.has_rows(db, project, None),
    )


async def remedies_of(db: Database, gone: Collection[Fact]) -> set[str]:
    """The passages that these facts add to their failures."""
    commands = {command for fact in gone for command in commands_of(fact)}
    unusual = await _unusual(db, commands, projects_of({fact.project for fact in gone}))
    return unusual.union(*map(words_of, gone))


async def _unusual(db: Database, commands: set[str], projects: set[str] | None) -> set[str]:
    """A command that the project runs every day is no one record's text, and its other runs are no copies."""
    return {each for each in commands if not await copies.is_in_more_than(db, each, _EVERYDAY, Within(projects))}


async def _own_paths(db: Database, fixes: Iterable[Fact]) -> set[str]:
    """The names of their files, but for those that a log has anyway."""
    paths = {(fix.project, change.path) for fix in fixes for change in fix.changes if change.path}
    return {
        path
        for project, path in paths
        if not await copies.entries_quoting(db, Passages([path]), [Role.LOG], Within([project]))
    }


async def _teaching(db: Database, commands: set[str], within: Within) -> set[int]:
    """The facts that spell out one of these commands. A recipe that it merely starts with is no clipped copy."""
    commands = _distinctive(commands)
    found = await facts.get(db, await copies.facts_quoting(db, Passages(commands), within))
    return {fact.id for fact in found.values() if any(command in fact.statement for command in commands)}


async def _with_kin(db: Database, ids: Collection[int]) -> set[int]:
    """With their revisions, and the facts that say the same of another failure or in another form."""
    found = await copies.with_revisions(db, ids)
    found |= await copies.facts_of_the_same_remedy(db, found)
    return await copies.with_revisions(db, found | await copies.facts_sharing_a_change(db, found))


async def _with_twins(db: Database, ids: Iterable[int]) -> list[Entry]:
    found: dict[int, Entry] = {}
    followed: set[tuple[object, ...]] = set()
    waiting = set(ids)
    while waiting:
        batch = [entry for entry in (await entries.get(db, waiting)).values() if entry.temporal_state != State.PURGED]
        found |= {entry.id: entry for entry in batch}
        waiting = set()
        for entry in batch:
            text = (entry.project, entry.raw_log) if entry.role is Role.LOG else (entry.id,)
            if text not in followed:
                followed.add(text)
                waiting |= await _twins_of(db, entry) - found.keys()
    return list(found.values())


async def _twins_of(db: Database, entry: Entry) -> set[int]:
    if entry.role is not Role.TRANSCRIPT:
        return await copies.twins_of(db, entry)
    # A failing call is stored both as chat and as a log.
    logs = await entries.get(db, await copies.entries_in(db, entry.project, entry.session_id, Role.LOG))
    return {
        log.id for log in logs.values() if len(log.raw_log) >= TELLING and Passages([log.raw_log]).are_in(entry.raw_log)
    }


def _failures_in(entry: Entry) -> list[str]:
    if entry.role is Role.ANCHOR:
        return entry.raw_log.split("\n")
    failure = read(Step("", entry.raw_log)).failure or fingerprint_anything(entry.raw_log)
    return [diagnostic.line for diagnostic in failure.diagnostics]


def _passages_in_chat(text: str) -> set[str]:
    """The lines of a message or a call, in the forms that a fix or the working state would keep them."""
    diff = "\n".join(line for line in text.split("\n") if line.startswith(("+", "-")))
    return diff_passages(diff) | {line.removeprefix("$ ") for line in lines_of([text]) if line[0] not in "+-"}


def _distinctive(passages: Iterable[str]) -> set[str]:
    return {passage for passage in passages if len(passage) >= _DISTINCTIVE}
