//! Has the seats review one case: the first round of a real review, with tests, and kept out of sight.

use serde_json::json;

use crate::api::{Limits, Phase, ReviewRequest, RunRequest, Spent, TrialRequest};
use crate::base::digest;
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::text::secrets::Scanner;
use crate::dialogue::history::place::Place;
use crate::dialogue::history::record::Record;
use crate::dialogue::rules::definition::{Draft, Proofs};
use crate::dialogue::steps::init::{Opening, SubjectFiles};
use crate::dialogue::steps::locked::LockedDialogue;
use crate::dialogue::steps::{Dialect, run};
use crate::review::defaults::Defaults;
use crate::review::protocol::Protocol;
use crate::review::staging::Reviewing;
use crate::review::subject::change::range::Range;
use crate::review::subject::gather::Gatherer;
use crate::review::{choice, panel, start};
use crate::world::{Repository, World};

/// Every set of them is a panel, and there are 255 sets of this many.
const MOST_SEATS: usize = 8;

pub struct Panel<'a> {
    world: &'a dyn World,
    repository: &'a Repository,
    /// Today's, and not those of a case's time.
    project: &'a Defaults,
    personal: Defaults,
    request: ReviewRequest,
}

impl<'a> Panel<'a> {
    pub fn new(
        world: &'a dyn World,
        repository: &'a Repository,
        project: &'a Defaults,
        given: &TrialRequest,
    ) -> Result<Self> {
        let personal = Defaults::personal(world)?;
        let typed = ReviewRequest::default().with(given.with.clone()).timeout_seconds(given.timeout_seconds);
        let mut request = personal.complete(&project.complete(&typed)).preset("code".to_owned()).rounds(1).prove(true);
        request.require_distinct_models = false;
        let named = request.with.iter().flat_map(|list| list.split(',')).map(str::trim);
        request.with = named.filter(|seat| !seat.is_empty()).map(String::from).collect();
        if request.with.is_empty() {
            request.with = match choice::installed_seats(world, request.require_served, None) {
                // The cases can be listed with no CLI at all. Their cost is then that of one seat.
                Err(_) if given.dry_run => vec!["claude".into()],
                installed => installed?,
            };
        }
        if request.with.len() > MOST_SEATS {
            return Err(Code::TooLarge.refuse(format!("a trial takes at most {MOST_SEATS} seats")));
        }
        panel::members(&request.with, &[&request.seats, &project.seats, &personal.seats])?;
        Ok(Self { world, repository, project, personal, request })
    }

    pub fn seats(&self) -> &[String] {
        &self.request.with
    }

    /// The same for the same case on the same terms. A seat sees it, and it tells no bug from a quiet change.
    pub fn name(&self, case: &str) -> String {
        let ReviewRequest { with, question, word_limit, .. } = &self.request;
        let terms = json!([case, with, question, word_limit, self.project.seats, self.personal.seats]);
        format!("change-{}", digest::sha256(terms.to_string()).split_at(16).0)
    }

    /// Mining takes minutes, so a seat that cannot start is refused before it, on a review of the latest commit.
    pub fn check_seats(&self, head: &str) -> Result<()> {
        match self.opening("check", &[format!("{head}^"), head.into()]) {
            Err(refusal) if refusal.is(Code::ProgramNotFound) => Err(refusal),
            _ => Ok(()),
        }
    }

    /// The tokens of a review's prompts. It needs no seat to be installed.
    pub fn expected_tokens(&self, name: &str, ends: &[String; 2]) -> Result<u64> {
        let (mut draft, files) = self.draft(name, ends)?;
        draft.fill_defaults(name, "owner", || "0".repeat(32));
        draft.set_subject(&files.subject);
        let (frozen, _) = draft.freeze(&Scanner::new(self.world, []), &[])?;
        Ok(frozen.definition.shown().map_or(0, |shown| shown.expected_tokens))
    }

    /// Has no lasting effect.
    fn opening(&self, name: &str, ends: &[String; 2]) -> Result<Opening<'a>> {
        let (draft, files) = self.draft(name, ends)?;
        Opening::check(self.world, self.place(name), Dialect::Onrecord, draft, Some(files), &[])
    }

    fn draft(&self, name: &str, [base, head]: &[String; 2]) -> Result<(Draft, SubjectFiles)> {
        let Self { world, repository, request, .. } = self;
        let range = Range::of(*world, repository, base, Some(head))?;
        let scanner = Scanner::new(*world, []);
        let gatherer = Gatherer { world: *world, repository, scanner: &scanner, request };
        let mut gathered = gatherer.gather(Some(&range), Some(head), name)?;
        let mut protocol = Protocol::preset(*world, request, request, [self.project, &self.personal], true)?;
        protocol.cover(request, &mut gathered, None, &[])?;
        let proofs = Proofs { asked: true, ..self.project.prove.clone() };
        protocol
            .draft
            .merge(panel::compact(json!({ "proofs": proofs, "require_served": request.require_served })), true);
        Ok((protocol.draft, gathered.finish()))
    }

    fn place(&self, name: &str) -> Place {
        Place::out_of_sight(self.repository.clone(), name)
    }

    /// What a review that has stopped has cost. `None` if there is none.
    pub fn spent_on(&self, name: &str) -> Result<Option<Spent>> {
        let place = self.place(name);
        if place.tip(self.world)?.is_none() {
            return Ok(None);
        }
        Ok(Some(LockedDialogue::open(self.world, &Reviewing, place, Dialect::Onrecord, &[])?.spent()))
    }

    /// Begins the review, or carries on one that had stopped.
    pub fn review(&self, name: &str, ends: &[String; 2], limits: Limits) -> Result<Record<'a>> {
        let world = self.world;
        let place = self.place(name);
        if place.tip(world)?.is_none() {
            let opening = self.opening(name, ends)?;
            start::check_ready(world, &place, &opening.frozen.definition)?;
            opening.commit()?;
        }
        let run = RunRequest::default().all(true).limits(limits).timeout_seconds(self.request.timeout_seconds);
        loop {
            match run::launch(world, &Reviewing, place.clone(), &run) {
                Ok((record, _)) => return Ok(record),
                Err(refusal) if !refusal.is(Code::MalformedTurn) && !refusal.is(Code::SecretFound) => {
                    return Err(without_own_name(refusal, name));
                }
                // A seat whose reply cannot be read or stored has missed this case, as it would in a real review.
                Err(_) => {
                    let mut session = LockedDialogue::open(world, &Reviewing, place.clone(), Dialect::Onrecord, &[])?;
                    session.absent(None, "its reply could not be read", false)?;
                    if session.record.ledger.phase() != Phase::Open {
                        return Ok(session.record);
                    }
                }
            }
        }
    }
}

/// No other command knows the review by its name, so a hint that gives it would lead nowhere.
fn without_own_name(refusal: Refusal, name: &str) -> Refusal {
    let is_of_use = |line: &&str| !line.contains(&format!(" {name}"));
    let lines = Vec::from_iter(refusal.hint.iter().flat_map(|hint| hint.lines()).filter(is_of_use));
    Refusal { hint: (!lines.is_empty()).then(|| lines.join("\n")), ..refusal.clone() }
}
