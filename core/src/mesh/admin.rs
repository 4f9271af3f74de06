//! The commands that run no turn: settings, grants, answers, and reading the log.

use std::collections::BTreeMap;

use serde_json::Value;

use super::call::{Mesh, channel_name};
use super::input::{self, Fields};
use super::state::{self, State};
use super::workspace::Workspace;
use super::{gate, output, person};
use crate::agents;
use crate::api::mesh::{MeshEntryKind as Kind, *};
use crate::api::{Pending, PendingKind};
use crate::base::refusal::{Code, Result};
use crate::base::store::{Transaction, cells};
use crate::base::text;
use crate::world::World;

pub fn configure(mesh: &Mesh<'_>, given: &Value) -> Result<Relayed> {
    let patches = Fields::of(given, "the input", &["mams_channels"])?.0.get("mams_channels").and_then(Value::as_array);
    let patches = patches.filter(|patches| !patches.is_empty());
    let patches = patches.ok_or_else(|| input::invalid("mams_channels", "must be a list with at least one patch"))?;
    let mut names = Vec::new();
    mesh.update(|state| {
        for (place, patch) in patches.iter().enumerate() {
            let name =
                apply(mesh, state, patch).map_err(|refusal| refusal.within(format_args!("mams_channels[{place}]")))?;
            if !names.contains(&name) {
                names.push(name);
            }
        }
        Ok(())
    })?;
    let path = mesh.workspace.config_path()?;
    let lines = [
        "configure applied.".into(),
        format!("Config path: {path}"),
        format!("Updated mams_channels: {}", names.join(", ")),
    ];
    Ok(output::plain(mesh, &lines))
}

fn apply(mesh: &Mesh<'_>, state: &mut State<'_>, patch: &Value) -> Result<String> {
    let name = Fields(patch.as_object().ok_or_else(|| input::invalid("a patch", "must be a JSON object"))?)
        .required("name")?;
    let is_new = state.config.channel(&name).is_none();
    if is_new {
        // What was granted to an earlier channel of this name was not granted to this one.
        let standing = state.standing(&name);
        standing.ceiling = Sandbox::ReadOnly;
        standing.is_granted = false;
        standing.is_ungated = false;
    }
    let can_mutate = state.change(&name, |channel| {
        channel.can_mutate |= is_new;
        channel.patch(patch).map(|()| channel.can_mutate)
    })?;
    let text = Some(mesh.scanner.redact(&patch.to_string()));
    state.log(None, MeshEntry { text, ..state::entry(Kind::Configure, &name) })?;
    let standing = state.standing(&name);
    let ceiling = if can_mutate { Sandbox::WorkspaceWrite } else { Sandbox::ReadOnly };
    let is_asked = is_new || patch.get("can_mutate").is_some();
    if is_asked && standing.ceiling != ceiling && (!standing.is_granted || !can_mutate) {
        standing.is_granted = false;
        state.set_ceiling(&name, ceiling, "configure")?;
    }
    Ok(name)
}

fn describe(state: &mut State<'_>, name: &str) -> ChannelStatus {
    let channel = state.channel(name);
    let standing = state.standing(name).clone();
    ChannelStatus {
        name: channel.name,
        runner: channel.runner,
        model: channel.model,
        session_id: channel.session_id,
        can_mutate: channel.can_mutate,
        ceiling: standing.ceiling,
        gated: !standing.is_ungated,
        running: standing.running,
        turns: standing.turns,
        usage: standing.usage,
    }
}

pub fn grant(world: &dyn World, request: &GrantRequest) -> Result<ChannelStatus> {
    agents::check_outside_turn(world)?;
    let is_for_channel = request.ceiling.is_some() || request.gated.is_some();
    if !is_for_channel && request.needs_person.is_none() {
        return Err(Code::BadRequest.refuse("a grant sets the ceiling, the gate, or whether plans need a person"));
    }
    let name = channel_name(request.mams_channel.as_deref())?;
    let workspace = Workspace::find(world, request.workspace.as_deref())?;
    let mut state = State::open(&workspace, true)?;
    request.needs_person.map_or(Ok(()), |is_required| person::require(&state, is_required))?;
    if !is_for_channel {
        let status = describe(&mut state, &name);
        return state.commit().map(|_| status);
    }
    if state.config.channel(&name).is_none() {
        let meant = text::nearest(&name, state.config.mams_channels.iter().map(|channel| &*channel.name));
        let hint = meant
            .map_or("Make it first, with: onrecord mesh configure".into(), |meant| format!("Did you mean {meant}?"));
        return Err(Code::NotFound.on("mams_channel", format!("there is no channel {name:?}")).hint(hint));
    }
    let standing = state.standing(&name);
    standing.is_ungated = request.gated.map_or(standing.is_ungated, |gated| !gated);
    standing.is_granted |= request.ceiling.is_some();
    let ceiling = request.ceiling.unwrap_or(standing.ceiling);
    let reason = request.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    state.set_ceiling(&name, ceiling, &format!("grant{reason}"))?;
    if request.ceiling.is_some() {
        state.change(&name, |channel| channel.can_mutate = ceiling > Sandbox::ReadOnly);
    }
    let status = describe(&mut state, &name);
    state.commit().map(|_| status)
}

/// The questions that were neither answered nor held back by the governor.
pub fn unanswered(store: &Transaction<'_>) -> Result<Vec<Escalation>> {
    let mut open = BTreeMap::<u64, Escalation>::new();
    for entry in state::entries(store, "kind IN ('escalation', 'ruling', 'answer') ORDER BY number", Vec::new())? {
        let about = entry.about.unwrap_or_default();
        match (entry.kind, entry.approved, open.get_mut(&about)) {
            (Kind::Ruling, Some(true), Some(asked)) => {
                (asked.escalated, asked.governor_review) = (Some(true), entry.text)
            }
            (Kind::Ruling, None, Some(asked)) => asked.governor_error = entry.text,
            (Kind::Escalation, ..) => open.extend(entry.escalation.map(|asked| (entry.number, asked))),
            _ => drop(open.remove(&about)),
        }
    }
    Ok(open.into_values().collect())
}

/// The open questions, and all that waits for a person; `None` outside a workspace.
pub fn pending(world: &dyn World) -> Result<Option<(Vec<Escalation>, Vec<Pending>)>> {
    let Ok(workspace) = Workspace::find(world, None) else { return Ok(None) };
    if !world.exists(&workspace.store)? {
        return Ok(Some(Default::default()));
    }
    let state = State::open_regardless(&workspace)?;
    let questions = unanswered(state.store())?;
    let (mut unreviewed, approved_tree) = gate::unreviewed(&state)?;
    let mut pending = person::pending(&state, &gate::standing_approvals(&state, Kind::PlanVerdict)?)?;
    drop(state);
    if let Some(approval) = approved_tree.filter(|_| unreviewed.is_empty()) {
        unreviewed.extend(gate::drift(&workspace, approval)?);
    }
    let entry = |number: u64, kind, summary: String, command| Pending {
        id: number.to_string(),
        kind,
        summary: text::excerpt(&summary, 200),
        detail: None,
        choices: Vec::new(),
        command,
    };

    for Escalation { number, channel, question, .. } in &questions {
        let command = format!("onrecord mesh answer {number} TEXT");
        pending.push(entry(*number, PendingKind::MeshQuestion, format!("{channel} asks: {question}"), command));
    }
    for UnreviewedWork { number, channel, summary, .. } in unreviewed {
        let summary = channel.map_or(summary.clone(), |channel| format!("{channel} executed: {summary}"));
        pending.push(entry(number, PendingKind::UnreviewedWork, summary, "onrecord mesh status".into()));
    }
    Ok(Some((questions, pending)))
}

pub fn answer(world: &dyn World, AnswerRequest { escalation, text, workspace }: &AnswerRequest) -> Result<MeshEntry> {
    agents::check_outside_turn(world)?;
    if text.trim().is_empty() {
        return Err(Code::BadRequest.on("text", "the answer is blank"));
    }
    let workspace = Workspace::find(world, workspace.as_deref())?;
    let mut state = State::open(&workspace, false)?;
    if let Some(approval) =
        state.numbered(*escalation)?.filter(|entry| entry.kind == Kind::PlanVerdict && entry.approved == Some(true))
    {
        let decision = person::decide(&state, approval, text)?;
        return state.commit().map(|_| decision);
    }
    let Some(asked) = unanswered(state.store())?.into_iter().find(|asked| asked.number == *escalation) else {
        return Err(Code::NotFound
            .refuse(format!("there is no open question {escalation}"))
            .hint("To list them: onrecord inbox"));
    };
    let notice = format!("You asked: {}\nThe user answers:\n\n{text}", asked.question);
    state.standing(&asked.channel).notices.push(("USER_ANSWER".into(), notice));
    let logged = state.log(
        None,
        MeshEntry { about: Some(asked.number), text: Some(text.clone()), ..state::entry(Kind::Answer, &asked.channel) },
    )?;
    state.commit().map(|_| logged)
}

pub fn status(world: &dyn World, request: &MeshStatusRequest) -> Result<MeshStatus> {
    let workspace = Workspace::find(world, request.workspace.as_deref())?;
    let mut state = State::open(&workspace, false)?;
    let names = Vec::from_iter(state.config.mams_channels.iter().map(|channel| channel.name.clone()));
    let mut approvals = gate::standing_approvals(&state, Kind::PlanVerdict)?;
    approvals.retain(|approval| gate::changed_reference(&workspace, &state, approval).is_ok_and(|path| path.is_none()));
    let approvals = approvals.into_iter().map(|verdict| PlanApproval {
        approval_id: verdict.approval_id.unwrap_or_default(),
        channel: verdict.channel,
        at: verdict.at,
        plan: verdict.text.unwrap_or_default(),
    });
    let (unreviewed, approved_tree) = gate::unreviewed(&state)?;
    let mut status = MeshStatus {
        root: workspace.root.clone(),
        state: workspace.state.clone(),
        channels: names.iter().map(|name| describe(&mut state, name)).collect(),
        approvals: approvals.collect(),
        needs_person: person::is_required(&state)?,
        unreviewed,
        escalations: unanswered(state.store())?,
        warnings: state.warnings.clone(),
    };
    // Looking makes no store, but it does settle what a dead process left in one.
    if world.exists(&workspace.store)? {
        state.commit()?;
    } else {
        drop(state);
    }
    if let Some(approval) = approved_tree.filter(|_| status.unreviewed.is_empty()) {
        status.unreviewed.extend(gate::drift(&workspace, approval)?);
    }
    Ok(status)
}

pub fn log(
    world: &dyn World,
    MeshLogRequest { mams_channel, after, limit, workspace }: &MeshLogRequest,
) -> Result<MeshLog> {
    let workspace = Workspace::find(world, workspace.as_deref())?;
    let limit = limit.unwrap_or(100);
    if !(1..=1000).contains(&limit) {
        return Err(Code::BadRequest.on("limit", "the limit must be from 1 to 1000"));
    }
    if !world.exists(&workspace.store)? {
        return Ok(MeshLog { entries: Vec::new() });
    }
    let order = if after.is_some() { "ASC" } else { "DESC" };
    let condition = format!("number > ?1 AND (?2 IS NULL OR channel = ?2) ORDER BY number {order} LIMIT ?3");
    let mut entries =
        state::entries(&state::peek(&workspace)?, &condition, cells![after.unwrap_or(0), mams_channel, limit])?;
    entries.sort_by_key(|entry| entry.number);
    Ok(MeshLog { entries })
}
