//! What a seat of a review is told.

mod check;
pub mod diffs;
mod findings;
pub mod material;
mod reviewer;

use crate::agents::Call;
use crate::api::Duty;
use crate::base::refusal::Result;
use crate::base::text;
use crate::base::text::secrets::Scanner;
use crate::dialogue::history::record::Record;
use crate::dialogue::steps;
use crate::dialogue::steps::prompt::Context;
use crate::dialogue::steps::seat::Seat;

const VERDICT_FORM: &str = r#"- End with exactly one fenced json block and nothing after it. Only that block is read for your verdict:

```json
{"verdict": "changes", "findings": [{"severity": "major", "title": "One line", "file": "path", "line": 1, "detail": "Why"}]}
```

- verdict is approve, changes or abstain. severity is critical (must not ship), major or minor. file, line and detail are optional.
- List every finding that you hold now, earlier ones included, under the same titles. One that you leave out stays open.
"#;

const ESCAPED: &str = "In what is quoted here, a backslash was put before each at sign. The files have none.\n";

/// Empty unless the turn is to mend a reply.
fn rejection(context: &Context<'_>) -> String {
    let Some(repair) = context.repair else { return String::new() };
    let problem = text::excerpt(&repair.problem, 300).replace('@', " at ");
    format!(
        "Your first reply was rejected: {problem}. Give it again with that mended. Keep its verdict, and each finding under the same title.\n\n"
    )
}

/// A reviewer's prompt for an agent CLI that owes a verdict. Any other program gets MADP's briefing, which it may parse.
pub fn of_turn(context: &Context<'_>, left_out: &[String]) -> Result<String> {
    let definition = &context.ledger.definition;
    if !context.seat.slot.verdict {
        return Ok(context.briefing(""));
    }
    if matches!(context.seat.slot.duty, Some(Duty::Check | Duty::Answer)) {
        return Ok(check::prompt(context));
    }
    if definition.has_review_rules() && context.call.runtime.agent.is_some() {
        return reviewer::prompt(context, left_out);
    }
    let mut form = format!("{VERDICT_FORM}{}", findings::how_to_prove(definition));
    if context.is_shown_findings() {
        form += "- The block may also have \"earlier\": a list of objects with an id, a status and why. ";
        form += findings::HOW_TO_ACCOUNT;
    }
    Ok(context.briefing(&form))
}

/// The briefing for someone who will take a folder's turn by hand.
pub fn for_hand(record: &Record<'_>, seat: &Seat, call: &Call<'_>) -> Result<String> {
    let material =
        steps::material::collect(material::collect(record, seat, &Scanner::default())?, record, seat, None, true)?;
    of_turn(&Context { ledger: &record.ledger, seat, call, material: &material, repair: None }, &[])
}
