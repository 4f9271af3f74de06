//! `sync`: fetches the records, and pushes those that may go. It never forces.

use std::collections::BTreeMap;

use super::sharing::{Judge, Sharing};
use crate::api::{Phase, SyncRequest, Synced, Withheld};
use crate::base::refusal::{Code, Doing, Refusal, Result};
use crate::base::text::secrets::Scanner;
use crate::base::{digest, repository, text};
use crate::dialogue::history::catalog;
use crate::dialogue::history::journal::Journal;
use crate::dialogue::history::lineage::Lineage;
use crate::dialogue::history::place::{self, Place};
use crate::dialogue::history::publish::Writer;
use crate::world::{Fault, FaultKind, Reference, Repository, World};

const LOCAL: &str = "refs/heads/onrecord/";
const NO_RECORD: &str = "it has commits that are no part of a record";

pub fn sync(world: &dyn World, request: &SyncRequest) -> Result<Synced> {
    crate::agents::check_outside_turn(world)?;
    let repository = repository::current(world)?;
    let remote = request.remote.as_deref().unwrap_or("origin");
    place::check_name(remote).map_err(|_| {
        Code::BadRequest.refuse(format!("{remote:?} is not a remote's name")).hint("For those: git remote")
    })?;
    let answer = Synced { remote: remote.into(), dry_run: request.dry_run, ..Synced::default() };
    let mut syncer = Syncer {
        world,
        repository: &repository,
        pushes_all: request.all,
        tracking: format!("refs/remotes/{remote}/onrecord/"),
        answer,
    };
    let asked_for = syncer.named(&request.reviews)?;
    syncer.fetch()?;
    let mut offers = BTreeMap::new();
    let mut prunable = Vec::new();
    let theirs = syncer.branches(&syncer.tracking)?;
    for (name, ours) in syncer.branches(LOCAL)? {
        let their_copy = theirs.get(&name);
        let settled = syncer.settle(&name, &ours, their_copy).and_then(|(new_name, furthest)| {
            let is_sibling = new_name.strip_prefix(&name).is_some_and(|suffix| suffix.starts_with("-s"));
            let known = their_copy.filter(|_| new_name == name || is_sibling).map(|theirs| theirs.commit.as_str());
            let may_go =
                known == Some(&furthest) || syncer.may_push(&name, &furthest, known, asked_for.contains(&name))?;
            let ours = if new_name == name { ours } else { syncer.rename(&name, &new_name, &ours)? };
            Ok(may_go.then_some((new_name, ours, furthest)))
        });
        match settled {
            Ok(Some((name, ours, furthest))) => {
                offers.insert(name.clone(), furthest);
                prunable.push((name, ours));
            }
            Ok(None) => {}
            Err(refusal) => syncer.answer.errors.push(refusal),
        }
    }
    if request.dry_run {
        offers.retain(|name, commit| theirs.get(name).is_none_or(|theirs| theirs.commit != *commit));
        let pushed = offers.into_keys().collect();
        return Ok(Synced { ok: syncer.answer.errors.is_empty(), pushed, ..syncer.answer });
    }
    // Before a branch is pruned, the remote is asked whether it still has it.
    offers.retain(|name, commit| request.prune || theirs.get(name).is_none_or(|theirs| theirs.commit != *commit));
    let refused = syncer.push(&offers, &theirs)?;
    prunable.retain(|(name, ours)| request.prune && !refused.contains(name) && ours.worktree.is_none());
    syncer.prune(&prunable, &offers)?;
    Ok(Synced { ok: syncer.answer.errors.is_empty(), ..syncer.answer })
}

struct Syncer<'a> {
    world: &'a dyn World,
    repository: &'a Repository,
    pushes_all: bool,
    /// What the names of the remote's branches start with here.
    tracking: String,
    answer: Synced,
}

impl Syncer<'_> {
    fn branches(&self, folder: &str) -> Result<BTreeMap<String, Reference>> {
        let found = self.world.references(self.repository.home(), &[format!("{folder}*")]).doing("list branches")?;
        Ok(found.into_iter().filter_map(|branch| Some((branch.name.strip_prefix(folder)?.into(), branch))).collect())
    }

    fn unreachable(&self, fault: Fault) -> Refusal {
        let remote = &self.answer.remote;
        match fault.kind {
            FaultKind::NotFound => Code::UnknownRevision
                .refuse(format!("there is no remote called {remote}"))
                .hint("For those that there are: git remote"),
            _ => fault.doing(format_args!("sync with {remote}")),
        }
    }

    fn download(&self) -> Result<Vec<String>> {
        let fetched = self.world.download(self.repository.home(), &self.answer.remote, LOCAL, &self.tracking);
        fetched.map_err(|fault| self.unreachable(fault))
    }

    fn fetch(&mut self) -> Result<()> {
        let before = self.branches(&self.tracking)?;
        for branch in self.download()? {
            let message = format!("{branch} was rewritten on {}, so the copy here was kept", self.answer.remote);
            self.answer
                .errors
                .push(Code::Diverged.refuse(message).hint("A record is only ever added to. Find out who rewrote it."));
        }
        let moved =
            self.branches(&self.tracking)?.into_iter().filter(|(name, branch)| before.get(name) != Some(branch));
        self.answer.fetched = moved.map(|(name, _)| name).collect();
        Ok(())
    }

    /// The names of the local records that were asked for.
    fn named(&self, labels: &[String]) -> Result<Vec<String>> {
        let find = |label: &String| Place::find_named(self.world, self.repository.clone(), label);
        labels
            .iter()
            .map(|label| Ok(find(label)?.name.unwrap_or_else(|| label.trim_start_matches("onrecord/").into())))
            .collect()
    }

    /// Lists a branch that stays here, with the reason.
    fn may_push(&mut self, name: &str, tip: &str, theirs: Option<&str>, is_asked_for: bool) -> Result<bool> {
        let judge = Judge { world: self.world, repository: self.repository, remote: &self.answer.remote };
        let (reason, may_be_asked_for, is_signed) = match judge.judge(name, tip, theirs)? {
            Sharing::Public => return Ok(true),
            Sharing::Private { .. } if is_asked_for || self.pushes_all => return Ok(true),
            Sharing::Private { reason, is_signed } => (reason, true, is_signed),
            Sharing::NoRecord if !is_asked_for => (NO_RECORD, false, false),
            Sharing::NoRecord => return Err(Code::BadRequest.refuse(format!("{name} is not pushed: {NO_RECORD}"))),
            Sharing::Invalid(refusal) => return Err(refusal.within(format_args!("{name} is not pushed"))),
        };
        self.answer.withheld.push(Withheld { name: name.into(), reason: reason.into(), may_be_asked_for, is_signed });
        Ok(false)
    }

    /// The name that a local record is to have, and the commit that the remote should have.
    fn settle(&self, name: &str, ours: &Reference, theirs: Option<&Reference>) -> Result<(String, String)> {
        let both =
            Vec::from_iter([Some(ours), theirs].into_iter().flatten().map(|branch| (name.to_owned(), branch.clone())));
        let (furthest, divergence) = match Lineage::of(self.world, self.repository, &both, name)? {
            Some(Lineage { furthest, divergence, .. }) => (furthest.commit.clone(), divergence),
            None => (ours.commit.clone(), None),
        };
        let Some(divergence) = divergence else { return Ok((name.into(), furthest)) };
        let states = catalog::states(
            self.world,
            self.repository,
            &Vec::from_iter(both.iter().map(|(_, branch)| branch.commit.as_str())),
        )?;
        let states = Vec::from_iter(states.into_iter().flatten());
        let [own, other] = states.as_slice() else { return Err(divergence) };
        let beginnings = [own, other].map(|state| format!("{}{}", state.definition_digest, state.created_at));
        // After the last turn only people add to a record, and every branch of one counts. So both are kept, side by side.
        let are_finished = own.status != Phase::Open && other.status != Phase::Open;
        let suffix = match &beginnings {
            _ if ours.worktree.is_some() => return Err(divergence),
            // The same in every clone that has this record, so that it is not pushed under two names.
            [own, other] if own != other => format!("r{}", digest::sha256(own).get(..6).unwrap_or_default()),
            _ if are_finished && self.have_same_turns(&both)? => {
                format!("s{}", ours.commit.get(..6).unwrap_or_default())
            }
            _ => return Err(divergence),
        };
        Ok((format!("{}-{suffix}", name.get(..name.floor_char_boundary(90)).unwrap_or(name)), ours.commit.clone()))
    }

    fn have_same_turns(&self, branches: &[(String, Reference)]) -> Result<bool> {
        let names = Vec::from_iter(branches.iter().map(|(_, branch)| format!("{}:turns", branch.commit)));
        let folders = self.world.objects(self.repository.home(), &names, 0).doing("read from Git")?;
        Ok(
            matches!(folders.as_slice(), [one, other] if one.as_ref().map(|one| &one.id) == other.as_ref().map(|other| &other.id)),
        )
    }

    fn rename(&mut self, name: &str, new_name: &str, branch: &Reference) -> Result<Reference> {
        if !self.answer.dry_run {
            self.move_branch(name, new_name, branch)?;
        }
        for withheld in self.answer.withheld.iter_mut().filter(|withheld| withheld.name == name) {
            withheld.name = new_name.into();
        }
        self.answer.renamed.insert(name.into(), new_name.into());
        Ok(Reference { name: format!("{LOCAL}{new_name}"), ..branch.clone() })
    }

    fn move_branch(&self, name: &str, new_name: &str, branch: &Reference) -> Result<()> {
        let world = self.world;
        let git = self.repository.home();
        let [old, new] = [name, new_name].map(|name| Place::named(self.repository.clone(), name));
        // Its lock keeps a run away meanwhile, and its journal may hold a turn that was paid for.
        let writer = Writer::open(world, &old)?;
        if world.commit_id(git, &new.target())?.as_ref() != Some(&branch.commit) {
            world
                .advance(git, &new.target(), None, &branch.commit)
                .doing(format_args!("rename {name} to {new_name}"))?;
        }
        writer.journal.borrow().clone().save(world, &new)?;
        world.discard(git, &[(branch.name.clone(), branch.commit.clone())]).doing(format_args!("rename {name}"))?;
        Journal::default().save(world, &old)
    }

    /// Gives the names that the remote refused.
    fn push(&mut self, offers: &BTreeMap<String, String>, theirs: &BTreeMap<String, Reference>) -> Result<Vec<String>> {
        if offers.is_empty() {
            return Ok(Vec::new());
        }
        let updates = Vec::from_iter(offers.iter().map(|(name, commit)| (format!("{LOCAL}{name}"), commit.clone())));
        let refusals = self
            .world
            .upload(self.repository.home(), &self.answer.remote, &updates)
            .map_err(|fault| self.unreachable(fault))?;
        let mut refused = Vec::new();
        for (branch, reason) in refusals {
            let name = branch.strip_prefix(LOCAL).unwrap_or(&branch);
            let reason = Scanner::new(self.world, []).redact(&reason);
            let refusal = Code::Diverged.refuse(format!(
                "{} refused {name}: {}",
                self.answer.remote,
                text::excerpt(&reason, 1000)
            ));
            // Git itself refuses what is behind. To repeat what the remote has refused would not help.
            let is_race = reason.starts_with("[rejected]")
                || reason.contains("cannot lock ref")
                || reason.contains("failed to update ref");
            let hint = is_race.then(|| "If someone pushed it just now, repeat: onrecord sync".into());
            self.answer.errors.push(Refusal { hint, ..refusal });
            refused.push(name.into());
        }
        let is_new = |(name, commit): &(&String, &String)| {
            !refused.contains(*name) && theirs.get(*name).is_none_or(|theirs| theirs.commit != **commit)
        };
        self.answer.pushed = offers.iter().filter(is_new).map(|(name, _)| name.clone()).collect();
        // In a clone of one branch, a push leaves no trace of what the remote now has.
        if !self.answer.pushed.is_empty() {
            self.download()?;
        }
        Ok(refused)
    }

    fn prune(&mut self, branches: &[(String, Reference)], offers: &BTreeMap<String, String>) -> Result<()> {
        let theirs = self.branches(&self.tracking)?;
        let kept = |name: &String| {
            theirs.get(name).map(|theirs| &theirs.commit).filter(|commit| offers.get(name) == Some(commit))
        };
        let safe = Vec::from_iter(branches.iter().filter_map(|(name, ours)| Some((name, ours, kept(name)?.as_str()))));
        let states =
            catalog::states(self.world, self.repository, &Vec::from_iter(safe.iter().map(|(.., commit)| *commit)))?;
        let decided = safe
            .iter()
            .zip(states)
            .filter(|(_, state)| state.as_ref().is_some_and(|state| state.status == Phase::OwnerDecided));
        let (names, doomed): (Vec<_>, Vec<_>) =
            decided.map(|((name, ours, _), _)| ((*name).clone(), (ours.name.clone(), ours.commit.clone()))).unzip();
        if !doomed.is_empty() {
            self.world.discard(self.repository.home(), &doomed).doing("delete the local branches")?;
        }
        self.answer.pruned = names;
        Ok(())
    }
}
