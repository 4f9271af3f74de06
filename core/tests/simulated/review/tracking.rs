//! One id for each fault: merging, rulings, and the next review of the same file.

use serde_json::{Value, json};

use super::{Panel, approval, asking, column, fenced};

const SOURCE: &str =
    "def refund(order, items):\n    total = order.total\n    share = total / len(items)\n    pay(share)\n";
const PAIR: [&str; 2] = ["claude:m-1", "claude:m-2"];
const ZERO: &str = "A refund of zero items divides by zero";
const REWORDED: &str = "An empty order raises ZeroDivisionError";

fn at_share(severity: &str, title: &str) -> Value {
    json!({ "severity": severity, "title": title, "file": "design.md", "line": 1, "quote": "share = total / len(items)" })
}

fn accounting(verdict: &str, earlier: Value) -> String {
    fenced(json!({ "verdict": verdict, "findings": [], "earlier": earlier }))
}

fn panel<const N: usize>(replies: [&str; N]) -> Panel {
    Panel::saying(replies).put("design.md", SOURCE)
}

impl Panel {
    fn next(&self, name: &str) -> Value {
        self.review(json!({ "name": name })).unwrap()
    }

    fn dismiss(&self, id: &str) -> Value {
        self.call("app.dismiss", json!({ "ids": [id], "message": "The caller checks it." }))
    }

    fn last_prompt(&self) -> String {
        self.prompts.borrow().last().unwrap().clone()
    }
}

fn states(summary: &Value) -> Vec<String> {
    let state = |finding: &Value| ["id", "status", "severity"].map(|key| finding[key].as_str().unwrap()).join(" ");
    summary["findings"].as_array().unwrap().iter().map(state).collect()
}

#[test]
fn two_reports_of_one_fault_are_one_finding_and_a_neighbour_is_another() {
    let first = asking(json!([at_share("major", "A refund of negative items is allowed"), at_share("major", ZERO)]));
    let second = asking(json!([at_share("critical", REWORDED)]));
    let summary = panel([&first, &second]).summary(json!({ "with": PAIR, "rounds": 1 }));
    assert_eq!(states(&summary), ["F1 open critical", "F2 open major"]);
    let merged = &summary["findings"][0];
    assert_eq!(
        (&merged["seats"], &merged["sources"]),
        (&json!(["claude", "claude-2"]), &json!(["d/R02/1", "d/R01/2"]))
    );
    assert_eq!((&merged["line"], &merged["code"]), (&json!(3), &json!("    share = total / len(items)")));
}

#[test]
fn one_title_in_two_files_is_two_findings() {
    let in_file = |file: &str| asking(json!([{ "severity": "major", "title": ZERO, "file": file }]));
    let panel = panel([&in_file("design.md"), &in_file("tax.py")]).put("tax.py", "x\n");
    let summary = panel.summary(json!({ "with": PAIR, "rounds": 1, "files": ["design.md", "tax.py"] }));
    assert_eq!(states(&summary).len(), 2);
}

#[test]
fn a_seat_joins_by_id_and_a_reply_that_leaves_out_a_grave_finding_goes_back_once() {
    let first = asking(json!([at_share("critical", ZERO), at_share("major", "The share is not rounded to cents")]));
    let forgetting = accounting("approve", json!({ "f2": "Retracted" }));
    let joining = accounting("changes", json!([{ "id": 1, "status": "confirmed" }]));
    let panel = panel([&first, &approval(), &forgetting, &joining, &forgetting]);
    let summary = panel.summary(json!({ "with": PAIR }));
    assert!(panel.last_prompt().contains(&format!("F1 (open, critical): {ZERO}")));
    assert!(panel.launches() == 5 && panel.last_prompt().contains("says nothing of F1"));
    assert_eq!(states(&summary), ["F1 open critical", "F2 withdrawn major"]);
    assert_eq!(summary["findings"][0]["seats"], json!(["claude", "claude-2"]));
}

#[test]
fn to_hold_an_id_that_does_not_exist_goes_back_for_repair() {
    let panel = panel([&accounting("approve", json!([{ "id": "F7", "status": "open" }])), &approval()]);
    panel.summary(json!({}));
    assert!(panel.last_prompt().contains("names F7"));
}

#[test]
fn a_dismissal_covers_its_own_words_on_the_same_code_and_no_more() {
    let again = |report: Value| {
        let panel = panel([&asking(json!([at_share("major", ZERO)])), &asking(json!([report]))]);
        panel.next("d");
        panel.dismiss("F1");
        assert_eq!(panel.call("dialogue.validate", json!({}))["summary"]["outcome"], "approve");
        let summary = panel.next("e");
        assert!(panel.last_prompt().contains("dismissed it, because: The caller checks it."));
        (states(&summary), summary["outcome"].clone(), summary["findings"][0]["raised_again"].clone())
    };
    let shouted = at_share("major", &format!("{}!", ZERO.to_uppercase()));
    assert_eq!(again(shouted), (vec!["F1 dismissed major".into()], json!("approve"), json!(true)));
    assert_eq!(again(at_share("critical", ZERO)), (vec!["F1 open critical".into()], json!("changes"), json!(false)));
    let mut cited = at_share("major", "Nothing may be shared out among nobody");
    cited["id"] = "F1".into();
    for report in [at_share("major", REWORDED), cited] {
        let (other, outcome, _) = again(report);
        assert_eq!((other, outcome), (vec!["F2 open major".into(), "F1 dismissed major".into()], json!("changes")));
    }

    let panel = panel([&asking(json!([at_share("major", ZERO)]))]);
    panel.next("d");
    panel.dismiss("F1");
    let edited = panel.put("design.md", &SOURCE.replace("len(items)", "len(items) * rate"));
    assert_eq!(states(&edited.next("e")), ["F1 open major"]);
}

#[test]
fn what_only_likeness_had_joined_to_a_dismissed_finding_stays_open_and_dismiss_says_so() {
    let [first, second] = [ZERO, REWORDED].map(|title| asking(json!([at_share("major", title)])));
    let panel = panel([&first, &second]);
    assert_eq!(states(&panel.summary(json!({ "with": PAIR, "rounds": 1 }))).len(), 1);
    let ruled = panel.dismiss("F1");
    assert_eq!(states(&ruled), ["F2 open major", "F1 dismissed major"]);
    assert!(ruled["warnings"][0].as_str().unwrap().contains("is now F2"));
    assert_eq!(panel.dismiss("F2")["assessment"]["standing"], "clear");
}

#[test]
fn a_ruling_needs_a_finding_a_reason_and_a_person() {
    let panel = panel([&asking(json!([at_share("critical", ZERO)]))]);
    panel.next("d");
    let refused = |operation, ids: &str, message| {
        panel.world.call(operation, &json!({ "dialogue": "d", "ids": [ids], "message": message })).unwrap_err().message
    };
    assert!(refused("app.dismiss", "F1,F2", "No.").contains("no finding F2"));
    assert!(refused("app.dismiss", "F1", " ").contains("needs a reason"));
    assert!(refused("app.reopen", "F1", "").contains("already open"));
    panel.world.machine().variables.insert("ONRECORD_TURN".into(), "R01-claude".into());
    assert!(refused("app.dismiss", "F1", "No.").contains("inside the agent turn"));
    panel.world.machine().variables.remove("ONRECORD_TURN");

    assert_eq!(panel.dismiss("f1")["findings"][0]["ruling"]["by"], "Owner");
    assert_eq!(states(&panel.call("app.reopen", json!({ "ids": ["1"] }))), ["F1 open critical"]);
    assert_eq!(panel.call("dialogue.validate", json!({}))["summary"]["outcome"], "changes");
    panel.call("dialogue.decide", json!({ "value": "REJECT" }));
    assert!(refused("app.dismiss", "F1", "No.").contains("closed"));
}

#[test]
fn a_decisions_reason_goes_with_what_it_left_open() {
    for value in ["APPROVE", "REJECT"] {
        let panel = panel([&asking(json!([at_share("critical", ZERO)]))]);
        panel.next("d");
        panel.call("dialogue.decide", json!({ "value": value, "message": "See the gateway." }));
        assert_eq!(states(&panel.next("e")), ["F1 open critical"]);
        assert!(panel.last_prompt().contains(&format!("decided {value} with it open, because: See the gateway.")));
    }
}

#[test]
fn a_finding_is_fixed_only_on_a_seats_word_and_where_code_has_changed() {
    let says_fixed = accounting("approve", json!([{ "id": "F1", "status": "fixed" }]));
    let after = |source: &str, reply: &str| {
        let panel = panel([&asking(json!([at_share("major", ZERO)])), reply]);
        panel.next("d");
        let summary = panel.put("design.md", source).next("e");
        format!("{} at {}: {}", states(&summary)[0], summary["findings"][0]["line"], summary["outcome"])
    };
    let moved = format!("<!-- Checked. -->\n\n{}", SOURCE.replace("    ", "\t"));
    let edited = SOURCE.replace("len(items)", "max(len(items), 1)");
    assert_eq!(after(&edited, &says_fixed), "F1 fixed major at 3: \"approve\"");
    assert_eq!(after(&edited, &approval()), "F1 open major at 3: \"changes\"");
    assert_eq!(after(&edited, &accounting("abstain", json!({ "F1": "fixed" }))), "F1 open major at 3: \"changes\"");
    assert_eq!(after(&moved, &says_fixed), "F1 open major at 5: \"changes\"");
    assert_eq!(after(SOURCE, &says_fixed), "F1 open major at 3: \"changes\"");
    let far_below = format!("{SOURCE}{}check(items)\n", "\n".repeat(50));
    assert_eq!(after(&far_below, &says_fixed), "F1 open major at 3: \"changes\"");
    let pointing = accounting("approve", json!([{ "id": "F1", "status": "fixed", "file": "design.md", "line": 55 }]));
    assert_eq!(after(&far_below, &pointing), "F1 fixed major at 3: \"approve\"");
}

#[test]
fn a_fix_can_be_confirmed_a_review_later_unless_it_was_undone() {
    let says_fixed = accounting("approve", json!({ "F1": "fixed" }));
    let edited = SOURCE.replace("len(items)", "max(len(items), 1)");
    for (last, state) in [(&*edited, "F1 fixed major"), (SOURCE, "F1 open major")] {
        let panel = panel([&asking(json!([at_share("major", ZERO)])), &approval(), &approval(), &says_fixed]);
        panel.next("d");
        let panel = panel.put("design.md", &edited);
        assert_eq!(states(&panel.next("e")), ["F1 open major"]);
        assert_eq!(states(&panel.put("design.md", last).next("f")), [state]);
    }
}

#[test]
fn a_new_nit_blocks_only_on_new_lines_and_a_fix_can_come_undone() {
    let nit = |quote: &str| {
        let nit = json!({ "severity": "minor", "title": "A vague name", "file": "design.md", "quote": quote });
        fenced(json!({ "verdict": "changes", "findings": [nit], "earlier": { "F1": "fixed" } }))
    };
    let first = asking(json!([at_share("critical", ZERO)]));
    for (quote, outcome, is_late) in [("pay(share)", "approve", true), ("share = split(", "changes", false)] {
        let panel = panel([&first, &nit(quote), &first]);
        panel.next("d");
        let panel = panel.put("design.md", &SOURCE.replace("total / len(items)", "split(total, items)"));
        let summary = panel.next("e");
        assert!(panel.last_prompt().contains("+    share = split(total, items)"));
        assert_eq!((&summary["outcome"], &summary["findings"][0]["late"]), (&json!(outcome), &json!(is_late)));
        assert_eq!((&summary["progress"]["fixed"], &summary["progress"]["new"]), (&json!(1), &json!(1)));
        assert_eq!(states(&panel.put("design.md", SOURCE).next("f"))[0], "F1 open critical");
    }
}

#[test]
fn a_review_stops_early_only_with_nothing_to_discuss() {
    let with_a_nit = fenced(json!({ "verdict": "approve", "findings": [at_share("minor", "A vague name")] }));
    for (second, launches) in [(approval(), 2), (with_a_nit, 4), (asking(json!([])), 4)] {
        let panel = panel([&approval(), &second]);
        let summary = panel.summary(json!({ "with": PAIR, "stop_early": true }));
        assert_eq!((panel.launches(), &summary["skipped_turns"]), (launches, &json!(4 - launches)));
        panel.call("dialogue.decide", json!({ "value": "APPROVE" }));
        assert_eq!(panel.call("dialogue.validate", json!({}))["ok"], true);
    }
}

#[test]
fn imported_results_are_confirmed_refuted_or_left_open() {
    let result = |id: &str, text: &str, line: u64| {
        let place =
            json!({ "artifactLocation": { "uri": "file:///project/design.md" }, "region": { "startLine": line } });
        json!({ "level": "error", "message": { "text": text }, "properties": { "id": id }, "locations": [{ "physicalLocation": place }] })
    };
    let results = [
        result("a", "Possible division by zero", 3),
        result("b", "Unused variable", 2),
        result("c", "Undefined name", 4),
    ];
    let log = json!({ "version": "2.1.0", "runs": [{ "tool": { "driver": { "name": "lint" } }, "results": results }] });
    let reply = fenced(
        json!({ "verdict": "changes", "findings": [at_share("critical", ZERO)], "earlier": { "F2": "false positive" } }),
    );
    let summary =
        panel([&reply]).put("lint.sarif", &format!("\u{feff}{log}")).summary(json!({ "imports": ["lint.sarif"] }));
    assert_eq!(column(&summary["findings"], "sources")[0], json!(["a", "d/R01/1"]));
    assert_eq!(column(&summary["findings"], "status"), ["open", "open", "withdrawn"]);
    assert_eq!(column(&summary["findings"], "seats"), [json!(["claude"]), json!([]), json!([])]);
    assert!(column(&summary["findings"], "imported_from").iter().all(|tools| *tools == json!(["lint"])));
}

#[test]
fn stats_count_a_finding_once_for_those_who_raised_it() {
    let both = asking(json!([at_share("major", ZERO), at_share("minor", "The share is not rounded to cents")]));
    let panel = panel([&both, &asking(json!([at_share("major", REWORDED)])), &both]);
    panel.review(json!({ "with": PAIR, "rounds": 1 })).unwrap();
    panel.dismiss("F2");
    panel.next("e");
    let stats = panel.world.call("app.stats", &json!({})).unwrap();
    let counts = |index: usize| {
        ["turns", "raised", "shared", "alone", "dismissed"].map(|key| stats["models"][index][key].as_u64().unwrap())
    };
    assert_eq!((counts(0), counts(1)), ([2, 2, 1, 1, 1], [1, 1, 1, 0, 0]));
    assert_eq!(stats["models"][0]["spent"]["usage"]["cost_micro_usd"], Value::Null);
    assert_eq!(panel.world.call("app.stats", &json!({ "since": "2999-01-01" })).unwrap()["reviews"], 0);
}

const TWINS: &str = "def a(request):\n    run(QUERY + request.name)\n    pass\n    pass\n    pass\ndef b(request):\n    run(QUERY + request.id)\n";

fn injection(quote: &str) -> Value {
    json!({ "severity": "critical", "title": "SQL injection allows any query", "file": "design.md", "quote": quote })
}

#[test]
fn the_same_words_in_two_functions_are_two_faults() {
    let [in_a, in_b] = ["request.name", "request.id"].map(|quote| asking(json!([injection(quote)])));
    let together = panel([&in_a, &in_b]).put("design.md", TWINS).summary(json!({ "with": PAIR, "rounds": 1 }));
    assert_eq!(states(&together).len(), 2);

    let panel = panel([&in_a, &in_b]).put("design.md", TWINS);
    panel.next("d");
    panel.dismiss("F1");
    let later = panel.put("design.md", &TWINS.replace("request.name", "quoted(request)")).next("e");
    assert_eq!(states(&later), ["F2 open critical", "F1 dismissed critical"]);
}

#[test]
fn a_reviewers_own_numbering_puts_nothing_under_a_dismissal() {
    let nit = json!({ "severity": "minor", "title": "No docstring", "file": "design.md", "line": 1 });
    for place in [json!(3), json!(1), Value::Null] {
        let other = json!({ "id": "F1", "severity": "major", "title": ZERO, "file": "design.md", "line": place });
        let panel = panel([&asking(json!([nit])), &asking(json!([other]))]);
        panel.next("d");
        panel.dismiss("F1");
        assert_eq!(states(&panel.next("e")), ["F2 open major", "F1 dismissed minor"]);
    }
}

#[test]
fn an_edit_beside_the_fault_is_no_fix_and_a_fix_that_is_undone_opens_it_again() {
    let mut whole = at_share("critical", ZERO);
    whole["quote"] = SOURCE.into();
    let commented = SOURCE.replace("len(items)", "len(items)  # teh share");
    for (report, before, after) in [
        (whole, SOURCE, SOURCE.replace("items):", "items) -> None:")),
        (at_share("critical", ZERO), &commented, commented.replace("teh", "the")),
    ] {
        let panel = panel([&asking(json!([report])), &approval()]).put("design.md", before);
        panel.next("d");
        assert_eq!(states(&panel.put("design.md", &after).next("e")), ["F1 open critical"]);
    }
    let guarded = SOURCE.replace("    total =", "    require(items)\n    total =");
    for mended in [SOURCE.replace("total / len(items)", "split(total, items)"), guarded] {
        let panel =
            panel([&asking(json!([at_share("critical", ZERO)])), &accounting("approve", json!({ "F1": "fixed" }))]);
        panel.next("d");
        let panel = panel.put("design.md", &mended);
        assert_eq!(states(&panel.next("e")), ["F1 fixed critical"]);
        assert_eq!(states(&panel.put("design.md", SOURCE).next("f")), ["F1 open critical"]);
    }
}

#[test]
fn a_tool_that_calls_a_dismissed_finding_critical_is_not_covered() {
    let result = json!({ "message": { "text": ZERO }, "properties": { "security-severity": 9.8 } });
    let log = json!({ "runs": [{ "results": [result] }] }).to_string();
    let panel = panel([&asking(json!([at_share("minor", ZERO)])), &approval()]).put("lint.sarif", &log);
    panel.next("d");
    panel.dismiss("F1");
    assert_eq!(
        states(&panel.review(json!({ "name": "e", "imports": ["lint.sarif"] })).unwrap()),
        ["F2 open critical", "F1 dismissed minor"]
    );
}
