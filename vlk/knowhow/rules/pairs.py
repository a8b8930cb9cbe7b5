"""A call that failed beside a later one that passed."""

from vlk.commands.noise import without_noise
from vlk.knowhow.rules.complaints import Complaint
from vlk.knowhow.rules.corrections import target_of
from vlk.knowhow.rules.forms import Form
from vlk.knowhow.rules.words import Words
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
    def target(self) -> str:
        """A complaint that names the fault holds whatever the call was run on."""
        return "" if self.complaint.is_pointed else target_of(self.failed)


def plain(words: Words) -> Words:
    """The words less those that only alter what is printed."""
    if words[0] in ("npm", "pnpm", "yarn"):
        return words  # their `run` is told as it was written
    return (words[0], *without_noise(words))
