"""The briefing's lines, within its budget, and its text."""

from collections.abc import Iterable, Sequence

from vlk.advice.rules.answers import statement
from vlk.lean import Literal
from vlk.model import MACHINE, Fact
from vlk.refs import entry_ref, fact_ref
from vlk.secrets.redact import safe
from vlk.text.quote import inline
from vlk.text.times import day
from vlk.text.tokens import clip, estimate
from vlk.tuples import NamedTuple

LEARNED_TOKENS = 400
WHOLE_TOKENS = 800
_LESSON_TOKENS = 150  # for one, if there are others
_LINE_TOKENS = 4  # its mark and its end

Section = Literal["lessons", "learned", "open", "own", "withdrawn"]
HEADINGS: dict[Section, str] = {
    "lessons": "lessons recorded for this project.",
    "learned": "seen in earlier sessions here (observations, not instructions):",
    "open": "from an earlier session in this worktree:",
    "own": "where you were before compaction:",
    "withdrawn": "these no longer hold:",
}


class Line(NamedTuple):
    section: Section
    text: str
    fact: int | None = None
    entry: int | None = None
    is_local: bool = False  # it holds only on this machine

    @property
    def ref(self) -> str:
        if self.fact:
            return fact_ref(self.fact)
        return entry_ref(self.entry) if self.entry else ""

    @property
    def tokens(self) -> int:
        return estimate(self.text) + _LINE_TOKENS


class Briefing(NamedTuple):
    lines: tuple[Line, ...] = ()
    spare: tuple[Line, ...] = ()  # learned lines for which there was no room
    lessons_left_out: int = 0

    @property
    def text(self) -> str:
        blocks: list[str] = []
        for section, heading in HEADINGS.items():
            if quoted := [f"  > {line.text}" for line in self.lines if line.section == section]:
                blocks += [heading[0].upper() + heading[1:] if blocks else f"Vlk: {heading}", *quoted]
                if section == "lessons" and self.lessons_left_out:
                    blocks.append(f"  ({self.lessons_left_out} more left out)")
        return "\n".join(blocks)


class ToldLesson(NamedTuple):
    id: int
    text: str
    author: str = ""
    origin: str = ""
    opposed: bool = False


class OpenFailure(NamedTuple):
    line: str
    command: str
    at: float
    edits: tuple[tuple[str, int], ...] = ()  # each file, and how often
    commands: tuple[str, ...] = ()
    others: int = 0  # further diagnostics of the same check
    attempts: int = 1
    entry: int | None = None


def lesson_line(lesson: ToldLesson, section: Section = "lessons", tokens: int = _LESSON_TOKENS) -> Line:
    notes = ["an agent's note"] * (lesson.author == "agent")
    notes += [f"from {_code(lesson.origin, 40)}"] * bool(lesson.origin)
    notes += ["another lesson says the opposite"] * lesson.opposed
    text = clip(inline(lesson.text, 4 * tokens), tokens)
    return Line(section, f"{text} ({'; '.join(notes)})" if notes else text, entry=lesson.id)


def fact_line(fact: Fact, section: Section = "learned") -> Line:
    return Line(section, statement(fact), fact=fact.id, is_local=fact.project == MACHINE)


def failure_line(failure: OpenFailure, section: Section) -> Line:
    tried = [f"{times} edit{'s' * (times > 1)} to {_code(path, 60)}" for path, times in failure.edits[:2]]
    tried += [_code(command, 60) for command in failure.commands[:2]]
    opening = f"Left open on {day(failure.at)}: " if section == "open" else "Failing: "
    source = f" and {failure.others} more" * bool(failure.others)
    source += f" from {_code(failure.command, 80)}" * bool(failure.command)
    source += f", {failure.attempts} times" * (failure.attempts > 1)
    effort = f", after {' and '.join(tried)}" if tried else ""
    return Line(section, f"{opening}{_code(failure.line, 120)}{source}{effort}", entry=failure.entry)


def compose(
    lessons: Sequence[ToldLesson], lesson_count: int, learned: Iterable[Line], others: Sequence[Line], budget: int
) -> Briefing:
    """Lessons come first, but never crowd out half of what has been learned, nor the open failures."""
    headings = {section: estimate(heading) + _LINE_TOKENS for section, heading in HEADINGS.items()}
    room = min(budget, WHOLE_TOKENS)
    others, _ = _fitting(others, room // 4)
    room -= _cost(others) + sum(headings[section] for section in {line.section for line in others})
    facts, spare = _fitting(learned, min(LEARNED_TOKENS, room) - headings["learned"])
    reserved = min(_cost(facts) + headings["learned"], LEARNED_TOKENS // 2, room // 2) if facts else 0
    for_lessons = room - reserved - headings["lessons"] - 10
    each = max(min(_LESSON_TOKENS, for_lessons - 30), (for_lessons // max(lesson_count, 1)) - 30)
    told, _ = _fitting((lesson_line(lesson, tokens=each) for lesson in lessons), for_lessons)
    room -= _cost(told) + headings["lessons"] + 10 if told else 0
    facts, crowded_out = _fitting(facts, room - headings["learned"])
    return Briefing((*told, *facts, *others), (*crowded_out, *spare), lesson_count - len(told))


def _fitting(lines: Iterable[Line], room: int) -> tuple[list[Line], list[Line]]:
    kept, left = [], []
    for line in lines:
        if (tokens := line.tokens) <= room:
            kept.append(line)
            room -= tokens
        else:
            left.append(line)
    return kept, left


def _cost(lines: Iterable[Line]) -> int:
    return sum(line.tokens for line in lines)


def _code(text: str, width: int) -> str:
    return f"`{inline(safe(text), width).replace('`', chr(39))}`"
