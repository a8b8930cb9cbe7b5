"""A disk that is full or read-only, and files that are damaged or deleted under a running server."""

import json
import os
import resource
import shutil
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.agent import Agent
from tests.hosts.hooking import Session, steps_counted
from tests.stress.trial import OWN_FAULT, NotTried, answer, last_cycle, size_of
from tests.support import Server, query, stored_bytes, until, vlk
from vlk.advice import context
from vlk.capture import spool
from vlk.db.plain import run_now
from vlk.model import VlkError
from vlk.recall.search import search
from vlk.upkeep import cycle as consolidate

OFTEN = ("--consolidation-interval", 0.1)


def full(trial):
    if trial.private_mounts:
        _mount("-t", "tmpfs", "-o", "size=16m", "none", trial.database.parent)
    session, kept, refused = _session(trial), [], 0
    with Server("--database", trial.database, *OFTEN) as server:
        server.call("vlk_record_state", raw_log="the first note")
        for _ in range(rounds := trial.sized(5)):
            with _with_room(trial, trial.random.randrange(400_000), server.process.pid):
                for _ in range(trial.sized(60, least=20)):
                    done, said = answer(server, "vlk_record_state", raw_log=(text := trial.prose(3000)))
                    kept += [text] * done
                    refused += not done
                    trial.expect(done or "disk" in said, said)
                trial.expect(answer(server, "vlk_fetch_context")[0], "nothing can be read")
                with trial.within(2, "a hook"):
                    session.shell()
            server.call("vlk_record_state", raw_log=trial.word())
    trial.expect(refused, "the disk never filled")
    trial.expect_kept(kept)
    trial.expect_sound()
    how = "a full tmpfs" if trial.private_mounts else "a limit on file size"
    return f"{rounds} spells of {how}: {len(kept)} writes acknowledged, {refused} refused"


def forgetting_on_a_nearly_full_disk(trial):
    if not trial.private_mounts:
        raise NotTried("it needs a mount namespace")
    folder = trial.database.parent
    _mount("-t", "tmpfs", "-o", "size=32m", "none", folder)
    with trial.engine() as engine:
        agent = Agent(engine, project="shop")
        entry = agent.record("the quetzalcoatl note").timeline_id
        for _ in range(100):
            agent.record(trial.prose(10) + " and so on" * 5000)
        agent.consolidate()
    with Server("--database", trial.database, "--project", "shop", *OFTEN) as server:
        with _with_room(trial, room := size_of(trial.database) // 2):
            said = server.call("vlk_forget", timeline_id=entry)
            trial.expect("busy" not in said or "space" in said, f"the wrong cause is named: {said}")
            for _ in range(3):
                before = last_cycle(trial.database)
                until(lambda before=before: last_cycle(trial.database) != before)
            trial.expect(shutil.disk_usage(folder).free > room / 4, "erasing has filled the disk")
            trial.expect(b"quetzalcoatl" not in stored_bytes(trial.database), "the text stays until there is space")
            trial.expect("space" in server.call("vlk_consolidation_status"), "nothing says that erasing is unfinished")
            server.call("vlk_record_state", raw_log="there is still room for this")
        done = vlk("consolidate", "--database", trial.database)
        trial.expect(done.returncode == 0, done.stderr)
    trial.expect_sound()
    return "vlk_forget and three cycles with room for half of the file"


def read_only(trial):
    with trial.engine() as engine:
        Agent(engine, project="shop", session="default").record("an earlier note")
    folder, session, before = trial.database.parent, _session(trial), trial.database.read_bytes()
    if trial.private_mounts:
        _mount("--bind", folder, folder)
        _mount("-o", "remount,bind,ro", folder)
    elif os.getuid() == 0:
        raise NotTried("root ignores modes, and there is no mount namespace")
    else:
        folder.chmod(0o500)
    with trial.within(2, "a hook"):
        session.shell()
    for command in ("status", "doctor"):
        done = vlk(command, "--database", trial.database)
        trial.expect("read-only" in done.stdout + done.stderr, f"{command} says: {done.stdout[-200:]}{done.stderr}")
    with Server("--database", trial.database, "--project", "shop", *OFTEN) as server:
        done, said = answer(server, "vlk_record_state", raw_log="a later note")
        trial.expect(not done and "read-only" in said, said)
        trial.expect(trial.database.read_bytes() == before, "the file was changed")
        _mount("-o", "remount,bind,rw", folder) if trial.private_mounts else folder.chmod(0o700)
        server.call("vlk_record_state", raw_log="a later note")
    trial.expect_kept(["an earlier note", "a later note"])
    return "a hook, status, doctor and a server, which then finds the folder writable again"


def damaged_pages(trial):
    with trial.engine() as engine:
        agent = Agent(engine)
        for _ in range(60):
            agent.crash(trial.word(), times=3)
        agent.consolidate()
    whole, rounds, noticed = trial.database.read_bytes(), trial.sized(300), 0
    for _ in range(rounds):
        at, length = trial.random.randrange(len(whole)), trial.random.choice((1, 40, 4096, 40_000))
        junk = trial.random.choice((trial.random.randbytes(length), bytes(length)))
        trial.database.write_bytes(whole[:at] + (junk + whole[at + length :]) * (trial.random.random() > 0.1))
        with trial.engine() as engine:
            agent = Agent(engine)
            try:
                agent.crash(times=3)
                run_now(context.fetch_context(engine, agent.scope))
                run_now(search(engine, agent.scope, "KeyError"))
                noticed += bool(run_now(consolidate.consolidate(engine)).error)
            except VlkError as error:
                noticed += 1
                trial.expect(trial.database.name in str(error), str(error))
            except Exception as error:
                trial.expect(False, f"{length} damaged bytes at {at}: {error!r}")
    return f"{rounds} files with bytes overwritten or cut off; {noticed} were refused in words, the others worked"


def deleted(trial):
    folder, session = trial.database.parent, _session(trial)
    ways = {
        "the database alone": lambda: trial.database.unlink(),
        "the database, by moving it": lambda: trial.database.rename(trial.folder / "aside.db"),
        "the lock file": lambda: Path(f"{trial.database}.lock").unlink(missing_ok=True),
        "the folder": lambda: folder.rename(trial.folder / trial.word()),
    }
    with Server("--database", trial.database, *OFTEN) as first, Server("--database", trial.database, *OFTEN) as second:
        for way, delete in list(ways.items()) * trial.sized(5):
            for server in (first, second) * trial.sized(10):
                server.call("vlk_record_state", raw_log=trial.prose(200))
            until(lambda: last_cycle(trial.database))
            delete()
            session.shell()
            texts = [trial.word(), trial.word()]
            for server, text in zip((first, second), texts, strict=True):
                done, said = answer(server, "vlk_record_state", raw_log=text)
                trial.expect(done, f"without {way}: {said}")
            trial.expect_kept(texts)
            trial.expect_sound()
            until(lambda: os.path.exists(f"{trial.database}.lock"), 20)  # so one server leads, and only one
    return f"{', '.join(ways)}; {trial.sized(5)} times each, under two servers and a hook"


def deleted_under_an_idle_process(trial):
    with trial.engine() as engine:
        for _ in range(20):
            Agent(engine).record(trial.word())
        trial.database.unlink()
        done = vlk("lesson", "Start afresh", "--database", trial.database)
        trial.expect(done.returncode == 0, done.stderr)
        Agent(engine).record("a later note")
    trial.expect_kept(["a later note"])
    trial.expect(query(trial.database, "PRAGMA auto_vacuum") == [(2,)], "the new file will never shrink")
    trial.expect_sound()
    return "a new database beside the old one's -wal and -shm, which another process still has open"


def junk_in_the_spool(trial):
    session, folder = _session(trial), Path(f"{trial.database}.spool")
    trial.database.write_bytes(b"no database" * 500)
    session.shell()
    trial.database.unlink()
    (event,) = spool.waiting(str(trial.database))
    kind, scope, _, *rest = json.loads(Path(event).read_text())
    (folder / "0-refused.json").write_text(json.dumps([kind, scope, float("nan"), *rest]))  # SQLite will not have it
    for name in ("0-folder.json", "0-folder"):
        (folder / name).mkdir()
        os.utime(folder / name, (0, 0))
    session.shell()
    done = vlk("consolidate", "--database", trial.database)
    trial.expect(done.returncode == 0 and OWN_FAULT not in done.stderr, done.stderr)
    trial.expect(steps_counted(trial.database) == 2, "the junk held up the events behind it")
    return "an event that the database refuses, and folders, ahead of good events"


def _session(trial):
    session = Session("claude", trial.folder / "vlk.db")  # its own folder is outside the store's
    session.database = trial.database
    return session


def _mount(*arguments):
    subprocess.run(["mount", *arguments], check=True)


@contextmanager
def _with_room(trial, room, server=None):
    """Leave this many bytes free: on the case's own tmpfs, or else under a limit on the size of a file."""
    if trial.private_mounts:
        ballast = trial.database.with_name("ballast")
        with suppress(OSError):  # a cycle may take some of the room meanwhile
            ballast.write_bytes(bytes(max(0, shutil.disk_usage(ballast.parent).free - room)))
        yield
        ballast.unlink()
    elif hasattr(resource, "prlimit"):
        usual = resource.prlimit(server, resource.RLIMIT_FSIZE)
        resource.prlimit(server, resource.RLIMIT_FSIZE, (size_of(f"{trial.database}-wal") + room, usual[1]))
        yield
        resource.prlimit(server, resource.RLIMIT_FSIZE, usual)
    else:
        raise NotTried("it needs a mount namespace or prlimit")


CASES = [
    full,
    forgetting_on_a_nearly_full_disk,
    read_only,
    damaged_pages,
    deleted,
    deleted_under_an_idle_process,
    junk_in_the_spool,
]
