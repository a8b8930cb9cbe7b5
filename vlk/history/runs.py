"""A finished transcript as runs of steps, whichever host wrote it."""

from collections.abc import Iterable

from vlk.hosts.calls import rooted
from vlk.hosts.host import Host
from vlk.hosts.openings import folder_in
from vlk.hosts.records import Call, Json, Record, string
from vlk.hosts.registry import all_hosts
from vlk.model import Step
from vlk.tuples import NamedTuple


class Run(NamedTuple):
    id: object
    steps: list[Step]
    times: list[float] | None = None  # of each step, so that an idle spell resets the counts as it does live


def host_of(line: Json) -> Host | None:
    """The host that writes such lines."""
    if "steps" in line:
        return None
    return next((host for host in all_hosts() if host.has_hooks and host.history.wrote(line)), None)


def runs_of(host: Host, lines: Iterable[Json], name: str) -> list[Run]:
    """A run for each session in the lines. A file that holds one session alone is called `name`."""
    calls: dict[str, dict[str, Call]] = {}
    found: dict[str, dict[str, Record]] = {}
    folder, parse, has_many = "", host.transcript.parse, bool(host.history.STORE)
    for line in lines:
        session = string(line.get("session_id")) if has_many else name
        folder = folder_in(line) or folder
        records = found.setdefault(session, {})
        for record in parse(line, calls.setdefault(session, {})) or ():
            if record.step and record.ran:
                records.setdefault(record.id, record._replace(step=rooted(record.step, folder)))
    return [_run(session, list(records.values())) for session, records in found.items()]


def _run(name: str, records: list[Record]) -> Run:
    times: list[float] = []
    for record in records:
        times.append(max([record.at, *times[-1:]]))
    return Run(name, [record.step for record in records if record.step], times)
