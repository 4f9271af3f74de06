//! What came of `fix`.

use onrecord::api::display::{self, shell_word};
use onrecord::api::{FixEnding, Fixes};

use super::{Page, Tone};

pub fn fixes(page: &mut Page, fixes: &Fixes) {
    let record = &fixes.record;
    if fixes.findings.is_empty() {
        page.text(&format!("{} has no open major or critical finding.", record.status.dialogue));
    } else {
        page.heading(&format!("The last review, {}", record.status.dialogue));
        super::summary::summary(page, &record.summary, &record.assessment);
        page.heading("Fixes");
    }
    for outcome in &fixes.findings {
        let label = format!("  {:3} ", outcome.id);
        page.item(&label, if outcome.is_open { Tone::Bad } else { Tone::Good }, &outcome.title);
        for words in [&display::fixed(outcome)].into_iter().chain(&outcome.notes) {
            page.aside(label.len(), words);
        }
    }
    page.gap();
    for warning in &fixes.warnings {
        page.warning(warning);
    }
    let why = match fixes.ending {
        FixEnding::Done => None,
        FixEnding::Stalled => Some("a round kept no fix"),
        FixEnding::Undone => Some("a fix would have undone an earlier one"),
        FixEnding::OutOfRounds => Some("it has had its three rounds"),
        FixEnding::OutOfBudget => Some("its budget is used up"),
    };
    if let Some(why) = why {
        page.item("Stopped: ", Tone::Wary, why);
    }
    if !fixes.findings.is_empty() {
        page.item("In all:  ", Tone::Faint, &display::spent(&fixes.spent));
    }
    let open = fixes.findings.iter().find(|outcome| outcome.is_open && outcome.fixed.is_none());
    match (&fixes.side_branch, open, &record.status.next_command) {
        (Some(side), ..) => page.command("Next: ", &format!("git merge {}", shell_word(side))),
        (_, Some(open), _) => {
            page.command("Mend it yourself, and then: ", "onrecord review");
            page.command("Or overrule it: ", &format!("onrecord dismiss {} -m REASON", open.id));
        }
        _ if fixes.ending == FixEnding::OutOfBudget => page.command("Next: ", "onrecord review"),
        (.., Some(command)) => page.command("Next: ", command),
        _ => {}
    }
}
