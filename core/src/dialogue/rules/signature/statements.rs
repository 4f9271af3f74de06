//! What a person signs besides a record's decision: a ruling, or a further decision.
//!
//! The statement is not stored. It is rebuilt from the record, as canonical JSON, so it cannot be for another record.

use serde_json::{Value, json};

use crate::api::{Finding, Ruling, RulingAction};
use crate::base::{digest, json};
use crate::dialogue::rules::ledger::Ledger;
use crate::dialogue::rules::state::FurtherDecisionRecord;

/// It names each finding by its words, since an id means nothing outside its own row of reviews. It also says how often
/// each was reopened, so that nobody can repeat a dismissal after its signer has taken it back.
pub fn ruling(ledger: &Ledger, ruling: &Ruling, findings: &[Finding]) -> Vec<u8> {
    let reopenings =
        Vec::from_iter(ledger.state.rulings.iter().filter(|record| record.ruling.action == RulingAction::Reopen));
    let mut named = Vec::new();
    for Finding { id, severity, title, file, line, .. } in findings {
        let reopened = reopenings.iter().filter(|record| record.ids.contains(id)).count();
        named.push(json!({ "severity": severity, "title": title, "file": file, "line": line, "reopened": reopened }));
    }
    let Ruling { action, reason, by, at, .. } = ruling;
    let predicate = json!({ "action": action, "reason": reason, "by": by, "at": at, "findings": named });
    statement(ledger, "urn:onrecord:ruling:v1", &predicate)
}

pub fn further_decision(ledger: &Ledger, record: &FurtherDecisionRecord) -> Vec<u8> {
    let FurtherDecisionRecord { decision, reason, by, at, unseen, set_aside, vouches, signature: _ } = record;
    let predicate = json!({
        "decision": decision, "reason": reason, "by": by, "at": at, "unseen": unseen, "set_aside": set_aside, "vouches": vouches,
    });
    statement(ledger, "urn:onrecord:further-decision:v1", &predicate)
}

fn statement(ledger: &Ledger, kind: &str, predicate: &Value) -> Vec<u8> {
    let mut turns = String::new();
    for record in &ledger.state.completed_turns {
        turns += &format!("{}\n{}\n", record.artifact_sha256, record.evidence_sha256);
    }
    for reply in &ledger.state.unread_replies {
        turns += &format!("{}\n", reply.sha256);
    }
    let statement = json!({
        "_type": "https://in-toto.io/Statement/v1",
        "subject": [
            { "name": "definition", "digest": { "sha256": ledger.digest } },
            { "name": "turns", "digest": { "sha256": digest::sha256(turns) } },
        ],
        "predicateType": kind,
        "predicate": predicate,
    });
    json::Node::of(&statement).canonical().into()
}
