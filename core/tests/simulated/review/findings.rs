//! Where a finding is, and who may close it.

use serde_json::json;

use super::{Panel, TITLE, approval, asking, column, critical, fenced};

#[test]
fn a_place_that_is_not_in_the_source_is_marked_and_a_quote_corrects_its_line() {
    let at = |file: &str, line: u64, quote: Option<&str>| json!({ "severity": "major", "title": TITLE, "file": file, "line": line, "quote": quote });
    let findings = [
        at("design.md", 9, Some("two")),
        at("design.md", 9, None),
        at("design.md", 1, Some("three")),
        at("gone.md", 1, None),
        at("../../etc/passwd", 1, None),
        json!({ "severity": "major", "title": TITLE }),
    ];
    let summary = Panel::saying([&asking(json!(findings))]).put("design.md", "one\ntwo\n").summary(json!({}));
    assert_eq!(
        column(&summary["open_findings"], "anchor"),
        ["quoted", "missing", "missing", "missing", "missing", "none"]
    );
    assert_eq!(summary["open_findings"][0]["line"], 2);
}

#[test]
fn two_findings_with_one_title_are_two_findings() {
    let both = asking(json!([critical("design.md"), critical("pay.py")]));
    let one =
        fenced(json!({ "verdict": "changes", "findings": [critical("pay.py")], "earlier": { "F1": "withdrawn" } }));
    let summary = Panel::saying([&both, &one]).summary(json!({ "rounds": 2 }));
    assert_eq!(column(&summary["open_findings"], "file"), ["pay.py"]);
    assert_eq!(column(&summary["findings"], "status"), ["open", "withdrawn"]);
}

#[test]
fn a_substitute_cannot_withdraw_its_predecessors_finding() {
    let panel = Panel::saying([&asking(json!([critical("design.md")])), "", "", &approval()]);
    panel.review(json!({ "rounds": 2, "seats": { "claude": { "substitute": "claude:m-2" } } })).unwrap_err();
    let next = panel.call("dialogue.status", json!({}))["next"][0].take();
    let actor = &next["substitute_actor_ids"][0];
    let reason = &next["substitution_reasons"][0];
    let run = json!({ "launch": true, "actor": actor, "substitution_reason": reason });
    let summary = panel.call("app.run", run)["summary"].take();
    assert_eq!((&summary["outcome"], &summary["consensus"]), (&json!("changes"), &json!(false)));
    assert_eq!(column(&summary["open_findings"], "actor_id"), ["claude"]);
}

#[test]
fn to_abstain_takes_nothing_back() {
    let replies = [&*asking(json!([critical("design.md")])), &fenced(json!({ "verdict": "abstain" }))];
    let summary = Panel::saying(replies).summary(json!({ "rounds": 2 }));
    assert_eq!(
        (&summary["outcome"], column(&summary["open_findings"], "title")),
        (&json!("changes"), vec![json!(TITLE)])
    );
}
