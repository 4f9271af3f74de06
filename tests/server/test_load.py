"""Shared commits, quiet streams, and a store that hangs, fills up or cannot be written."""

import os
import resource
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

from support.postgres import Postgres
from support.project import ONRECORD, wait_for
from support.proofs import confine
from support.server import Caller, Team


def test_sends_that_share_a_commit_keep_their_own_outcomes(any_team):
    team = any_team
    question = team.scout.mail("human:owner", kind="question")

    def send(number):
        caller = Caller(team, team.owner.token)
        answer = caller.post(f"/api/messages/{question}/reply", json={"body": f"Answer {number}"})
        refused = caller.post("/api/messages", json={"to": ["nobody"], "body": "Refused"})
        return answer.status_code, refused.status_code, [caller.mail("agent:scout", f"{number}") for _ in range(8)]

    with ThreadPoolExecutor(24) as pool:
        answers, refusals, sent = zip(*pool.map(send, range(24)), strict=True)
    assert sorted(answers) == [201] + [409] * 23 and set(refusals) == {400}
    assert all(ids == sorted(ids) for ids in sent)
    stored = [entry["message"]["id"] for entry in team.scout.call("GET /api/mailbox?limit=1000")["entries"]]
    assert stored == sorted(stored, reverse=True) and len(stored) == 24 * 8 + 1
    assert {id for ids in sent for id in ids} < set(stored)


def test_a_stream_that_slept_through_others_mail_misses_none_of_its_own(any_team):
    team, bo = any_team, any_team.caller("human:bo", "--tier", "request")
    with bo.events() as events:
        assert next(events)["type"] == "hello"
        for round in range(3):
            for _ in range(60):
                team.scout.mail("human:owner")
            own = team.scout.mail("human:bo", f"Round {round}")
            assert next(events)["message"]["id"] == own
        team.project.run("token", "revoke", bo.token)
        assert list(events) == []


def test_threads_are_paged_latest_first_for_those_who_take_part(any_team):
    team, bo = any_team, any_team.caller("human:bo", "--tier", "request")
    first, second, third = (team.scout.mail("human:owner") for _ in range(3))
    team.owner.mail("human:bo", replyTo=first)
    fourth = team.scout.mail("human:owner")
    team.owner.mail("agent:scout", replyTo=second)

    def listed(caller, query=""):
        page = caller.call(f"GET /api/threads?limit=2{query}")
        found = [(thread["first"]["message"]["id"], thread["messages"]) for thread in page["threads"]]
        return found + (listed(caller, f"&cursor={page['cursor']}") if page["cursor"] else [])

    assert listed(team.owner) == listed(team.scout) == [(second, 2), (fourth, 1), (first, 2), (third, 1)]
    assert listed(bo) == [(first, 2)]
    assert [entry["message"]["thread"] for entry in bo.call("GET /api/search?q=hello")["entries"]] == [first]


def test_a_database_that_stops_answering_gives_errors_and_a_line_in_the_log(project):
    with Postgres() as postgres:
        project.env["ONRECORD_STORE"] = postgres.new_store()
        with Team(project) as team:
            team.scout.mail("human:owner")
            listing = ["ps", "-o", "pid=", "--ppid", str(postgres.process.pid)]
            pids = [postgres.process.pid, *map(int, subprocess.check_output(listing).split())]
            try:
                for pid in pids:
                    os.kill(pid, signal.SIGSTOP)
                with ThreadPoolExecutor() as pool:
                    health = pool.submit(team.anyone.call, "GET /health", status=503)
                    inbox = pool.submit(project.error, "mail", "inbox")
                    team.scout.call("POST /api/messages", {"to": ["human:owner"], "body": "Lost?"}, 503)
                assert health.result()["code"] == "unavailable" and "no answer within 10 s" in inbox.result()["message"]
                assert "no answer within 10 s" in team.log.read_text()
            finally:
                for pid in pids:
                    os.kill(pid, signal.SIGCONT)
            wait_for(lambda: team.anyone.get("/health").status_code == 200)
            team.scout.mail("human:owner")


def test_health_fails_while_sends_do_and_the_log_has_the_cause(team):
    # A limit on the size of files stands in for a full disk.
    body = {"to": ["human:owner"], "body": "Hello. " * 4000}
    resource.prlimit(team.process.pid, resource.RLIMIT_FSIZE, (400_000, resource.RLIM_INFINITY))
    wait_for(lambda: team.scout.post("/api/messages", json=body).status_code == 503)
    team.anyone.call("GET /health", status=503)
    assert "disk I/O error" in team.log.read_text()
    resource.prlimit(team.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    team.anyone.call("GET /health")
    team.scout.call("POST /api/messages", body)


def test_a_store_that_cannot_be_written_can_be_read(project):
    confine(project)
    project.run("mail", "send", "human:owner", "Still here.", "--as", "human:bo")
    read_only = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", project.path, project.path, ONRECORD]
    for command in (["inbox"], ["mail", "inbox"]):
        assert "Still here." in project.execute(*read_only, *command).stdout
    assert "readonly" in project.execute(*read_only, "mail", "send", "human:bo", "Hi.", exit=1).stderr


def test_a_store_is_written_through_a_link_in_a_folder_that_cannot_be(project):
    confine(project)
    store, links = project.base / "mail.db", project.base / "links"
    project.run("mail", "send", "human:bo", "First.", "--store", store)
    links.mkdir()
    (links / "mail.db").symlink_to(store)
    linked = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", links, links, ONRECORD]
    project.execute(*linked, "mail", "send", "human:bo", "Second.", "--store", links / "mail.db")
    assert "Second." in project.run("mail", "inbox", "human:bo", "--store", store).stdout
