"""What a step set out to do, judged from its command alone."""

from vlk.commands.noise import selects_tests, without_noise
from vlk.commands.pipelines import Call, Pipeline, has_drive, join_path, pipelines_of
from vlk.commands.programs import PRINTS, SEARCHES, Effect, activates, waits
from vlk.commands.shell_edits import patch_edits
from vlk.model import Action, Edit, Step
from vlk.text.digest import digest
from vlk.tuples import NamedTuple

_MAX_CHECK = 300
_MAX_FOLDER = 120
_MAX_WORD = 160
_MAX_PARTS = 8
_ACTING = (Effect.RUN, Effect.CHANGE, Effect.RECORD)
_PATH_KEYS = ("file_path", "filePath", "filepath", "absolute_path", "notebook_path", "path", "file_name", "filename")
_SHOWS_ALL = frozenset({"tee", "cat", "nl", "less", "more", "sort", "tr", "column", "tee-object", "out-string"})


class Filter(NamedTuple):
    """A pipe or redirection that hides part of a check's output."""

    name: str  # "head", "tail", "grep", "null" (sent to a file or thrown away) or "other"
    lines: int | None = None  # how many lines `head` or `tail` lets through


def action_of(step: Step) -> Action:
    if step.tool == "shell":
        return _shell_action(step)
    if step.tool == "other":
        return Action(_tool_check("", step.command))
    if step.tool == "read":
        return Action(_tool_check("read ", _path_in(step.command) or step.command))
    if edits := step.edits or tuple(patch_edits(step.command)):
        return Action(_tool_check("edit ", edits[0].path or step.command), edits)
    if path := _path_in(step.command):
        return Action(_tool_check("edit ", path), (Edit(path),))
    return Action(_tool_check("edit ", step.command))


def _tool_check(verb: str, subject: str) -> str:
    return f"\n{verb}{_fit(subject, _MAX_CHECK)}" if subject.strip() else ""


def only_looks(command: str) -> bool:
    """Every part merely reads or prints, so an error in the output is someone else's."""
    effects = {call.effect for call in _calls(command)}
    return effects - {Effect.NONE} == {Effect.LOOK}


def filter_of(command: str) -> Filter | None:
    """What hides part of the check's output. Of several, one that picks lines says more than one that counts them."""
    pipelines = pipelines_of(command)
    filters = [
        each for pipeline in _checked(pipelines) + _block_ends(pipelines) for each in _filters(pipeline, pipelines)
    ]
    order = ("null", "grep", "other", "head", "tail")
    return min(filters, key=lambda each: (order.index(each.name), each.lines or 0), default=None)


def programs(command: str) -> tuple[str, ...]:
    """The base names of the programs run, in order, without wrappers or the shell's own words such as `cd`."""
    return tuple(dict.fromkeys(call.name for call in _calls(command) if call.name and call.effect is not Effect.NONE))


def backgrounded(command: str) -> bool:
    """The check is left running, so the output is not all that it will print."""
    pipelines = pipelines_of(command)
    if any(call.name == "wait" for call in _calls(command)):
        return False
    checked = _checked(pipelines)
    lasts = checked[-1:] + _block_ends(pipelines)[-1:]
    return any(each[-1].joiner == "&" or each[0].name in ("start-process", "start-job") for each in lasts)


def _block_ends(pipelines: tuple[Pipeline, ...]) -> list[Pipeline]:
    """`done | tail`, `} &` and the `2>&1 | tail` after a subshell, which apply to all that the block ran."""
    return [each for each in pipelines if each[0].name in ("done", "fi", "}", "") and not each[0].variables]


def _calls(command: str) -> list[Call]:
    return [call for pipeline in pipelines_of(command) for call in pipeline]


def _shell_action(step: Step) -> Action:
    calls = _calls(step.command)
    checked = _checked(pipelines_of(step.command))
    edits = tuple(edit._replace(path=join_path(call.folder, edit.path)) for call in calls for edit in call.edits)
    parts = tuple(_check(part, step.folder) for part in _parts(checked))
    acts = any(call.effect in _ACTING or activates(call.name, call.words) for call in calls)
    return Action(_check(checked, step.folder), step.edits + edits, acts, any(map(_waits, calls)), parts)


def _parts(checked: list[Pipeline]) -> list[list[Pipeline]]:
    """Each of several checks, and what is left of them after those that may only prepare, as in `build && a && b`."""
    if len(checked) < 2:
        return []
    endings = [checked[start:] for start in range(1, min(len(checked) - 1, 3))]
    return [[pipeline] for pipeline in checked[:_MAX_PARTS]] + endings


def _check(pipelines: list[Pipeline], within: str) -> str:
    if not pipelines:
        return ""
    start = pipelines[0][0].folder
    folder = join_path(within, start)
    texts = (_check_text(pipeline, start, folder) for pipeline in pipelines)
    return f"{_fit(folder, _MAX_FOLDER)}\n{_fit(' && '.join(dict.fromkeys(texts)), _MAX_CHECK)}"


def _waits(call: Call) -> bool:
    if not {"watch", "until"}.isdisjoint(call.wrappers):
        return True
    return bool(call.words) and waits(call.words)


def _rank(call: Call) -> int:
    """The parts of the highest rank are the check; the rest only prepare it or show its results."""
    if call.effect is Effect.LOOK:
        return 1 if call.name in PRINTS else 2
    if call.effect is Effect.CHANGE and call.name in ("export", "unset", "source", "."):
        return 1
    return {Effect.NONE: 0, Effect.EDIT: 3, Effect.CHANGE: 4, Effect.RECORD: 4, Effect.RUN: 5}[call.effect]


def _checked(pipelines: tuple[Pipeline, ...]) -> list[Pipeline]:
    ranks = [max(map(_rank, pipeline)) for pipeline in pipelines]
    top = max(ranks, default=0)
    return [pipeline for pipeline, rank in zip(pipelines, ranks, strict=True) if rank == top]


def _end_of_check(pipeline: Pipeline) -> int:
    """The index after the last call that does more than filter."""
    return max((index for index, call in enumerate(pipeline) if _rank(call) > 2), default=0) + 1


def _check_text(pipeline: Pipeline, start: str, folder: str) -> str:
    end = _end_of_check(pipeline)
    # A call whose text went to the next one's input is already counted there.
    calls = [call for index, call in enumerate(pipeline[:end], 1) if index == end or not pipeline[index].stdin]
    text = " | ".join(call_text(call, folder) for call in calls)
    return text if pipeline[0].folder == start else f"cd {pipeline[0].folder} && {text}"


def call_text(call: Call, folder: str) -> str:
    if call.edits:
        return " ".join(("edit", *(edit.path for edit in call.edits)))
    words = sorted(call.variables)
    if call.words:
        words = [*filter(selects_tests, words), *_program_words(call), *without_noise(call.words)]
    if call.stdin:
        words = [word for word in words if word != "-"]
    words = [_word_text(word, folder) for word in words]
    words += [f"< {target}" for operator, target in call.redirections if operator == "<"]
    if call.stdin:
        words.append(f"<<#{digest(call.stdin.strip())}")
    return " ".join(words)


def _program_words(call: Call) -> list[str]:
    """An installed program goes by its name. A project's own script keeps its path, since `a/run` is not `b/run`."""
    path = call.words[0].replace("\\", "/")
    if path.endswith(".py"):
        return ["python", path]
    is_installed = call.name in ("python", "pip") or any(each in path for each in ("/bin/", "/.bin/", "/Scripts/"))
    return [call.name if is_installed or "/" not in path else path]


def _word_text(word: str, folder: str) -> str:
    if len(word) > _MAX_WORD or "\n" in word:
        return f"#{digest(word.strip())}"
    if "\\" in word and has_drive(folder):
        word = join_path("", word) if has_drive(word) else word.replace("\\", "/")
    if word == "./...":
        return word
    return word.removeprefix(f"{folder or '.'}/").removeprefix("./").rstrip("/") or word


def _fit(text: str, limit: int) -> str:
    """One line within the limit, still different for different texts."""
    line = text.strip().replace("\n", " ")
    return line if len(line) <= limit else f"{line[: limit - 17].rpartition(' ')[0]} #{digest(line)}"


def _filters(pipeline: Pipeline, pipelines: tuple[Pipeline, ...]) -> list[Filter]:
    end = _end_of_check(pipeline)
    last = pipeline[end - 1]
    filters = [_filter(call) for call in pipeline[end:]]
    files = {call.output_file for call in pipeline[end - 1 :]}
    files |= {target for operator, target in last.redirections if operator in ("2>", "2>>") and target != "/dev/stdout"}
    for file in files - {""} if not last.edits else ():
        # `check > log; tail log` shows what `check | tail` would.
        reader = next((each for each in pipelines[::-1][:10] if _reads(each[0], file)), None)
        filters += [_filter(call, file) for call in reader] if reader else [Filter("null")]
    return [each for each in filters if each]


def _reads(call: Call, file: str) -> bool:
    return call.effect is Effect.LOOK and file in call.words[1:10]


def _filter(call: Call, file: str = "") -> Filter | None:
    flags = [word.lower() for word in call.words[1:10] if word != file]
    if call.name in ("head", "tail"):
        return Filter(call.name, _line_count(flags))
    if call.name in ("select-object", "select") and flags[:1] in (["-first"], ["-last"]):
        return Filter("head" if flags[0] == "-first" else "tail", _line_count(flags[1:]))
    if call.name in SEARCHES:
        return Filter("grep")
    if call.name in _SHOWS_ALL or call.effect is Effect.NONE:
        return None
    return Filter("null" if call.name == "out-null" else "other")


def _line_count(flags: list[str]) -> int | None:
    if not flags:
        return 10
    text = "".join(flags)
    count = next((text[len(flag) :] for flag in ("--lines=", "--lines", "-n", "-", "") if text.startswith(flag)), "")
    is_number = count.isascii() and count.isdigit()
    return int(count) if is_number and len(count) < 10 else None


def _path_in(command: str) -> str:
    """The path in a tool's name and arguments: `view a.py`, `view a.py {...}` or `read {"path": "a.py"}`."""
    line = command.strip().partition("\n")[0]
    before_json = "" if line.startswith("{") else line.partition(" {")[0].strip()
    name, _, path = before_json.partition(" ")
    if "/" in name or "\\" in name or "." in name:
        return before_json
    if path:
        return path.strip().strip("'\"")
    for key in _PATH_KEYS:
        value = command.partition(f'"{key}":')[2].lstrip()
        if value.startswith('"'):
            return value[1:].partition('"')[0].replace("\\\\", "\\")
    return ""
