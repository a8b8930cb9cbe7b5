"""Recall on LoCoMo through the real tools, with the graph on and off.

    python -m benchmarks.recall PATH/locomo-dev.jsonl

LoCoMo is by Maharana, Lee, Tulyakov, Bansal, Barbieri and Fang (ACL 2024), under CC BY-NC 4.0, and is not included.
Each line of the file is a conversation, with `turns` (id, session, speaker, text) and `questions` (question, evidence).
The graph is "off" when every turn has a source of its own, so that no turn has a neighbour.
"""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import mean

import click

from tests.support import Server


@contextmanager
def holding(texts_by_source: list[tuple[str, str]], linked: bool) -> Iterator[tuple[Server, list[str]]]:
    """A fresh server that has stored these texts, and their episode ids."""
    with tempfile.TemporaryDirectory() as folder, Server("--allow-ingest", "--state-dir", folder, cwd=folder) as server:
        stored = [
            server.json(
                "memory_store", request_id=str(n), text=text, source=source if linked else f"alone:{n}", revision="1"
            )
            for n, (source, text) in enumerate(texts_by_source)
        ]
        yield server, [reply["episode_id"] for reply in stored]


def top_ten(server: Server, query: str) -> list[str]:
    return [memory["episode_id"] for memory in server.json("memory_context", query=query, page_size=10)["memories"]]


def shares_found(conversation: dict, linked: bool) -> Iterator[list[float]]:
    """For each question, the share of its evidence among the first 1, 5 and 10."""
    turns = conversation["turns"]
    texts = [(f"chat://{turn['session']}#{turn['id']}", f"{turn['speaker']}: {turn['text']}") for turn in turns]
    with holding(texts, linked) as (server, ids):
        episode_of = {turn["id"]: name for turn, name in zip(turns, ids, strict=True)}
        for question in conversation["questions"]:
            found, wanted = top_ten(server, question["question"]), {episode_of[turn] for turn in question["evidence"]}
            yield [len(wanted.intersection(found[:k])) / len(wanted) for k in (1, 5, 10)]


@click.command(help=__doc__)
@click.argument("path", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(path: Path) -> None:
    conversations = [json.loads(line) for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]
    print("graph  questions  recall@1  recall@5  recall@10")
    for linked in (False, True):
        shares = [share for conversation in conversations for share in shares_found(conversation, linked)]
        figures = "".join(f"{100 * mean(column):10.1f}" for column in zip(*shares, strict=True))
        print(f"{'on' if linked else 'off':5}{len(shares):11}{figures}")


if __name__ == "__main__":
    main()
