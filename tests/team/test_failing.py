import json
import shutil
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.support import SCOPE, Server, until, vlk
from tests.team.cluster import PASSWORD, ask
from tests.team.stores import Member, settle
from vlk.model import VlkError
from vlk.team import outbox


def test_with_the_server_down_work_goes_on_and_sharing_catches_up(ann, bob, cluster):
    cluster.stop()
    ann.fix("cost", "price")
    with pytest.raises(VlkError, match="Connection refused"):
        ann.sync()
    assert ann.status().projects[0].waiting == 1
    assert "Connection refused" in ann.status().last_error[1]
    cluster.start()
    settle(ann, bob)
    assert bob.knowledge() == ann.knowledge() and bob.knowledge()["facts"]
    assert (ann.status().projects[0].waiting, ann.status().last_error) == (0, None)


def test_a_crash_of_the_server_in_the_middle_of_a_sync_loses_and_doubles_nothing(ann, bob, cluster, url):
    for number in range(520):
        ann.remember(f"Note {number}")
    for store in (ann, bob):
        with pytest.raises(VlkError, match="next sync catches up"):
            store.sync(progress=lambda done, total: cluster.stop("immediate"))
        standing = store.status().projects[0]
        assert 0 < standing.waiting + standing.read < 520
        cluster.start()
        store.sync()
    assert bob.knowledge() == ann.knowledge()
    assert ask(url, "SELECT count(*) FROM vlk.records") == [(520,)]


def test_a_line_that_is_cut_at_any_turn_loses_and_doubles_nothing(member, bob, flaky, url):
    ann = member("ann", flaky.url)
    bob.sync()
    for turn in range(16):
        flaky.cut_after = turn
        ann.lesson(f"Lesson {turn}")
        try:
            ann.sync()
        except VlkError:
            continue
    assert ann.status().last_error is None, "the last sync was short enough to get through"
    bob.sync()
    assert len(bob.knowledge()["lessons"]) == 16
    assert ask(url, "SELECT count(*) FROM vlk.records") == [(2 * 16,)]  # each with its author


def test_a_sync_hangs_up_on_a_frozen_server(member, flaky, monkeypatch):
    monkeypatch.setattr("vlk.team.postgres.ANSWER_WITHIN", 0.05)
    flaky.freeze_on = b"vlk.records"
    with pytest.raises(VlkError, match="no answer within"):
        member("ann", flaky.url).sync()


def test_an_idle_sync_is_one_round_trip_however_many_projects_there_are(member, flaky):
    ann = member("ann", flaky.url)
    for project in ("example.test/blog", "example.test/docs"):
        ann.scope = ann.scope._replace(project=project)
        ann.join("ann")
        ann.lesson("Use tabs")
    ann.sync()
    ann.sync()
    assert flaky.round_trips_after_connecting() == 1


def test_a_server_restored_from_a_backup_is_filled_again_and_forgets_again(ann, bob, member, cluster, url):
    ann.lesson("The code word is zanzibar")
    ann.sync()
    until(lambda: ask(url, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()") == [(1,)])
    restored = cluster.new_database(template=url.rpartition("/")[2])
    ann.forget("zanzibar")
    ann.fix("cost", "price")
    settle(ann, bob)

    newcomer = member("newcomer", restored)
    for number in range(5):  # so that the log is longer than the others' cursors, and is another one
        newcomer.lesson(f"Lesson {number}")
    newcomer.sync()
    for store in (ann, bob):
        store.point_at(restored)
    settle(ann, bob, newcomer)
    assert ann.knowledge() == bob.knowledge() == newcomer.knowledge()
    assert "zanzibar" not in cluster.dump(restored)


def test_two_sends_that_meet_both_arrive_where_the_servers_isolation_is_strict(ann, bob, url, clock):
    import psycopg

    ask(url, f"ALTER DATABASE {url.rpartition('/')[2]} SET default_transaction_isolation = 'repeatable read'")
    ann.lesson("First")
    ann.sync()
    bob.lesson("Second")

    def sync_bob():
        with closing(Member(bob.path, clock, team_url=url)) as again:
            return again.sync().sent

    with ThreadPoolExecutor(1) as pool:
        with psycopg.connect(url) as other:
            other.execute("UPDATE vlk.projects SET head = head")
            sent = pool.submit(sync_bob)
            until(lambda: ask(url, "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'")[0][0])
        assert sent.result() == 1


@pytest.mark.skipif(not shutil.which("openssl"), reason="it makes a certificate with openssl")
def test_the_systems_certificates_are_those_that_python_trusts(member, cluster, url, monkeypatch, request):
    certificate = cluster.use_tls()
    request.addfinalizer(lambda: (cluster.stop(), cluster.start()))  # the relay reads what other tests send
    store = member("ann", url + "?sslrootcert=system")
    with pytest.raises(VlkError, match="certificate verify failed"):
        store.sync()
    paths = ssl.get_default_verify_paths()._replace(cafile=certificate)
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: paths)
    assert store.sync().can_write
    store.point_at(url + "?sslrootcert=system&sslmode=require")
    with pytest.raises(VlkError, match="weak sslmode"):
        store.sync()


def test_tables_from_a_newer_vlk_are_left_alone(ann, url):
    ann.sync()
    ask(url, "UPDATE vlk.version SET version = version + 1")
    with pytest.raises(VlkError, match="Upgrade Vlk"):
        ann.sync()


@pytest.mark.parametrize(
    "spelling",
    [
        "postgresql://vlk:wrong-SECRET@127.0.0.1:{port}/postgres",
        "postgresql://vlk:SEC%RET@127.0.0.1:{port}/postgres",
        "postgresql://vlk:x@SECRET@127.0.0.1:{port}/postgres?hostaddr=127.0.0.1",
        "postgresql://127.0.0.1:{port}/SECRET@127.0.0.1:{port}/postgres",
        "postgresql://127.0.0.1:{port}/postgres?user=vlk&password=SECRET",
        "host=127.0.0.1 port={port} user=vlk password=my SECRET",
        "mysql://vlk:SECRET@127.0.0.1:{port}/postgres",
    ],
)
def test_no_error_names_the_password(member, cluster, spelling):
    store = member("ann", spelling.format(port=cluster.port))
    with pytest.raises(VlkError) as raised:
        store.sync()
    assert "RET" not in str(raised.value) + str(store.status())
    assert "team_url" in str(raised.value)


def test_the_server_syncs_after_its_cycles_and_a_frozen_team_delays_neither_them_nor_its_exit(member, bob, flaky):
    ann = member("ann", flaky.url)
    env = {"VLK_TEAM_URL": flaky.url, "VLK_PROJECT": SCOPE.project, "VLK_LOG_LEVEL": "debug"}
    options = ("--database", ann.path, "--consolidation-interval", "0.2")
    with Server(*options, env=env) as server:
        lesson = {"learning": "Use tabs", "constraint_type": "PROSPECTIVE", "raw_log_excerpt": ""}
        server.call("vlk_time_travel", target_timeline_ids=[], **lesson)
        until(lambda: ann.status().projects[0].read)
        assert bob.sync().received == {"entry": 1}

        flaky.freeze_on = b"vlk.records"
        assert flaky.frozen.wait(60)
        cycles = set()
        until(lambda: cycles.update(ann.rows("SELECT value FROM meta WHERE name = 'last cycle'")) or len(cycles) > 2)
        assert "Use tabs" in server.call("vlk_fetch_context")
        _, log = server.close()
    assert server.process.returncode == 0
    assert ann.status().last_error is None, "the server ended before the sync gave up"
    assert b"sync: " in log and PASSWORD.encode() not in log


def test_status_shows_the_last_error_and_the_server_without_its_password(ann, cluster):
    ann.lesson("Use tabs")
    env = {"VLK_TEAM_URL": cluster.url("missing")}
    failed = vlk("sync", "--database", ann.path, env=env)
    shown = vlk("team", "status", "--database", ann.path, env=env).stdout
    status = json.loads(vlk("team", "status", "--json", "--database", ann.path, env=env).stdout)
    assert failed.returncode == 1
    assert all('database "missing" does not exist' in text for text in (failed.stderr, shown, status["last_error"]))
    assert PASSWORD not in failed.stderr + shown
    assert (status["server"], status["projects"][0]["waiting"]) == (f"vlk@127.0.0.1:{cluster.port}/missing", 1)


def test_a_forget_during_a_send_still_reaches_the_team(ann, cluster, url, monkeypatch):
    ann.lesson("The code word is zanzibar")
    (stale,) = outbox.batches(ann.engine.db, ann.membership())
    ann.forget("zanzibar")
    with monkeypatch.context() as patch:
        patch.setattr(outbox, "batches", lambda db, member: [stale])
        ann.sync()
    assert "zanzibar" in cluster.dump(url)
    ann.sync()
    assert "zanzibar" not in cluster.dump(url)
