//! Which records a bare `sync` may push. A pushed record cannot be taken back, so each must show that it may go.

use std::collections::BTreeMap;

use crate::base::refusal::{Doing, Refusal, Result};
use crate::dialogue::history::place::Place;
use crate::dialogue::history::replay;
use crate::dialogue::rules::definition::Subject;
use crate::dialogue::rules::layout::DEFINITION;
use crate::dialogue::rules::ledger::Ledger;
use crate::dialogue::steps::validate::Inspection;
use crate::world::{Repository, World};

pub enum Sharing {
    /// It says nothing of what the remote lacks, or a person has signed for it.
    Public,
    /// It goes only if it is asked for, for this reason.
    Private {
        reason: &'static str,
        is_signed: bool,
    },
    /// It is an ordinary branch.
    NoRecord,
    Invalid(Refusal),
}

pub struct Judge<'a> {
    pub world: &'a dyn World,
    pub repository: &'a Repository,
    pub remote: &'a str,
}

impl Judge<'_> {
    /// Of a local record at `tip`. `theirs` is what the remote has of it.
    pub fn judge(&self, name: &str, tip: &str, theirs: Option<&str>) -> Result<Sharing> {
        let world = self.world;
        let git = self.repository.home();
        if world.object(git, &format!("{tip}:{DEFINITION}"), 0)?.is_none() {
            return Ok(Sharing::NoRecord);
        }
        let place = Place { reference: tip.into(), ..Place::named(self.repository.clone(), name) };
        let Inspection { ledger, problems, .. } = Inspection::of_history(world, &place)?;
        let ledger = match (replay::Replay { ledger, problems, ..Default::default() }).valid(&place) {
            Ok(ledger) => ledger,
            Err(refusal) => return Ok(Sharing::Invalid(refusal)),
        };
        let sent = world.between(git, theirs, tip).doing("list the record's commits")?.commits;
        if sent.iter().any(|commit| ledger.commits.iter().all(|(own, _)| own != commit)) {
            return Ok(Sharing::NoRecord);
        }
        if theirs.is_some() {
            return Ok(Sharing::Public);
        }
        let is_signed = ledger.decided.iter().any(|decided| decided.key.is_some());
        Ok(self
            .why_private(&ledger, is_signed)?
            .map_or(Sharing::Public, |reason| Sharing::Private { reason, is_signed }))
    }

    fn why_private(&self, ledger: &Ledger, is_signed: bool) -> Result<Option<&'static str>> {
        let Some(subject) = &ledger.definition.subject else { return Ok(Some("it is no review of a commit")) };
        if !ledger.extras.is_empty() {
            return Ok(Some("words were added to its commits by hand"));
        }
        if !subject.outside.is_empty() {
            return Ok(Some("it holds a text, or a file from outside the repository"));
        }
        let Some(commit) = self.commit_of(subject)? else {
            return Ok(Some("it holds edits that are in no commit"));
        };
        if subject.change.as_ref().is_some_and(|change| change.uncommitted) && ledger.definition.follows().is_some() {
            return Ok(Some("it may quote earlier edits that were never committed"));
        }
        if is_signed && subject.base_commit.is_some() {
            return Ok(None);
        }
        let is_there = self.world.commit_id(self.repository.home(), &commit)?.is_some()
            && self
                .world
                .has_fetched(self.repository.home(), self.remote, &commit)
                .doing("read the remote's branches")?;
        Ok((!is_there).then_some(match subject.base_commit {
            Some(_) => "its commit is not pushed, and its decision is not signed",
            None => "its commit is not pushed",
        }))
    }

    /// A commit that has all that was reviewed.
    fn commit_of(&self, subject: &Subject) -> Result<Option<String>> {
        let Some(source) = subject.source_commit.clone().filter(|_| subject.edits.is_empty()) else { return Ok(None) };
        let Some(change) = &subject.change else {
            let versions = BTreeMap::from_iter(subject.versions.iter().map(|(path, version)| (path, Some(version))));
            let is_listed = subject.base_commit.is_none() && versions.len() >= subject.files.len();
            return Ok((is_listed && self.has_versions(&source, &versions)?).then_some(source));
        };
        if !change.uncommitted {
            return Ok(Some(change.head.clone()));
        }
        let branch = change.branch.as_ref().map_or("HEAD".into(), |branch| format!("refs/heads/{branch}"));
        let Some(tip) = self.world.commit_id(self.repository.home(), &branch)? else { return Ok(None) };
        let versions = BTreeMap::from_iter(change.files.iter().map(|file| (&file.path, file.after.as_ref())));
        Ok(self.has_versions(&tip, &versions)?.then_some(tip))
    }

    /// Each version is a mode and an id, or `None` for a file that is not there.
    fn has_versions(&self, commit: &str, versions: &BTreeMap<&String, Option<&String>>) -> Result<bool> {
        let names = Vec::from_iter(versions.keys().map(|path| format!("{commit}:{path}")));
        let found = self.world.objects(self.repository.home(), &names, 0).doing("read from Git")?;
        let ids = found.iter().map(|object| object.as_ref().map(|object| object.id.as_str()));
        Ok(ids.eq(versions.values().map(|version| version.and_then(|version| version.rsplit(' ').next()))))
    }
}
