"""`guard check`, on the public protocols and on our own."""

import json
from itertools import groupby

import pytest

from support.guard import EXAMPLES, HAGGLE, MACHINE, PROTOCOLS, ballot, outcomes, public, say, watch


def check(project, text, *words, name="p.bspl"):
    return project.json("guard", "check", project.write(name, text), *words, exit=None)


def verdicts(report):
    return [(each["name"], each["safe"], each["live"]) for each in report["protocols"]]


@pytest.mark.upstream
def test_every_public_protocol_gets_its_expected_verdict(project):
    rows = sorted(json.loads(public("expected.json").read_text()), key=lambda row: row["file"])
    assert len(rows) == 214
    for file, group in groupby(rows, lambda row: row["file"]):
        expected, report = list(group), project.json("guard", "check", public("protocols") / file, exit=None)
        if not expected[0]["parses"]:
            error = report["error"]
            assert (error["code"], error["field"]) == ("invalid-protocol", expected[0]["error"]), file
            assert ", line " in error["message"] and error["hint"], file
            continue
        found = {each["name"]: each for each in report["protocols"]}
        assert len(found) == len(expected), file
        for row in expected:
            ours = found[row["protocol"]]
            for key in ("safe", "live"):
                assert ours[key] == (row["cross_check"] if row["disputed"] or row[key] is None else row)[key], file
            assert len(ours["flaws"]) == [ours["safe"], ours["live"]].count(False), file


@pytest.mark.parametrize("path", [HAGGLE, MACHINE, *sorted(PROTOCOLS.iterdir())], ids=lambda path: path.name)
def test_our_own_protocols_pass_however_they_are_saved(project, path):
    plain = project.json("guard", "check", path)
    for encoding, ending in (("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")):
        assert check(project, path.read_text().replace("\n", ending).encode(encoding), name="saved.txt") == plain


def test_a_machine_with_an_unreachable_state_and_a_dead_end(project):
    [report] = project.json("guard", "check", EXAMPLES / "broken.toml", exit=1)["protocols"]
    flaws = [(flaw["kind"], flaw["subjects"]) for flaw in report["flaws"]]
    assert (flaws, report["live"]) == ([("unreachable", ["REJECT"]), ("dead-end", ["COUNTER_OFFER"])], False)
    printed = project.run("guard", "check", EXAMPLES / "broken.toml", exit=1).stdout
    assert "no run reaches REJECT" in printed and "1. Seller or Buyer sends COUNTER_OFFER" in printed


def test_a_loop_needs_a_bound_and_a_bound_needs_a_way_out(project):
    def flaws(*transitions):
        machine = {"name": "M", "roles": ["A", "B"], "initial": "S", "final": "E", "transitions": transitions}
        return [flaw["kind"] for flaw in check(project, machine, name="m.json")["protocols"][0]["flaws"]]

    there, back, out = {"from": "S", "to": "T"}, {"from": "T", "to": "S"}, {"from": "S", "to": "E"}
    assert flaws(there, back, out) == ["unbounded-loop"]
    assert flaws(there | {"max": 2}, back, out) == []
    assert flaws(there, back | {"max": 2}, out) == ["dead-end"]
    loops = [{"from": "T", "to": "T", "message": name, "max": 500} for name in "XYZ"]
    machine = {"name": "M", "roles": ["A", "B"], "initial": "S", "final": "E"}
    assert check(project, machine | {"transitions": [there | {"max": 1}, *loops, out | {"from": "T"}]})["ok"]
    assert flaws(there | {"max": 2}, back, out | {"message": "T"}) == ["ambiguous"]


def test_a_counterexample_names_its_events_and_its_parameter(project):
    unsafe = HAGGLE.read_text().replace("leave[in deal, in bid,", "leave[in deal, in ask,")
    printed = project.run("guard", "check", project.write("p.bspl", unsafe), exit=1).stdout
    assert "NOT safe, live" in printed and "can both bind outcome" in printed
    assert "1. Seller sends offer" in printed and "Seller sends leave" in printed
    [flaw] = check(project, ballot(3, closing="yes"))["protocols"][0]["flaws"]
    assert flaw["subjects"] == ["result"] and "n0" in [step["message"] for step in flaw["counterexample"]]


def test_the_check_and_enforcement_follow_the_same_chains(project):
    text = """Chain { roles A, B parameters out order key, out done private item key, price
        A -> B: open[out order, out item]
        A -> B: quote[in item, out price]
        B -> A: pay[in order, in price, out done] }"""
    moves = [say("A", "open", order=1, item=2), say("A", "open", order=5, item=6), say("A", "quote", item=6, price=7)]
    moves += [say("B", "pay", order=1, price=7, done=True), say("A", "quote", item=2, price=3)]
    moves += [say("B", "pay", order=1, price=price, done=True) for price in (7, 3)]
    assert check(project, text)["protocols"][0]["live"]
    judged = watch(project, "p.bspl", *moves, words=["--memory"])
    assert outcomes(judged)[3:] == ["not-known price", "accepted", "wrong-value price", "accepted"]
    assert judged[-1]["complete"]


def test_many_voters_are_decided_and_a_spent_budget_is_never_a_guess(project):
    assert verdicts(check(project, ballot(24))) == [("Ballot", True, True)]
    assert verdicts(check(project, ballot(24, closing="yes"))) == [("Ballot", True, False)]
    report = check(project, ballot(24), "--budget", "100")
    assert (verdicts(report), report["ok"]) == ([("Ballot", None, None)], False)


@pytest.mark.parametrize(
    ("right", "wrong", "rule", "line", "hint"),
    [
        ("private reply, bid", "private reply, bid,", "syntax", 5, "no comma"),
        ("offer[out deal, out ask]", "offer[out deal, out aks]", "undeclared_parameter", 8, "ask?"),
        ("offer[out deal, out ask]", "offer[out deal, opt ask]", "syntax", 8, "one without"),
        ("Seller -> Buyer: offer", "Seller -> Buyer, Bayer: offer", "unknown_role", 8, "Buyer?"),
        ("Seller -> Buyer: offer[out deal, out ask]", "Haggle(Seller, Buyer, deal)", "argument_count", 8, "outcome)"),
        ("// The seller names", "/* The seller names", "syntax", 7, "comment"),
    ],
)
def test_a_load_error_has_its_line_and_a_hint(project, right, wrong, rule, line, hint):
    error = check(project, HAGGLE.read_text().replace(right, wrong))["error"]
    assert error["field"] == rule and f"line {line}:" in error["message"] and hint in error["hint"]


def test_a_machines_mistakes_are_listed_with_their_lines(project):
    text = MACHINE.read_text().replace('"Buyer", max', '"Buyre", max').replace("exclusiveMinimum", "exclusiveMin", 1)
    message = check(project, text, name="m.toml")["error"]["message"]
    assert "(line 12)" in message and "Buyer?" in message and "(line 19)" in message


def test_a_file_that_fits_no_form_gets_the_error_of_the_form_that_its_name_says(project):
    assert (
        "BSPL" not in str(check(project, 'name: "X"', name="m.toml"))
        and "=" in check(project, 'name: "X"', name="m.toml")["error"]["message"]
    )


def test_a_diagram_holds_names_only_as_text(project):
    assert project.run("guard", "check", HAGGLE, "--mermaid").stdout.splitlines()[:4:3] == [
        "sequenceDiagram",
        "    n0->>n1: offer (out deal, out ask)",
    ]
    hostile = project.write("m.toml", MACHINE.read_text().replace('"START"', '"<b>\\";end"'))
    drawn = project.run("guard", "check", hostile, "--mermaid").stdout
    assert drawn.startswith('stateDiagram-v2\n    state "#60;b#62;#34;#59;end" as n0\n')
