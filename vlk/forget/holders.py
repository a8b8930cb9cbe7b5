"""The tables that keep a user's text beside entries and facts. A test fails for a text column that is unaccounted for.

A row goes with its `project`, with its `session_id`, with the entry or fact that it points at, and with any text
that it quotes. So every table here must bear the loss of any row.
"""

from vlk.tuples import NamedTuple


class Holder(NamedTuple):
    table: str
    texts: tuple[str, ...]
    entry: str = ""  # the column that names an entry
    fact: str = ""  # the column that names a fact
    blank: str = ""  # the assignments that empty a row whose place must stay; by default it is deleted
    own: bool = False  # its text is its own call's, so another's equal command or failure is no copy of it
    cache: bool = False  # it mixes all sessions' text and is made again, so it goes with any of them


HOLDERS = (
    Holder("streaks", ("state",), entry="anchor"),
    Holder("sightings", ("check",)),
    # With a row missing, the next fix would be credited to the changes around it.
    Holder("changes", ("path", "text"), blank="kind = 'gap', path = '', text = ''"),
    Holder("looks", ("files",), cache=True),
    Holder("showings", ("line", "command"), own=True),
    Holder("showings", ("changes",), fact="fact_id", blank="changes = '[]'"),
    Holder("showings", ("said",), fact="fact_id", blank="said = ''"),
    Holder("stumbles", ("body",), entry="timeline_id"),
    Holder("tasks", ("command", "folder", "output_file")),
    Holder("trusted", ()),
    Holder("notices", ("text",)),
    Holder("revocations", ("reason",), entry="timeline_id", blank="reason = ''"),
    Holder("fact_contradictions", ("reason",), blank="reason = 'forgotten'"),
    Holder("fact_contradictions", ("resolution",), blank="resolution = iif(keep IS NULL, NULL, 'by request')"),
)
