"""A call that failed beside a later one that passed."""

from vlk.commands.noise import without_noise
from vlk.knowhow.rules.complaints import About, Complaint
from vlk.knowhow.rules.corrections import target_of
from vlk.knowhow.rules.forms import FLAT, Form, head_of
from vlk.knowhow.rules.words import Words, name_of
from vlk.tuples import NamedTuple


class Pair(NamedTuple):
    complaint: Complaint
    failed: Form
    passed: Form

    @property
    def before(self) -> Words:
        return plain(self.failed.words)

    @property
    def after(self) -> Words:
        return plain(self.passed.words)

    @property
    def has_moved(self) -> bool:
        return self.failed.folder != self.passed.folder

    @property
    def added_setting(self) -> Words:
        had = set(map(name_of, self.failed.setting))
        return tuple(each for each in self.passed.setting if name_of(each) not in had)

    @property
    def has_same_launcher(self) -> bool:
        return launch_of(self.failed) == launch_of(self.passed)

    def asks_the_same(self, before: Words, after: Words) -> bool:
        """Whether the later arguments leave out nothing that can have been the cause."""
        if self.complaint.about == About.CODE:
            return before == after  # one more argument may have picked the tests that pass
        if self.complaint.about == About.PROGRAM:
            return head_of(("", *before))[:2] == head_of(("", *after))[:2] or self.failed.core[0] in FLAT
        return set(before) <= set(after)

    @property
    def has_same_head(self) -> bool:
        return self.failed.core_head == self.passed.core_head

    @property
    def blames_program(self) -> bool:
        return self.complaint.word == self.failed.program

    @property
    def head(self) -> Words:
        """As much of the failed call's head as the trap depends on."""
        return self.failed.words[:1] if self.blames_program else self.failed.head

    @property
    def start(self) -> Words:
        """The same as it was written, with the flags among it, as in `python -m pytest`."""
        return self.before[: self.before.index(self.head[-1]) + 1] if self.head[-1] in self.before else self.head

    @property
    def target(self) -> str:
        """A complaint that names the fault holds whatever the call was run on."""
        return "" if self.complaint.is_pointed else target_of(self.failed)


def launch_of(form: Form) -> Words:
    """Its launchers and its program."""
    return form.words[: len(form.words) - len(form.core) + 1]


def plain(words: Words) -> Words:
    """The words less those that only alter what is printed."""
    if words[0] in ("npm", "pnpm", "yarn"):
        return words  # their `run` is told as it was written
    return (words[0], *without_noise(words))
