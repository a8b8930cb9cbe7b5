import asyncio

import pytest

import vlk
from tests.support import query


async def test_the_api_remembers_corrects_and_recalls(database):
    async with vlk.open_memory(database, project="shop") as memory:
        old = await memory.remember("Staging uses port 8443", source="ops", cues="network", metadata={"ticket": 12})
        new = await memory.remember("Staging uses port 9443", supersedes=old)
        first, second = await memory.recall("staging port")
        assert isinstance(first, vlk.Recalled)
        assert (first.episode_id, first.source, first.revision) == (new, "ops", "2")
        assert (second.superseded_by, second.cues, second.metadata) == (new, ("network",), {"ticket": 12})
        for metadata in ({1: "one"}, {"set": {1}}):
            with pytest.raises(vlk.VlkError, match="metadata"):
                await memory.remember("x", metadata=metadata)


async def test_two_connections_store_and_consolidate_at_once_and_lose_nothing(database):
    async def work(name):
        async with vlk.open_memory(database, project="shop") as memory:
            for number in range(40):
                await memory.remember(f"zebra {name}", source=f"talk#{number}", proposition="p", polarity="support")
                if number % 8 == 0:
                    await memory.consolidate()
            await memory.consolidate()

    await asyncio.gather(work("a"), work("b"))
    assert query(database, "SELECT count(*), min(strength), min(connectivity) > 0.2 FROM v_episodes") == [(80, 0.25, 1)]
    assert query(database, "SELECT count(DISTINCT position), max(position) FROM places WHERE kind = 'source'") == [
        (80, 80)
    ]


async def test_a_closed_memory_refuses_instead_of_opening_again(tmp_path):
    async with vlk.open_memory(tmp_path / "agent.db") as memory:
        pass
    with pytest.raises(vlk.VlkError, match="closed"):
        await memory.fetch_context()


async def test_a_step_with_values_of_the_wrong_kind_is_refused_and_a_list_of_edits_is_taken(tmp_path):
    step = vlk.Step("python app.py", "KeyError: 'price'", 1)
    async with vlk.open_memory(tmp_path / "agent.db") as memory:
        for wrong in ({"command": ["python"]}, {"output": b"x"}, {"exit_code": "0"}, {"tool": "Bash"}):
            with pytest.raises(vlk.VlkError, match=next(iter(wrong))):
                await memory.record_step(step._replace(**wrong))
        assert (await memory.record_step(step._replace(edits=[vlk.Edit("app.py")], folder=tmp_path))).timeline_id == 1
