"""The commands `remember`, `recall` and `search`."""

import json
import sys
from typing import Any

import click

from vlk.browse.knowledge import fact_row
from vlk.cli import looking, output
from vlk.cli.common import json_option, opened, print_json, with_settings
from vlk.cli.detail import print_fact
from vlk.db.engine import Engine
from vlk.db.plain import run_now
from vlk.episodes.rules import OUTCOMES, POLARITIES
from vlk.episodes.storing import store_episode, with_defaults
from vlk.model import Entry, Episode, Fact, Scope, VlkError
from vlk.projects.scope import scope_of
from vlk.recall import stages
from vlk.recall.rules.reach import DEFAULT_KINDS, Kind, kind_of
from vlk.recall.search import kinds_named
from vlk.recall.search import search as search_memory
from vlk.recall.stages import LAYERS, Recalled
from vlk.settings import Settings
from vlk.text.keys import query_keys, text_keys
from vlk.text.quote import inline, printable

_EXCERPT_LINES = 4
_WIDTH = 400

_session = click.option("--session", default="", metavar="ID", help="Look as this session would.")
_limit = click.option("-n", "--limit", type=click.IntRange(1, 10_000), default=10, show_default=True, help="How many.")


@click.command()
@click.argument("text", nargs=-1)
@click.option("--source", help="Where it comes from: a file, a URL, a person.  [default: user]")
@click.option("--revision", help="The source's version.  [default: 1, or the next for a correction]")
@click.option("--outcome", type=click.Choice(OUTCOMES, case_sensitive=False), default="pending", show_default=True)
@click.option("--cue", "cues", multiple=True, metavar="WORDS", help="More words to find it by. May be repeated.")
@click.option("--proposition", help="The statement that it supports or refutes.")
@click.option("--polarity", type=click.Choice(POLARITIES, case_sensitive=False), help="Goes with --proposition.")
@click.option("--supersedes", metavar="EPISODE_ID", help="The episode that it corrects.")
@click.option("--metadata", metavar="JSON", help="An object to keep with it.")
@json_option
@with_settings
def remember(
    settings: Settings,
    text: tuple[str, ...],
    source: str | None,
    revision: str | None,
    metadata: str | None,
    as_json: bool,
    **fields: Any,
) -> None:
    """Store an observation, for agents and people to recall.

    TEXT is kept exactly as given, secrets included. Without TEXT, or with -, it is read from stdin.

    \b
    Examples:
      vlk-core remember "Staging listens on port 8443"
      vlk-core remember "Staging listens on port 9443" --supersedes memory:3f1c...
      vlk-core remember --source docs/deploy.md < docs/deploy.md
    """
    scope = scope_of(settings)
    given = _from_stdin() if text in ((), ("-",)) else " ".join(text)
    episode = Episode(given, source or "", revision or "", metadata=_parse_metadata(metadata), **fields)
    with opened(settings, create=True) as engine:
        episode = run_now(with_defaults(engine, scope, episode))
        stored = run_now(store_episode(engine, scope, episode))
    if as_json:
        print_json({"episode_id": stored.episode_id, "timeline_id": stored.timeline_id, "added": stored.added})
    else:
        click.echo(f"{'Remembered' if stored.added else 'Already remembered'} as {stored.episode_id}")


def _from_stdin() -> str:
    if sys.stdin is None or sys.stdin.isatty():
        raise VlkError('There is nothing to remember. Give the text: vlk-core remember "TEXT", or pipe it in.')
    return looking.piped_text()


def _parse_metadata(text: str | None) -> Any:
    try:
        return None if text is None else json.loads(text)
    except (ValueError, RecursionError):
        raise VlkError("""--metadata is not valid JSON. Give an object such as '{"ticket": 12}'.""") from None


@click.command()
@click.argument("query", nargs=-1, required=True)
@_limit
@click.option("--layer", type=click.Choice(LAYERS, case_sensitive=False), default="all", show_default=True)
@_session
@looking.all_projects_option
@json_option
@with_settings
def recall(
    settings: Settings, query: tuple[str, ...], limit: int, layer: str, session: str, all_projects: bool, as_json: bool
) -> None:
    """Recall episodes and past conversations, with any conflicts.

    An episode id as the query prints that episode in full.

    \b
    Examples:
      vlk-core recall which port does staging use
      vlk-core recall parseConfig --all-projects --json
    """
    scope, asked = scope_of(settings, session=session), " ".join(query)
    with opened(settings, create=False) as engine:
        result, page = run_now(stages.recall(engine, scope, asked, limit, layer, all_projects))
        if not (result.size or as_json):
            _explain_nothing(engine, scope, all_projects)
    if as_json:
        memories = [memory._asdict() for memory in page.memories]
        print_json({"candidate_count": result.size, "conflicts": page.conflicts, "memories": memories})
        return
    for memory in page.memories:
        click.secho(memory.episode_id, bold=True)
        click.secho(f"  {_provenance(memory, all_projects)}", dim=True)
        for warning in _warnings(memory):
            click.secho(f"  {warning}", fg="yellow")
        _show(printable(memory.text).split("\n") if memory.matched == ["id"] else _excerpt(memory.text, asked))
    if page.conflicts:
        click.secho(f"Sources disagree on: {inline('; '.join(page.conflicts), _WIDTH)}", fg="yellow")
    if page.contradictions:
        click.echo(f"To settle it, see `vlk-core resolve --help`. Contradiction id: {page.contradictions[0]}")
    if result.size > limit:
        output.hint(f"{limit:,} of {result.size:,} shown. --limit shows more.")


def _provenance(memory: Recalled, all_projects: bool) -> str:
    parts = (
        looking.project_name(memory.project) * all_projects,
        f"{memory.source} (revision {memory.revision})",
        memory.created_at[:10],
        memory.origin and f"from {memory.origin}",
        memory.outcome * (memory.outcome != "pending"),
        f"strength {memory.strength:g}" * bool(memory.strength),
        "matched " + ", ".join(memory.matched[:6]),
    )
    return output.joined(inline(part) for part in parts if part)


def _warnings(memory: Recalled) -> list[str]:
    warnings = [f"Superseded by {memory.superseded_by}"] if memory.superseded_by else []
    if memory.verdict == "conflict":
        warnings.append(f"In conflict: it {memory.polarity}s {inline(memory.proposition or '')}")
    return warnings


@click.command()
@click.argument("query", nargs=-1, required=True)
@click.option("--kind", "kinds", multiple=True, metavar="KIND", help=f"{', '.join(Kind)} or all. May be repeated.")
@looking.since_option
@click.option("--until", type=looking.moment, metavar="TIME", help="Before this time.")
@_limit
@_session
@looking.all_projects_option
@json_option
@with_settings
def search(
    settings: Settings,
    query: tuple[str, ...],
    kinds: tuple[str, ...],
    limit: int,
    session: str,
    all_projects: bool,
    as_json: bool,
    **dates: Any,
) -> None:
    """Search facts, lessons, loops, logs, episodes and chat.

    Any text is a query. English and Russian words match by their stems, and identifiers whole or in parts.
    With --json, facts and chat come only if --kind asks for them.

    \b
    Examples:
      vlk-core search E0277
      vlk-core search yarn --kind fact --kind lesson --since 2w
      vlk-core search -- --frozen-lockfile
    """
    scope, asked = scope_of(settings, session=session), " ".join(query)
    chosen = kinds_named(kinds, DEFAULT_KINDS if as_json else tuple(Kind))
    with opened(settings, create=False) as engine:
        found = run_now(search_memory(engine, scope, asked, limit, all_projects, kinds=chosen, **dates))
        if not (found or as_json):
            _explain_nothing(engine, scope, all_projects)
    if as_json:
        print_json([fact_row(each) if isinstance(each, Fact) else each._asdict() for each in found])
        return
    for each in found:
        if isinstance(each, Fact):
            print_fact(each, all_projects)
            click.echo()
        else:
            _print_entry(each, asked, all_projects)


def _print_entry(entry: Entry, query: str, with_project: bool) -> None:
    project, created = looking.project_name(entry.project), output.local(looking.seconds_of(entry.created_at))
    place = (project * with_project, entry.session_id, entry.file_context, created)
    click.secho(f"#{entry.id} {kind_of(entry)}, {entry.temporal_state}", bold=True, nl=False)
    click.secho("  " + output.joined(inline(part, 80) for part in place if part), dim=True)
    _show(_excerpt("\n".join(filter(None, (entry.learning_summary, entry.raw_log))), query))


def _excerpt(text: str, query: str) -> list[str]:
    """The few lines that have most of the query's keys, in their own order."""
    lines = [line for line in printable(text).split("\n") if line.strip()]
    keys = set(query_keys(query))
    best = sorted(range(len(lines)), key=lambda at: -len(keys.intersection(text_keys(lines[at]))))[:_EXCERPT_LINES]
    shown = [lines[at][:_WIDTH] + "…" * (len(lines[at]) > _WIDTH) for at in sorted(best)]
    return shown + [f"… {len(lines) - len(best):,} more of {len(lines):,} lines"] * (len(lines) > len(best))


def _show(lines: list[str]) -> None:
    click.echo("".join(f"  > {line}\n" for line in lines))


def _explain_nothing(engine: Engine, scope: Scope, all_projects: bool) -> None:
    if all_projects:
        looking.explain_nothing(engine, None, "Nothing matches.")
    else:
        looking.explain_nothing(engine, scope.project, "Nothing here matches. --all-projects looks in other projects.")
