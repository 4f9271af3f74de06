//! The check of a grave finding that one seat holds, and the holder's answer to a refutation.

use serde_json::{Value, json};

use super::coverage::{Prompts, listen, numbered, review};
use super::steps::{FILE, reporting, stands, team};
use super::team::Team;
use crate::review::{approval, fenced};

fn accounting(verdict: &str, account: Value) -> String {
    fenced(json!({ "verdict": verdict, "findings": [], "earlier": [account] }))
}

fn refuting(quote: &str) -> String {
    accounting("approve", json!({ "id": "F1", "status": "refuted", "why": "No.", "file": FILE, "quote": quote }))
}

/// The first seat alone reports a critical fault. Gives the team, that finding and the prompts.
fn after(check: String, answer: String) -> (Team, Value, Prompts) {
    let team = team("");
    team.commit(&[("other.py", numbered(0, "new", 10).concat().as_bytes())]);
    let prompts = listen(&team, move |model, prompt| match (model, prompt.split(':').next().unwrap()) {
        (_, "# Check") => check.clone(),
        (_, "# Answer") => answer.clone(),
        ("m-1", _) => reporting("critical"),
        _ => approval(),
    });
    let finding = review(&team, "r")["findings"][0].take();
    (team, finding, prompts)
}

#[test]
fn seats_that_agree_take_one_turn_each() {
    for reply in [approval(), reporting("critical"), reporting("minor")] {
        let team = team("");
        let prompts = listen(&team, move |_, _| reply.clone());
        review(&team, "r");
        assert_eq!(prompts.borrow().len(), 2);
    }
}

#[test]
fn a_check_is_short_and_who_confirms_has_not_found_it() {
    let (team, finding, prompts) =
        after(accounting("changes", json!({ "id": "F1", "status": "confirmed" })), String::new());
    let prompts = prompts.borrow();
    let [(_, first), _, (checker, check)] = &prompts[..] else { panic!("{} turns", prompts.len()) };
    assert_eq!(checker, "m-2");
    assert!(check.contains("return order.total - fee") && !check.contains("other.py"));
    assert!(check.len() * 4 < first.len(), "{} of {}", check.len(), first.len());
    assert_eq!(finding["agreed"], json!(["claude-2"]));
    stands(&team.show("r"), "blocked", &["open", "asks-for-changes"]);
}

#[test]
fn a_refuted_finding_is_disputed_and_only_its_holder_closes_it() {
    let keeps = accounting("changes", json!({ "id": "F1", "status": "open", "why": "It is reachable." }));
    let (team, finding, prompts) = after(refuting("def refund(order):"), keeps);
    assert_eq!((&finding["status"], prompts.borrow().len()), (&json!("open"), 4));
    assert!(finding["dispute"].is_object());
    assert_eq!(team.show("r")["standing"], "blocked");

    let withdraws = accounting("approve", json!({ "id": "F1", "status": "withdrawn", "why": "Right." }));
    let (team, finding, _) = after(refuting("def refund(order):"), withdraws);
    assert_eq!(finding["status"], "withdrawn");
    stands(&team.show("r"), "clear", &[]);
}

#[test]
fn a_refutation_by_code_that_is_not_there_disputes_nothing() {
    let (team, finding, prompts) = after(refuting("require_owner(order, user)"), String::new());
    assert!(finding["dispute"].is_null());
    assert!(prompts.borrow().iter().all(|(_, prompt)| !prompt.starts_with("# Answer")));
    assert_eq!(team.show("r")["standing"], "blocked");
}
