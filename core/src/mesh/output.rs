//! The blocks that the calling agent reads.

use super::blocks::{block, escape, frame};
use super::call::Mesh;
use super::{gate, reply};
use crate::api::mesh::{ChannelResult, Relayed};

const FULL: &str = "## Invoker Skill Usage

You are only a messenger between the user and the managed channels.

- Do not edit code, and do not put your own judgement in a channel's place.
- Send all planning, review and execution through this skill.
- Put each USER_ESCALATION_REQUEST to the user, and pass the answer back unchanged as `fresh_user_message`.
- After compaction, or whenever you are unsure, read `SKILL.md` again.";
const BRIEF: &str = "## Invoker Skill Usage (Brief)

`INVOKER_SKILL_USAGE_FULL` still applies: you are only a messenger, and you do not edit code. After compaction, or \
whenever you are unsure, read `SKILL.md` again.";

fn escalation_blocks(result: &ChannelResult) -> Vec<String> {
    let Some(asked) = &result.escalation else { return Vec::new() };
    let unreviewed = asked.governor_error.as_ref().map(|error| {
        format!("\ngovernor_review: unreviewed, since the governor failed: {}", crate::base::text::excerpt(error, 300))
    });
    let question = || block("USER_ESCALATION_REQUEST", &(reply::render(asked) + &unreviewed.unwrap_or_default()));
    let review = asked.governor_review.as_ref().map(|review| block("GOVERNOR_REVIEW", review));
    review.into_iter().chain((asked.escalated != Some(false)).then(question)).collect()
}

/// `body` is escaped already. Our own notes go in the first block, so that a reply stays the channel's alone.
pub fn relayed(mesh: &Mesh<'_>, mut results: Vec<ChannelResult>, leading: Vec<String>, body: &str) -> Relayed {
    let ok = results.is_empty() || results.iter().any(|result| result.error.is_none());
    let counted = mesh.update(|state| {
        for result in results.iter_mut().filter(|result| result.approved.is_some()) {
            if !result.approval_id.as_ref().map_or(Ok(true), |id| gate::stands(state, id))? {
                result.approval_id = None;
                mesh.warn(format!("{} approved the plan, but another's rejection has withdrawn that", result.channel));
            }
        }
        let count = &mut state.config.invoker_reminder_turn_count;
        Ok(std::mem::replace(count, count.saturating_add(ok.into())))
    });
    // The work is done, so a config that has been damaged since must not hide its result.
    let is_full = counted.map_err(|refusal| mesh.warn(refusal.message)).map_or(true, |count| count % 3 == 0);
    let warnings = mesh.warnings.take();
    let approvals = results.iter().filter(|result| result.approved.is_some()).filter_map(|result| {
        Some(format!("- {} approved the plan. Its approval id is {}\n", result.channel, result.approval_id.as_ref()?))
    });
    let notes = String::from_iter(approvals.chain(warnings.iter().map(|warning| format!("- Warning: {warning}\n"))));
    let notes = if notes.is_empty() { notes } else { format!("\n\n### Notes On This Call\n\n{notes}") };
    let (name, usage) = if is_full { ("INVOKER_SKILL_USAGE_FULL", FULL) } else { ("INVOKER_SKILL_USAGE_BRIEF", BRIEF) };
    let first = block(name, &format!("{usage}{notes}"));
    let last = frame("CHANNEL_REPLY", &format!("## Channel Reply\n\n{body}"));
    let text = Vec::from_iter([first].into_iter().chain(leading).chain([last])).join("\n\n") + "\n";
    Relayed { ok, text, results, warnings }
}

pub fn plain(mesh: &Mesh<'_>, lines: &[String]) -> Relayed {
    relayed(mesh, Vec::new(), Vec::new(), &escape(&lines.join("\n")))
}

pub fn single(mesh: &Mesh<'_>, result: ChannelResult) -> Relayed {
    let leading = escalation_blocks(&result);
    let body = escape(result.reply.as_deref().unwrap_or_default());
    relayed(mesh, vec![result], leading, &body)
}

pub fn summary(mesh: &Mesh<'_>, results: Vec<ChannelResult>, is_concurrent: bool) -> Relayed {
    let failed = results.iter().filter(|result| result.error.is_some()).count();
    let mode = if is_concurrent { "concurrent read-only fanout" } else { "sequential invoke" };
    let all = results.len();
    let succeeded = results.len() - failed;
    let mut text = format!(
        "## Invoke Summary\n\n- Requests: {all}\n- Succeeded: {succeeded}\n- Failed: {failed}\n- Execution mode: {mode}"
    );
    for result @ ChannelResult { channel, command, reply, error, .. } in &results {
        let (outcome, said) = match error {
            Some(error) => ("error", format!("Error: {error}\n{}", error.hint.as_deref().unwrap_or_default())),
            None => ("ok", reply.clone().unwrap_or_default()),
        };
        let said = escape(&format!("## {channel} · {command} · {outcome}\n\n{}", said.trim()));
        text +=
            &format!("\n\n{}", frame("INVOKE_RESULT", &[vec![said], escalation_blocks(result)].concat().join("\n\n")));
    }
    relayed(mesh, results, Vec::new(), &frame("INVOKE_SUMMARY", &text))
}
