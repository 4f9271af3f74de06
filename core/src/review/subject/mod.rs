//! Gathers what is to be reviewed, from the working tree or a commit, and changes neither.

pub mod assets;
pub mod change;
mod context;
pub mod copy;
pub mod drift;
pub mod edits;
pub mod files;
pub mod filters;
pub mod gather;
pub mod listing;
pub mod masking;
pub mod merges;
pub mod outside;
pub mod places;
pub mod rules;
pub mod sameness;
pub mod source;
mod transplant;

use std::collections::BTreeMap;

use crate::api::{NotShown, SubjectFile};
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::{digest, limits, paths, text};
use crate::dialogue::rules::definition::Subject;
use crate::dialogue::steps::init::SubjectFiles;
use crate::findings::reply;
use crate::world::{Repository, Version, World};

/// A larger file of a change or a folder is named, and not shown.
pub const LARGEST_FILE: u64 = 8 * limits::MIB;

/// How many files one warning names.
const MOST_NAMED: usize = 200;

#[derive(Default)]
pub struct Gathered {
    pub subject: Subject,
    pub contents: BTreeMap<String, Vec<u8>>,
    /// Untracked files that a change leaves out.
    pub untracked: Vec<String>,
    /// Each remark, with the files that it is about.
    remarks: BTreeMap<String, Vec<String>>,
}

impl Gathered {
    pub fn add(&mut self, path: String, bytes: Vec<u8>) {
        if !self.contents.contains_key(&path) {
            let file = SubjectFile { path: path.clone(), sha256: digest::sha256(&bytes), bytes: bytes.len() as u64 };
            self.subject.files.push(file);
            self.contents.insert(path, bytes);
        }
    }

    /// Names a file that no reviewer is shown. `content` reads it, up to [`assets::LARGEST`].
    pub fn withhold(&mut self, path: &str, mode: u32, reason: &str, content: impl FnOnce() -> Option<Vec<u8>>) {
        let asset = assets::has_its_name(path, mode) && content().is_some_and(|bytes| assets::is_media(&bytes));
        self.subject.not_shown.push(NotShown { path: path.into(), reason: reason.into(), asset });
    }

    /// Adds a file to the one warning that begins with `remark`.
    pub fn remark(&mut self, remark: &str, path: &str) {
        self.remarks.entry(remark.into()).or_default().push(path.replace(text::is_line_break, "\u{fffd}"));
    }

    /// Notes the verdict blocks in a text that reviewers are given, so that none can pass for a reviewer's own.
    pub fn note_blocks(&mut self, text: &str) {
        self.subject.verdict_blocks.extend(reply::fingerprints(text));
    }

    /// Puts its lists in their final order.
    pub fn finish(mut self) -> SubjectFiles {
        for (remark, mut paths) in std::mem::take(&mut self.remarks) {
            paths.sort();
            paths.dedup();
            self.subject.warnings.push(format!("{remark}: {}", text::some_of(&paths, MOST_NAMED)));
        }
        self.subject.not_shown.sort_by(|one, other| one.path.cmp(&other.path));
        self.subject.verdict_blocks.sort();
        self.subject.verdict_blocks.dedup();
        SubjectFiles { subject: self.subject, contents: self.contents }
    }
}

impl Version {
    /// As a record names it.
    pub(crate) fn label(&self) -> String {
        format!("{:06o} {}", self.mode, self.id)
    }
}

pub fn too_large() -> Refusal {
    limits::too_large("the subject", limits::SUBJECT)
        .hint("Name fewer files. Reviewers can read the rest of the project anyway.")
}

pub fn resolve(world: &dyn World, repository: &Repository, revision: &str) -> Result<String> {
    let found = if revision.trim().is_empty() { None } else { world.commit_id(repository.home(), revision)? };
    found.ok_or_else(|| {
        Code::UnknownRevision
            .refuse(format!("{revision:?} is not a commit of this repository"))
            .hint("If it is on a remote, fetch it first.")
    })
}

/// A path as the user typed it, from the repository's root. A link is followed only while it stays inside.
pub fn inside(world: &dyn World, repository: &Repository, from: &str, typed: &str) -> Result<String> {
    let Some(root) = &repository.root else { return Ok(paths::normalize(typed)) };
    let real = world.real_path(&paths::join(from, typed))?;
    let path = paths::under(root, &real).filter(|path| path.is_empty() || paths::is_contained(path));
    path.map(String::from).ok_or_else(|| {
        Code::InvalidSubject
            .refuse(format!("{typed} lies outside this repository's files, or is a link that leads out"))
            .hint("To review a file from elsewhere, name it by its own path, with no --diff or --branch.")
    })
}
