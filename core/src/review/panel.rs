//! Turns a list of runtimes and a preset into a definition's actors and schedule.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::coverage::Plan;
use crate::agents::{self, Runtime};
use crate::api::SeatOptions;
use crate::base::refusal::{Code, Result};
use crate::base::{json, limits, text};

pub const PRESETS: &[&str] = &["design", "code", "challenge"];
/// The key of the options that apply to every seat.
const EVERY_SEAT: &str = "all";
const SUBSTITUTION_REASONS: [&str; 2] = ["unavailable", "wrong_model"];

const ANSWER: &str = "Read the other reviews. Check their findings against the subject, and say which you confirm and which you \
                      dispute, and why. Change your own view only for evidence, never to agree. Then give your verdict as it now stands.";

const BETWEEN: &str = "You have reviewed this change in parts. Now look only for faults between them: a name, a signature, a format \
    or a rule that one part changes, and that code in another part still relies on. Go by the index, and open what you need.";

pub struct Preset {
    pub question: &'static str,
    /// The purpose of a reviewer's first turn.
    pub opening: &'static str,
    /// The purposes of the first seat's first and later turns, if it argues for the subject.
    proposer: Option<[&'static str; 2]>,
    later: &'static str,
}

impl Preset {
    /// Whether each seat begins by reviewing on its own, so that a change can be given in parts.
    pub fn takes_parts(&self) -> bool {
        self.proposer.is_none()
    }
}

pub fn is_usual_question(question: &str) -> bool {
    PRESETS.iter().filter_map(|name| preset(name).ok()).any(|preset| preset.question == question)
}

/// A record holds these words, and `verify` compares them. So one that is reworded must stay known here.
pub fn usual_words() -> Vec<&'static str> {
    let mut words = vec![BETWEEN];
    for preset in PRESETS.iter().filter_map(|name| preset(name).ok()) {
        words.extend([preset.question, preset.opening, preset.later]);
        words.extend(preset.proposer.into_iter().flatten());
    }
    words
}

pub fn preset(name: &str) -> Result<Preset> {
    Ok(match name.trim().to_lowercase().as_str() {
        "design" => Preset {
            question: "Is this design sound, and ready to be built?",
            opening: "Review the subject on your own. Look for wrong assumptions, missing cases, failure modes, security risks and \
                      needless complexity, and check what it claims against the project's source.",
            proposer: None,
            later: ANSWER,
        },
        "code" => Preset {
            question: "Is this change correct, and safe to merge?",
            opening: "Review the subject on your own, reading the code around it. Look for bugs, broken callers, security holes, lost \
                      data and missing tests. For each finding give the file, the line and a case that shows it. Leave style aside.",
            proposer: None,
            later: ANSWER,
        },
        "challenge" => Preset {
            question: "Does this proposal stand up to its strongest objections?",
            opening: "Make the strongest honest case against the subject and the proposer's argument, with evidence.",
            proposer: Some([
                "Make the strongest honest case for the subject, and name the risks that you accept.",
                "Answer each objection with evidence, and concede those that hold. Then give your verdict as it now stands.",
            ]),
            later: "Say which of your objections the proposer has answered and which still stand. Then give your verdict as it now stands.",
        },
        _ => {
            return Err(Code::BadRequest
                .refuse(format!("there is no preset called {name:?}; there are {}", PRESETS.join(", "))));
        }
    })
}

pub struct Member {
    id: String,
    runtime: &'static Runtime,
    model: Option<String>,
    options: SeatOptions,
    substitute: Option<Box<Member>>,
}

/// The seats in `with`. Each takes its options from the first of these layers that has them.
pub fn members(with: &[String], layers: &[&BTreeMap<String, SeatOptions>]) -> Result<Vec<Member>> {
    let mut members: Vec<Member> = Vec::new();
    for seat in with.iter().flat_map(|list| list.split(',')).filter(|seat| !seat.trim().is_empty()) {
        let (runtime, agent, model) = agents::parse_seat(seat)?;
        let id = match members.iter().filter(|member| member.runtime.transport == runtime.transport).count() {
            0 => agent.name.into(),
            earlier => format!("{}-{}", agent.name, earlier + 1),
        };
        let options = options_of(&id, runtime, layers);
        let spare = |(runtime, _, model): (_, _, Option<&str>)| {
            let options = SeatOptions {
                instructions: options.instructions.clone(),
                drop_env: options.drop_env.clone(),
                ..SeatOptions::default()
            };
            Box::new(Member {
                id: format!("{id}-substitute"),
                runtime,
                model: model.map(String::from),
                options,
                substitute: None,
            })
        };
        let substitute = options.substitute.as_deref().map(agents::parse_seat).transpose()?.map(spare);
        members.push(Member { id, runtime, model: model.map(String::from), options, substitute });
    }
    let is_known = |key: &&String| {
        key.eq_ignore_ascii_case(EVERY_SEAT) || members.iter().any(|member| key.eq_ignore_ascii_case(&member.id))
    };
    // A project's defaults may name a seat that this review lacks, but not one that no review could have.
    for key in layers.iter().skip(1).flat_map(|defaults| defaults.keys()).filter(|key| !is_known(key)) {
        let name = key
            .rsplit_once('-')
            .filter(|(_, number)| number.parse::<u32>().is_ok())
            .map_or(key.as_str(), |(name, _)| name);
        if !agents::agents().any(|(_, agent)| agent.name.eq_ignore_ascii_case(name)) {
            let refusal = Code::InvalidSettings
                .refuse(format!("the configuration has [seats.{key}], and no seat can have that name"));
            return Err(refusal.hint("A seat is named after its runtime, as in claude or claude-2; all is every seat."));
        }
    }
    match layers.first().and_then(|given| given.keys().find(|key| !is_known(key))) {
        _ if members.is_empty() => {
            Err(Code::BadRequest.refuse("a review needs reviewers").hint("Name them, as in: --with claude,codex"))
        }
        Some(unknown) => {
            let ids: Vec<_> = members.iter().map(|member| member.id.as_str()).collect();
            Err(Code::BadRequest
                .refuse(format!("there is no seat called {unknown:?}; the seats are {}", ids.join(", "))))
        }
        None => Ok(members),
    }
}

/// Refuses seats that are pinned to one model, before either is paid for.
pub fn check_distinct(members: &[Member]) -> Result<()> {
    let pinned = Vec::from_iter(members.iter().filter_map(|member| Some((&member.id, member.model.as_ref()?))));
    for (index, (id, model)) in pinned.iter().enumerate() {
        if let Some((other, _)) =
            pinned.iter().take(index).find(|(_, earlier)| agents::model::is_one_model(earlier, model))
        {
            return Err(
                Code::SameModel.refuse(format!("distinct models are required, and {other} and {id} both name {model}"))
            );
        }
    }
    Ok(())
}

fn options_of(id: &str, runtime: &Runtime, layers: &[&BTreeMap<String, SeatOptions>]) -> SeatOptions {
    let mut merged = SeatOptions::default();
    for (key, layer) in layers.iter().flat_map(|layer| [(id, layer), (EVERY_SEAT, layer)]) {
        let Some((_, options)) = layer.iter().find(|(name, _)| name.eq_ignore_ascii_case(key)) else { continue };
        let takes_effort = key == id || runtime.settings.contains(&"effort");
        merged.instructions = merged.instructions.or(options.instructions.clone());
        merged.effort = merged.effort.or(options.effort.clone().filter(|_| takes_effort));
        merged.substitute = merged.substitute.or(options.substitute.clone());
        merged.model_aliases.extend(options.model_aliases.iter().cloned());
        merged.drop_env.extend(options.drop_env.iter().cloned());
    }
    merged
}

/// Leaves out what is null, false or empty, so that a definition says only what it uses.
pub fn compact(object: Value) -> Value {
    let says_nothing = |value: &Value| value.is_null() || *value == false || *value == json!([]) || *value == json!({});
    let members: Map<_, _> = serde_json::from_value(object).unwrap_or_default();
    members.into_iter().filter(|(_, value)| !says_nothing(value)).collect()
}

pub fn actors(members: &[Member], preset: &Preset, timeout_seconds: Option<u64>) -> Vec<Value> {
    let actor = |member: &Member, role: &str| {
        let SeatOptions { instructions, effort, model_aliases, drop_env, .. } = &member.options;
        compact(json!({
            "actor_id": member.id,
            "role": role,
            "transport": member.runtime.transport,
            "expected_model": member.model,
            "model_aliases": model_aliases,
            "instructions": instructions,
            "settings": compact(json!({ "effort": effort, "drop_env": drop_env, "timeout_seconds": timeout_seconds })),
        }))
    };
    let with_substitute = |(index, member): (usize, &Member)| {
        let role = preset.proposer.map_or("reviewer", |_| if index == 0 { "proposer" } else { "challenger" });
        [actor(member, role)].into_iter().chain(member.substitute.as_ref().map(|spare| actor(spare, role)))
    };
    members.iter().enumerate().flat_map(with_substitute).collect()
}

/// In each round the reviewers answer at once, so that none follows another's lead.
pub fn schedule(
    members: &[Member],
    preset: &Preset,
    rounds: Option<u32>,
    word_limit: Option<u64>,
) -> Result<Vec<Value>> {
    let rounds = rounds.map_or(members.len().min(2), |rounds| rounds as usize);
    if rounds == 0 || (preset.proposer.is_some() && members.len() < 2) {
        return Err(Code::BadRequest.refuse(if rounds == 0 {
            "a review has 1 round or more"
        } else {
            "a challenge needs two seats or more"
        }));
    }
    if rounds.saturating_mul(members.len()) > limits::TURNS {
        let rounds = text::count(rounds, "round");
        let seats = text::count(members.len(), "seat");
        return Err(Code::TooLarge.refuse(format!("{rounds} of {seats} are over the limit of {} turns", limits::TURNS)));
    }
    let is_blind = members.len() - usize::from(preset.proposer.is_some()) > 1;
    let mut turns = Vec::new();
    for round in 1..=rounds {
        for (index, member) in members.iter().enumerate() {
            let proposing = preset.proposer.filter(|_| index == 0);
            let [first, later] = proposing.unwrap_or([preset.opening, preset.later]);
            let group = (is_blind && proposing.is_none()).then(|| format!("round-{round}"));
            turns.push(member.turn(if round == 1 { first } else { later }, group, word_limit));
        }
    }
    Ok(turns)
}

impl Member {
    fn turn(&self, purpose: &str, blind_group: Option<String>, word_limit: Option<u64>) -> Value {
        compact(json!({
            "actor_id": self.id,
            "purpose": purpose,
            "blind_group": blind_group,
            "verdict": true,
            "word_limit": word_limit,
            "substitute_actor_ids": self.substitute.as_ref().map(|spare| [&spare.id]),
            "substitution_reasons": self.substitute.as_ref().map(|_| SUBSTITUTION_REASONS),
        }))
    }
}

/// As [`schedule`], with the first round in the plan's parts. `rounds` is `None` where a check takes the place of a second.
pub fn schedule_in_parts(
    members: &[Member],
    preset: &Preset,
    plan: &Plan,
    rounds: Option<u32>,
    word_limit: Option<u64>,
) -> Result<Vec<Value>> {
    let count = plan.coverage.parts.len();
    let mut turns = Vec::new();
    let mut add = |mut turn: Value, keys: Value| {
        json::extend(&mut turn, compact(keys));
        turns.push(turn);
    };
    for number in 1..=count {
        let group = (members.len() > 1 || count > 1).then(|| "round-1".to_owned());
        for (index, member) in members.iter().enumerate() {
            if number <= plan.shared || number % members.len() == index {
                add(member.turn(preset.opening, group.clone(), word_limit), json!({ "duty": "part", "part": number }));
            }
        }
    }
    for member in members.iter().filter(|_| plan.shared > 1) {
        let group = (members.len() > 1).then(|| "between".to_owned());
        add(member.turn(BETWEEN, group, word_limit), json!({ "duty": "between" }));
    }
    for turn in schedule(members, preset, rounds.or(Some(1)), word_limit)?.into_iter().skip(members.len()) {
        add(turn, json!({ "part": (count == 1).then_some(1) }));
    }
    if turns.len() > limits::TURNS {
        let message =
            format!("the change takes {} turns in {count} parts, over the limit of {}", turns.len(), limits::TURNS);
        return Err(Code::TooLarge
            .refuse(message)
            .hint("Name fewer seats, or review a folder at a time: onrecord review --diff BASE FOLDER"));
    }
    Ok(turns)
}
