"""The parts of the docs that come from the code, and the snapshot of the public surface. Run it to rewrite them."""

import inspect
import json
import re
from pathlib import Path

import click

import vlk
from vlk.cli.main import SECTIONS, cli
from vlk.db.connect import connect
from vlk.db.engine import plain_engine
from vlk.loops.rules.streak import COUNTS, Count
from vlk.server.dispatch import listing
from vlk.settings import MEMORY, PARSERS, Location, Settings
from vlk.timeline.rules.transitions import MOVES, Reason

ROOT = Path(__file__).parent.parent
SNAPSHOT = ROOT / "tests/surface.json"
PUBLIC_TABLES = "memory_contents agent_timeline memory_metadata semantic_facts fact_contradictions episodes"


def commands(names=None):
    """Every command by its full name, those inside groups included."""
    found = {}
    for name in names or cli.list_commands(None):
        command = cli.get_command(None, name)
        inner = getattr(command, "commands", None)
        found |= {f"{name} {word}": each for word, each in inner.items()} if inner else {name: command}
    return found


def flags(command):
    options = [param for param in command.params if isinstance(param, click.Option) and not param.hidden]
    return [flag for option in options for flag in (*option.opts, *option.secondary_opts)]


def command_table():
    rows = ["| Command | What it does | Options |", "|---|---|---|"]
    for title, names in SECTIONS.items():
        rows.append(f"| **{title}** | | |")
        for name, command in commands(names).items():
            usage = " ".join([name, *command.collect_usage_pieces(click.Context(command))[1:]]).replace("|", "\\|")
            own = [
                f"`{flag}`" for flag in flags(command) if flag[1] == "-" and flag not in ("--database", "--state-dir")
            ]
            rows.append(f"| `{usage}` | {command.get_short_help_str(200).rstrip('.')} | {' '.join(own)} |")
    return "\n".join(rows)


def state_diagram():
    arrivals = (Reason.IMPORT, Reason.SYNC, Reason.ADOPTION)
    lines = [
        f"    {old or '[*]'} --> {new}: {', '.join(own)}"
        for (old, new), reasons in MOVES.items()
        if (own := [reason for reason in reasons if reason not in arrivals])
    ]
    note = f"An entry that comes by {', '.join(arrivals[:-1])} or {arrivals[-1]} may start in any state."
    return "\n".join(["```mermaid", "stateDiagram-v2", *lines, "```", "", note])


def verdict_table():
    effects = {Count.GOES_UP: "Another attempt", Count.STANDS: "No attempt", Count.RESTARTS: "A first attempt"}
    rows = ["| It is | Because |", "|---|---|"]
    for effect, title in effects.items():
        reasons = [reason for count, reason in COUNTS.values() if count is effect]
        rows += [f"| {'' if place else title} | {reason} |" for place, reason in enumerate(reasons)]
    return "\n".join(rows)


def refreshed(page):
    parts = {"commands": command_table, "states": state_diagram, "verdicts": verdict_table}
    marked = r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)"
    return re.sub(marked, lambda found: f"{found[1]}{parts[found[2]]()}\n{found[3]}", page, flags=re.S)


def tools():
    with plain_engine(Location(MEMORY), Settings(allow_ingest=True)) as engine:
        return {tool.name: tool.input_schema for tool in listing(engine)}


def _python_names(item):
    if hasattr(item, "_fields"):
        return " ".join(item._fields)
    if inspect.isfunction(item):
        return " ".join(inspect.signature(item).parameters)
    members = {name: member for name, member in vars(item).items() if not name.startswith("_")}
    return {name: _python_names(member) if inspect.isfunction(member) else "" for name, member in members.items()}


def surface():
    connection = connect(Location(MEMORY), 1)
    views = [row[0] for row in connection.execute("SELECT name FROM sqlite_master WHERE name GLOB 'v_*' ORDER BY 1")]
    columns = {
        name: " ".join(row["name"] for row in connection.execute(f"PRAGMA table_info({name})"))
        for name in (*PUBLIC_TABLES.split(), *views)
    }
    connection.close()
    return {
        "python": {name: _python_names(getattr(vlk, name)) for name in vlk.__all__},
        "commands": {name: " ".join(flags(command)) for name, command in commands().items()},
        "settings": " ".join(PARSERS),
        "tools": {
            name: " ".join(
                f"{key}{'?' * (key not in schema.get('required', ()))}:{value['type']}"
                for key, value in schema["properties"].items()
            )
            for name, schema in tools().items()
        },
        "sql": columns,
    }


if __name__ == "__main__":
    for path in (ROOT / "docs").glob("*.md"):
        path.write_text(refreshed(path.read_text(encoding="utf-8")), encoding="utf-8")
    SNAPSHOT.write_text(json.dumps(surface(), indent=1) + "\n", encoding="utf-8")
