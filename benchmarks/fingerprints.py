"""How well failures are grouped, beside three baselines, and what a 16 MB log costs.

python -m benchmarks.fingerprints [ERRORS.jsonl ...]

Each line of a file is `{group, command, exit_code, output}`, with a null group for output that is no failure.
"""

import argparse
import json
import re
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from vlk.model import MAX_LOG_READ, Step
from vlk.output.clip import keep
from vlk.output.reader import by_kind, read

FIXTURES = Path(__file__).parent.parent / "tests" / "output"
OWN_CORPORA = (FIXTURES / "toolchains.jsonl", FIXTURES / "faults.jsonl")

Method = Callable[[Step], str | None]


def exact_text(step):
    return step.output if step.exit_code or re.search(r"(?i)error|fail", step.output) else None


def masked_text(step):
    text = exact_text(step)
    return text and re.sub(r"\x1b\[[\d;]*\w|\S*/\S*|\d+|\s", "", text)


def kind_alone(step):
    failure = read(step).failure
    return failure and by_kind(failure).fingerprint


def fingerprint(step):
    failure = read(step).failure
    return failure and failure.fingerprint


def output_alone(step):
    return fingerprint(Step("", step.output))


METHODS: dict[str, Method] = {
    "exact text": exact_text,
    "masked text": masked_text,
    "kind alone": kind_alone,
    "Vlk": fingerprint,
    "Vlk, output alone": output_alone,
}


def load(path):
    rows = [json.loads(line) for line in Path(path).read_text(encoding="utf-8-sig").split("\n") if line.strip()]
    return [(row["group"], Step(row["command"], row["output"], row["exit_code"])) for row in rows]


def score(cases, method):
    """Pairwise precision, recall and F1 over the failures, and the harmless outputs that were called failures."""
    judged = [(group, method(step)) for group, step in cases]
    failures = [(group, key) for group, key in judged if group]
    right = pairs(each for each in failures if each[1])
    precision = right / max(pairs(key for _, key in failures if key), 1)
    recall = right / max(pairs(group for group, _ in failures), 1)
    f1 = 2 * precision * recall / (precision + recall) if right else 0.0
    return precision, recall, f1, sum(1 for group, key in judged if key and not group)


def pairs(keys):
    return sum(count * (count - 1) // 2 for count in Counter(keys).values())


def word(number):
    return str(number).translate(str.maketrans("0123456789", "abcdefghij"))


def repeated(text):
    return lambda size: text * (size // len(text.encode()))


def numbered(template):
    return lambda size: "".join(template.format(word(n)) for n in range(size // len(template.format("abcdef"))))


SHAPES = {
    "a build log with one error": lambda size: "error: no rule for it\n".join(
        [numbered("Compiling {}\n")(size // 2)] * 2
    ),
    "passing tests": numbered("tests/test_errors.py::test_{} PASSED\n"),
    "distinct errors": numbered("src/a.c:1:2: error: unknown name '{}'\n"),
    "distinct failing tests": numbered("FAILED tests/test_a.py::test_{} - assert 1 == 2\n"),
    "distinct errors of an unknown tool": numbered("tool: cannot open {}:\n"),
    "distinct errors with frames": numbered("Error: status 503 {}\n    at f (a.js:1:2)\n"),
    "deep recursion": repeated('  File "a.py", line 1, in f\n    f()\n'),
    "one long line": repeated("error: "),
    "long lines of labels": repeated("error: " * 85 + "\n"),
    "long lines of places": repeated("Error: " + "a.b:1/" * 98 + "\n"),
    "long lines of digits and letters": repeated("Error: " + "1a-" * 195 + "\n"),
    "long words": repeated("Error" * 119 + "\n"),
    "long gaps": repeated("1/1 a" + " " * 580 + "x FAIL .. FAILED x\n"),
    "headings": repeated("failures:\n    Error\n1) a\ntest result: FAILED\n"),
    "short lines": repeated("e:\n"),
    "blank lines": repeated("\n"),
    "escape codes": repeated("\x1b["),
    "a progress bar": repeated("50% done\r"),
}


def cost(text):
    start = time.process_time()
    keep(text, read(Step("./build", text, 1)).failure)
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", nargs="*", type=Path)
    for path in [*parser.parse_args().corpora, *OWN_CORPORA]:
        cases = load(path)
        harmless = sum(1 for group, _ in cases if not group)
        print(f"{path.name}: {len(cases) - harmless} failures, {harmless} harmless outputs")
        print(f"  {'':20}precision  recall     F1  false failures")
        for name, method in METHODS.items():
            print("  {:20}{:9.3f}{:8.3f}{:7.3f}{:16}".format(name, *score(cases, method)))
    print(f"{'CPU seconds':38}4 MB   16 MB")
    for name, shape in SHAPES.items():
        print(f"  {name:34}{cost(shape(MAX_LOG_READ // 4)):6.2f}{cost(shape(MAX_LOG_READ)):8.2f}")


if __name__ == "__main__":
    main()
