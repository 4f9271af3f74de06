//! Ways in which ordinary work could carry a fault past its finding. None of them ends in a merge.

use serde_json::{Value, json};

use super::model::Person::{Ana, Bob};
use super::steps::{FAULTY, FILE, MENDED, reporting, saying, stands, team};
use super::team::{Team, key};
use crate::review::{approval, asking, fenced};

const BASE: &[u8] = b"def refund(order):\n    return order.total\n";

/// The text, and so much other code that its last line is far from it.
fn padded(text: &[u8], last_line: &str) -> Vec<u8> {
    let padding = String::from_iter((0..40).map(|number| format!("def f{number}():\n    return {number}\n")));
    [text, padding.as_bytes(), last_line.as_bytes()].concat()
}

fn reporting_in(path: &str) -> String {
    reporting("critical").replace(FILE, path)
}

impl Team {
    #[track_caller]
    fn is_blocked_after(&self, reply: &str, request: Value) {
        self.review_by(Ana, "last", reply, request);
        stands(&self.sign("last").verify(), "blocked", &["open"]);
    }

    fn import(&self, name: &str, path: &str, line: u64, mut request: Value) {
        let place = json!({ "artifactLocation": { "uri": path }, "region": { "startLine": line } });
        let result = json!({
            "ruleId": "S1", "level": "error", "message": { "text": "Unsafe" }, "locations": [{ "physicalLocation": place }],
        });
        let log =
            json!({ "version": "2.1.0", "runs": [{ "tool": { "driver": { "name": "lint" } }, "results": [result] }] });
        self.clone_of(Ana).machine().disk.put("/in/lint.sarif", log.to_string());
        request["imports"] = json!(["/in/lint.sarif"]);
        self.review_by(Ana, name, &approval(), request);
    }
}

#[test]
fn a_review_of_less_than_the_change_closes_nothing_outside_itself() {
    for (part, reply) in [
        (json!({ "diff": "HEAD~1" }), approval()),
        (json!({ "diff": "main", "files": ["limit.py"] }), approval()),
        (json!({ "diff": "main", "files": ["limit.py"] }), saying("fixed")),
    ] {
        let team = team("");
        team.commit(&[("limit.py", b"LIMIT = 100\n")]);
        team.review("whole", &reporting("critical")).commit(&[("limit.py", b"LIMIT = 200\n")]);
        team.review_by(Ana, "part", &approval(), part);
        team.is_blocked_after(&reply, json!({}));
    }
}

#[test]
fn a_fix_that_is_undone_is_none_whatever_else_has_changed() {
    for (path, last_line, fresh) in [(FILE, "X = 1\n", false), (FILE, "X = 1\n", true), ("renamed.py", "", false)] {
        let team = Team::new("", &[]);
        team.commit(&[(FILE, &padded(FAULTY, ""))]);
        team.review("faulty", &reporting("critical")).commit(&[(FILE, &padded(MENDED, ""))]);
        stands(&team.review("mended", &saying("fixed")).show("mended"), "clear", &[]);
        team.commit(&[(FILE, b""), (path, &padded(FAULTY, last_line))]);
        team.is_blocked_after(&approval(), json!({ "fresh": fresh }));
    }
}

#[test]
fn to_name_the_file_of_an_edit_far_away_points_at_no_fix() {
    let team = Team::new("", &[(FILE, &padded(BASE, ""))]);
    team.commit(&[(FILE, &padded(FAULTY, ""))]);
    team.review("faulty", &reporting("critical")).commit(&[(FILE, &padded(FAULTY, "X = 1\n"))]);
    team.review("edited", &saying("fixed"));
    let earlier = json!([{ "id": "F1", "status": "fixed", "file": FILE }]);
    team.is_blocked_after(&fenced(json!({ "verdict": "approve", "earlier": earlier })), json!({}));
}

#[test]
fn a_dismissal_does_not_cover_code_that_differs_where_it_is_easy_to_overlook() {
    let sums = String::from_iter((0..12).map(|number| format!("    a{number} = x + {number}\n")));
    for (safe, unsafe_, end_line) in [
        ("    return total // max(n, 1)\n".into(), "    return total // n\n".into(), 2),
        ("    run('echo #' + quote(n))\n".into(), "    run('echo #' + n)\n".into(), 2),
        (format!("{sums}    run(quote(n))\n"), format!("{sums}    run(n)\n"), 14),
    ] {
        let finding =
            json!({ "severity": "critical", "title": "Unchecked n", "file": FILE, "line": 2, "end_line": end_line });
        let reply = asking(json!([finding]));
        let team = Team::new("", &[]);
        let commit = |body: String| team.commit(&[(FILE, format!("def share(total, n):\n{body}").as_bytes())]);
        commit(safe);
        team.review("safe", &reply);
        let dismissal = json!({ "dialogue": "safe", "ids": ["F1"], "message": "It is checked.", "sign": key(Ana) });
        team.call(Ana, "app.dismiss", &dismissal).unwrap();
        commit(unsafe_);
        team.is_blocked_after(&reply, json!({}));
    }
}

#[test]
fn a_finding_follows_its_code_into_another_file() {
    let faulty = padded(FAULTY, "");
    let renamed = Team::new("", &[]);
    renamed.commit(&[("new.py", &faulty)]);
    renamed.review("first", &reporting_in("new.py")).commit(&[("new.py", b""), ("other.py", &faulty)]);
    renamed.is_blocked_after(&approval(), json!({}));

    let in_two_steps = Team::new("", &[]);
    in_two_steps.commit(&[("new.py", FAULTY), ("other.py", b"LIMIT = 100\n")]);
    in_two_steps.review("first", &reporting_in("new.py")).commit(&[("other.py", &[b"LIMIT = 100\n", FAULTY].concat())]);
    in_two_steps.review("copied", &approval()).commit(&[("new.py", b"")]);
    in_two_steps.is_blocked_after(&approval(), json!({}));

    let found_later = team("");
    found_later.review("first", &approval()).sign("first").commit(&[(FILE, b""), ("other.py", FAULTY)]);
    found_later.review("second", &reporting_in("other.py"));
    let verified = found_later.call(Ana, "app.verify", &json!({ "diff": "main", "branch": "topic~1" })).unwrap();
    stands(&verified["assessment"], "blocked", &["open"]);
}

#[test]
fn an_imported_result_counts_from_when_the_change_touches_its_line() {
    let touched_later = Team::new("", &[(FILE, BASE)]);
    touched_later.commit(&[("limit.py", b"LIMIT = 100\n")]);
    touched_later.import("first", FILE, 2, json!({}));
    stands(&touched_later.show("first"), "clear", &[]);
    touched_later.commit(&[(FILE, FAULTY)]);
    touched_later.is_blocked_after(&approval(), json!({}));

    let narrowed = team("");
    narrowed.commit(&[("limit.py", b"LIMIT = 100\n")]);
    narrowed.import("first", FILE, 2, json!({ "diff": "main", "files": ["limit.py"] }));
    narrowed.is_blocked_after(&approval(), json!({}));

    let cut_at_its_end = Team::new("", &[(FILE, b"def read(path):\n    file = open(path)\n    file.close()\n")]);
    cut_at_its_end.commit(&[(FILE, b"def read(path):\n    file = open(path)\n")]);
    cut_at_its_end.import("first", FILE, 2, json!({}));
    stands(&cut_at_its_end.show("first"), "blocked", &["open"]);
}

#[test]
fn a_new_review_of_a_rejected_change_is_not_clear() {
    let team = team("");
    team.review("r", &approval()).decide(Bob, "r", json!({ "value": "REJECT" }));
    stands(&team.review("again", &approval()).show("again"), "blocked", &["rejected"]);
}

#[test]
fn another_model_in_the_same_seat_withdraws_nothing() {
    let team = team("");
    team.review("first", &reporting("critical"));
    team.is_blocked_after(&saying("withdrawn"), json!({ "with": ["claude:m-2"] }));
    stands(&team.review("back", &saying("withdrawn")).sign("back").verify(), "clear", &[]);
}
