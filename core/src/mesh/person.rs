//! A workspace in which no plan runs until a person has approved it too.

use super::state::{self, State};
use crate::api::mesh::{MeshEntry, MeshEntryKind as Kind};
use crate::api::{Pending, PendingKind};
use crate::base::refusal::{Code, Result};
use crate::base::text;

/// What the grants that set this rule are looked up by.
const KEY: &str = "needs-person";
const CHOICES: [&str; 2] = ["approve", "reject"];

pub fn is_required(state: &State<'_>) -> Result<bool> {
    Ok(state.last(Kind::Grant, Some(KEY))?.is_some_and(|grant| grant.gated == Some(true)))
}

pub fn require(state: &State<'_>, is_required: bool) -> Result<()> {
    let text = Some(format!("plans {} a person's approval", if is_required { "need" } else { "no longer need" }));
    state.log(Some(KEY), MeshEntry { gated: Some(is_required), text, ..state::entry(Kind::Grant, "") }).map(drop)
}

/// A person's last word on the plan that a channel approved, with the files that it then referred to.
pub fn decision(state: &State<'_>, approval: &MeshEntry) -> Result<Option<MeshEntry>> {
    let last = state.last(Kind::PlanDecision, approval.sha256.as_deref())?;
    Ok(last.filter(|decision| decision.references == approval.references))
}

fn command(approval: &MeshEntry) -> String {
    format!("onrecord mesh answer {} approve", approval.number)
}

/// A person's rejection holds even where no approval is required.
pub fn check(state: &State<'_>, approval: &MeshEntry, is_required: bool) -> Result<()> {
    match decision(state, approval)? {
        None if !is_required => Ok(()),
        Some(MeshEntry { approved: Some(true), .. }) => Ok(()),
        Some(MeshEntry { at, .. }) => Err(Code::NotApproved.refuse(format!("a person rejected this plan at {at}"))),
        None => Err(Code::NotApproved.refuse("this plan needs a person's approval, and has none yet").hint(format!(
            "Do not give it yourself. The user reads the plan in onrecord inbox, and types: {}",
            command(approval)
        ))),
    }
}

/// The approved plans that wait for a person, each once.
pub fn pending(state: &State<'_>, standing: &[MeshEntry]) -> Result<Vec<Pending>> {
    let mut waiting = Vec::new();
    let approvals = if is_required(state)? { standing } else { &[] };
    let mut seen = std::collections::BTreeSet::new();
    for approval in approvals.iter().rev().filter(|approval| seen.insert(&approval.sha256)) {
        if decision(state, approval)?.is_none() {
            let plan = approval.text.clone().unwrap_or_default();
            waiting.push(Pending {
                id: approval.number.to_string(),
                kind: PendingKind::Plan,
                summary: format!("{} approved: {}", approval.channel, text::excerpt(&plan, 200)),
                detail: Some(plan),
                choices: CHOICES.map(String::from).into(),
                command: command(approval),
            });
        }
    }
    Ok(waiting)
}

/// Logs a person's word on the plan of this approval.
pub fn decide(state: &State<'_>, approval: MeshEntry, typed: &str) -> Result<MeshEntry> {
    let word = typed.trim().to_lowercase();
    if !CHOICES.contains(&word.as_str()) {
        return Err(
            Code::BadRequest.on("text", format!("{} is a plan, so the answer is approve or reject", approval.number))
        );
    }
    let MeshEntry { number, channel, sha256, references, approval_id, .. } = approval;
    let approved = Some(word == "approve");
    let about = Some(number);
    let entry = MeshEntry {
        approved,
        about,
        sha256: sha256.clone(),
        references,
        approval_id,
        ..state::entry(Kind::PlanDecision, &channel)
    };
    state.log(sha256.as_deref(), entry)
}
