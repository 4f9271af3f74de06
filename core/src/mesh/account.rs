//! What the log says of the latest work, for a review that puts it on the record.

use super::state::{self, State};
use super::workspace::Workspace;
use super::{gate, input, person, tree};
use crate::api::mesh::{MeshEntry, MeshEntryKind as Kind};
use crate::base::refusal::{Code, Result};
use crate::base::store::cells;
use crate::world::World;

pub struct Account {
    pub text: String,
    /// `RUNTIME[:MODEL]` of the channel that reviewed the work.
    pub reviewer: String,
}

pub fn account(world: &dyn World, workspace: &str) -> Result<Account> {
    let workspace = Workspace::find(world, Some(workspace))?;
    let state = State::open(&workspace, false)?;
    let execution = state.last(Kind::Execution, None)?;
    let execution = execution.ok_or_else(|| Code::NotFound.refuse("no plan has been executed in this workspace"))?;
    let verdict = state.last(Kind::WorkVerdict, None)?.filter(|verdict| verdict.number > execution.number);
    let verdict = verdict.ok_or_else(|| {
        Code::NotFound.refuse("the latest work has had no review").hint("First: onrecord mesh review-this-work")
    })?;
    let approval = execution.approval_id.as_deref().and_then(input::number_in).map(|number| state.numbered(number));
    let mut parts = vec!["From the log of the mesh.".to_owned()];
    match approval.transpose()?.flatten() {
        Some(approval) => {
            parts.push(format!("The plan:\n{}", approval.text.as_deref().unwrap_or_default()));
            parts.push(said(&state, &approval, "the plan")?);
            parts.extend(
                person::decision(&state, &approval)?
                    .map(|decision| format!("A person {} the plan at {}.", verb(&decision), decision.at)),
            );
            if !gate::stands(&state, approval.approval_id.as_deref().unwrap_or_default())? {
                parts.push("That approval has since been withdrawn.".into());
            }
        }
        None => parts.push(format!("The plan, which had no approval:\n{}", execution.text.unwrap_or_default())),
    }
    parts.push(format!("{} carried it out at {}.", execution.channel, execution.at));
    parts.push(said(&state, &verdict, "the work")?);
    let channel = state.channel(&verdict.channel);
    drop(state);
    if verdict.sha256 != Some(tree::digest(world, &workspace.root)?) {
        parts.push("The workspace has changed since that review.".into());
    }
    let reviewer = channel.model.map_or(channel.runner.clone(), |model| format!("{}:{model}", channel.runner));
    Ok(Account { text: parts.join("\n\n"), reviewer })
}

fn verb(verdict: &MeshEntry) -> &'static str {
    if verdict.approved == Some(true) { "approved" } else { "rejected" }
}

/// A verdict, with the reply that gave it and that reply's evidence.
fn said(state: &State<'_>, verdict: &MeshEntry, subject: &str) -> Result<String> {
    let condition = "kind = 'turn' AND channel = ?1 AND number < ?2 ORDER BY number DESC LIMIT 1";
    let turn =
        state::entries(state.store(), condition, cells![verdict.channel, verdict.number])?.pop().unwrap_or_default();
    let model = turn.evidence.map(|evidence| {
        format!(" ({}, {}, session {})", evidence.model, evidence.model_basis.name(), evidence.session_id)
    });
    let who = format!("{}{}", verdict.channel, model.unwrap_or_default());
    let words = turn.text.unwrap_or_default();
    Ok(format!("{who} {} {subject} at {}:\n{words}", verb(verdict), verdict.at))
}
