//! Whether code has changed where a seat points when it calls a finding fixed.

use super::edits::{Edit, Edits};
use crate::api::{Account, Finding};
use crate::base::paths;

/// A fix seldom lands on the very line that was reported, and models miscount lines.
const NEAR: u64 = 20;

/// The edits that it points at, if there are any. It points with its account's place, with a path in its reason, or else at the finding.
pub fn fix(account: &Account, finding: &Finding, edits: &Edits) -> Option<Edits> {
    let is_named = |path: &str, typed: &str| path == typed || path.ends_with(&format!("/{typed}"));
    let typed = account.file.as_deref().map(paths::normalize);
    let why = account.why.as_deref().unwrap_or_default();
    let words = Vec::from_iter(
        why.split(|c: char| c.is_whitespace() || "`'\"(),;:#".contains(c)).map(|word| word.trim_end_matches('.')),
    );
    let mut pointed_at = Edits::new();
    for (path, all) in edits {
        let is_own = finding.file.as_ref().is_none_or(|own| own == path);
        let is_pointed_to = match &typed {
            Some(typed) => is_named(path, typed),
            None => words.iter().any(|word| word.contains(['.', '/']) && is_named(path, word)),
        };
        let is_meant = |edit: &&Edit| {
            let is_at_pointer = match account.line {
                Some(line) if typed.is_some() => is_near(edit, line, None),
                // A seat that names only the finding's own file points at the finding.
                _ => !is_own,
            };
            let is_at_finding = finding.line.is_none_or(|line| is_near(edit, line, finding.end_line));
            (is_pointed_to && is_at_pointer) || (is_own && is_at_finding && (is_pointed_to || typed.is_none()))
        };
        let meant = Vec::from_iter(all.iter().filter(is_meant).cloned());
        if !meant.is_empty() {
            pointed_at.insert(path.clone(), meant);
        }
    }
    (!pointed_at.is_empty()).then_some(pointed_at)
}

fn is_near(edit: &Edit, line: u64, end_line: Option<u64>) -> bool {
    edit.touches([line.saturating_sub(NEAR), end_line.unwrap_or(line).max(line).saturating_add(NEAR)])
}
