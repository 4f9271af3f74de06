//! A project's defaults for `review`, in `onrecord.toml` at its root.
//!
//! The file can name no program and set no variable, so reading one from someone else's tree runs nothing.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::api::{Limits, ReviewRequest, SeatOptions};
use crate::base::fields::Kind::{self, Choice, Count, Flag, List, Record, Text};
use crate::base::fields::{self, Field};
use crate::base::json::{self, Json, Node};
use crate::base::refusal::{Code, Result};
use crate::base::{limits, paths, text};
use crate::world::{Repository, World};

const FILE: &str = "onrecord.toml";

const SHAPE: Kind = Record(&[
    Field::optional(
        "review",
        Record(&[
            Field::optional("with", List(&Text)),
            Field::optional("preset", Choice(super::panel::PRESETS)),
            Field::optional("question", Text),
            Field::optional("rounds", Count),
            Field::optional("word_limit", Count),
            Field::optional("timeout_seconds", Count),
            Field::optional("owner_keys", List(&Text)),
            Field::optional("require_served", Flag),
            Field::optional("require_distinct_models", Flag),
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
        ])),
    ),
]);

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Defaults {
    review: ReviewRequest,
    limits: Limits,
    pub seats: BTreeMap<String, SeatOptions>,
}

impl Defaults {
    /// From the commit `base` if there is one, so that a change cannot choose its own reviewers.
    pub fn read(world: &dyn World, repository: &Repository, base: Option<&str>) -> Result<Self> {
        let bytes = match (base, &repository.root) {
            (Some(commit), _) => world.blob(repository.home(), commit, FILE, limits::MIB)?,
            (None, Some(root)) if world.exists(&paths::join(root, FILE))? => {
                Some(world.read_input("defaults", &paths::join(root, FILE), limits::MIB, true)?)
            }
            (None, _) => None,
        };
        bytes.map_or_else(|| Ok(Self::default()), |bytes| Self::parse(&bytes))
    }

    fn parse(bytes: &[u8]) -> Result<Self> {
        let unreadable =
            |cause: &dyn ToString| Code::InvalidSettings.refuse(format!("cannot read {FILE}: {}", cause.to_string()));
        let mut node = text::decode(bytes)
            .and_then(|text| json::parse_toml(&text::unix_lines(&text)))
            .map_err(|error| unreadable(&error))?;
        // As on the command line: with = "claude,codex".
        if let Some(with) =
            node.get_mut("review").and_then(|review| review.get_mut("with")).filter(|with| with.text().is_some())
        {
            *with = Node { line: with.line, value: Json::List(vec![with.clone()]) };
        }
        fields::conform(&mut node, &SHAPE, &format!("invalid {FILE}"))?;
        serde_json::from_value(node.to_value()).map_err(|error| unreadable(&error))
    }

    /// Fills in what a request leaves out. Seats' options are merged where the seats are known.
    pub fn complete(&self, request: &ReviewRequest) -> ReviewRequest {
        let (given, review) = (request.clone(), self.review.clone());
        ReviewRequest {
            with: if given.with.is_empty() { review.with } else { given.with },
            owner_keys: if given.owner_keys.is_empty() { review.owner_keys } else { given.owner_keys },
            preset: given.preset.or(review.preset),
            question: given.question.or(review.question),
            rounds: given.rounds.or(review.rounds),
            word_limit: given.word_limit.or(review.word_limit),
            timeout_seconds: given.timeout_seconds.or(review.timeout_seconds),
            require_served: given.require_served || review.require_served,
            require_distinct_models: given.require_distinct_models || review.require_distinct_models,
            limits: given.limits.or(&self.limits),
            ..given
        }
    }
}
