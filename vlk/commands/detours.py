"""Git commands that change which code is in the worktree without mending any."""

from vlk.commands.pipelines import pipelines_of
from vlk.commands.programs import Effect, Words, operands
from vlk.commands.wrappers import names, program_name
from vlk.lean import Enum


class Detour(Enum):
    STASH = "stash"
    UNSTASH = "unstash"
    SWITCH = "switch"  # another revision is checked out, or merged in
    DISCARD = "discard"  # edits are thrown away
    COMMIT = "commit"  # HEAD moves, and the files stay as they are
    BOOKKEEPING = "bookkeeping"


_NEW_BRANCH = names("-b -B -c -C --create")
_SWITCHES = names("checkout switch bisect pull merge rebase cherry-pick revert am")


def detours_in(line: str, *, checked: bool = False) -> list[Detour]:
    """If the line was `checked` and runs nothing but git, git is the check and no detour."""
    if "git" not in line.lower():
        return []
    calls = [call for pipeline in pipelines_of(line) for call in pipeline if call.effect is not Effect.LOOK]
    detours = [detour for call in calls if (detour := detour_of(call.words))]
    if checked and all(call.effect is not Effect.RUN for call in calls):
        return [detour for detour in detours if detour is Detour.COMMIT]
    return detours


def detour_of(words: Words) -> Detour | None:
    if not words or program_name(words[0]) != "git":
        return None
    verb, argument = [*operands(words), "", ""][:2]
    after = words[words.index(verb) + 1 :] if verb else ()
    if verb == "commit":
        return Detour.COMMIT
    if verb == "stash":
        return _of_stash(argument)
    if verb in ("restore", "reset", "clean"):
        return Detour.BOOKKEEPING if "--staged" in after else Detour.DISCARD
    if verb in ("checkout", "switch") and not _NEW_BRANCH.isdisjoint(after):
        return Detour.BOOKKEEPING
    if verb == "checkout" and any(map(_names_files, after)):
        return Detour.DISCARD
    return Detour.SWITCH if verb in _SWITCHES else None


def _of_stash(verb: str) -> Detour:
    if verb in ("pop", "apply"):
        return Detour.UNSTASH
    return Detour.BOOKKEEPING if verb in ("drop", "clear") else Detour.STASH


def _names_files(word: str) -> bool:
    """As `app.py` and `src/` do, and `v1.2` and `origin/main` do not."""
    if word == "--" or word.endswith(("/", ".")):
        return True
    return "." in word and word.rpartition(".")[2].isalpha()
