//! Makes commits part of the record, in one compare-and-swap of a ref.
//!
//! A folder's working files and index entries follow the commit, never the other way round.
//! Git's index lock is held from before the ref moves until they have caught up, since a stale
//! index would make the user's next commit revert the turn.

use std::cell::RefCell;

use super::folder::Folder;
use super::journal::{Intent, Journal, Publishing};
use super::place::Place;
use super::replay;
use crate::base::refusal::{Code, Doing, Refusal, Result};
use crate::base::text::secrets::{Passed, PassedFile, Scanner};
use crate::base::{digest, limits, paths};
use crate::dialogue::rules::layout::{self, STATE};
use crate::world::{Effect, FILE_MODE, FaultKind, TreeEntry, World, WriteMode};

const PATIENCE_MS: u64 = 10_000;
/// `git gc --prune=now` deletes objects that no ref reaches yet. They are then written again.
const MOST_TRIES: u32 = 20;
const INDEX_LOCK_MARK: &str = "onrecord ";
/// Held for as long as a runner or any worker of it lives.
const WORKERS_LOCK: &str = "workers.lock";
/// Files in Git's directory that mean that the next commit belongs to an unfinished operation.
const OPERATIONS: [(&str, &str); 5] = [
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
];

#[derive(Clone)]
pub struct NewFile {
    pub path: String,
    pub bytes: Vec<u8>,
}

/// One commit to make. Its paths start at the ledger's root.
pub struct Proposal {
    pub files: Vec<NewFile>,
    pub message: String,
}

/// The same, once the scanner has passed all of it.
pub struct Scanned {
    pub files: Vec<PassedFile>,
    pub message: Passed,
}

impl Proposal {
    pub fn scan(&self, scanner: &Scanner) -> Result<Scanned> {
        let files = self.files.iter().map(|file| scanner.pass_file(&file.path, file.bytes.clone()));
        Ok(Scanned {
            files: files.collect::<Result<_>>()?,
            message: scanner.pass("the commit's message", &*self.message)?,
        })
    }
}

/// Scans what Git adds to a commit by itself: the branch's name, and who made it.
fn check_header(world: &dyn World, place: &Place) -> Result<()> {
    const IDENTITY: [&str; 5] =
        ["EMAIL", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_NAME", "GIT_COMMITTER_EMAIL", "GIT_COMMITTER_NAME"];
    let scanner = Scanner::new(world, []);
    let mut identity = Vec::from_iter(IDENTITY.into_iter().filter_map(|name| world.variable(name)));
    identity.extend(world.author(place.git(), place.is_on_users_branch()).ok());
    identity
        .extend(world.config(place.git(), &["user.email".into()]).doing("read Git's settings")?.into_iter().flatten());
    let unusable = |refusal: Refusal| Refusal { hint: None, ..refusal };
    scanner.check("your name or address in Git", identity.join(" ").as_bytes()).map_err(unusable)?;
    scanner.check("the dialogue's name", format!("{} {}", place.target(), place.prefix).as_bytes()).map_err(unusable)
}

/// The sole right to change a dialogue on this machine.
pub struct Writer<'w> {
    world: &'w dyn World,
    pub place: Place,
    locks: Vec<u32>,
    pub journal: RefCell<Journal>,
    /// What an earlier run committed but did not live to report.
    pub landed: Option<Intent>,
}

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        for lock in self.locks.iter().rev() {
            self.world.unlock(*lock);
        }
    }
}

/// Whether a runner, or a worker of one, is alive. It never makes a new runner give up.
pub fn is_running(world: &dyn World, place: &Place) -> bool {
    let path = place.local(WORKERS_LOCK);
    world.exists(&path) == Ok(true)
        && world.lock(&path, false).map(|lock| world.unlock(lock)).is_err_and(|fault| fault.kind == FaultKind::Busy)
}

/// The name that commits will carry. Refuses if none could be made here now.
pub fn check_committable(world: &dyn World, place: &Place) -> Result<String> {
    check_no_operation(world, place)?;
    world.author(place.git(), place.is_on_users_branch()).map_err(|fault| {
        let refusal = Code::CannotCommit.refuse(fault.message);
        match fault.kind {
            FaultKind::NotFound => refusal
                .hint("Set one with: git config user.name \"Your Name\" && git config user.email you@example.com"),
            _ => refusal,
        }
    })
}

fn check_no_operation(world: &dyn World, place: &Place) -> Result<()> {
    for (file, operation) in OPERATIONS.into_iter().filter(|_| place.folder.is_some()) {
        if world.exists(&paths::join(&place.repository.directory, file))? {
            let refusal = Code::CannotCommit
                .refuse(format!("a {operation} is under way on this branch, so a folder dialogue cannot commit"));
            return Err(refusal.hint(format!("Finish or abort the {operation}, then repeat this command.")));
        }
    }
    Ok(())
}

impl<'w> Writer<'w> {
    /// Takes the locks, and finishes whatever ref update an earlier run left.
    pub fn open(world: &'w dyn World, place: &Place) -> Result<Self> {
        let mut writer =
            Self { world, place: place.clone(), locks: Vec::new(), journal: RefCell::default(), landed: None };
        match world.lock(&place.local("runner.lock"), false) {
            Err(fault) if fault.kind == FaultKind::Busy => {
                let refusal = Code::Busy.refuse(format!("{} is locked: another run has claimed it", place.label));
                return Err(refusal.hint(format!("To see how far it is: {}", place.command("status"))));
            }
            outcome => writer.locks.push(outcome.doing("lock the dialogue")?),
        }
        match world.persist(FaultKind::Busy, PATIENCE_MS, || world.lock(&place.local(WORKERS_LOCK), true))? {
            Err(fault) if fault.kind == FaultKind::Busy => {
                return Err(Code::Blocked
                    .refuse(format!("{} is BLOCKED: a worker of an earlier run has not ended yet", place.label)));
            }
            outcome => writer.locks.push(outcome.doing("lock the dialogue")?),
        }
        writer.journal = Journal::load(world, place)?.into();
        writer.landed = writer.settle()?;
        Ok(writer)
    }

    /// Changes the journal, and saves it if that made a difference.
    pub fn note(&self, change: impl FnOnce(&mut Journal)) -> Result<()> {
        let mut journal = self.journal.borrow_mut();
        let before = journal.clone();
        change(&mut journal);
        if *journal == before { Ok(()) } else { journal.save(self.world, &self.place) }
    }

    /// Commits on top of `tip`, and gives the ids of the commits.
    pub fn publish(
        &mut self,
        tip: Option<&str>,
        proposals: &[Scanned],
        claim: Option<String>,
        intent: Intent,
    ) -> Result<Vec<String>> {
        let files = || proposals.iter().flat_map(|proposal| &proposal.files);
        check_sizes(proposals)?;
        check_header(self.world, &self.place)?;
        let state_sha256 =
            files().rfind(|file| file.path() == STATE).map(|file| digest::sha256(file.bytes())).unwrap_or_default();
        let mut names: Vec<_> = files().map(|file| file.path().to_owned()).filter(|path| path != STATE).collect();
        // Last, so that it never lists a file that is not there yet.
        names.push(STATE.into());
        let publishing = Publishing { nonce: self.world.random_hex(16), files: names, state_sha256, claim, intent };
        self.note(|journal| journal.publishing = Some(publishing.clone()))?;
        let committed = self.commit(tip, proposals, &publishing);
        if committed.is_ok() {
            self.place.reference = self.place.target();
        }
        let settled = self.settle();
        let commits = committed?;
        settled.map_err(|refusal| {
            refusal.within("the commit was made, but tidying up failed").hint("Repeat this command to finish.")
        })?;
        Ok(commits)
    }

    fn commit(&self, tip: Option<&str>, proposals: &[Scanned], publishing: &Publishing) -> Result<Vec<String>> {
        let world = self.world;
        let place = &self.place;
        let parent = if place.folder.is_some() { self.hold_branch(tip, publishing)? } else { tip.map(String::from) };
        let target = place.target();
        let expected = if target == place.reference { parent.as_deref() } else { place.behind.as_deref() };
        let mut tries = 0;
        loop {
            tries += 1;
            let commits = match self.write_commits(parent.as_deref(), proposals) {
                Err(fault) if fault.kind == FaultKind::NotFound && tries < MOST_TRIES => continue,
                made => made.map_err(|fault| Code::CannotCommit.refuse(format!("cannot commit: {}", fault.message)))?,
            };
            let last = commits.last().map_or("", String::as_str);
            // A turn is checked as it is accepted. What a person adds is read back, as a reader will read it.
            if !matches!(publishing.intent, Intent::Entries(_) | Intent::Init(_))
                && let Err(refusal) = replay::replay(world, place, last).and_then(|found| found.valid(place))
            {
                if refusal.is(Code::Io) && tries < MOST_TRIES && world.object(place.git(), last, 0)?.is_none() {
                    continue;
                }
                return Err(refusal.within("nothing was recorded"));
            }
            match world.persist(FaultKind::Busy, PATIENCE_MS, || world.advance(place.git(), &target, expected, last))? {
                Err(fault) if fault.kind == FaultKind::NotFound && tries < MOST_TRIES => {}
                Err(fault) if fault.kind == FaultKind::Exists => return Err(moved(place)),
                outcome => return outcome.doing(format_args!("move {target}")).map(|()| commits),
            }
        }
    }

    fn write_commits(&self, parent: Option<&str>, proposals: &[Scanned]) -> Effect<Vec<String>> {
        let mut commits: Vec<String> = Vec::new();
        for Scanned { files, message } in proposals {
            let parent = commits.last().map(String::as_str).or(parent);
            let placed = |path: &str| self.place.path(path);
            let made = self.world.commit_passed(
                self.place.git(),
                parent,
                files,
                &placed,
                message,
                self.place.is_on_users_branch(),
            )?;
            commits.push(made);
        }
        Ok(commits)
    }

    /// Keeps others from committing, and gives the commit to build on: other work may have landed since `tip`.
    fn hold_branch(&self, tip: Option<&str>, publishing: &Publishing) -> Result<Option<String>> {
        let world = self.world;
        let place = &self.place;
        self.lock_index(publishing)?;
        check_no_operation(world, place)?;
        let head = place.tip(world)?;
        if head.as_deref() != tip
            && replay::guarded_at(world, place, head.as_deref())? != replay::guarded_at(world, place, tip)?
        {
            return Err(moved(place));
        }
        Ok(head)
    }

    fn index_lock(&self) -> String {
        paths::join(&self.place.repository.directory, "index.lock")
    }

    /// What follows our mark in Git's index lock, if an onrecord holds it.
    fn index_lock_holder(&self) -> Result<Option<String>> {
        match self.world.read(&self.index_lock(), 8192, false) {
            Err(fault) if matches!(fault.kind, FaultKind::NotFound | FaultKind::TooLarge) => Ok(None),
            outcome => Ok(String::from_utf8_lossy(&outcome.doing("read Git's index lock")?)
                .strip_prefix(INDEX_LOCK_MARK)
                .map(String::from)),
        }
    }

    fn holds_index(&self, publishing: &Publishing) -> Result<bool> {
        Ok(self.index_lock_holder()?.is_some_and(|holder| holder.starts_with(&publishing.nonce)))
    }

    fn lock_index(&self, publishing: &Publishing) -> Result<()> {
        let world = self.world;
        let path = self.index_lock();
        let mark =
            format!("{INDEX_LOCK_MARK}{} {}", publishing.nonce, self.place.folder.as_deref().unwrap_or_default());
        match world
            .persist(FaultKind::Exists, PATIENCE_MS, || world.write(&path, mark.as_bytes(), WriteMode::Create))?
        {
            Err(fault) if fault.kind == FaultKind::Exists => {
                let hint = match self.index_lock_holder()?.as_ref().and_then(|holder| holder.split_once(' ')) {
                    Some((_, folder)) => format!(
                        "A command on the dialogue {folder} holds it. If that was interrupted, repeat it first."
                    ),
                    None => "Another Git command is running, or crashed and left it.".into(),
                };
                Err(Code::Busy.refuse(format!("Git's index is busy: {path} exists")).hint(hint))
            }
            outcome => outcome.doing("lock Git's index"),
        }
    }

    /// Finishes or undoes the ref update in the journal, and gives its intent if it happened.
    fn settle(&self) -> Result<Option<Intent>> {
        let Some(publishing) = self.journal.borrow().publishing.clone() else { return Ok(None) };
        let world = self.world;
        let place = &self.place;
        let state = world.blob(place.git(), &place.reference, &place.path(STATE), limits::LEDGER_FILE)?;
        let landed = state.is_some_and(|state| digest::sha256(state) == publishing.state_sha256);
        if let Some(root) = &place.folder {
            let mut holds_index = self.holds_index(&publishing)?;
            if landed {
                if !std::mem::replace(&mut holds_index, true) {
                    self.lock_index(&publishing)?;
                }
                self.check_out(&Folder::at(world, root), &publishing)?;
            }
            if holds_index {
                world.delete(&self.index_lock())?;
            }
        }
        self.note(|journal| {
            journal.publishing = None;
            journal.claim.take_if(|_| landed);
            if let (true, Intent::Entries(rounds)) = (landed, &publishing.intent) {
                journal.kept.retain(|kept| !rounds.iter().any(|round| round == kept.round_id()));
            }
        })?;
        Ok(landed.then_some(publishing.intent))
    }

    /// Brings the working files and their index entries up to the commit.
    fn check_out(&self, folder: &Folder<'_>, publishing: &Publishing) -> Result<()> {
        let world = self.world;
        let place = &self.place;
        let names: Vec<_> =
            publishing.files.iter().map(|file| format!("{}:{}", place.reference, place.path(file))).collect();
        let mut entries = Vec::new();
        for (file, blob) in publishing
            .files
            .iter()
            .zip(world.objects(place.git(), &names, limits::LEDGER_FILE).doing("read the commit")?)
        {
            let blob = blob.ok_or_else(|| Code::DigestMismatch.refuse(format!("{file} is missing from the commit")))?;
            world.put(&folder.contained(file)?, &blob.bytes, WriteMode::Replace)?;
            entries.push(TreeEntry { path: place.path(file), mode: FILE_MODE, id: blob.id, size: blob.size });
        }
        if matches!(publishing.intent, Intent::Init(_)) {
            for directory in [layout::TURNS, layout::EVIDENCE] {
                world.make_directory(&folder.path(directory), false).doing(format_args!("make {directory}"))?;
            }
        }
        world.stage(place.git(), &entries).doing("update Git's index")?;
        publishing.claim.as_ref().map_or(Ok(()), |nonce| folder.unlock(nonce))
    }
}

/// Refuses what a replay would not read.
fn check_sizes(proposals: &[Scanned]) -> Result<()> {
    /// For a commit's header, which may hold a signature.
    const HEADER: usize = 16 << 10;
    for Scanned { files, message } in proposals {
        let sizes = files.iter().map(|file| (file.path(), file.bytes().len()));
        let mut sizes = sizes.chain([("the commit's message", message.bytes().len() + HEADER)]);
        if let Some((what, _)) = sizes.find(|(_, size)| *size as u64 > limits::LEDGER_FILE) {
            return Err(limits::too_large(what, limits::LEDGER_FILE).within("nothing was recorded"));
        }
    }
    Ok(())
}

fn moved(place: &Place) -> Refusal {
    Code::Busy.refuse(format!("{} was changed by someone else while this command ran", place.label))
}
