//! Which bytes of a change's diff are quoted in which part. It is frozen, so that a reader can tell what each seat saw.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Definition, Subject};
use crate::api::ReviewedChange;
use crate::base::digest;
use crate::base::refusal::{Code, Result};

/// The feature `coverage`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Parts {
    /// A turn names one by its number, from 1.
    pub parts: Vec<Part>,
    /// The lines that the whole diff adds or removes.
    pub lines: u64,
    /// About how many bytes a prompt has besides its part.
    pub around_bytes: u64,
    /// The review in which the same seats were quoted all that no part here holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub earlier: Option<Earlier>,
    /// Why there is no `earlier`, although the change has been reviewed before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub afresh: Option<String>,
}

/// What one prompt quotes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Part {
    pub pieces: Vec<Piece>,
    /// Of its text. The evidence of each turn that had it must give the same.
    pub sha256: String,
    pub bytes: u64,
    /// The added and removed lines that start in it.
    pub lines: u64,
}

/// A stretch of one file's diff.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Piece {
    /// The file's place in the change's list, from 0.
    pub file: usize,
    /// In bytes of that file's diff. The byte at `to` is the first that it lacks.
    pub from: usize,
    pub to: usize,
    /// If it starts inside a hunk: the number of its first line, before and after the change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resumes_at: Option<[u64; 2]>,
}

/// An earlier review that a review adds to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Earlier {
    pub dialogue: String,
    pub definition_digest: String,
    /// The added and removed lines that are left to it.
    pub lines: u64,
    /// A policy holds for those lines too, and the clone that merges may never get that record.
    #[serde(default, skip_serializing_if = "Readers::is_unknown")]
    pub readers: Readers,
}

/// Who answered in the earlier review, and in each that it adds to in turn.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Readers {
    /// By a seat's id.
    pub models: BTreeMap<String, BTreeSet<String>>,
    /// Whether this held in all those reviews, as with the next two.
    pub distinct_models: bool,
    pub served: bool,
    pub confined: bool,
}

impl Readers {
    pub fn is_unknown(&self) -> bool {
        self.models.is_empty()
    }
}

impl Definition {
    /// `None` unless some of its change is left to an earlier review.
    pub fn earlier_readers(&self) -> Option<&Readers> {
        Some(&self.coverage.as_ref()?.earlier.as_ref()?.readers)
    }
}

/// The length of what stands before the first hunk of one file's diff.
pub fn header_length(diff: &[u8]) -> usize {
    memchr::memmem::find(diff, b"\n@@ ").map_or(diff.len(), |line_feed| line_feed + 1)
}

impl Part {
    /// What a prompt quotes. `diffs` has each file's. Records replay through this, so its form must not change.
    pub fn text(&self, diffs: &[&[u8]]) -> Vec<u8> {
        let mut text = Vec::new();
        let mut last_file = None;
        for piece in &self.pieces {
            let diff = diffs.get(piece.file).copied().unwrap_or_default();
            if piece.from > 0 && last_file != Some(piece.file) {
                text.extend(diff.iter().take(header_length(diff)));
            }
            if let Some([old, new]) = piece.resumes_at {
                let starts_a_line = diff.get(piece.from.saturating_sub(1)) == Some(&b'\n');
                let what = if starts_a_line { "a hunk" } else { "a line" };
                text.extend(format!("@@ -{old} +{new} @@ (from the middle of {what})\n").bytes());
            }
            text.extend_from_slice(diff.get(piece.from..piece.to).unwrap_or_default());
            if !text.ends_with(b"\n") {
                text.push(b'\n');
            }
            last_file = Some(piece.file);
        }
        text
    }
}

impl Parts {
    /// By its number.
    pub fn part(&self, number: usize) -> Option<&Part> {
        self.parts.get(number.checked_sub(1)?)
    }

    /// Refuses unless each part's digest is that of its pieces of `whole`, which is the change's diff.
    pub fn check(&self, subject: &Subject, whole: &[u8]) -> Result<()> {
        let diffs = Vec::from_iter(subject.diffs(whole).map(|(_, diff)| diff));
        for (number, part) in (1..).zip(&self.parts) {
            // The size comes first, so that pieces which repeat one another cannot make a text of any length.
            let length: u64 = part.pieces.iter().map(|piece| piece.to.saturating_sub(piece.from) as u64).sum();
            let is_there =
                |piece: &Piece| diffs.get(piece.file).is_some_and(|diff| diff.get(piece.from..piece.to).is_some());
            let fits = length <= whole.len() as u64 && part.pieces.iter().all(is_there);
            if !fits || digest::sha256(part.text(&diffs)) != part.sha256 {
                return Err(
                    Code::DigestMismatch.refuse(format!("part {number} is not what its pieces of the diff give"))
                );
            }
        }
        Ok(())
    }

    /// The paths of the shown files of which some byte is in no part, and is not left to an earlier review.
    pub fn gaps<'c>(&self, change: &'c ReviewedChange) -> Vec<&'c String> {
        if self.earlier.is_some() {
            return Vec::new();
        }
        let mut pieces = Vec::from_iter(self.parts.iter().flat_map(|part| &part.pieces));
        pieces.sort_by_key(|piece| piece.from);
        let mut reached = BTreeMap::<usize, usize>::new();
        for piece in pieces {
            let end = reached.entry(piece.file).or_default();
            if piece.from <= *end {
                *end = piece.to.max(*end);
            }
        }
        let mut gaps = Vec::new();
        for (number, file) in change.files.iter().enumerate() {
            if file.shown && (reached.get(&number).copied().unwrap_or_default() as u64) < file.diff_bytes {
                gaps.push(&file.path);
            }
        }
        gaps
    }
}
