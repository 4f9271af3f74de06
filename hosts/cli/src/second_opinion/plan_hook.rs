//! Claude Code's hook before `ExitPlanMode`. It sends a plan back over grave findings, and else leaves it to the user.

use std::io::Read;
use std::time::{Duration, Instant};

use onrecord::api::{ReviewRequest, Show, ShowRequest, Standing, display};
use onrecord::{Code, Onrecord, Refusal};
use serde_json::{Value, json};

use super::result::{self, State};
use crate::exit::Exit;
use crate::terminal;

/// Less than the timeout that `setup` gives the hook.
const PATIENCE: Duration = Duration::from_secs(840);
/// Past the limit of a subject, even when escaped.
const MOST_INPUT: u64 = 128 << 20;

/// Whatever goes wrong, the plan goes through with a warning. It is never allowed here, so the user is still asked.
pub fn run(onrecord: &Onrecord, with: Vec<String>) -> Exit {
    let reply = review(onrecord, with).unwrap_or_else(|refusal| warning(&refusal.message));
    terminal::print(&terminal::json_line(&reply));
    Exit::Done
}

fn warning(cause: &str) -> Value {
    json!({ "systemMessage": format!("onrecord: this plan was NOT reviewed: {}", result::cut(cause, 600)) })
}

fn review(onrecord: &Onrecord, with: Vec<String>) -> Result<Value, Refusal> {
    let until = Instant::now() + PATIENCE;
    let event: Value = serde_json::from_reader(std::io::stdin().lock().take(MOST_INPUT))
        .map_err(|error| Code::InvalidInput.refuse(format!("the hook's input is not JSON: {error}")))?;
    let text_at = |pointer| event.pointer(pointer).and_then(Value::as_str);
    let plan = text_at("/tool_input/plan").ok_or_else(|| Code::InvalidInput.refuse("Claude Code passed no plan"))?;
    // A session's plans are one piece of work, however each is titled, so that the cap ends any loop.
    let name = format!("plan-{}", String::from_iter(text_at("/session_id").unwrap_or_default().chars().take(8)));
    let request = ReviewRequest::default().text(plan.to_owned()).name(name).with(with);
    let starting = super::start(onrecord, &request.asked_by("claude".to_owned()).unless_reviewed(true), None)?;
    let started =
        starting.recv_timeout(PATIENCE).map_err(|_| Code::RuntimeTimeout.refuse("the review did not start in time"))?;
    let (name, is_repeat) = match started {
        Ok(started) => (started.name, false),
        Err(refusal) if refusal.is(Code::AlreadyExists) => (refusal.observed.clone().ok_or(refusal)?, true),
        Err(refusal) => return Err(refusal),
    };
    let record = super::wait(onrecord, ShowRequest::default().dialogue(&*name).plan_hook(true), until, &|| false)?;
    Ok(match result::state(&record) {
        State::Running => warning(&format!("its review is still running; see onrecord show {name}")),
        State::Stopped => warning(&result::why_stopped(&record)),
        State::Finished => verdict(&record, is_repeat),
    })
}

/// A plan that comes back unchanged has been argued for, and is the user's to judge.
fn verdict(record: &Show, is_repeat: bool) -> Value {
    let name = &record.status.dialogue;
    let summary = &record.summary;
    let open = Vec::from_iter(summary.findings.iter().filter(|finding| finding.is_open()));
    let outcome = display::outcome(summary, &record.assessment).unwrap_or_default();
    let count = display::count(open.len(), "open finding");
    let message = format!("onrecord: {outcome}, {count}. For the review: onrecord show {name}");
    if is_repeat || record.assessment.standing != Standing::Blocked {
        return json!({ "systemMessage": message });
    }
    let reason = format!(
        "Another agent reviewed this plan, and asks for changes. Check each finding, mend the plan and present it again. \
         If you disagree, present it unchanged and tell the user why.\n{}",
        terminal::json(&result::result(record, None), true)
    );
    let decision =
        json!({ "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason });
    json!({ "systemMessage": message, "hookSpecificOutput": decision })
}
