//! The channel that decides whether a question reaches the user. If it fails, the question does.

use super::call::Mesh;
use super::launch::{self, Launch, Progress};
use super::reply::{self, Reply};
use super::{prompt, state};
use crate::api::mesh::{ChannelResult, Escalation, MeshEntry, MeshEntryKind as Kind, Sandbox};
use crate::base::refusal::Result;

const NAME: &str = "governor";
const COMMAND: &str = "governor-user-escalation";

pub async fn review(mesh: &Mesh<'_>, result: &mut ChannelResult) {
    let Some(asked) = result.escalation.clone().filter(|_| result.channel != NAME) else { return };
    let asked = match consult(mesh, result, &asked).await {
        Ok(None) => return,
        Ok(Some(Reply { text, verdict, .. })) => {
            Escalation { escalated: verdict, governor_review: Some(text), ..asked }
        }
        Err(refusal) => Escalation { governor_error: Some(refusal.message), ..asked },
    };
    let recorded = mesh.record(|state| {
        if let Some((review, escalated)) = asked.governor_review.as_ref().zip(asked.escalated) {
            let fate = if escalated { "passed it to the user" } else { "did not pass it to the user" };
            let notice = format!("You asked: {}\nThe governor {fate}, and wrote:\n\n{review}", asked.question);
            state.standing(&asked.channel).notices.push(("GOVERNOR_DECISION".into(), notice));
        }
        let text =
            asked.governor_review.clone().or(asked.governor_error.clone()).map(|text| mesh.scanner.redact(&text));
        state.log(
            None,
            MeshEntry {
                about: Some(asked.number),
                approved: asked.escalated,
                text,
                ..state::entry(Kind::Ruling, NAME)
            },
        )
    });
    result.escalation = Some(match recorded {
        Ok(_) => asked,
        Err(refusal) => Escalation { escalated: None, governor_error: Some(refusal.message), ..asked },
    });
}

/// `None` if there is no governor.
async fn consult(mesh: &Mesh<'_>, result: &ChannelResult, asked: &Escalation) -> Result<Option<Reply>> {
    if !mesh.update(|state| Ok(state.config.channel(NAME).is_some()))? {
        return Ok(None);
    }
    let _held = mesh.hold(&mesh.workspace.channel_lock(NAME), true, NAME).await?;
    let (channel, mut progress, prompt) = mesh.update(|state| {
        let channel = state.channel(NAME);
        let progress = Progress::of(mesh, &channel, state.standing(NAME))?;
        if progress.session.is_lost {
            return Err(launch::lost(NAME, "the governor's runner did not resume its session last time"));
        }
        let origin = format!("{} ({})", result.channel, state.channel(&result.channel).runner);
        let origin = [&*origin, &result.command, result.reply.as_deref().unwrap_or_default()];
        let prompt = prompt::for_governor(
            &mesh.workspace,
            channel.prompt_profile.reminder(None, channel.can_mutate),
            origin,
            asked,
        )?;
        mesh.occupy(state, NAME, COMMAND).map(|()| (channel, progress, prompt))
    })?;
    // A model that was named for the asking channel may mean nothing to the governor's runner.
    let launch = Launch {
        channel: &channel,
        command: COMMAND,
        sandbox: Sandbox::ReadOnly,
        prompt: &prompt,
        overrides: [None; 2],
        format: Some(reply::GOVERNOR),
    };
    let outcome = launch::run(mesh, launch, &mut progress).await;
    mesh.record(|state| Ok(state.standing(NAME).running.take()))?;
    outcome.map(|(reply, _)| Some(reply))
}
