//! Where kept fixes go: first to a side branch, so that a kill loses none, and from there to the user's own.

use super::edit::Edit;
use crate::api::display::short;
use crate::base::commit::Commit;
use crate::base::refusal::{Code, Doing, Result};
use crate::base::text::secrets::Scanner;
use crate::base::{repository, text};
use crate::world::{Repository, World};

const TRAILER: &str = "Onrecord-Finding: ";

pub struct Branch<'a> {
    world: &'a dyn World,
    repository: &'a Repository,
    /// The user's, and the commit that it is at. A detached `HEAD` has no name.
    name: Option<String>,
    at: String,
    /// The same review and the same commit give the same name, by which a later run finds what this one kept.
    pub side: String,
    pub tip: String,
}

impl<'a> Branch<'a> {
    pub fn open(world: &'a dyn World, repository: &'a Repository, review: &str) -> Result<Self> {
        let git = repository.home();
        let at = world
            .commit_id(git, "HEAD")?
            .ok_or_else(|| Code::UnknownRevision.refuse("there is no commit to build on"))?;
        let name = repository::current_branch(world, repository)?;
        let mut branch = Self { world, repository, name, side: String::new(), tip: at.clone(), at };
        branch.go_on_from(review)?;
        Ok(branch)
    }

    /// Names the side branch after a review of the user's branch as it is now.
    pub fn go_on_from(&mut self, review: &str) -> Result<()> {
        self.side = format!("onrecord-fixes/{review}-{}", short(&self.at));
        self.tip = self.world.commit_id(self.repository.home(), &self.reference())?.unwrap_or_else(|| self.at.clone());
        Ok(())
    }

    fn reference(&self) -> String {
        format!("refs/heads/{}", self.side)
    }

    pub fn is_ahead(&self) -> bool {
        self.tip != self.at
    }

    /// The commit with which an earlier run fixed this finding, if that is still only on the side branch.
    pub fn earlier_fix(&self, review: &str, id: &str) -> Result<Option<String>> {
        let git = self.repository.home();
        let span = self.world.between(git, Some(&self.at), &self.tip).doing("read the side branch")?;
        let line = format!("{TRAILER}{review} {id}");
        let commits = Commit::read_all(self.world, git, &span.commits)?;
        Ok(commits.into_iter().find(|commit| commit.message.lines().any(|own| own == line)).map(|commit| commit.id))
    }

    /// Refuses a credential that the files did not have before.
    pub fn commit(&mut self, edit: &Edit, title: &str, body: &str, (review, id): (&str, &str)) -> Result<String> {
        let world = self.world;
        let git = self.repository.home();
        let scanner = Scanner::new(world, []);
        let lenient =
            scanner.allowing_those_in(edit.0.values().filter_map(|file| Some(file.before.as_ref()?.as_bytes())));
        let mut files = Vec::new();
        for (path, file) in &edit.0 {
            let passed = lenient.pass_file(path, file.after.clone().unwrap_or_default())?;
            files.push(passed.with_mode(if file.after.is_some() { file.mode } else { 0 }));
        }
        let message =
            scanner.pass_redacted(&format!("Fix: {}\n\n{body}\n\n{TRAILER}{review} {id}\n", text::excerpt(title, 66)));
        let commit = world
            .commit_passed(git, Some(&self.tip), &files, &str::to_owned, &message, true)
            .doing("commit the fix")?;
        let expected = world.commit_id(git, &self.reference())?.map(|_| self.tip.as_str());
        world.advance(git, &self.reference(), expected, &commit).doing(format_args!("move {}", self.side))?;
        self.tip.clone_from(&commit);
        Ok(commit)
    }

    /// Moves the user's branch on to the side branch, and deletes that. An error says why the commits stay there.
    pub fn land(&mut self) -> Result<Result<(), String>> {
        let world = self.world;
        let git = self.repository.home();
        let is_same_branch = repository::current_branch(world, self.repository)? == self.name;
        if !is_same_branch || world.commit_id(git, "HEAD")?.as_ref() != Some(&self.at) {
            return Ok(Err("your branch has moved".into()));
        }
        if world.dirty(git, &[]).doing("list uncommitted files")?.iter().any(|file| file.tracked) {
            return Ok(Err("the working tree has edits".into()));
        }
        if let Err(fault) = world.forward(git, &self.tip) {
            return Ok(Err(format!("Git cannot move your branch ({})", text::excerpt(&fault.message, 200))));
        }
        self.at.clone_from(&self.tip);
        world.discard(git, &[(self.reference(), self.tip.clone())]).doing(format_args!("delete {}", self.side))?;
        Ok(Ok(()))
    }
}
