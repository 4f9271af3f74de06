//! What a channel is told.

use super::blocks::block;
use super::input::{Ask, Command};
use super::references;
use super::reply::{self, ESCALATION, ReplyFormat};
use super::workspace::Workspace;
use crate::api::mesh::Escalation;
use crate::base::json;
use crate::base::refusal::Result;

const REVIEWING: &str = "Change nothing. Take no claim on trust: read the files and check it yourself, and consider how the \
    rest of the system is affected.";
const EXECUTING: &str = "Finish all of it, and add nothing to it. Follow the project's own instruction files. Do not commit, \
    push, release or deploy unless the plan says to, and leave .mad-agent-mesh/ alone. Report what you changed, what \
    you checked, what worries you and where you stopped.";

fn duty(command: Command) -> String {
    match command {
        Command::Sync => {
            "Discuss the message below. This approves nothing, and you may not edit anything. If you propose a \
            plan, put it under a further heading, `## Plan`."
                .into()
        }
        Command::ReviewPlan => format!(
            "Review the plan below. {REVIEWING} Your approval lets another channel carry out exactly this text, so give \
             it only if the plan is right as it stands."
        ),
        Command::ReviewWork => format!(
            "Review the work described below. {REVIEWING} Your verdict is on the workspace as it now is, and not on the \
             description."
        ),
        Command::Execute => format!("Carry out the plan below. {EXECUTING}"),
        Command::ExecutePart => format!(
            "Carry out the part below, of a plan that is too large for one turn. If the part goes beyond that plan, do \
             nothing and say so. {EXECUTING}"
        ),
    }
}

fn form(ReplyFormat { verdict, heading }: ReplyFormat) -> String {
    let first =
        verdict.map(|key| format!("start with the line `{key}: true` or `{key}: false`, with no markup, and then "));
    format!("Your reply must {}have the heading `## {heading}` with text under it.", first.unwrap_or_default())
}

fn workflow(workspace: &Workspace<'_>, duty: &str, ending: &str) -> String {
    let body = format!(
        "You are a managed channel. You speak with a calling agent that relays messages, and never with the user. The \
         workspace is {}.\n\n{duty}\n\n{ending}",
        workspace.root
    );
    block("MAMS_WORKFLOW_PROMPT", &body)
}

fn asking() -> String {
    format!(
        "If only the user can settle something, also add the heading `## {ESCALATION}`, and under it the lines \
         `blocking: true` or `blocking: false`, `question: ...`, `reason: ...` and, if you like, \
         `can_continue_without_answer: ...`."
    )
}

fn labelled(name: &str, label: &str, body: &str) -> String {
    block(name, &format!("{label}\n{body}"))
}

/// A full reminder's text, or the stage of a brief one.
pub enum Reminder {
    Full(String),
    Brief(&'static str),
}

fn assemble(
    workspace: &Workspace<'_>,
    workflow: String,
    reminder: &Reminder,
    (scanned, pinned): (&[&str], Option<&str>),
    payload: Vec<String>,
) -> Result<String> {
    let (reminding, full) = match reminder {
        Reminder::Full(text) => (block("CHANNEL_STAGE_REMINDER_FULL", text), Some(text.as_str())),
        Reminder::Brief(stage) => {
            let body = format!(
                "## Configured Channel Reminder (Brief)\n\nYour last full reminder for the {stage} stage still holds."
            );
            (block("CHANNEL_STAGE_REMINDER_BRIEF", &body), None)
        }
    };
    let texts = || full.into_iter().chain(scanned.iter().copied());
    references::check(workspace, texts())?;
    let notice = references::notice(texts().chain(pinned)).map(|notice| block("REFERENCE_NOTICE", &notice));
    Ok(Vec::from_iter([workflow, reminding].into_iter().chain(notice).chain(payload)).join("\n\n") + "\n")
}

/// `plan` is the whole approved plan. A reference in the user's own words is only words.
pub fn for_ask(
    workspace: &Workspace<'_>,
    ask: &Ask,
    plan: Option<&str>,
    is_approved: bool,
    reminder: &Reminder,
    notices: &[(String, String)],
) -> Result<String> {
    let mut payload = Vec::from_iter(notices.iter().map(|(name, body)| block(name, body)));
    if ask.command.executes() {
        payload.push(labelled("EXECUTION_SANDBOX", "This turn's sandbox:", &json::name(&ask.sandbox)));
    }
    payload.extend(plan.map(|plan| labelled("APPROVED_PLAN", "The approved plan:", plan)));
    let label = match ask.command {
        Command::Sync => Some("The caller's message:"),
        Command::ReviewPlan => Some("The plan to review:"),
        Command::ReviewWork => Some("The work to review:"),
        Command::ExecutePart => Some("The part to carry out now:"),
        Command::Execute => None,
    };
    payload.extend(label.map(|label| labelled(&ask.command.main_key().to_uppercase(), label, &ask.text)));
    payload.extend(ask.new_information.as_ref().map(|news| labelled("NEW_INFORMATION", "What is new:", news)));
    payload.extend(ask.user_message.as_ref().map(|words| block("USER_MESSAGE_VERBATIM", words)));
    let workflow = workflow(workspace, &duty(ask.command), &format!("{} {}", form(ask.command.shape()), asking()));
    // The gate has checked an approved plan's references, and its own execution may have removed one.
    let pinned = plan.filter(|_| is_approved);
    let unpinned = plan.filter(|_| !is_approved && ask.command == Command::Execute);
    let scanned = [Some(ask.text.as_str()), ask.new_information.as_deref(), unpinned];
    assemble(workspace, workflow, reminder, (&Vec::from_iter(scanned.into_iter().flatten()), pinned), payload)
}

pub fn for_governor(
    workspace: &Workspace<'_>,
    reminder: String,
    origin: [&str; 3],
    asked: &Escalation,
) -> Result<String> {
    let duty = "You are the governor. Another channel wants to ask the user something. Let the question through only if it \
        still needs the user's own decision, given the task, the workspace, what other channels could settle, and the \
        work that can go on meanwhile. If you hold it back, say how to go on. Change nothing.";
    let [channel, command, said] = origin;
    let payload = vec![
        labelled("ORIGIN_CHANNEL", "The channel that asks:", channel),
        labelled("ORIGIN_COMMAND", "Its command:", command),
        labelled("ORIGIN_REPLY", "Its reply:", said),
        labelled("USER_ESCALATION_REQUEST", "Its question:", &reply::render(asked)),
    ];
    assemble(
        workspace,
        workflow(workspace, duty, &form(reply::GOVERNOR)),
        &Reminder::Full(reminder),
        (&[], None),
        payload,
    )
}

pub fn for_new_session(workspace: &Workspace<'_>, permission: &str) -> String {
    let duty = "This turn only begins your session, which the user has allowed in the words below. Do no work.";
    let workflow = workflow(workspace, duty, "Reply with a short acknowledgement.");
    format!("{workflow}\n\n{}\n", labelled("USER_PERMISSION", "The user's permission:", permission))
}

/// After an execution only its report is asked for, so that no work is done twice.
pub fn for_retry(workspace: &Workspace<'_>, first: &str, shape: ReplyFormat, has_written: bool, error: &str) -> String {
    let report =
        "Your last turn did some work, but its reply could not be accepted. This turn is read-only: only report.";
    let start = if has_written { workflow(workspace, report, &form(shape)) } else { first.trim_end().into() };
    let questions = if shape.heading == reply::GOVERNOR.heading { String::new() } else { asking() };
    let notice = format!(
        "Validation error: {error}\n\nCarry on from where you are, and do not start over. {} {questions}",
        form(shape)
    );
    format!("{start}\n\n{}\n", block("WORKFLOW_PROTOCOL_NOTICE", &notice))
}

/// What the reviewer of work is told besides the caller's description of it.
pub fn for_work(plans: &[String], changes: &str) -> String {
    let label = "What has changed in the workspace since the last approval, as onrecord itself finds it. Hold it to the \
        plan, and do not approve a change that the plan does not call for:";
    let plans = plans.iter().map(|plan| labelled("EXECUTED_PLAN", "A plan that was carried out:", plan));
    String::from_iter(plans.chain([labelled("WORKSPACE_CHANGES", label, changes)]).map(|block| format!("\n{block}\n")))
}
