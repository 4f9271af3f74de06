//! `audit`: verifies each change on a first-parent line against the commit before it.

use std::collections::{BTreeMap, BTreeSet};

use super::{audit_page, verify};
use crate::api::{Audit, AuditRequest, AuditedChange, ObstacleKind};
use crate::base::commit::Commit;
use crate::base::refusal::{Code, Doing, Result};
use crate::base::text::secrets::Scanner;
use crate::base::{repository, text};
use crate::review::export::overwrite;
use crate::review::related::Shelf;
use crate::review::subject;
use crate::review::subject::change::range::{self, Range};
use crate::world::{Span, World, WriteMode};

const MOST_COMMITS: usize = 100_000;

pub fn audit(world: &dyn World, request: &AuditRequest) -> Result<Audit> {
    let repository = repository::current(world)?;
    if let Some(output) = &request.html {
        overwrite::check(world, output).map_err(|refusal| refusal.hint("Choose another name."))?;
    }
    let typed = request.range.trim();
    let (Some(older), Some(newer)) = range::ends(Some(typed), None)? else {
        return Err(Code::BadRequest
            .refuse(format!("{typed:?} is no range"))
            .hint("Write OLDER..NEWER, as in v1.0..main."));
    };
    let [older, newer] = [subject::resolve(world, &repository, older)?, subject::resolve(world, &repository, newer)?];
    let ids = world
        .between(repository.home(), Some(&older), &newer)
        .map_err(|fault| range::unrelated(fault, &older))?
        .commits;
    match ids.len() {
        0 => {
            return Err(Code::UnknownRevision
                .refuse(format!("{typed} holds no commit"))
                .hint("A range is written OLDER..NEWER."));
        }
        1..=MOST_COMMITS => {}
        _ => return Err(Code::TooLarge.refuse(format!("{typed} is over the limit of {MOST_COMMITS} commits"))),
    }
    let line = first_parents(Commit::read_all(world, repository.home(), &ids)?, &newer);
    let mut shelf = Shelf::open(world, repository)?;
    shelf.unbury()?;
    let auditor =
        Auditor { lengths: lengths(&shelf), shelf: &shelf, allowed_signers: request.allowed_signers.as_deref() };
    let mut changes = Vec::new();
    let mut rest = line.as_slice();
    while !rest.is_empty() {
        world.sleep(0)?;
        let change = auditor.first_change(rest)?;
        rest = rest.get(change.commits.len()..).unwrap_or_default();
        changes.push(change);
    }
    let audit = Audit { ok: changes.iter().all(|change| change.ok), changes };
    if let Some(output) = &request.html {
        let page = Scanner::new(world, []).pass_masked(&text::harmless(&audit_page::render(typed, &newer, &audit)));
        let path = world.real_path(&world.absolute(output))?;
        world.write_passed(&path, &page, WriteMode::Replace).doing(format_args!("write {path}"))?;
    }
    Ok(audit)
}

/// Oldest first.
fn first_parents(commits: Vec<Commit>, tip: &str) -> Vec<Commit> {
    let mut by_id = BTreeMap::from_iter(commits.into_iter().map(|commit| (commit.id.clone(), commit)));
    let mut line = Vec::new();
    let mut next = by_id.remove(tip);
    while let Some(commit) = next {
        next = commit.parents.first().and_then(|parent| by_id.remove(parent));
        line.push(commit);
    }
    line.reverse();
    line
}

/// By the time that a reviewed change's first commit was written, which a rebase keeps: how many commits it may now be.
fn lengths(shelf: &Shelf<'_>) -> BTreeMap<u64, BTreeSet<usize>> {
    let mut lengths = BTreeMap::<u64, BTreeSet<usize>>::new();
    for change in shelf.cards.iter().filter_map(|card| card.outline.change()) {
        let count = change.commits.len();
        if let Some(written) = change.commits.first().and_then(|first| first.authored_at) {
            lengths.entry(written).or_default().extend([count, count + usize::from(change.uncommitted)]);
        }
    }
    lengths
}

struct Auditor<'a> {
    shelf: &'a Shelf<'a>,
    allowed_signers: Option<&'a str>,
    lengths: BTreeMap<u64, BTreeSet<usize>>,
}

impl Auditor<'_> {
    /// The run at the start of `line` that is approved; else the longest that was reviewed; else its first commit alone.
    fn first_change(&self, line: &[Commit]) -> Result<AuditedChange> {
        let written = line.first().and_then(|first| first.authored_at);
        let mut lengths = written.and_then(|at| self.lengths.get(&at)).cloned().unwrap_or_default();
        lengths.insert(1);
        let mut fallback = None;
        for run in lengths.iter().rev().filter_map(|length| line.get(..*length)) {
            let (change, is_reviewed) = self.judge(run)?;
            if change.ok {
                return Ok(change);
            }
            if fallback.is_none() && (is_reviewed || run.len() == 1) {
                fallback = Some(change);
            }
        }
        fallback.ok_or_else(|| Code::Internal.refuse("an audit came to the end of its line"))
    }

    /// Also gives whether some review is of exactly this run.
    fn judge(&self, run: &[Commit]) -> Result<(AuditedChange, bool)> {
        let Shelf { world, ref repository, .. } = *self.shelf;
        let git = repository.home();
        let last = run.last().cloned().unwrap_or_default();
        let mut change = AuditedChange {
            commits: run.iter().map(|commit| commit.id.clone()).collect(),
            subject: text::excerpt(last.message.trim().lines().next().unwrap_or_default(), 200),
            ok: false,
            reviews: Vec::new(),
            signers: Vec::new(),
            problems: Vec::new(),
        };
        let Some(base) = run.first().and_then(|first| first.parents.first()) else {
            change.problems.push("it is a first commit, with no base that could have a policy".into());
            return Ok((change, false));
        };
        let trees =
            world.objects(git, &[base, &last.id].map(|id| format!("{id}^{{tree}}")), 0).doing("read from Git")?;
        if run.len() == 1 && matches!(trees.as_slice(), [Some(before), Some(after)] if before.id == after.id) {
            return Ok((AuditedChange { ok: true, ..change }, false));
        }
        let mut commits = change.commits.clone();
        if run.iter().any(|commit| commit.parents.len() > 1) {
            commits = world.between(git, Some(base), &last.id).doing("list a merge's commits")?.commits;
        }
        let range = Range {
            base_name: crate::api::display::short(base).into(),
            base_tip: Some(base.clone()),
            span: Span { base: Some(base.clone()), commits, upstream: None, is_tangled: false },
            head: last.id,
            branch: None,
            is_working: false,
            is_staged: false,
            warning: None,
        };
        let verified = match verify::of_range(self.shelf, &range, self.allowed_signers) {
            Err(refusal)
                if [Code::InvalidSigners, Code::InvalidSettings, Code::FileNotFound]
                    .into_iter()
                    .any(|code| refusal.is(code)) =>
            {
                change.problems.push(format!("its base has no policy to hold it to: {}", refusal.message));
                return Ok((change, false));
            }
            verified => verified?,
        };
        let is_reviewed = verified
            .assessment
            .obstacles
            .iter()
            .all(|one| !matches!(one.kind, ObstacleKind::NoReview | ObstacleKind::Incomparable));
        change.ok = verified.ok;
        change.reviews = if verified.stack.is_empty() { Vec::from_iter(verified.dialogue) } else { verified.stack };
        change.signers = verified.signers;
        change.problems = verified.errors.into_iter().map(|error| error.message).collect();
        Ok((change, is_reviewed))
    }
}
