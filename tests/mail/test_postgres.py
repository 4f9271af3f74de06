"""PostgreSQL as the store: the vectors, TLS, a pooler, a copy, and failures under load."""

import itertools
import shutil
import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest

from support.conformance import assert_public_vectors_pass
from support.guard import MACHINE, outcomes, say, watch
from support.mail import SCOUT, mailbox, send, store
from support.postgres import Postgres
from support.project import ONRECORD, wait_for
from support.server import Caller, Server, Team, handing_off


@pytest.mark.upstream
def test_the_public_vectors_pass_through_a_pooler(project, postgres):
    adapter = f"{ONRECORD} conformance adapter --store {postgres.url(pooled=True)}"
    made = "SELECT n_tup_ins FROM pg_stat_sys_tables WHERE relname = 'pg_namespace'"
    [before] = postgres.query(made)
    assert_public_vectors_pass(project, [ONRECORD, "conformance", "run"], adapter)
    wait_for(lambda: int(postgres.query(made)[0]) >= int(before) + 227)
    assert postgres.query("SELECT nspname FROM pg_namespace WHERE nspname LIKE 'kit%'") == []


def test_every_mail_and_guard_command_works_on_it(project, postgres):
    project.env["ONRECORD_STORE"] = postgres.new_store(pooled=True)
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(lambda n: send(project, "human:bo", f"First {n}."), range(8)))) == 8
    for command in (
        "agents approve scout",
        "agents mute scout",
        "agents unmute scout",
        "join ops agent:scout",
        "configure --owner ana",
        "items docs --runtime claude:model-a",
    ):
        project.run("mail", *command.split())
    send(project, "channel:ops", "To all.")
    assert mailbox(project, "agent:scout") == [("To all.", "held")]
    send(project, "task:docs", "Ready?", "--blocking", "--wake", *SCOUT)
    [gate] = project.json("inbox")["questions"]
    assert project.json("mail", "answer", gate["message"]["id"], "approve")["woken"][0]["replies"]
    project.run("mail", "inbox", "--mark-read", *SCOUT)
    assert project.json("mail", "prune", "--older-than", "0")["threads"] == 11
    moves = [say("Buyer", "REJECT"), say("Seller", "OFFER", price=9), say("Buyer", "ACCEPT")]
    assert outcomes(watch(project, MACHINE, *moves)) == ["out-of-turn", "accepted", "accepted"]
    assert project.json("guard", "status")["systems"][0]["complete"] == 1
    assert len(project.json("guard", "log", "Negotiation")["entries"]) == 3
    assert not store(project).exists()


def test_tls_is_verified_as_the_url_says_and_no_error_shows_the_password(project, postgres):
    def problem(parameters, url=None, **options):
        url = url or postgres.url("localhost")
        done = project.run("mail", "channels", "--store", f"{url}?{parameters}", exit=None, **options)
        assert "hush" not in done.stderr
        return done.stderr

    roots = f"sslrootcert={postgres.folder}/ca.pem"
    assert problem(f"sslmode=verify-full&{roots}") == problem("sslmode=require") == problem("sslmode=disable") == ""
    assert "UnknownIssuer" in problem("sslmode=verify-full")
    assert problem(f"sslmode=verify-ca&{roots}", postgres.url("127.0.0.1")) == ""
    assert "UnknownIssuer" in problem(f"sslmode=verify-ca&sslrootcert={postgres.folder}/server.pem")
    assert "not valid for name" in problem(f"sslmode=verify-full&{roots}", postgres.url("127.0.0.1"))
    assert "not valid for name" in problem(roots, postgres.url("127.0.0.1"))
    assert "does not support TLS" in problem("sslmode=require", postgres.url(pooled=True))
    assert "password authentication failed" in problem("", postgres.url().replace("%401", ""))
    assert problem("", postgres.url().replace(":hush%3A%401", ""), env={"PGPASSWORD": "hush:@1"}) == ""
    assert "schema must be" in problem("schema=a;b") and "unknown option" in problem("shema=a")
    assert "%40" in problem("", "postgres://team:hush@127.0.0.1@127.0.0.1/postgres")
    for mistyped in ("postgres:/team:hush@127.0.0.1/postgres", "host=127.0.0.1 password=hush"):
        assert "starts with postgres://" in problem("", mistyped)
    postgres.query("CREATE SCHEMA theirs CREATE TABLE things ()")
    assert "another program's database" in problem("schema=theirs")


def test_a_version_1_certificate_is_taken_under_require(project):
    with Postgres() as server:
        request = ["req", "-new", "-key", "server.key", "-subj", "/CN=localhost", "-out", "request.pem"]
        signing = ["x509", "-req", "-in", "request.pem", "-CA", "ca.pem", "-CAkey", "ca.key", "-out", "server.pem"]
        for words in (request, signing):
            subprocess.run(["openssl", *words], cwd=server.folder, check=True, capture_output=True)
        server.query("SELECT pg_reload_conf()")
        connect = ["openssl", "s_client", "-starttls", "postgres", "-connect", f"127.0.0.1:{server.port}"]
        served = (server.folder / "server.pem").read_text()
        wait_for(lambda: served in subprocess.run(connect, input="", capture_output=True, text=True).stdout)
        project.run("mail", "channels", "--store", f"{server.url()}?sslmode=require")


def test_a_copy_there_and_back_is_whole_and_carries_on(office, postgres):
    def dump(path):
        with closing(sqlite3.connect(path)) as database:
            return sorted(database.iterdump())

    with Team(office) as team:
        ids = [team.scout.mail("human:owner", f"\0{n}", idempotencyKey=f"\0{n}") for n in range(450)]
        task = team.client.say(**handing_off())
        office.run("peer", "add", "self", team.url, "--allow-http", "--credential-from", "HOME")
    watch(office, MACHINE, say("Seller", "OFFER", price=9))
    url, back = postgres.new_store(), office.base / "back.sqlite3"
    assert office.json("mail", "copy", url)["messages"] == 452
    assert office.error("mail", "copy", url)["code"] == "already-exists"
    assert office.error("mail", "copy", url, "--store", "typo.sqlite3")["code"] == "file-not-found"
    office.run("mail", "copy", back, "--store", url)
    assert dump(back) == dump(store(office))

    shutil.rmtree(store(office).parent)
    office.env["ONRECORD_STORE"] = url
    assert outcomes(watch(office, MACHINE, say("Buyer", "ACCEPT"))) == ["accepted"]
    with Server(office) as server:
        scout = Caller(server, team.scout.token)
        assert scout.mail("human:owner", idempotencyKey="\x007") == ids[7] and scout.mail("human:owner") > task["id"]
        assert Caller(server, team.client.token).task(task)["status"]["state"] == task["status"]["state"]


def test_two_machines_run_a_woken_turn_once(project, postgres):
    project.env["ONRECORD_STORE"] = postgres.new_store()
    project.run("mail", "items", "docs", "--runtime", "claude:model-a")
    project.script(docs={"sleep": 2})
    with Team(project) as one:
        project.env["XDG_STATE_HOME"] = str(project.base / "another machine")
        with Server(project) as other:
            question = one.owner.mail("task:docs", kind="question", wake="request")
            assert Caller(other, one.owner.token).call(f"GET /api/messages/{question}/answer?wait=1")["answer"]
    assert len(project.launches()) == 1


@pytest.fixture
def own_postgres():
    """Recovery syncs every file of a cluster, and other tests leave some 25,000 in the shared one."""
    with Postgres() as server:
        yield server


@pytest.mark.parametrize("pooled", [False, True])
def test_nothing_acknowledged_is_lost_or_doubled_when_a_server_or_the_database_dies(project, own_postgres, pooled):
    url = project.env["ONRECORD_STORE"] = own_postgres.new_store(pooled=pooled)
    token = project.json("token", "create", "agent:scout")["secret"]
    servers, acknowledged, retried, done = [Server(project), Server(project)], {}, set(), threading.Event()

    def keep_sending(name):
        """Each message is sent again, to the other server, until it is acknowledged."""
        callers = itertools.cycle([Caller(server, token) for server in servers])
        for key in itertools.takewhile(lambda _: not done.is_set(), (f"{name}-{n}" for n in itertools.count())):
            body = {"to": ["human:owner", "human:bo"], "body": key, "idempotencyKey": key}
            while key not in acknowledged and not failed.is_set():
                try:
                    response = next(callers).post("/api/messages", json=body)
                    assert response.status_code in (200, 201, 503), response.text
                    acknowledged[key] = response.raise_for_status().json()["message"]["id"]
                except httpx.HTTPError:
                    retried.add(key)
                    done.wait(0.01)

    def after_more_sends():
        goal = len(acknowledged) + 100
        wait_for(lambda: len(acknowledged) > goal, 60)

    failed = threading.Event()
    with ThreadPoolExecutor(8) as pool:
        senders = [pool.submit(keep_sending, name) for name in "abcdefgh"]
        try:
            for place in (0, 1):
                after_more_sends()
                servers[place].process.kill()
                after_more_sends()
                servers[place] = Server(project, port=httpx.URL(servers[place].url).port)
            after_more_sends()
            own_postgres.crash()
            try:
                assert pooled or Caller(servers[0]).call("GET /health", status=503)["code"] == "unavailable"
            finally:
                own_postgres.start()
            after_more_sends()
            done.set()
            assert [sender.result(60) for sender in senders] == [None] * 8
        finally:
            done.set()
            failed.set()
            for server in servers:
                server.__exit__()
    schema = url.split("=")[-1]
    stored = own_postgres.query(
        f"SELECT idempotency_key, m.id, (SELECT count(*) FROM {schema}.mail_deliveries WHERE message = m.id) "
        f"FROM {schema}.mail_messages m ORDER BY number"
    )
    assert stored == [f"{key}|{id}|2" for key, id in sorted(acknowledged.items(), key=lambda pair: pair[1])]
    assert retried


@pytest.mark.parametrize("pooled", [False, True])
def test_many_first_writers_make_one_store(project, postgres, pooled):
    with ThreadPoolExecutor(6) as pool:
        for url in (postgres.new_store(pooled=pooled) for _ in range(5)):
            sends = [pool.submit(send, project, "human:bo", "First.", "--store", url) for _ in range(6)]
            assert len({each.result() for each in sends}) == 6
