//! Reads a reviewer's verdict and findings out of what a model really writes.
//!
//! Whatever has one plain meaning is read. Anything else is refused, and so goes back for repair. Where a rule could err
//! either way, it errs against an approval.
//!
//! Records replay through this code, so a change to what it reads needs a new value of a definition's `review_rules`.

mod accounts;
mod blocks;
mod fences;
mod fields;
pub mod glimpse;
mod proof;
mod words;

pub use self::accounts::finding_id;
use self::blocks::Block;
use self::fences::Fences;
pub use self::words::severity;
use crate::api::{Account, Report, Severity, Verdict};
use crate::base::refusal::{Code, Refusal, Result};

/// The form that reviewers are shown. Its title marks a reply that only recites it.
pub const EXAMPLE: &str = r#"{"summary": "<your view, in one sentence>",
 "verdict": "<approve, changes or abstain>",
 "findings": [{"severity": "<critical, major or minor>", "title": "<the fault, in one line>",
               "file": "<its path>", "line": 1, "quote": "<that line, word for word>",
               "detail": "<what goes wrong, and for which input>"}]}"#;

/// What the form gains for a reviewer who is shown findings.
pub const EARLIER_EXAMPLE: &str = r#" "earlier": [{"id": "<its id>", "status": "<open, fixed or withdrawn>", "why": "<what you checked>",
              "file": "<if it is fixed, where>", "line": 1}]"#;

#[derive(PartialEq)]
pub struct Opinion {
    pub verdict: Verdict,
    /// Not yet marked with their turn.
    pub findings: Vec<Report>,
    pub earlier: Vec<Account>,
}

/// What a reply is read against.
#[derive(Default)]
pub struct Context<'a> {
    /// The [`fingerprints`] of the verdict blocks that stand in the subject.
    pub in_subject: &'a [String],
    /// Whether the reviewer has seen findings of others, which its prose may name without holding them.
    pub has_seen_findings: bool,
    /// Whether a finding's `proof` is a test to run. Otherwise it is more of its detail.
    pub takes_proofs: bool,
    /// Whether a test may name fenced blocks of the reply, in place of giving their text.
    pub takes_fences: bool,
    /// Whether an account may quote code against a finding, or call it the same as another.
    pub takes_disputes: bool,
    /// Whether an account may say where a finding was fixed.
    pub takes_pointers: bool,
}

fn unclear(problem: impl AsRef<str>) -> Refusal {
    Code::MalformedTurn.refuse(format!("the turn's verdict block {}", problem.as_ref()))
}

/// Names each verdict block in a text, however it is laid out.
pub fn fingerprints(text: &str) -> Vec<String> {
    let found = blocks::find(text).blocks;
    found.iter().filter(|block| fields::is_verdict_block(&block.object)).map(Block::fingerprint).collect()
}

/// What the verdict blocks of a text say in prose, such as a summary.
pub fn remarks(text: &str) -> String {
    let found = blocks::find(text).blocks;
    let own =
        found.iter().filter(|block| fields::is_verdict_block(&block.object) && !fields::is_the_form(&block.object));
    own.map(|block| fields::remarks(&block.object)).collect()
}

pub fn read(text: &str, context: &Context<'_>) -> Result<Opinion> {
    let found = blocks::find(text);
    let mut chosen: Option<(&Block, Opinion)> = None;
    let mut rest = String::new();
    let mut read_to = 0;
    for block in &found.blocks {
        if !fields::is_verdict_block(&block.object) || fields::is_the_form(&block.object) {
            continue;
        }
        let mut object = if context.takes_proofs { block.with_proofs(text) } else { block.object.clone() };
        if context.takes_proofs && context.takes_fences {
            proof::fill_in(&mut object, &Fences::of(text));
        }
        if context.takes_disputes {
            object.values_mut().for_each(accounts::read_sameness);
        }
        let mut opinion = fields::opinion(&object).map_err(unclear)?;
        if !context.takes_disputes {
            for account in &mut opinion.earlier {
                account.quote = None;
                account.same_as = None;
            }
        }
        if !context.takes_pointers {
            for account in &mut opinion.earlier {
                account.file = None;
                account.line = None;
            }
        }
        // An approval in the middle of a sentence is being talked about, not given.
        if opinion.verdict == Verdict::Approve && !block.stands_alone(text) {
            continue;
        }
        if context.in_subject.contains(&block.fingerprint()) {
            return Err(unclear(
                "also stands in the subject; quote no block, and give a \"summary\" in your own words",
            ));
        }
        if chosen.as_ref().is_some_and(|(_, earlier)| *earlier != opinion) {
            return Err(unclear("is given twice, and the two disagree; give only your own"));
        }
        rest.extend([text.get(read_to..block.range.start).unwrap_or_default(), "\n"]);
        rest += &fields::remarks(&block.object);
        read_to = block.range.end;
        chosen = Some((block, opinion));
    }
    let Some((_, opinion)) = chosen else {
        return Err(match found.broken {
            Some(cause) => unclear(format!("is not JSON: {cause}")),
            None => Code::MalformedTurn.refuse("the turn does not end with a fenced json verdict block"),
        });
    };
    let after = text.get(read_to..).unwrap_or_default();
    check_agrees(&opinion, &(rest + after), context)?;
    if opinion.verdict == Verdict::Approve && words::raises_doubt(after) {
        return Err(unclear("approves, and the text after it may take that back; end with the block"));
    }
    Ok(opinion)
}

/// Refuses a block that is milder than the rest of its reply.
fn check_agrees(opinion: &Opinion, rest: &str, context: &Context<'_>) -> Result<()> {
    let said = glimpse::of(rest, !context.has_seen_findings);
    if said.wants_changes && opinion.verdict != Verdict::Changes {
        return Err(unclear(format!(
            "says {}, and another part of the reply asks for changes",
            opinion.verdict.name()
        )));
    }
    let has_critical = |findings: &[Report]| findings.iter().any(|finding| finding.severity == Severity::Critical);
    if (said.says_critical || has_critical(&said.findings)) && !has_critical(&opinion.findings) {
        return Err(unclear("has no critical finding, and another part of the reply has one"));
    }
    Ok(())
}
