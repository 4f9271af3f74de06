//! Checks a definition, freezes it, and makes a dialogue's first commit.

use std::collections::BTreeMap;

use super::seat::Seat;
use super::{Dialect, seat};
use crate::agents::pool::Pool;
use crate::api::Event;
use crate::base::refusal::{Code, Doing, Refusal, Result};
use crate::base::text::secrets::{PassedFile, Scanner};
use crate::base::{json, limits, paths};
use crate::dialogue::history::journal::Intent;
use crate::dialogue::history::made_here;
use crate::dialogue::history::place::Place;
use crate::dialogue::history::publish::{Scanned, Writer};
use crate::dialogue::history::{anchor, place, publish, replay};
use crate::dialogue::rules::definition::{Draft, Frozen, Subject};
use crate::dialogue::rules::layout;
use crate::dialogue::rules::layout::{ATTRIBUTES, CHANGE, DECISION, DEFINITION, IGNORE, STATE};
use crate::dialogue::rules::ledger::Ledger;
use crate::dialogue::rules::message::Message;
use crate::turn;
use crate::world::{FileKind, World};

pub fn read_draft(world: &dyn World, path: &str) -> Result<Draft> {
    Draft::of_file(path, &world.read_input("definition", path, limits::DEFINITION, true)?)
}

/// A subject, with the content of each of its files.
#[derive(Default)]
pub struct SubjectFiles {
    pub subject: Subject,
    pub contents: BTreeMap<String, Vec<u8>>,
}

/// A dialogue that has passed every check, and is not committed yet.
pub struct Opening<'w> {
    world: &'w dyn World,
    place: Place,
    pub frozen: Frozen,
    files: Vec<PassedFile>,
    scanner: Scanner,
    intent: Intent,
}

impl<'w> Opening<'w> {
    /// Has no lasting effect.
    pub fn check(
        world: &'w dyn World,
        place: Place,
        dialect: Dialect,
        mut draft: Draft,
        subject: Option<SubjectFiles>,
        allow_secrets: &[String],
    ) -> Result<Self> {
        let intent = Intent::Init(draft.digest());
        let author = publish::check_committable(world, &place)?;
        if dialect == Dialect::Onrecord {
            let name = place.name.as_deref().unwrap_or(paths::name(place.base()));
            draft.fill_defaults(name, &author, || world.random_hex(16));
        }
        if let Some(gathered) = &subject {
            draft.set_subject(&gathered.subject);
        }
        let (frozen, text) = draft.freeze(&Scanner::new(world, allow_secrets), allow_secrets)?;
        let definition = &frozen.definition;
        match (&definition.onrecord, dialect) {
            (Some(extension), Dialect::Madp) => {
                let refusal = Code::InvalidDefinition.refuse(format!(
                    "invalid protocol definition: MADP could not read it; it uses {}",
                    extension.features.join(", ")
                ));
                return Err(refusal.hint("Start it with: onrecord init"));
            }
            (_, Dialect::Onrecord) => check_seats(world, &place, &frozen, &draft)?,
            (None, Dialect::Madp) => {}
        }
        seat::check_hermes_homes(world, definition, place.base())?;
        if anchor::check(world, definition, place.git())?.is_some_and(|anchored| !anchored.in_ledger) {
            return Err(
                Code::InvalidAnchor.refuse("the continuation's published_commit is not a commit of any dialogue")
            );
        }
        let scanner = Scanner::new(world, allow_secrets.iter().chain(&definition.allowed_secrets));
        let mut files = Vec::new();
        let frozen_text = scanner.pass("the definition", text)?;
        let SubjectFiles { subject, contents } = subject.unwrap_or_default();
        for (path, bytes) in contents {
            let passed = if subject.change.is_some() && path == CHANGE {
                let parts = subject.diffs(&bytes).map(|(file, part)| (format!("the diff of {}", file.path), part));
                scanner.pass_parts(parts)?
            } else {
                scanner.pass(&path, bytes)?
            };
            files.push(scanner.name_file(&layout::subject(&path), passed)?);
        }
        files.push(scanner.pass_file(IGNORE, layout::IGNORE_TEXT)?);
        files.push(scanner.name_file(DEFINITION, frozen_text)?);
        Ok(Self { world, place, frozen, files, scanner, intent })
    }

    /// Refuses if the name or the folder is taken. Gives the commit to build on.
    pub fn check_free(&self) -> Result<Option<String>> {
        match (&self.place.folder, &self.place.name) {
            (Some(folder), _) => self.check_folder_free(folder),
            (None, name) => {
                check_name_free(self.world, &self.place, name.as_deref().unwrap_or_default()).map(|()| None)
            }
        }
    }

    fn check_folder_free(&self, folder: &str) -> Result<Option<String>> {
        let world = self.world;
        let place = &self.place;
        let taken = |problem: String| {
            Code::AlreadyExists.refuse(format!("{} {problem}", place.label)).hint("Choose another folder.")
        };
        if world.kind_of(folder)?.is_some_and(|kind| kind != FileKind::Directory) {
            return Err(taken("is not a directory".into()));
        }
        let tip = place.tip(world)?;
        let committed = replay::guarded_at(world, place, tip.as_deref())?;
        let has_subject = self.frozen.definition.subject.is_some();
        for name in [DEFINITION, STATE, IGNORE, DECISION, layout::TURNS, layout::EVIDENCE]
            .into_iter()
            .chain(has_subject.then_some(layout::SUBJECT))
        {
            let path = paths::join(folder, name);
            let present = match world.kind_of(&path)? {
                Some(FileKind::Directory) if !name.contains('.') => {
                    !world.entries(&path).doing(format_args!("list {path}"))?.is_empty()
                }
                kind => kind.is_some(),
            };
            if present || committed.contains_key(name) {
                return Err(taken(if name == DEFINITION || name == STATE {
                    format!("is already initialized: it has {name}")
                } else {
                    format!("already has {name}")
                }));
            }
        }
        let history = tip
            .as_ref()
            .map_or(Ok(Vec::new()), |tip| world.history(place.git(), tip, &[place.path(DEFINITION)]))
            .doing("read the history")?;
        match history.first() {
            Some(earlier) => Err(taken(format!(
                "held a dialogue in commit {}, and a new one there could never be validated",
                earlier.id
            ))),
            None => Ok(tip),
        }
    }

    pub fn commit(mut self) -> Result<()> {
        let world = self.world;
        let place = &self.place;
        crate::agents::check_outside_turn(world)?;
        let mut writer = Writer::open(world, place)?;
        if writer.landed.as_ref() == Some(&self.intent) {
            return Ok(());
        }
        let tip = self.check_free()?;
        let attributes =
            place.folder.as_ref().map_or(Ok(false), |folder| world.exists(&paths::join(folder, ATTRIBUTES)))?;
        if !attributes
            && tip
                .as_ref()
                .map_or(Ok(None), |tip| world.object(place.git(), &format!("{tip}:{}", place.path(ATTRIBUTES)), 0))?
                .is_none()
        {
            self.files.push(self.scanner.pass_file(ATTRIBUTES, layout::ATTRIBUTES_TEXT)?);
        }
        let ledger = Ledger::new(self.frozen, world.timestamp());
        self.files.push(self.scanner.pass_file(STATE, json::pretty(&ledger.state))?);
        let message = self.scanner.pass("the commit's message", Message::init(&ledger).render(&[]))?;
        writer.note(|journal| journal.catch_up(&ledger))?;
        made_here::note(world, place, None, &ledger)?;
        writer.publish(tip.as_deref(), &[Scanned { files: self.files, message }], None, self.intent)?;
        world.report(&Event::Created { dialogue: place.label.clone(), turns: ledger.definition.schedule.len() });
        Ok(())
    }
}

fn check_seats(world: &dyn World, place: &Place, Frozen { definition, .. }: &Frozen, draft: &Draft) -> Result<()> {
    let pool = Pool::new(world);
    for seat in Seat::first_of_each(world, definition)? {
        let checked = seat.actor.runtime().and_then(|runtime| {
            seat.actor.settings().check_keys(runtime)?;
            turn::seat::runnable(&seat.call(world, &pool, definition, &place.site())?)?;
            turn::seat::check_provable(runtime, definition.require_served)
        });
        checked.map_err(|refusal| {
            let index =
                definition.actors.iter().position(|actor| actor.actor_id == seat.actor.actor_id).unwrap_or_default();
            let line =
                draft.line_of(&format!("actors[{index}].settings.{}", refusal.field.as_deref().unwrap_or_default()));
            refusal.within(format_args!(
                "seat {}{}",
                seat.actor.actor_id,
                line.map(|line| format!(" (line {line})")).unwrap_or_default()
            ))
        })?;
    }
    Ok(())
}

fn check_name_free(world: &dyn World, place: &Place, name: &str) -> Result<()> {
    let target = place.target();
    let all = world
        .references(place.git(), &[paths::split(&target).map_or("", |(parent, _)| parent).into()])
        .doing("list branches")?;
    let is_in_the_way =
        |other: &str| other != target && paths::under(other, &target).or(paths::under(&target, other)).is_some();
    if let Some(branch) = all.iter().find(|branch| is_in_the_way(&branch.name)) {
        return Err(Code::AlreadyExists
            .refuse(format!("Git cannot make {target} beside the branch {}", branch.name))
            .hint("Rename that branch."));
    }
    if place::taken_names(world, &place.repository)?.iter().any(|taken| taken == name)
        || place::folder_holds_dialogue(world, name)
    {
        return Err(name_in_use(place));
    }
    Ok(())
}

fn name_in_use(place: &Place) -> Refusal {
    let refusal =
        Code::AlreadyExists.refuse(format!("the name {} is in use: that dialogue already exists", place.label));
    refusal.hint(format!("Choose another name, or see where that one stands: {}", place.command("status")))
}
