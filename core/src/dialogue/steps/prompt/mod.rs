//! Delivers the prompt for one turn: a reviewer's, or else the [`briefing`].
//!
//! Its first line is fixed, so that nothing in it can be taken for a CLI's slash command.
//! Whatever an agent or the author under review wrote stands inside a frame that it cannot close.

mod briefing;

use super::material::{self, Material};
use super::seat::Seat;
use crate::agents::Call;
use crate::base::refusal::Result;
use crate::base::{paths, text};
use crate::dialogue::rules::ledger::Ledger;
use crate::turn::Repair;
use crate::world::WriteMode;

/// Codex refuses a longer prompt.
const LONGEST_PROMPT: usize = 1_000_000;
/// Linux refuses a longer argument.
const LONGEST_ARGUMENT: usize = 120_000;

pub struct Context<'a> {
    pub ledger: &'a Ledger,
    pub seat: &'a Seat,
    pub call: &'a Call<'a>,
    pub material: &'a [Material],
    pub repair: Option<&'a Repair>,
}

/// Writes the prompt to `task.md`, and gives what to send.
pub(super) fn deliver(call: &Call<'_>, prompt: String) -> Result<String> {
    let longest = if call.runtime.takes_prompt_as_argument() { LONGEST_ARGUMENT } else { LONGEST_PROMPT };
    call.world.put(&call.file("task.md"), prompt.as_bytes(), WriteMode::Scratch)?;
    if prompt.len() <= longest {
        return Ok(prompt);
    }
    let name = if call.shares_copy() { format!("task-{}.md", call.tag()) } else { "task.md".into() };
    let path =
        if call.runtime.agent.is_some() { paths::join(&call.places.dialogue, &name) } else { call.file("task.md") };
    call.world.put(&path, prompt.as_bytes(), WriteMode::Replace)?;
    let title = prompt.lines().next().unwrap_or_default();
    Ok(format!("{title}\n\nThe briefing is too long to send. Read all of {path} and do as it says.\n"))
}

impl Context<'_> {
    pub fn is_shown_findings(&self) -> bool {
        self.material.iter().any(|item| matches!(item.role, material::Role::Findings))
    }

    /// An agent CLI gets paths from its working directory, so that it quotes none of this machine.
    pub fn path(&self, file: &str) -> String {
        let path = paths::join(&self.call.places.dialogue, file);
        let relative = paths::under(&self.call.places.work, &path).filter(|_| self.call.runtime.agent.is_some());
        text::one_line(relative.unwrap_or(&path))
    }
}

/// Text from the definition as a list item's value. No line of it can pass for a heading.
pub fn indented(text: &str) -> String {
    text::unix_lines(text.trim()).replace('\0', "").replace(text::is_line_break, "\n  | ")
}
