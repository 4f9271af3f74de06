//! The words that models use for verdicts and severities.

use super::{EARLIER_EXAMPLE, EXAMPLE};
use crate::api::{FindingStatus, Severity, Verdict};

const APPROVE: &str = "approve, approved, approves, approval, accept, accepted, lgtm, looks good, looks good to me, ship, \
    ship it, pass, passed, ok, okay, no changes needed, no changes required, ready to merge, safe to merge, \
    patch is correct, approve with comments, approved with comments, approve with nits, approved with nits, \
    approve with suggestions, approved with suggestions, approve with minor comments, approved with minor comments";
const CHANGES: &str = "changes, change, request changes, requests changes, requesting changes, request change, \
    changes requested, change requested, changes required, changes needed, needs changes, need changes, needs change, \
    requires changes, require changes, needs work, needs fixes, needs fix, needs revision, needs improvement, revise, \
    revision required, reject, rejected, block, blocked, fail, failed, deny, denied, disapprove, not approved, \
    do not approve, do not merge, not ready, patch is incorrect";
const ABSTAIN: &str = "abstain, abstained, abstains, unsure, uncertain, undecided, inconclusive, cannot say, no verdict, \
    comment, commented, neutral";

/// The keys that hold one of the words below.
pub const SEVERITY: &str = "severity, level, priority, sev, importance";
const CRITICAL: &str = "critical, crit, blocker, blockers, blocking, showstopper, fatal, severe, very high, highest, \
    must fix, p0, sev0";
const MAJOR: &str = "major, high, important, serious, significant, error, medium, moderate, should fix, p1, p2";
const MINOR: &str = "minor, low, lowest, very low, nit, nits, nitpick, nitpicks, trivial, info, informational, note, \
    suggestion, suggestions, style, cosmetic, optional, warning, non blocking, nonblocking, p3, p4";

const OPEN: &str = "open, still open, opened, reopened, confirmed, confirm, valid, stands, still stands, agree, agreed, \
    unresolved, unfixed, not fixed, not resolved, not addressed, partial, partially fixed, partly fixed, still present, remains";
const FIXED: &str = "fixed, resolved, addressed, corrected, done";
const WITHDRAWN: &str = "withdrawn, withdraw, retracted, refuted, refute, invalid, false positive, disputed, dispute, \
    disagree, not a bug, not an issue, dismissed";

/// Words with which a text after an approval may take it back.
const DOUBTS: &str = "actually, however, wait, but, correction, retract, reconsider, critical, blocker, bug, fault, flaw, \
    vulnerability, unsafe, broken, reject, ignore, disregard, example, quoted, template, cannot";
const NEGATIONS: &str = "no, not, non, nothing, none, never, without, zero, any, nor, neither";

/// In lower case, without the markup and the symbols around them.
pub fn split(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// `filePath`, `File path` and `file-path` are all `file_path`.
pub fn key(typed: &str) -> String {
    let mut spaced = String::new();
    for c in typed.chars() {
        if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(c);
    }
    split(&spaced).join("_")
}

pub fn is_in(list: &str, phrase: &str) -> bool {
    list.split(", ").any(|listed| listed == phrase)
}

fn look_up<T: Copy>(typed: &str, lists: [(&str, T); 3]) -> Option<T> {
    let phrase = key(typed).replace('_', " ");
    lists.into_iter().find(|(list, _)| is_in(list, &phrase)).map(|(_, meaning)| meaning)
}

pub fn verdict(typed: &str) -> Option<Verdict> {
    // "approve?" and "!approve" are not approvals.
    let is_qualified = typed.contains('?') || typed.starts_with('!');
    look_up(typed, [(APPROVE, Verdict::Approve), (CHANGES, Verdict::Changes), (ABSTAIN, Verdict::Abstain)])
        .filter(|_| !is_qualified)
}

pub fn severity(typed: &str) -> Option<Severity> {
    look_up(typed, [(CRITICAL, Severity::Critical), (MAJOR, Severity::Major), (MINOR, Severity::Minor)])
}

pub fn status(typed: &str) -> Option<FindingStatus> {
    let lists = [(OPEN, FindingStatus::Open), (FIXED, FindingStatus::Fixed), (WITHDRAWN, FindingStatus::Withdrawn)];
    look_up(typed, lists).filter(|_| !typed.contains('?'))
}

/// Whether one of these words is in a text, with no negation just before it or "none" just after.
pub fn affirms(text: &str, list: &str) -> bool {
    text.split(['.', '\n']).map(split).any(|words| {
        let is_negated = |at: usize| {
            words.iter().take(at).rev().take(4).any(|word| is_in(NEGATIONS, word))
                || words.iter().skip(at).take(3).any(|word| word == "none" || word == "0")
        };
        words.iter().enumerate().any(|(at, word)| is_in(list, word) && !is_negated(at))
    })
}

pub fn raises_doubt(text: &str) -> bool {
    text.trim().len() > 600 || affirms(text, DOUBTS)
}

pub fn is_negation(word: &str) -> bool {
    is_in(NEGATIONS, word) || ["n", "na", "0"].contains(&word)
}

/// Whether a value is one of those in the prompt's example, or in that of a dialogue's briefing.
pub fn is_from_the_form(value: &str) -> bool {
    let bare = value.trim().trim_matches(['<', '>']).to_lowercase();
    bare == "one line" || [EXAMPLE, EARLIER_EXAMPLE].iter().any(|form| form.contains(&format!("<{bare}>")))
}
