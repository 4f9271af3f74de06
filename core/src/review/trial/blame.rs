//! Follows the lines that a fix changed back through the history, to the commits that edited them.
//!
//! It only names suspects. A test decides which of them brought the bug.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::history::{Candidate, History};
use crate::base::patch::{self, Hunk};
use crate::base::refusal::{Doing, Result};
use crate::base::{limits, paths};
use crate::world::{Revision, World};

/// For each file of a fix.
const MOST_SUSPECTS: usize = 5;
/// A line inside a larger edit than this could have come from anywhere in it.
const LARGEST_EDIT: usize = 40;

/// Indexes of lines, from 0.
pub type Lines = BTreeSet<usize>;

pub struct Suspect<'h> {
    pub revision: &'h Revision,
    /// Whether it wrote those lines anew, and did not only edit them.
    pub wrote_them: bool,
}

pub struct Blamer<'h> {
    world: &'h dyn World,
    git: &'h str,
    history: &'h History,
    /// For each path, the commits that changed it, newest first.
    steps: BTreeMap<String, Rc<[Step]>>,
    /// By the ids of two versions. The fixes of one file all walk through the same ones.
    diffs: BTreeMap<[String; 2], Rc<[Hunk]>>,
}

struct Step {
    /// The commit's place among the revisions.
    index: usize,
    /// The file's ids. It had none before the commit that added it.
    before: Option<String>,
    after: String,
}

/// The lines that a fix replaced. Where it only added some, they are those on either side.
pub fn faulty_lines(fix: &[Hunk]) -> Lines {
    let mut lines = Lines::new();
    for Hunk { before, .. } in fix {
        if before.is_empty() {
            lines.extend(before.start.saturating_sub(1)..=before.start);
        }
        lines.extend(before.clone());
    }
    lines
}

/// Where some lines were before an edit: those that it left alone, and what stood in place of the rest.
pub fn trace_back(hunks: &[Hunk], lines: &Lines) -> (Lines, Lines) {
    let mut kept = Lines::new();
    let mut replaced = Lines::new();
    for &line in lines {
        let started = hunks.partition_point(|hunk| hunk.after.start <= line);
        match started.checked_sub(1).and_then(|last| hunks.get(last)) {
            Some(hunk) if line >= hunk.after.end => kept.extend([line - hunk.after.end + hunk.before.end]),
            Some(hunk) if hunk.before.len() <= LARGEST_EDIT => replaced.extend(hunk.before.clone()),
            Some(_) => {}
            None => kept.extend([line]),
        }
    }
    (kept, replaced)
}

/// An edit that only removes lines touches those on either side of the gap.
fn touches(hunk: &Hunk, lines: &Lines) -> bool {
    let Hunk { after, .. } = hunk;
    let mut within = if after.is_empty() { after.start.saturating_sub(1)..after.start + 1 } else { after.clone() };
    within.any(|line| lines.contains(&line))
}

impl<'h> Blamer<'h> {
    pub fn new(world: &'h dyn World, git: &'h str, history: &'h History) -> Self {
        Self { world, git, history, steps: BTreeMap::new(), diffs: BTreeMap::new() }
    }

    /// Newest first.
    pub fn suspects(&mut self, fix: &Candidate) -> Result<Vec<Suspect<'h>>> {
        let mut found = BTreeMap::new();
        for path in &fix.source {
            let steps = self.steps(path)?;
            let own = steps.iter().find(|step| step.index == fix.index);
            let Some(Step { before: Some(faulty), after: fixed, .. }) = own else { continue };
            let lines = faulty_lines(&self.diff(faulty, fixed)?);
            for (index, wrote_them) in self.follow(path.clone(), fix.index, faulty.clone(), lines)? {
                *found.entry(index).or_insert(true) &= wrote_them;
            }
        }
        let revisions = &self.history.revisions;
        let suspect = |(index, wrote_them)| Some(Suspect { revision: revisions.get::<usize>(index)?, wrote_them });
        Ok(found.into_iter().filter_map(suspect).collect())
    }

    /// The commits older than `newest` that touched these lines of this version, each with whether it wrote them anew.
    fn follow(
        &mut self,
        path: String,
        newest: usize,
        mut version: String,
        mut lines: Lines,
    ) -> Result<Vec<(usize, bool)>> {
        let mut found = Vec::new();
        for step in self.steps(&path)?.iter().filter(|step| step.index > newest) {
            // The two versions differ where the commit was on another branch. If that lacks the lines, it is passed over.
            let (there, _) = trace_back(&self.diff(&step.after, &version)?, &lines);
            if there.is_empty() {
                continue;
            }
            let Some(before) = &step.before else {
                match self.moved_from(step, &path) {
                    Some(old_path) => found.extend(self.follow(old_path, step.index, step.after.clone(), there)?),
                    None => found.push((step.index, true)),
                }
                break;
            };
            let hunks = self.diff(before, &step.after)?;
            let touching = Vec::from_iter(hunks.iter().filter(|hunk| touches(hunk, &there)));
            if !touching.is_empty() {
                found.push((step.index, touching.iter().all(|hunk| hunk.before.is_empty())));
            }
            if !touching.is_empty() || there.len() == lines.len() {
                let (kept, replaced) = trace_back(&hunks, &there);
                lines = &kept | &replaced;
                version.clone_from(before);
            }
            if lines.is_empty() || found.len() == MOST_SUSPECTS {
                break;
            }
        }
        Ok(found)
    }

    /// A file of the same name that the commit deleted.
    fn moved_from(&self, step: &Step, path: &str) -> Option<String> {
        let changes = self.history.revisions.get(step.index).map_or(&[][..], |revision| &revision.changes);
        let gone = changes.iter().find(|change| change.mode == 0 && paths::name(&change.path) == paths::name(path));
        gone.map(|change| change.path.clone())
    }

    fn steps(&mut self, path: &str) -> Result<Rc<[Step]>> {
        if let Some(known) = self.steps.get(path) {
            return Ok(Rc::clone(known));
        }
        let mut steps = Vec::new();
        let mut names = Vec::new();
        for (index, revision) in self.history.revisions.iter().enumerate() {
            if let Some(change) = revision.changes.iter().find(|change| change.path == path && change.mode != 0) {
                steps.push(Step { index, before: None, after: change.id.clone() });
                names.push(format!("{}^:{path}", revision.id));
            }
        }
        let earlier = self.world.objects(self.git, &names, 0).doing("read the history")?;
        for (step, object) in steps.iter_mut().zip(earlier) {
            step.before = object.map(|object| object.id);
        }
        Ok(Rc::clone(self.steps.entry(path.into()).or_insert(steps.into())))
    }

    fn diff(&mut self, before: &str, after: &str) -> Result<Rc<[Hunk]>> {
        if before == after {
            return Ok(Rc::default());
        }
        let ids = [before.to_owned(), after.to_owned()];
        if let Some(known) = self.diffs.get(&ids) {
            return Ok(Rc::clone(known));
        }
        // A pause of no length lets an interruption through.
        self.world.sleep(0)?;
        let blobs = self.world.objects(self.git, &ids, limits::MIB).doing("read the history")?;
        let text = |index: usize| {
            String::from_utf8_lossy(blobs.get(index).and_then(Option::as_ref).map_or(&[][..], |blob| &blob.bytes))
        };
        let hunks = patch::hunks(&text(0), &text(1));
        Ok(Rc::clone(self.diffs.entry(ids).or_insert(hunks.into())))
    }
}
