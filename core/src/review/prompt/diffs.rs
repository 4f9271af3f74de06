//! The index of a change. Under a protocol of the user's own, which has no parts, also which diffs its one prompt quotes.

use std::fmt::Write;

use crate::agents::Runtime;
use crate::api::{FileRole, display};
use crate::base::refusal::Result;
use crate::base::{paths, text};
use crate::dialogue::rules::definition::Subject;
use crate::dialogue::rules::definition::coverage::Parts;
use crate::dialogue::steps::prompt::Context;
use std::collections::{BTreeMap, BTreeSet};

/// How much of a change a prompt quotes.
pub const QUOTED_BYTES: usize = 100_000;

pub struct Diffs {
    /// One line for each file.
    pub index: String,
    pub quoted: String,
    pub has_files: bool,
}

/// The places of the diffs that a prompt for this runtime quotes.
pub fn quoted(runtime: &Runtime, parts: &[(FileRole, &str)]) -> BTreeSet<usize> {
    // Source comes first, and the smallest first, so that one large file crowds out no other.
    let mut order = Vec::from_iter(parts.iter().enumerate());
    order.sort_by_key(|(_, (kind, part))| (*kind != FileRole::Source, part.len()));
    let mut room = QUOTED_BYTES;
    let mut quoted = BTreeSet::new();
    for (number, (_, part)) in order {
        if part.len() < room && runtime.can_quote(part) {
            room -= part.len();
            quoted.insert(number);
        }
    }
    quoted
}

pub fn share(context: &Context<'_>, subject: &Subject, whole: &[u8]) -> Result<Diffs> {
    let parts: Vec<_> = subject.diffs(whole).map(|(file, part)| (file, String::from_utf8_lossy(part))).collect();
    let is_quoted =
        quoted(context.call.runtime, &Vec::from_iter(parts.iter().map(|(file, part)| (file.kind, &**part))));
    let has_files = is_quoted.len() < parts.len();
    let mut diffs = Diffs { index: String::new(), quoted: String::new(), has_files };
    for (number, (file, part)) in parts.iter().enumerate() {
        let _ = write!(diffs.index, "{}", text::harmless(&display::changed_file(file)));
        if let Some(unseen) = subject.not_shown.iter().find(|unseen| !file.shown && unseen.path == file.path) {
            let _ = write!(diffs.index, "; NOT SHOWN: {}", unseen.reason);
        }
        if is_quoted.contains(&number) {
            diffs.quoted += part;
        }
        if has_files {
            let name = file_name(number, &file.path);
            context.call.put_material(&name, part.as_bytes())?;
            let state = if is_quoted.contains(&number) { "quoted" } else { "NOT quoted, read" };
            let _ = write!(diffs.index, "; {state}: {} ({} bytes)", context.path(&name), part.len());
        }
        diffs.index.push('\n');
    }
    Ok(diffs)
}

/// One line for each file, with the parts that quote it.
pub fn index_of_parts(subject: &Subject, coverage: &Parts) -> String {
    let mut numbers = BTreeMap::<usize, BTreeSet<usize>>::new();
    for (number, part) in (1..).zip(&coverage.parts) {
        for piece in &part.pieces {
            numbers.entry(piece.file).or_default().insert(number);
        }
    }
    let mut index = String::new();
    for (place, file) in subject.change.iter().flat_map(|change| &change.files).enumerate() {
        index += &text::harmless(&display::changed_file(file));
        let unseen = subject.not_shown.iter().find(|unseen| !file.shown && unseen.path == file.path);
        match (unseen, numbers.get(&place)) {
            (Some(unseen), _) => index += &format!("; NOT SHOWN: {}", unseen.reason),
            (None, Some(numbers)) if coverage.parts.len() > 1 || coverage.earlier.is_some() => {
                index += &format!("; part {}", Vec::from_iter(numbers.iter().map(usize::to_string)).join(", "));
            }
            _ => {}
        }
        index.push('\n');
    }
    index
}

/// A name that any tool can take, whatever the file's own is.
fn file_name(number: usize, path: &str) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() || "._-".contains(c) { c } else { '_' };
    format!("diffs/{:04}-{}.diff", number + 1, String::from_iter(paths::name(path).chars().take(60).map(plain)))
}
