//! `audit`: verifies each change on a first-parent line against the commit before it.

use std::collections::{BTreeMap, BTreeSet};

use super::{audit_page, verify};
use crate::api::{Audit, AuditRequest, AuditedChange, ObstacleKind, display};
use crate::base::commit::Commit;
use crate::base::refusal::{Code, Doing, Result};
use crate::base::text::secrets::Scanner;
use crate::base::{repository, text};
use crate::review::overwrite;
use crate::review::related::Shelf;
use crate::review::subject::change::range::{self, Range};
use crate::review::subject::{self, merges};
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
    let commits = Commit::read_all(world, repository.home(), &ids)?;
    let descendants = descendants(&commits, &older);
    let line = first_parents(commits, &newer);
    let mut shelf = Shelf::open(world, repository)?;
    shelf.unbury()?;
    let auditor =
        Auditor { longest: longest(&shelf), shelf: &shelf, allowed_signers: request.allowed_signers.as_deref() };
    // If a merge brought OLDER in from the side, the line starts before it, under a policy that OLDER may have ended.
    let is_straight = line.first().is_some_and(|first| first.parents.first() == Some(&older));
    let join = line.iter().position(|commit| descendants.contains(&commit.id)).filter(|_| !is_straight);
    let mut changes = Vec::new();
    let mut done = 0;
    while let Some(rest) = line.get(done..).filter(|rest| !rest.is_empty()) {
        world.sleep(0)?;
        let mut change = auditor.first_change(rest)?;
        let (run, _) = rest.split_at(change.commits.len());
        if let Some(join) = join.filter(|join| done <= *join && change.ok) {
            change.problems = auditor.problems_beside(&older, run, run.get(join - done))?;
            change.ok = change.problems.is_empty();
        }
        done += run.len();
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

/// `commits` has parents first.
fn descendants(commits: &[Commit], ancestor: &str) -> BTreeSet<String> {
    let mut found = BTreeSet::from([ancestor.to_owned()]);
    for commit in commits {
        if commit.parents.iter().any(|parent| found.contains(parent)) {
            found.insert(commit.id.clone());
        }
    }
    found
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

/// By the time that a reviewed change's first commit was written, which a rebase keeps: the most commits that it may now be.
fn longest(shelf: &Shelf<'_>) -> BTreeMap<u64, usize> {
    let mut longest = BTreeMap::<u64, usize>::new();
    for change in shelf.cards.iter().filter_map(|card| card.outline.change()) {
        if let Some(written) = change.commits.first().and_then(|first| first.authored_at) {
            let most = longest.entry(written).or_default();
            *most = (*most).max(change.commits.len() + usize::from(change.uncommitted));
        }
    }
    longest
}

/// What the records say of exactly one run of commits.
#[derive(PartialEq)]
enum Seen {
    Never,
    Reviewed,
    Rejected,
}

struct Auditor<'a> {
    shelf: &'a Shelf<'a>,
    allowed_signers: Option<&'a str>,
    longest: BTreeMap<u64, usize>,
}

impl Auditor<'_> {
    /// The longest run at the start of `line` that is approved or rejected; else the longest that was reviewed; else one commit.
    fn first_change(&self, line: &[Commit]) -> Result<AuditedChange> {
        let first = line.first().cloned().unwrap_or_default();
        let longest = first.authored_at.and_then(|at| self.longest.get(&at)).copied().unwrap_or(1);
        let mut fallback = None;
        for run in (1..=longest).rev().filter_map(|length| line.get(..length)) {
            let (change, seen) = self.judge(run, first.parents.first(), None)?;
            // The pieces of a stack may have landed one by one, so each is held to the policy that stood before it.
            if run.len() > 1 && change.reviews.len() > 1 {
                continue;
            }
            if change.ok || seen == Seen::Rejected {
                return Ok(change);
            }
            if fallback.is_none() && (seen == Seen::Reviewed || run.len() == 1) {
                fallback = Some(change);
            }
        }
        fallback.ok_or_else(|| Code::Internal.refuse("an audit came to the end of its line"))
    }

    /// For a run that was made beside `older`, and not after it. `join` is the merge that brings the two together, if it has that.
    fn problems_beside(&self, older: &String, run: &[Commit], join: Option<&Commit>) -> Result<Vec<String>> {
        let Shelf { world, ref repository, .. } = *self.shelf;
        let base = run.first().and_then(|first| first.parents.first());
        let mut problems = self.judge(run, base, Some(older))?.0.problems;
        // A merge that drops what it should bring looks like no change at all from its first parent.
        if let Some(join) = join
            && !merges::only_joins(world, repository.home(), join)?
        {
            problems.extend(self.judge(std::slice::from_ref(join), Some(older), None)?.0.problems);
        }
        let older = display::short(older);
        Ok(problems
            .iter()
            .map(|problem| format!("held to {older}, which is merged in from the side: {problem}"))
            .collect())
    }

    /// By the policy and the signers of `trusted`, or else of the base.
    fn judge(&self, run: &[Commit], base: Option<&String>, trusted: Option<&String>) -> Result<(AuditedChange, Seen)> {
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
        let Some(base) = base else {
            change.problems.push("it is a first commit, with no base that could have a policy".into());
            return Ok((change, Seen::Never));
        };
        let trees =
            world.objects(git, &[base, &last.id].map(|id| format!("{id}^{{tree}}")), 0).doing("read from Git")?;
        if run.len() == 1 && matches!(trees.as_slice(), [Some(before), Some(after)] if before.id == after.id) {
            return Ok((AuditedChange { ok: true, ..change }, Seen::Never));
        }
        let mut commits = change.commits.clone();
        if run.iter().any(|commit| commit.parents.len() > 1) {
            commits = world.between(git, Some(base), &last.id).doing("list a merge's commits")?.commits;
        }
        let range = Range {
            base_name: display::short(base).into(),
            base_tip: Some(trusted.unwrap_or(base).clone()),
            span: Span { base: Some(base.clone()), commits, upstream: None, is_tangled: false },
            head: last.id,
            branch: None,
            is_working: false,
            is_staged: false,
            is_stacked: false,
            warning: None,
        };
        let verified = match verify::of_range(self.shelf, &range, self.allowed_signers) {
            Err(refusal)
                if [Code::InvalidSigners, Code::InvalidSettings, Code::FileNotFound]
                    .into_iter()
                    .any(|code| refusal.is(code)) =>
            {
                change.problems.push(format!("its base has no policy to hold it to: {}", refusal.message));
                return Ok((change, Seen::Never));
            }
            verified => verified?,
        };
        let is_reviewed = verified
            .assessment
            .obstacles
            .iter()
            .all(|one| !matches!(one.kind, ObstacleKind::NoReview | ObstacleKind::Incomparable));
        let seen = match (verify::is_rejected(&verified.assessment), is_reviewed) {
            (true, _) => Seen::Rejected,
            (false, true) => Seen::Reviewed,
            (false, false) => Seen::Never,
        };
        change.ok = verified.ok;
        change.reviews = if verified.stack.is_empty() { Vec::from_iter(verified.dialogue) } else { verified.stack };
        change.signers = verified.signers;
        change.problems = verified.errors.into_iter().map(|error| error.message).collect();
        if !change.ok && change.problems.is_empty() {
            change.problems.push(verified.assessment.words);
        }
        Ok((change, seen))
    }
}
