//! Which commits a change runs between, and what their authors say of it.

use crate::api::ReviewedCommit;
use crate::base::commit::Commit;
use crate::base::refusal::{Code, Doing, Refusal, Result};
use crate::base::repository;
use crate::base::text;
use crate::base::text::secrets::Scanner;
use crate::review::subject;
use crate::review::subject::{Gathered, masking};
use crate::world::{Fault, FaultKind, Repository, Span, World};

/// Git's id for a tree with nothing in it, with SHA-1 and with SHA-256.
const EMPTY_TREES: [&str; 2] =
    ["4b825dc642cb6eb9a060e54bf8d69288fbee4904", "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321"];
/// The characters of a commit's message that are kept.
const LONGEST_MESSAGE: usize = 4000;
/// Of more commits than this, only each message's first line is kept.
const MOST_MESSAGES: usize = 100;

#[derive(Clone)]
pub struct Range {
    pub base_name: String,
    /// The commit that `base_name` names. `None` stands for the time before the first commit.
    pub base_tip: Option<String>,
    pub head: String,
    pub branch: Option<String>,
    /// Whether the working tree's edits are part of the change.
    pub is_working: bool,
    /// Whether only those in the index are.
    pub is_staged: bool,
    /// Whether the base is a lower branch of a stack. `base_tip` is then that of the default branch.
    pub is_stacked: bool,
    pub span: Span,
    pub warning: Option<String>,
}

impl Range {
    /// From where `head` left `base`, up to `head` or else the working tree.
    pub fn of(world: &dyn World, repository: &Repository, base: &str, head: Option<&str>) -> Result<Self> {
        let git = repository.home();
        [base].into_iter().chain(head).try_for_each(|name| check_unambiguous(world, git, name))?;
        let base_tip = base_tip(world, repository, base)?;
        let head_id = subject::resolve(world, repository, head.unwrap_or("HEAD"))?;
        let span =
            world.between(git, base_tip.as_ref().map(|_| base), &head_id).map_err(|fault| unrelated(fault, base))?;
        let branch = match head.filter(|head| *head != "HEAD") {
            Some(head) => is_branch(world, git, head)?.then(|| head.into()),
            None => repository::current_branch(world, repository)?,
        };
        let is_working = head.is_none() && repository.root.is_some();
        let range = Self {
            base_name: base.into(),
            base_tip,
            head: head_id,
            branch,
            is_working,
            is_staged: false,
            is_stacked: false,
            span,
            warning: None,
        };
        range.narrowed(world, repository)
    }

    /// No change at all: only a revision to read rules from.
    pub fn at(world: &dyn World, repository: &Repository, base: &str) -> Result<Self> {
        check_unambiguous(world, repository.home(), base)?;
        let head = subject::resolve(world, repository, base)?;
        let span = Span { base: Some(head.clone()), commits: Vec::new(), upstream: None, is_tangled: false };
        Ok(Self {
            base_name: base.into(),
            base_tip: Some(head.clone()),
            head,
            branch: None,
            is_working: false,
            is_staged: false,
            is_stacked: false,
            span,
            warning: None,
        })
    }

    /// What the project's rules and defaults are read from, so that a change cannot choose its own.
    pub fn trusted(&self) -> &str {
        self.base_tip.as_deref().unwrap_or(self.empty_tree())
    }

    pub fn empty_tree(&self) -> &'static str {
        let [sha1, sha256] = EMPTY_TREES;
        if self.head.len() == sha1.len() { sha1 } else { sha256 }
    }

    /// Leaves out the commits that the base's upstream already has, if the base is merely behind it.
    fn narrowed(mut self, world: &dyn World, repository: &Repository) -> Result<Self> {
        let span = &self.span;
        let Some(upstream) = &span.upstream else { return Ok(self) };
        // A release branch that follows main is no stale copy of it.
        if !upstream.ends_with(&format!("/{}", self.base_name)) {
            return Ok(self);
        }
        let Ok(newer) = world.between(repository.home(), Some(upstream), &self.head) else { return Ok(self) };
        let ours = std::collections::BTreeSet::from_iter(&span.commits);
        let theirs = newer.commits.iter().collect();
        let merged = ours.difference(&theirs).count();
        if merged == 0 {
            return Ok(self);
        }
        let base = &self.base_name;
        let commits = text::count(merged, "commit");
        if theirs.is_empty() || !theirs.is_subset(&ours) {
            self.warning = Some(format!("{base} is behind {upstream}, which already has {commits} of this change"));
            return Ok(self);
        }
        let warning =
            format!("{base} is behind {upstream}, so the change is taken from there, less {commits} that it has");
        let base_tip = Some(subject::resolve(world, repository, upstream)?);
        Ok(Self { base_name: upstream.clone(), base_tip, span: newer, warning: Some(warning), ..self })
    }
}

/// The base of a change, if one is named, and the revision to take it from.
pub fn ends<'a>(diff: Option<&'a str>, branch: Option<&'a str>) -> Result<(Option<&'a str>, Option<&'a str>)> {
    match diff.and_then(|diff| diff.split_once("...").or(diff.split_once(".."))) {
        Some(_) if branch.is_some() => Err(Code::BadRequest.refuse("the range already names the branch to review")),
        Some((base, head)) => Ok((Some(base), Some(if head.is_empty() { "HEAD" } else { head }))),
        None => Ok((diff, branch)),
    }
}

pub fn unrelated(fault: Fault, base: &str) -> Refusal {
    match fault.kind {
        FaultKind::NotFound => Code::UnknownRevision
            .refuse(format!("{base} shares no history with the change"))
            .hint("In a shallow clone: git fetch --unshallow"),
        _ => fault.doing("work out the change"),
    }
}

/// Git lets a tag win over a branch of the same name, and whoever can push may make a tag.
fn check_unambiguous(world: &dyn World, git: &str, name: &str) -> Result<()> {
    let meanings = ["tags", "heads", "remotes"].map(|folder| format!("refs/{folder}/{name}^{{commit}}"));
    let is_plain = !name.contains(['@', '^', '~', ':']) && !name.contains(char::is_whitespace);
    let found = if is_plain { world.objects(git, &meanings, 0).doing("read from Git")? } else { Vec::new() };
    if std::collections::BTreeSet::from_iter(found.into_iter().flatten().map(|commit| commit.id)).len() < 2 {
        return Ok(());
    }
    let refusal =
        Code::UnknownRevision.refuse(format!("{name} is ambiguous: a tag or a branch of that name hides another"));
    Err(refusal.hint(format!("Give its full name, such as refs/heads/{name} or refs/remotes/{name}.")))
}

/// `None` for the empty tree, and for the parent of a first commit.
fn base_tip(world: &dyn World, repository: &Repository, base: &str) -> Result<Option<String>> {
    let unknown = match subject::resolve(world, repository, base) {
        Ok(commit) => return Ok(Some(commit)),
        Err(unknown) => unknown,
    };
    if base.len() >= 7 && EMPTY_TREES.iter().any(|id| id.starts_with(base)) {
        return Ok(None);
    }
    let Some(child) = ["^", "~", "^1", "~1"].iter().find_map(|end| base.strip_suffix(end)) else { return Err(unknown) };
    match Commit::read_all(world, repository.home(), &[format!("{child}^{{commit}}")])?.pop() {
        None => Err(unknown),
        Some(commit) if commit.parents.is_empty() => Ok(None),
        // A shallow clone's oldest commit still names its parent.
        Some(_) => Err(unknown.hint("This clone is shallow. Deepen it with: git fetch --deepen 1")),
    }
}

fn is_branch(world: &dyn World, git: &str, name: &str) -> Result<bool> {
    let full = ["refs/heads", "refs/remotes"].map(|folder| format!("{folder}/{name}"));
    Ok(world.references(git, &full).doing("list branches")?.iter().any(|branch| full.contains(&branch.name)))
}

pub fn commits(
    world: &dyn World,
    git: &str,
    scanner: &Scanner,
    ids: &[String],
    gathered: &mut Gathered,
) -> Result<Vec<ReviewedCommit>> {
    let mut commits = Vec::new();
    for Commit { id, authored_at, message, .. } in Commit::read_all(world, git, ids)? {
        let written = text::harmless(message.trim());
        let masked = masking::masked(scanner, &written);
        if masked.is_some() {
            gathered.remark(masking::MASKED, &format!("the message of {}", crate::api::display::short(&id)))
        }
        let message = masked.unwrap_or(written);
        let message = match message.char_indices().nth(LONGEST_MESSAGE) {
            _ if ids.len() > MOST_MESSAGES => text::excerpt(message.lines().next().unwrap_or_default(), 200),
            Some((end, _)) => format!("{}…", message.split_at(end).0),
            None => message,
        };
        gathered.note_blocks(&message);
        commits.push(ReviewedCommit { id, message, authored_at });
    }
    Ok(commits)
}
