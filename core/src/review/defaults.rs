//! Defaults for `review`: a project's, in `onrecord.toml` at its root, and a person's own.
//!
//! The file sets no variable, and its one command runs only confined, so someone else's can be read safely.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::assess::{Policy, Rules};
use super::subject::change::range::Range;
use crate::api::{Limits, ReviewRequest, SeatOptions};
use crate::base::fields::Kind::{Choice, Count, Flag, List, Record, Text};
use crate::base::fields::{Field, Kind};
use crate::base::json::{Json, Node};
use crate::base::refusal::{Code, Doing, Result};
use crate::base::{fields, json, limits, paths, text};
use crate::dialogue::rules::definition::Proofs;
use crate::world::{Repository, World};

pub const FILE: &str = "onrecord.toml";

/// Where nobody has set a limit. A review that uses this much is far more likely to be stuck than to be large.
pub fn usual_limits() -> Limits {
    Limits::default().max_tokens(Some(40_000_000)).max_cost_usd(Some(50.0))
}

const SHAPE: Kind = Record(&[
    Field::optional(
        "review",
        Record(&[
            Field::optional("with", List(&Text)),
            Field::optional("preset", Choice(super::panel::PRESETS)),
            Field::optional("question", Text),
            Field::optional("rounds", Count),
            Field::optional("stop_early", Flag),
            Field::optional("prove", Flag),
            Field::optional("word_limit", Count),
            Field::optional("timeout_seconds", Count),
            Field::optional("owner_keys", List(&Text)),
            Field::optional("require_served", Flag),
            Field::optional("require_distinct_models", Flag),
        ]),
    ),
    Field::optional(
        "verify",
        Record(&[
            Field::optional("allowed_signers", Text),
            Field::optional("revoked_keys", Text),
            Field::optional("seats", List(&Text)),
            Field::optional("distinct_models", Flag),
            Field::optional("served", Flag),
            Field::optional("confined", Flag),
            Field::optional("worst_open", Choice(&["any", "critical", "major", "minor", "none"])),
            Field::optional("signers", Count),
            Field::optional("not_author", Flag),
            Field::optional("any_question", Flag),
            Field::optional("unreviewed", List(&Text)),
        ]),
    ),
    Field::optional(
        "agents",
        Record(&[Field::optional("max_in_a_row", Count), Field::optional("max_in_a_day", Count)]),
    ),
    Field::optional(
        "prove",
        Record(&[
            Field::optional("hint", Text),
            Field::optional("test", Text),
            Field::optional("readable", List(&Text)),
            Field::optional("timeout_seconds", Count),
            Field::optional("memory_mb", Count),
            Field::optional("processes", Count),
            Field::optional("disk_mb", Count),
            Field::optional("output_mb", Count),
        ]),
    ),
    Field::optional("limits", Kind::LIMITS),
    Field::optional(
        "seats",
        Kind::Table(&Record(&[
            Field::optional("instructions", Text),
            Field::optional("effort", Text),
            Field::optional("model_aliases", List(&Text)),
            Field::optional("drop_env", List(&Text)),
            Field::optional("substitute", Text),
            Field::optional("keep_env", Kind::OneOrMore(&Text)),
            Field::optional("readable", Kind::OneOrMore(&Text)),
        ])),
    ),
]);

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Defaults {
    pub review: ReviewRequest,
    pub verify: Rules,
    pub agents: Agents,
    pub prove: Proofs,
    limits: Limits,
    pub seats: BTreeMap<String, SeatOptions>,
    /// Says that some of the working tree's file does not count.
    #[serde(skip)]
    pub warning: Option<String>,
}

/// How many reviews agents may start without a person.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Agents {
    /// Of one change.
    pub max_in_a_row: Option<usize>,
    pub max_in_a_day: Option<usize>,
}

fn lower<T: PartialOrd>(one: Option<T>, other: Option<T>) -> Option<T> {
    one.into_iter().chain(other).reduce(|one, other| if other < one { other } else { one })
}

impl Defaults {
    /// A change's are read from its base, so that it cannot choose its own reviewers.
    pub fn of_project(world: &dyn World, repository: &Repository, range: Option<&Range>) -> Result<Self> {
        let path = repository.root.as_ref().map(|root| paths::join(root, FILE));
        let Some(range) = range else { return Self::of_file(world, path, FILE) };
        let git = repository.home();
        let trusted = format!("{}:{FILE}", range.trusted());
        let in_base = world.blob(git, range.trusted(), FILE, limits::MIB)?;
        let dirty = if range.is_working {
            world.dirty(git, &[FILE.into()]).doing("list uncommitted files")?
        } else {
            Vec::new()
        };
        let in_head = world.object(git, &format!("{}:{FILE}", range.head), 0)?.map(|file| file.id);
        // A file that Git does not know of is no part of the change.
        if in_base.is_none() && in_head.is_none() && dirty.iter().any(|file| !file.tracked) {
            return Self::of_file(world, path, FILE);
        }
        let is_changed = !dirty.is_empty() || in_head != world.object(git, &trusted, 0)?.map(|file| file.id);
        let warning =
            is_changed.then(|| format!("{FILE} counts as it is in {}, and it is different here", range.base_name));
        let defaults = in_base.map_or_else(|| Ok(Self::default()), |bytes| Self::parse(&bytes, FILE))?;
        Ok(Self { warning: warning.or(defaults.warning), ..defaults })
    }

    /// Those of the base and no others.
    pub(super) fn of_base(world: &dyn World, repository: &Repository, range: &Range) -> Result<Self> {
        let bytes = world.blob(repository.home(), range.trusted(), FILE, limits::MIB)?;
        bytes.map_or_else(|| Ok(Self::default()), |bytes| Self::parse(&bytes, FILE))
    }

    pub fn personal(world: &dyn World) -> Result<Self> {
        let path = world.personal_file();
        // The one warning is that this file alone may widen a seat.
        Ok(Self { warning: None, ..Self::of_file(world, path.clone(), &path.unwrap_or_default())? })
    }

    fn of_file(world: &dyn World, path: Option<String>, name: &str) -> Result<Self> {
        match path {
            Some(path) if world.exists(&path)? => {
                Self::parse(&world.read_input("defaults", &path, limits::MIB, true)?, name)
            }
            _ => Ok(Self::default()),
        }
    }

    /// Takes the person's limit, or else the usual one, wherever it has none.
    pub(super) fn fill_limits(&mut self, personal: &Self) {
        self.limits = self.limits.or(&personal.limits).or(&usual_limits());
    }

    /// The project's limits, and the person's where it has none.
    pub(super) fn limits_for(world: &dyn World, repository: &Repository) -> Result<Limits> {
        Ok(Self::of_project(world, repository, None)?.limits.or(&Self::personal(world)?.limits))
    }

    /// Takes each limit of `others` that is lower.
    pub(super) fn tighten(&mut self, others: &Self) {
        self.limits = Limits {
            max_tokens: lower(self.limits.max_tokens, others.limits.max_tokens),
            max_cost_usd: lower(self.limits.max_cost_usd, others.limits.max_cost_usd),
            max_seconds: lower(self.limits.max_seconds, others.limits.max_seconds),
        };
    }

    pub fn policy(&self) -> Result<Policy> {
        Policy::of(&self.verify, &self.review, &self.seats, super::panel::usual_words())
    }

    pub fn names_seats(&self) -> bool {
        !self.review.with.is_empty()
    }

    fn parse(bytes: &[u8], name: &str) -> Result<Self> {
        let unreadable =
            |cause: &dyn ToString| Code::InvalidSettings.refuse(format!("cannot read {name}: {}", cause.to_string()));
        let mut node = text::decode(bytes)
            .and_then(|text| json::parse_toml(&text::unix_lines(&text)))
            .map_err(|error| unreadable(&error))?;
        // As on the command line: with = "claude,codex".
        fields::forgive(&mut node, &SHAPE);
        for (table, key) in [("review", "with"), ("verify", "seats"), ("verify", "unreviewed")] {
            if let Some(seats) =
                node.get_mut(table).and_then(|table| table.get_mut(key)).filter(|seats| seats.text().is_some())
            {
                *seats = Node { line: seats.line, value: Json::List(vec![seats.clone()]) };
            }
        }
        fields::conform(&mut node, &SHAPE, &format!("invalid {name}"))?;
        // These are read where a turn runs, so that no record and no repository can carry them.
        let mut settings = node.to_value();
        let mut widens = false;
        let seats = settings.get_mut("seats").and_then(Value::as_object_mut);
        for options in seats.into_iter().flat_map(Map::values_mut).filter_map(Value::as_object_mut) {
            widens |= options.remove("keep_env").is_some() | options.remove("readable").is_some();
        }
        let warning = widens.then(|| {
            format!(
                "keep_env and a seat's readable count only in your own ~/.config/onrecord/config.toml, not in {name}"
            )
        });
        Ok(Self { warning, ..serde_json::from_value(settings).map_err(|error| unreadable(&error))? })
    }

    /// Fills in what a request leaves out. Seats' options are merged where the seats are known.
    pub fn complete(&self, request: &ReviewRequest) -> ReviewRequest {
        let given = request.clone();
        let review = self.review.clone();
        ReviewRequest {
            with: if given.with.is_empty() { review.with } else { given.with },
            owner_keys: if given.owner_keys.is_empty() { review.owner_keys } else { given.owner_keys },
            preset: given.preset.or(review.preset),
            question: given.question.or(review.question),
            rounds: given.rounds.or(review.rounds),
            stop_early: given.stop_early.or(review.stop_early),
            prove: given.prove.or(review.prove),
            word_limit: given.word_limit.or(review.word_limit),
            timeout_seconds: given.timeout_seconds.or(review.timeout_seconds),
            require_served: given.require_served || review.require_served,
            require_distinct_models: given.require_distinct_models || review.require_distinct_models,
            limits: given.limits.or(&self.limits),
            ..given
        }
    }
}
