"""The engine under the conformance kit, and that the kit's runner can fail."""

import copy
import json
import re
from xml.etree import ElementTree

import pytest

from support.conformance import ALL_PASS, EVERY_CLAIM, SHARED, assert_public_vectors_pass
from support.project import ONRECORD, ROOT

ADAPTER = f"{ONRECORD} conformance adapter"
OWN = {
    vector["id"].split(".")[2]: vector
    for path in ROOT.glob("vectors/dmp/*/*.json")
    for vector in json.loads(path.read_text())["vectors"]
}
EASY, RENDERING = OWN["every-scheme-parses"], OWN["no-body-line-passes-for-the-host"]

# Passes lines between the runner and the real adapter, and lets a test interfere with each.
MEDDLER = f"""import json, subprocess, sys, time
real = subprocess.Popen({ADAPTER.split()!r}, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
for line in sys.stdin:
    print(line, end="", file=real.stdin, flush=True)
    if '"bye"' in line: break
    assert '"then"' not in line
    reply = json.loads(real.stdout.readline())
    exec(sys.argv[1] if reply["dmp"] == "hello" else sys.argv[2] if "bad" in reply["id"] else "")
    print(json.dumps(reply), flush=True)
"""


def write_kit(project, vectors):
    for name in {vector["class"] for vector in vectors}:
        own = [vector for vector in vectors if vector["class"] == name]
        project.write(f"kit/{name}/all.json", {"kit": "1.0.0", "class": name, "area": "all", "vectors": own})


def judge(project, vectors, *words, hello="", observation="", exit=1):
    write_kit(project, vectors)
    env, adapter = {"HELLO": hello, "OBSERVATION": observation}, project.program("meddler", MEDDLER)
    options = ["--adapter", f'{adapter} "$HELLO" "$OBSERVATION"', "--vectors", "kit", "--junit", "junit.xml"]
    return project.json("conformance", "run", *options, *words, env=env, exit=exit)


def renamed(vector, name, **changes):
    return {**copy.deepcopy(vector), "id": re.sub(r"[^.]+$", name, vector["id"]), **changes}


@pytest.mark.upstream
def test_the_public_vectors_pass(project):
    assert_public_vectors_pass(project, [ONRECORD, "conformance", "run"], ADAPTER)


def test_our_own_vectors_are_the_default_and_the_report_says_so(project):
    reports = []
    for words in ([], ["--vectors", ROOT / "vectors/dmp"]):
        assert (
            project.run("conformance", "run", "--adapter", ADAPTER, *EVERY_CLAIM, "--vectors-only", *words).stdout
            == ALL_PASS
        )
        reports.append(json.loads((project.path / "dmp-conformance.json").read_text()))
    assert [vector["outcome"] for vector in reports[0]["vectors"]] == ["pass"] * len(OWN)
    assert reports[0]["vectorSource"]["sha256"] == reports[1]["vectorSource"]["sha256"]
    assert "onrecord's own" in reports[0]["vectorSource"]["description"]


@pytest.mark.upstream
def test_the_exported_registries_hold_every_permanent_entry_and_no_other():
    assert SHARED.exists(), "../shared/dmp is missing"
    ours, theirs = (
        json.loads(path.read_text()) for path in (ROOT / "schemas/dmp-registries.json", SHARED / "registries.json")
    )
    assert ours.keys() == theirs.keys()
    for name, entries in theirs.items():
        binding = [entry for entry in entries if entry["status"] in ("permanent", "reserved")]
        keys = ("value", "status", "raisedBy", "choices")
        assert ours[name] == [{key: entry[key] for key in keys if key in entry} for entry in binding]


def test_a_wrong_expectation_of_each_kind_fails(project):
    base = OWN["each-kind-of-recipient-starts-in-its-own-state"]
    rows, calls = base["then"]["deliveries"], base["then"]["calls"]
    wrong = [
        ("step 1", {"steps": [{"ok": False, "error": {"code": "invalid"}}]}),
        ("step 1: result.downgraded", {"steps": [{"ok": True, "result": {"downgraded": True}}]}),
        ("step 1: result.replayed", {"steps": [{"ok": True, "result": {"replayed": None}}]}),
        ("messages:", {"messages": [{"id": "$s1", "kind": "notice"}]}),
        ("messages:", {"messages": [{"id": "$gate1"}]}),
        ("messages:", {"messages": [{"id": "$s1"}] * 2}),
        ("noOtherMessages", {"noOtherMessages": True}),
        ("deliveries:", {"deliveries": rows[1:]}),
        ("deliveries:", {"deliveries": [{**rows[0], "state": "read"}, *rows[1:]]}),
        ("noDeliveries", {"noDeliveries": ["$s1"]}),
        ("calls", {"calls": calls[:-1]}),
        ("calls", {"calls": calls[::-1]}),
        ("callsInclude", {"callsInclude": calls[::-1]}),
        ("gateEffects", {"gateEffects": ["$s1"]}),
        ("voided", {"voided": ["$s1"]}),
        ("channels", {"channels": [{"name": "ops", "members": []}]}),
    ]
    vectors = [renamed(base, f"v{number}", then=then) for number, (_, then) in enumerate(wrong)]
    vectors.append(renamed(RENDERING, "text", then={"render": [{"step": 2, "text": "Other."}]}))
    wrong_field = {"steps": [{"ok": False, "error": {"code": "invalid", "field": "to[0]"}}]}
    vectors.append(renamed(OWN["an-ended-session-takes-no-new-mail"], "field", then=wrong_field))
    report = judge(project, [EASY, *vectors])
    for result, reason in zip(
        report["vectors"][1:], [*(reason for reason, _ in wrong), "render", "step 1: error.field"], strict=True
    ):
        assert result["outcome"] == "fail" and result["reasons"][0].startswith(reason), result
    assert report["claims"] == {"core": "fail"} and report["classes"]["host-core"]["fail"] == len(vectors)
    junit = ElementTree.parse(project.path / "junit.xml").getroot()
    assert junit.get("failures") == str(len(vectors)) and junit.find(".//failure").get("message").startswith(
        "fail: step 1"
    )


@pytest.mark.parametrize(
    ("meddling", "reason"),
    [
        ("reply['render'][0]['text'] = reply['render'][0]['text'].replace('│ zzz', 'zzz')", "not quoted"),
        ("reply['render'][0]['text'] += chr(10)", "hostLines"),
        ("reply['render'][0]['text'] = '>' + reply['render'][0]['text']", "header"),
        ("reply['render'][1]['text'] = reply['render'][0]['text']", "external"),
        ("reply['render'][2]['text'] += ' zzz approved'", "after the first"),
        ("reply['render'][2]['text'] += chr(0x85)", "not one line"),
        ("reply['render'].pop()", "no text"),
        ("reply['messages'] *= 2", "not unique"),
        ("reply['messages'].append({**reply['messages'][0], 'id': 'm-0'})", "do not increase"),
        ("reply['deliveries'][0]['id'] = 'D'", "identifiers"),
    ],
)
def test_what_is_always_checked_can_fail(project, meddling, reason):
    [_, result] = judge(project, [EASY, renamed(RENDERING, "bad")], observation=meddling)["vectors"]
    assert result["outcome"] == "fail" and reason in result["reasons"][0]


@pytest.mark.parametrize(
    ("meddling", "reason"),
    [
        ("sys.exit(7)", "status 7"),
        ("time.sleep(600)", "timed out"),
        ("print('debug')", "not JSON"),
        ("print()", "not JSON"),
        ("reply['id'] = 'env.other.one'", "answered for"),
        ("reply['dmp'] = 'unsupported'", "no reason"),
        ("reply['dmp'] = 'hello'", "neither"),
        ("del reply['calls']", "calls"),
    ],
)
def test_an_adapter_that_misbehaves_fails_that_vector_and_is_replaced(project, meddling, reason):
    report = judge(
        project, [renamed(EASY, "bad"), EASY], "--claim", "envelope", "--timeout-ms", "2000", observation=meddling
    )
    assert [result["outcome"] for result in report["vectors"]] == ["adapter-error", "pass"]
    assert reason in report["vectors"][0]["reasons"][0] and report["classes"]["envelope"]["fail"] == 1


def test_an_adapter_is_restarted_three_times_at_most(project):
    vectors = [*(renamed(EASY, f"bad{number}") for number in range(4)), EASY]
    reasons = [result["reasons"] for result in judge(project, vectors, observation="sys.exit(1)")["vectors"]]
    assert reasons == [["the adapter exited with status 1"]] * 4 + [["the adapter was restarted 3 times"]]


@pytest.mark.parametrize(
    "meddling",
    ["sys.exit(0)", "reply['gateTypes'] = []", "reply['render']['header'] = '('", "del reply['render']['digestLead']"],
)
def test_a_malformed_hello_ends_the_run(project, meddling):
    assert judge(project, [EASY], hello=meddling)["error"]["code"] == "invalid-kit"


def test_only_a_must_vector_can_fail_a_claim(project):
    failing = {"steps": [{"ok": False, "error": {"code": "invalid"}}]}
    vectors = [
        EASY,
        renamed(EASY, "should", level="SHOULD", then=failing),
        renamed(EASY, "may", level="MAY", capability="muted-senders"),
    ]
    report = judge(project, vectors, "--claim", "envelope", hello="reply['capabilities'] = []", exit=0)
    assert report["classes"] == {
        "envelope": {"pass": 1, "fail": 1, "skipped": 1, "notApplicable": 0, "shouldFailures": 1}
    }
    skipped = [each.get("message") for each in ElementTree.parse(project.path / "junit.xml").iter("skipped")]
    assert skipped[0].startswith("SHOULD not met: ") and skipped[1] == "skipped: capability muted-senders not declared"
    unsupported = "reply.update(dmp='unsupported', reason='no')"
    report = judge(project, [EASY, renamed(EASY, "bad")], "--claim", "envelope", observation=unsupported)
    assert report["vectors"][1]["reasons"] == ["unsupported: no"]


def test_a_claim_needs_its_classes_its_gate_types_and_its_attestation(project):
    assert judge(project, [EASY], "--claim", "core", "--claim", "envelope")["claims"] == {
        "core": "fail",
        "envelope": "pass",
    }
    vectors = [EASY, RENDERING, OWN["the-profile-narrows-ids"], OWN["client-data-is-wrapped"]]
    claims = judge(project, vectors, *EVERY_CLAIM, hello="reply['gateTypes'].pop()")["claims"]
    assert claims == {"envelope": "pass", "core": "pass", "dispatch-profile": "fail", "a2a-binding": "fail"}
    tck = {"commit": "abc", "transport": "HTTP+JSON", "level": "must", "result": "pass"}
    project.write("tck.json", tck | {"deviations": ["application-json"]})
    project.write("deviations.json", json.dumps(deviations := [{"section": "13.8", "summary": "No deletion."}]))
    report = judge(
        project,
        vectors,
        "--claim",
        "a2a-binding",
        "--tck-attest",
        "tck.json",
        "--deviations",
        "deviations.json",
        exit=0,
    )
    assert report["a2a"] == {"tck": tck | {"attested": True}, "deviations": ["application-json"]}
    assert (report["claims"], report["declaredDeviations"]) == ({"a2a-binding": "pass"}, deviations)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"id": "core.a.b"}, "its id"),
        ({"id": EASY["id"]}, "used twice"),
        ({"level": "MAY"}, "capability"),
        ({"sections": ["G.1"]}, "sections"),
        ({"extra": 1}, "extra"),
        ({"when": [{"op": "fly"}]}, "unknown op"),
        ({"when": [{"op": "send", "as": None}]}, "lacks input"),
        ({"then": {"step": []}}, "unknown member"),
        ({"then": {"steps": [None] * 9}}, "longer"),
        ({"then": {"steps": [{"ok": False, "error": {}}]}}, "code"),
        ({"then": {"voided": ["$s1"]}}, "$s1"),
        ({"then": {"render": [{"step": 1, "text": ""}]}}, "render step"),
    ],
)
def test_a_bad_vector_file_is_refused_before_an_adapter_starts(project, change, cause):
    write_kit(project, [EASY, renamed(EASY, "other", **change)])
    error = project.error("conformance", "run", "--adapter", "touch started", "--vectors", "kit")
    assert (
        cause in error["message"]
        and "envelope/all.json" in error["message"]
        and not (project.path / "started").exists()
    )


def test_bad_usage_exits_2(project):
    project.write("deviations.json", '[{"section": "4.5", "summary": "Longer bodies."}]')
    for words in (
        ["--claim", "x"],
        ["--vectors", "x"],
        ["--timeout-ms", "0"],
        ["--tck-attest", "x"],
        ["--deviations", "deviations.json"],
        ["--x"],
    ):
        project.run("conformance", "run", "--adapter", ADAPTER, *words, exit=2)
