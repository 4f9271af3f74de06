//! Who may execute what, and which work is still unreviewed. All of it follows from the log.

use std::collections::BTreeMap;

use super::input::{Ask, Command, number_in};
use super::state::{self, ChannelState, State};
use super::workspace::Workspace;
use super::{person, references, tree};
use crate::api::mesh::{MeshEntry, MeshEntryKind as Kind, Sandbox, UnreviewedWork};
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::store::cells;
use crate::base::{digest, json, paths, text};

/// The number of its entry, and the start of its plan's digest.
pub fn approval_id(number: u64, sha256: &str) -> String {
    format!("approval-{number}-{}", sha256.get(..12).unwrap_or_default())
}

fn grant_command(channel: &str, flag: &str) -> String {
    format!("onrecord mesh grant --mams-channel {} {flag}", text::shell_word(channel))
}

fn unapproved(ask: &Ask, cause: String) -> Refusal {
    let opt_out = grant_command(&ask.channel, "--gate off");
    Code::NotApproved.refuse(cause).hint(format!(
        "Have another channel approve it with review-this-plan, then give that exact text or its approval id as approved_plan.\n\
         A person can let this channel execute with no approval, which is logged: {opt_out}"
    ))
}

pub fn check_ceiling(workspace: &Workspace<'_>, state: &mut State<'_>, ask: &Ask) -> Result<()> {
    let name = &ask.channel;
    let ChannelState { ceiling, is_granted, .. } = state.standing(&ask.channel).clone();
    // Only another grant undoes a grant.
    let is_held_down = is_granted && ceiling == Sandbox::ReadOnly;
    // The caller is an agent, and could run any command that it were given.
    let configure = "Have a channel that can mutate execute it, or show this to the user. \
        Only a person should decide that another channel may write."
        .to_owned();
    let (cause, hint) = match state.config.channel(name) {
        None => (format!("there is no channel {name:?}, and only a configured one can mutate"), configure),
        Some(channel) if !channel.can_mutate && !is_held_down => (format!("{name} has can_mutate: false"), configure),
        _ if ask.sandbox > ceiling => {
            let wanted = if ask.sandbox == Sandbox::DangerFullAccess { "full-access" } else { "workspace-write" };
            let raise = grant_command(name, &format!("--ceiling {wanted}"));
            (
                format!("{name} asks for {wanted}, and its ceiling is {}", json::name(&ceiling)),
                format!("A person can raise it: {raise}"),
            )
        }
        _ if paths::under(&workspace.root, &workspace.all_states).is_some() => (
            format!("{} is inside the workspace, where an executor could change it", workspace.all_states),
            "Set XDG_STATE_HOME to a folder outside.".into(),
        ),
        _ => return Ok(()),
    };
    Err(Code::OverCeiling.refuse(cause).hint(hint))
}

/// The plan that the request names, and the verdict that it named by id.
fn named_plan(state: &State<'_>, ask: &Ask) -> Result<(Option<String>, Option<u64>)> {
    let mut plan = None;
    let mut named = None;
    for given in &ask.plans {
        let text = match number_in(given) {
            Some(number) => {
                let verdict = state
                    .numbered(number)?
                    .filter(|found| found.kind == Kind::PlanVerdict && found.approval_id.as_ref() == Some(given));
                named = Some(number);
                let text = verdict.and_then(|verdict| verdict.text);
                let text = text.ok_or_else(|| unapproved(ask, format!("there is no approval {given}")))?;
                // The log keeps no credential, so such a plan has to come whole. Its digest then finds its approval.
                if crate::base::text::secrets::has_mask(&text) {
                    if ask.plans.iter().all(|given| number_in(given).is_some()) {
                        let problem = format!(
                            "the plan of {given} holds a credential, which the log does not keep; give the plan itself as approved_plan"
                        );
                        return Err(unapproved(ask, problem));
                    }
                    named = None;
                    continue;
                }
                text
            }
            None => given.clone(),
        };
        if plan.replace(text.clone()).is_some_and(|other| other != text) {
            return Err(unapproved(ask, "approved_plan is not the plan that approval_id approved".into()));
        }
    }
    Ok((plan, named))
}

/// The digests of a plan's references that an approval covers: as reviewed, or as its own last execution left them.
fn covered(state: &State<'_>, approval: &MeshEntry) -> Result<BTreeMap<String, String>> {
    let executed = state.last(Kind::ExecutionEnd, approval.approval_id.as_deref())?;
    Ok(executed.map_or_else(|| approval.references.clone(), |end| end.references).unwrap_or_default())
}

/// An approval stands only if its review began after the last rejection, so that no race decides between them.
fn outlasts(verdict: &MeshEntry, rejection: Option<&MeshEntry>) -> bool {
    verdict.approved == Some(true) && rejection.is_none_or(|rejection| verdict.about >= Some(rejection.number))
}

/// A reference of an approved plan that has changed since.
pub fn changed_reference(workspace: &Workspace<'_>, state: &State<'_>, approval: &MeshEntry) -> Result<Option<String>> {
    let then = covered(state, approval)?;
    let now = references::digests(workspace, approval.text.as_deref().unwrap_or_default());
    Ok(now.into_iter().find(|(path, digest)| then.get(path) != Some(digest)).map(|(path, _)| path))
}

/// Newest first.
fn verdicts_on(state: &State<'_>, sha256: &str) -> Result<Vec<MeshEntry>> {
    let since = state.last(Kind::Grant, Some(state::ANOTHER_PROJECT))?.map_or(0, |entry| entry.number);
    let condition = "kind = 'plan-verdict' AND key = ?1 AND number > ?2 ORDER BY number DESC";
    state::entries(state.store(), condition, cells![sha256, since])
}

fn approval(
    workspace: &Workspace<'_>,
    state: &State<'_>,
    ask: &Ask,
    plan: &str,
    named: Option<u64>,
) -> Result<MeshEntry> {
    let verdicts = verdicts_on(state, &digest::sha256(plan))?;
    let is_named = |verdict: &&MeshEntry| named.is_none_or(|number| number == verdict.number);
    let rejection = verdicts.iter().find(|verdict| verdict.approved == Some(false));
    let standing = || verdicts.iter().filter(|verdict| outlasts(verdict, rejection)).filter(is_named);
    let session = state.channel(&ask.channel).session_id;
    let is_other =
        |verdict: &&MeshEntry| verdict.channel != ask.channel && (session.is_none() || verdict.session_id != session);
    let cause = match (standing().find(is_other), rejection) {
        (Some(approval), _) => match changed_reference(workspace, state, approval)? {
            Some(path) => format!("the approval is stale: {path}, which the plan refers to, has changed since"),
            None => return Ok(approval.clone()),
        },
        _ if standing().next().is_some() => format!("only {} itself has approved this plan", ask.channel),
        (_, Some(MeshEntry { channel, at, .. })) => {
            let was_approved = verdicts.iter().any(|verdict| verdict.approved == Some(true));
            format!(
                "{channel} rejected this plan at {at}{}",
                if was_approved { ", which withdrew its approval" } else { "" }
            )
        }
        _ => "this exact plan has no approval; any approval of an earlier wording is stale".into(),
    };
    Err(unapproved(ask, cause))
}

/// The entry that lets an execution begin, and its whole plan if that is known.
pub fn admit(workspace: &Workspace<'_>, state: &mut State<'_>, ask: &Ask) -> Result<(MeshEntry, Option<String>)> {
    check_ceiling(workspace, state, ask)?;
    let needs_person = person::is_required(state)?;
    let is_gated = needs_person || !state.standing(&ask.channel).is_ungated;
    let (plan, named) = named_plan(state, ask)?;
    let approval = match &plan {
        Some(plan) if is_gated => Some(approval(workspace, state, ask, plan, named)?),
        None if is_gated => {
            return Err(unapproved(ask, "a part must name its approved plan, in approved_plan or approval_id".into()));
        }
        _ => None,
    };
    approval.iter().try_for_each(|approval| person::check(state, approval, needs_person))?;
    let entry = MeshEntry {
        command: Some(ask.command.name().into()),
        text: if ask.command == Command::Execute { plan.clone() } else { Some(ask.text.clone()) },
        sandbox: Some(ask.sandbox),
        gated: Some(is_gated),
        notes_sha256: Some(references::notes_digest(workspace)),
        sha256: plan.as_ref().map(digest::sha256),
        references: approval.as_ref().map(|approval| covered(state, approval)).transpose()?,
        approval_id: approval.and_then(|approval| approval.approval_id),
        ..state::entry(Kind::Execution, &ask.channel)
    };
    Ok((entry, plan))
}

/// Why an approval that is about to be logged may mean less than it seems to.
pub fn caveat(state: &State<'_>, verdict: &MeshEntry) -> Result<Option<String>> {
    let name = &verdict.channel;
    Ok(match verdict.kind {
        _ if verdict.approved != Some(true) => None,
        Kind::WorkVerdict => state
            .last(Kind::Execution, None)?
            .filter(|execution| execution.channel == *name)
            .map(|_| format!("{name} did the latest work itself, so that stays unreviewed")),
        _ => state
            .last(Kind::PlanVerdict, verdict.sha256.as_deref())?
            .filter(|last| last.approved == Some(false) && last.channel != *name && outlasts(verdict, Some(last)))
            .map(|MeshEntry { channel, at, .. }| {
                format!("this overrides {channel}, which rejected the same plan at {at}")
            }),
    })
}

/// Whether no rejection has withdrawn this approval of a plan.
pub fn stands(state: &State<'_>, id: &str) -> Result<bool> {
    let Some(approval) = number_in(id).map(|number| state.numbered(number)).transpose()?.flatten() else {
        return Ok(false);
    };
    let verdicts = verdicts_on(state, approval.sha256.as_deref().unwrap_or_default())?;
    let is_of_this_project = verdicts.iter().any(|verdict| verdict.number == approval.number);
    Ok(is_of_this_project && outlasts(&approval, verdicts.iter().find(|verdict| verdict.approved == Some(false))))
}

/// The verdicts of a kind that approve, less those that a later one on the same subject withdrew.
pub fn standing_approvals(state: &State<'_>, kind: Kind) -> Result<Vec<MeshEntry>> {
    let verdicts = state.all(kind)?;
    let rejections = verdicts.iter().filter(|verdict| verdict.approved == Some(false));
    let rejections = BTreeMap::from_iter(rejections.map(|rejection| (&rejection.sha256, rejection)));
    let stands =
        |verdict: &&MeshEntry| verdict.sha256.is_some() && outlasts(verdict, rejections.get(&verdict.sha256).copied());
    Ok(verdicts.iter().filter(stands).cloned().collect())
}

/// The executions that no other channel has approved since they ended, and the latest approval of the tree.
pub fn unreviewed(state: &State<'_>) -> Result<(Vec<UnreviewedWork>, Option<MeshEntry>)> {
    let approvals = standing_approvals(state, Kind::WorkVerdict)?;
    let ends = BTreeMap::from_iter(state.all(Kind::ExecutionEnd)?.into_iter().map(|end| (end.about, end.number)));
    let is_open = |execution: &MeshEntry| {
        let covers =
            |approval: &MeshEntry, end: u64| approval.about >= Some(end) && approval.channel != execution.channel;
        !ends.get(&Some(execution.number)).is_some_and(|end| approvals.iter().any(|approval| covers(approval, *end)))
    };
    let listed = state.all(Kind::Execution)?.into_iter().filter(is_open).map(
        |MeshEntry { number, channel, at, text, .. }| UnreviewedWork {
            number,
            channel: Some(channel),
            at,
            summary: text::excerpt(&text.unwrap_or_default(), 100),
        },
    );
    let executor = state.last(Kind::Execution, None)?.map(|execution| execution.channel);
    Ok((listed.collect(), approvals.iter().rfind(|approval| Some(&approval.channel) != executor.as_ref()).cloned()))
}

/// The plans of those executions, each once.
pub fn unreviewed_plans(state: &State<'_>) -> Result<Vec<String>> {
    let mut plans = Vec::new();
    for work in unreviewed(state)?.0 {
        let Some(execution) = state.numbered(work.number)? else { continue };
        let approval = execution.approval_id.as_deref().and_then(number_in).map(|number| state.numbered(number));
        let plan = approval.transpose()?.flatten().and_then(|approval| approval.text).or(execution.text);
        plans.extend(plan.filter(|plan| !plans.contains(plan)));
    }
    Ok(plans)
}

fn work_was_rejected(state: &State<'_>) -> Result<bool> {
    Ok(state.last(Kind::WorkVerdict, None)?.is_some_and(|verdict| verdict.approved == Some(false)))
}

/// Whether no work so far is unreviewed or stands rejected.
pub fn is_settled(state: &State<'_>) -> Result<bool> {
    Ok(unreviewed(state)?.0.is_empty() && !work_was_rejected(state)?)
}

/// The digest of the tree as it was last approved, if all was settled until the execution that has just begun.
pub fn approved_before_execution(state: &State<'_>) -> Result<Option<String>> {
    let (open, approval) = unreviewed(state)?;
    let is_settled = open.len() == 1 && !work_was_rejected(state)?;
    Ok(approval.filter(|_| is_settled).and_then(|approval| approval.sha256))
}

/// Set if the tree is no longer as it was approved.
pub fn drift(workspace: &Workspace<'_>, approval: MeshEntry) -> Result<Option<UnreviewedWork>> {
    let has_changed = approval.sha256 != Some(tree::digest(workspace.world, &workspace.root)?);
    let summary = format!("the tree has changed since {} approved it", approval.channel);
    Ok(has_changed.then_some(UnreviewedWork { number: approval.number, channel: None, at: approval.at, summary }))
}
