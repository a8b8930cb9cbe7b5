"""Recall on a small, model-labelled set of coding notes, with the graph on and off.

    python -m benchmarks.coding_recall

`exact` queries are an error or an identifier, `questions` are in other words, and the answer to each of the `fixes` is
the note after the error that the query names. The source `notes` holds unrelated notes in no order.
"""

import json
from pathlib import Path

from benchmarks.recall import holding, top_ten

SET = json.loads(Path(__file__).with_suffix(".json").read_text(encoding="utf-8"))
GROUPS = ("exact", "questions", "fixes")


def hits(linked: bool) -> dict[str, tuple[int, int]]:
    """For each group of queries, how many had their answer first, and how many among the first five."""
    notes = {
        name: (f"{source}#{name}" if "://" in source else source, text)
        for source, texts in SET["notes"].items()
        for name, text in texts.items()
    }
    with holding(list(notes.values()), linked) as (server, ids):
        episode_of = dict(zip(notes, ids, strict=True))
        results = {
            group: [(episode_of[answer], top_ten(server, query)) for query, answer in SET[group].items()]
            for group in GROUPS
        }
    return {
        group: (sum(answer in found[:1] for answer, found in rows), sum(answer in found[:5] for answer, found in rows))
        for group, rows in results.items()
    }


def main() -> None:
    print("graph  group      queries  first  in first five")
    for linked in (False, True):
        for group, (first, five) in hits(linked).items():
            print(f"{'on' if linked else 'off':7}{group:11}{len(SET[group]):7}{first:7}{five:15}")


if __name__ == "__main__":
    main()
