"""`learn`: a first briefing from the sessions that the hosts have kept."""

from typing import Any

import click

from vlk.cli import looking, output
from vlk.cli.common import json_option, opened, print_json, with_settings
from vlk.cli.progress import progress_bar
from vlk.db.plain import run_now
from vlk.history.learn import Learned, Learner, Skip
from vlk.history.places import Places
from vlk.history.transcripts import Finder, Transcript, by_age
from vlk.projects.scope import scope_of
from vlk.settings import Settings
from vlk.text.counts import counted

_WHY = {
    Skip.WATCHED: "that hooks have already seen",
    Skip.KNOWN: "already learned",
    Skip.EMPTY: "without tool calls",
    Skip.ELSEWHERE: "of other projects (--all takes them in)",
    Skip.IGNORED: "of ignored projects",
    Skip.NO_FOLDER: "whose folder is unknown",
    Skip.NO_RESULTS: "that do not record how their calls ended",
}
_TYPES = {"correction": ("correction",), "recipe": ("recipe",), "fix": ("fix", "fixes"), "pattern": ("loop",)}
_FAULTS_SHOWN = 10
_INTERRUPTED = 130


@click.command()
@click.argument("files", metavar="[FILE]...", nargs=-1, type=click.Path(dir_okay=False))
@click.option("--all", "all_projects", is_flag=True, help="Every project, not just this folder's.")
@json_option
@with_settings
def learn(settings: Settings, files: tuple[str, ...], all_projects: bool, as_json: bool) -> None:
    """Learn from your agents' past sessions.

    It reads the transcripts that the hosts have kept on this machine, and stores what they teach with its evidence,
    not the chat. It can be interrupted, and running it again adds only what is new. A FILE is one transcript, export
    or database of a host, and goes to the project that it records.

    \b
    Examples:
      vlk-core learn
      vlk-core learn --all
    """
    if settings.off or not (all_projects or files):
        scope_of(settings)  # which refuses where Vlk is off, and says why
    places = Places(settings)
    finder = Finder(places.folders)
    with progress_bar("Learning from past sessions") as progress:
        transcripts = _named(finder, files) if files else finder.everywhere(lambda: progress(0, 0))
        with opened(settings, create=bool(transcripts)) as engine:
            learner = Learner(engine, finder, places, all_projects or bool(files))
            learned = run_now(learner.learn(transcripts, progress))
    if as_json:
        print_json(_as_json(learned, finder))
    else:
        _print_learned(learned, bool(transcripts or files))
        _print_skipped(learned, finder)
    if learned.interrupted:
        raise SystemExit(_INTERRUPTED)
    if files and finder.faults:
        raise SystemExit(1)


def _named(finder: Finder, files: tuple[str, ...]) -> list[Transcript]:
    found = [each for file in files for each in finder.in_file(file)]
    finder.faults |= {each.name: "it is no host's transcript. Name another file." for each in found if not each.host}
    return by_age(each for each in found if each.host)


def _as_json(learned: Learned, finder: Finder) -> dict[str, Any]:
    return {
        "projects": sorted({project for project, _ in learned.sessions}),
        "sessions": len(learned.sessions),
        "calls": learned.calls,
        "facts": learned.facts,
        "skipped": learned.skipped,
        "unreadable": [{"file": name, "error": fault} for name, fault in finder.faults.items()],
        "unreadable_lines": sum(finder.unreadable_lines.values()),
        "interrupted": learned.interrupted,
    }


def _print_learned(learned: Learned, found_any: bool) -> None:
    projects = {project for project, _ in learned.sessions}
    if not found_any:
        output.say("No host has kept a session on this machine. Vlk will learn as your agents work.")
    elif not projects:
        output.say("Nothing new to learn.")
    else:
        where = counted(len(projects), "project") if len(projects) > 1 else looking.project_name(min(projects))
        output.say(f"Read {counted(learned.calls, 'call')} in {counted(len(learned.sessions), 'session')} of {where}.")
        amounts = [counted(learned.facts[type], *names) for type, names in _TYPES.items() if type in learned.facts]
        output.say(f"Learned {', '.join(amounts) or 'nothing that is worth keeping'}.")
        output.say("`vlk-core brief` shows what the next agent will be told.")
    if learned.interrupted:
        output.say("Interrupted. What was learned is kept, and `vlk-core learn` goes on from there.")


def _print_skipped(learned: Learned, finder: Finder) -> None:
    notes = [
        f"{counted(learned.skipped[why], 'transcript')} {text}" for why, text in _WHY.items() if why in learned.skipped
    ]
    if lines := sum(finder.unreadable_lines.values()):
        notes.append(counted(lines, "unreadable line"))
    faults = [f"{output.tilde(name)}: {fault}" for name, fault in finder.faults.items()]
    notes += faults[:_FAULTS_SHOWN]
    if more := len(faults[_FAULTS_SHOWN:]):
        notes.append(f"{counted(more, 'more unreadable file')}, which --json lists")
    if notes:
        output.heading("Skipped")
    for note in notes:
        output.say(output.one_line(note), "  ")
