//! What a run is to do, as the store keeps it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::api::Limits;
use crate::api::guard::{EnactRequest, Move, MoveAction};
use crate::base::refusal::{Code, Result};
use crate::base::store::{Transaction, cells, to_json};
use crate::guard::file::File;
use crate::guard::protocol::{self, listed, suggestion};
use crate::guard::system::{self, System};
use crate::mail::is_identifier;
use crate::world::World;

/// A system and one of its roles.
pub type Role = (String, String);

/// One agent. It sees what all its roles see, and nothing else.
#[derive(Clone, Serialize, Deserialize)]
pub struct Player {
    pub name: String,
    /// `RUNTIME[:MODEL]`, or a mail address.
    pub seat: String,
    pub roles: Vec<Role>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Plan {
    pub name: String,
    pub goal: String,
    pub instructions: BTreeMap<String, String>,
    pub parts: Vec<Part>,
    /// As the request had them.
    pub roles: BTreeMap<String, String>,
    pub agent: Option<String>,
    /// Empty until the agent has chosen its roles.
    pub players: Vec<Player>,
    pub rules: Rules,
    /// The number of the last log entry before the run.
    pub start: u64,
}

/// One of its protocols.
#[derive(Clone, Serialize, Deserialize)]
pub struct Part {
    pub system: String,
    pub protocol: String,
    pub roles: Vec<String>,
    pub text: String,
}

/// What may change when a run is carried on.
#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    pub max_calls: u64,
    pub limits: Limits,
    pub corrections: u64,
    pub enactments: Option<u64>,
    pub timeout_seconds: Option<u64>,
    pub require_served: bool,
    /// By role, as it was typed.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub model_aliases: BTreeMap<String, Vec<String>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub drop_env: Vec<String>,
}

impl Rules {
    pub fn amended(&self, request: &EnactRequest) -> Self {
        Self {
            max_calls: request.max_calls.unwrap_or(self.max_calls),
            limits: request.limits.or(&self.limits),
            model_aliases: self.model_aliases.clone().into_iter().chain(request.model_aliases.clone()).collect(),
            drop_env: if request.drop_env.is_empty() { &self.drop_env } else { &request.drop_env }.clone(),
            corrections: request.corrections.unwrap_or(self.corrections),
            enactments: request.enactments.or(self.enactments),
            timeout_seconds: request.timeout_seconds.or(self.timeout_seconds),
            require_served: request.require_served || self.require_served,
        }
    }
}

impl Part {
    pub fn open(&self) -> Result<System> {
        System::new(Some(&self.system), File::parse(&self.protocol, &self.text)?, Some(&self.protocol))
    }
}

/// A name that can be a channel's.
fn slug(name: &str) -> String {
    let lower = name.to_lowercase();
    let words = Vec::from_iter(lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()));
    if words.is_empty() { "protocol".into() } else { words.join("-").chars().take(48).collect() }
}

fn first_free(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut candidates = [name.to_owned()].into_iter().chain((2..).map(|number: u64| format!("{name}-{number}")));
    candidates.find(|candidate| !is_taken(candidate)).unwrap_or_default()
}

fn read_parts(world: &dyn World, request: &EnactRequest) -> Result<Vec<Part>> {
    let mut parts = Vec::<Part>::new();
    let mut offered = Vec::new();
    for file in request.files.iter().map(|path| File::read(world, path)) {
        let File { text, protocols, .. } = file?;
        offered.extend(protocols.iter().map(|protocol| protocol.name().to_owned()));
        for protocol in &protocols {
            let name = protocol.name().to_owned();
            if if request.protocols.is_empty() { protocol.is_part() } else { !request.protocols.contains(&name) } {
                continue;
            }
            if parts.iter().any(|part| part.protocol == name) {
                return Err(Code::BadRequest.on("files", format!("two of the protocols are called {name}")));
            }
            if !request.unchecked {
                protocol::require_sound(&**protocol)?;
            }
            let system = first_free(&slug(&name), |system| parts.iter().any(|part| part.system == system));
            parts.push(Part { system, protocol: name, roles: protocol.roles().into(), text: text.clone() });
        }
    }
    match request.protocols.iter().find(|name| !offered.contains(name)) {
        Some(name) => Err(Code::BadRequest
            .on("protocols", format!("the files have no protocol {name:?}"))
            .hint(suggestion(name, offered.iter().map(String::as_str)))),
        None => Ok(parts),
    }
}

pub fn supplying(payload: &Map<String, Value>) -> Move {
    Move { action: MoveAction::Supply, payload: payload.clone(), ..Move::default() }
}

/// The systems that supplied values are for. There is at least one.
pub fn takers(mut systems: Vec<System>, payload: &Map<String, Value>) -> Result<Vec<System>> {
    if crate::base::text::secrets::Scanner::default().mask_members(&mut payload.clone()) {
        let refusal =
            Code::BadRequest.on("supply", "it holds a credential, and the run's agents would get only its mask");
        return Err(refusal.hint("Supply the name of a variable or a file that holds it."));
    }
    let inputs = Vec::from_iter(systems.iter().flat_map(|system| system.protocol.inputs()).cloned());
    systems.retain(|system| system.protocol.inputs().iter().any(|name| payload.contains_key(name)));
    if !systems.is_empty() {
        return Ok(systems);
    }
    let refusal = Code::BadRequest.on("supply", "no protocol of this run has those public in parameters");
    Err(refusal.hint(if inputs.is_empty() {
        "They take none, so leave out --supply.".into()
    } else {
        format!("They take {}.", listed(&inputs, "and"))
    }))
}

/// An agent may yet leave some protocols out, so values that fit any one of them pass.
fn check_supply(parts: &[Part], payload: &Map<String, Value>) -> Result<()> {
    let systems = takers(parts.iter().map(Part::open).collect::<Result<_>>()?, payload)?;
    let checks = systems.iter().map(|system| system.check_first(&supplying(payload)));
    checks.reduce(Result::or).unwrap_or(Ok(())).map_err(|breach| Code::BadRequest.on("supply", breach.cause))
}

impl Plan {
    /// A plan with no name yet. All that can be checked before anything is stored or launched is checked here.
    pub fn draft(world: &dyn World, request: &EnactRequest) -> Result<Self> {
        let parts = read_parts(world, request)?;
        let Some(goal) = request.goal.clone().filter(|goal| !goal.trim().is_empty()) else {
            return Err(Code::BadRequest
                .on("goal", "the agents need a goal")
                .hint("Say it in plain words: --goal TEXT"));
        };
        request.supply.iter().try_for_each(|payload| check_supply(&parts, payload))?;
        let rules = Rules { max_calls: 20, corrections: 2, ..Rules::default() };
        let plan = Self {
            name: String::new(),
            goal,
            instructions: request.instructions.clone(),
            parts,
            roles: request.roles.clone(),
            agent: request.agent.clone(),
            players: Vec::new(),
            rules: rules.amended(request),
            start: 0,
        };
        Ok(plan)
    }

    /// Gives it a name that no run, system or channel has.
    pub fn assign_name(&mut self, store: &Transaction<'_>, wanted: Option<&str>, channels: &[String]) -> Result<()> {
        let taken = [run_names(store)?, system::names(store)?, channels.into()].concat();
        let is_taken = |name: &str| taken.iter().any(|other| crate::base::paths::under(name, other).is_some());
        self.name = match wanted {
            Some(name) if !is_identifier(name) => {
                return Err(Code::InvalidName.on(
                    "name",
                    "a run's name is 1 to 64 of a-z, 0-9, '.', '_' and '-', and starts with a letter or digit",
                ));
            }
            Some(name) if is_taken(name) => {
                let hint = format!("To carry a run on, leave out the files: onrecord guard enact --name {name}");
                return Err(Code::AlreadyExists
                    .on("name", format!("a run, a system or a channel is called {name}"))
                    .hint(hint));
            }
            Some(name) => name.into(),
            None => first_free(self.parts.first().map_or("run", |part| &part.system), is_taken),
        };
        let is_alone = self.parts.len() == 1;
        for part in &mut self.parts {
            part.system = if is_alone { self.name.clone() } else { format!("{}/{}", self.name, part.system) };
        }
        Ok(())
    }

    pub fn require(store: &Transaction<'_>, name: &str) -> Result<Self> {
        match store.row("SELECT plan FROM guard_runs WHERE name = ?1", cells![name])? {
            Some(row) => row.json(0),
            None => Err(system::missing(name, &run_names(store)?)),
        }
    }

    pub fn save(&self, store: &Transaction<'_>) {
        store.run(
            "INSERT INTO guard_runs VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET plan = ?2",
            cells![self.name, to_json(self)],
        );
    }

    /// The protocols in which somebody plays.
    pub fn parts_in_use(&self) -> impl Iterator<Item = &Part> {
        self.parts
            .iter()
            .filter(|part| self.players.iter().any(|player| player.roles_in(&part.system).next().is_some()))
    }
}

fn run_names(store: &Transaction<'_>) -> Result<Vec<String>> {
    store.texts("SELECT name FROM guard_runs ORDER BY name", Vec::new())
}
