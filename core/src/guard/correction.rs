//! What a model is told about its moves. Values are JSON on one line, so none can pass for our words.

use serde_json::json;

use super::protocol::{Breach, listed};
use crate::api::guard::{EnabledMessage, Move, MoveAction};
use crate::base::text;

const MOST_LISTED: usize = 20;

/// "accept: repeat {"deal":"d1"}; fill in reply and outcome".
pub fn describe(form: &EnabledMessage) -> String {
    let is_machine = form.known.is_empty();
    let parts = [
        form.enactment.is_none().then(|| "opens a new enactment".to_owned()),
        form.enactment.as_ref().filter(|_| is_machine).map(|id| format!("in enactment {}", json!(id))),
        (!is_machine).then(|| format!("repeat {}", json!(form.known))),
        (!form.blanks.is_empty()).then(|| format!("fill in {}", listed(&form.blanks, "and"))),
        form.schema
            .as_ref()
            .and_then(|schema| schema.get("properties"))
            .map(|properties| format!("its values fit {properties}")),
    ];
    text::harmless(&format!("{}: {}", form.message, Vec::from_iter(parts.into_iter().flatten()).join("; ")))
}

/// `needs_name` is for a state machine, in which no key tells a new enactment from this one.
pub fn write(said: &Move, breach: &Breach, enabled: &[EnabledMessage], is_role: bool, needs_name: bool) -> String {
    let what = if said.message.is_empty() { "That".into() } else { text::excerpt(&said.message, 80) };
    let text = format!("{what} was blocked. {}", breach.cause);
    if !is_role || said.action == MoveAction::Receive {
        return text;
    }
    text + &options(said, enabled, needs_name)
}

/// An agent that loops has to hear that it does.
pub fn for_repeat(said: &Move, enabled: &[EnabledMessage]) -> String {
    let what = text::excerpt(&said.message, 80);
    format!(
        "{what} has been sent already, with those same values, so it did not go again.{}",
        options(said, enabled, false)
    )
}

fn options(said: &Move, enabled: &[EnabledMessage], needs_name: bool) -> String {
    let own = Vec::from_iter(enabled.iter().filter(|form| form.role == said.role));
    let mut text = match own.len() {
        0 => format!("\nAs {}, you may send nothing now. Wait for another role's message.", said.role),
        _ => format!("\nAs {}, you may now send:", said.role),
    };
    text.extend(own.iter().take(MOST_LISTED).map(|form| format!("\n- {}", describe(form))));
    if own.len() > MOST_LISTED {
        text += &format!("\n- and {} more", own.len() - MOST_LISTED);
    }
    let may_open = needs_name && own.iter().any(|form| form.enactment.is_none());
    if may_open {
        text.push_str("\nTo open a new enactment, give the message an \"enactment\" that is not in use.");
    }
    text
}
