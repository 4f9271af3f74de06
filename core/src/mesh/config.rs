//! `mams_channels.json`. Keys that we do not know are written back as they were read.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::input::{self, Fields};
use super::profile::{Profile, TEXTS};
use crate::agents::{self, resume};
use crate::api::Limits;
use crate::base::fields::Kind::{self, Any, AnyString, Flag, List, Object, OrNull, Record, Text};
use crate::base::fields::{self, Field, Flaw};
use crate::base::json::{self, Json, Lookup, Members, Node, Strictness};
use crate::base::refusal::{Code, Result};
use crate::base::text;

const TOP_KEYS: [&str; 4] = ["version", "mams_channels", "invoker_reminder_turn_count", "updated_at"];
/// How many of [`KEYS`], from the first, `configure` may set.
const SETTABLE: usize = 10;
const KEYS: [&str; 15] = [
    "name",
    "prompt_profile",
    "can_mutate",
    "runner",
    "runner_config",
    "model",
    "reasoning_effort",
    "limits",
    "model_aliases",
    "drop_env",
    "session_id",
    "previous_session_ids",
    "last_stage_context",
    "stage_reminder_turn_count",
    "updated_at",
];
/// What an older revision of the file held, under the same version.
const OLDER_KEYS: [&str; 6] = ["focus", "baseline", "extra_context", "mams_invoker", "shared_stages", "stage_guidance"];

const MAYBE_TEXT: Kind = OrNull(&AnyString);
const PART: Kind = Record(&[
    Field::optional("description", MAYBE_TEXT),
    Field::optional("focus", MAYBE_TEXT),
    Field::optional("baseline", MAYBE_TEXT),
    Field::optional("extra_context", MAYBE_TEXT),
]);
const CHANNEL: Kind = Record(&[
    Field::required("name", Text),
    Field::optional(
        "prompt_profile",
        Record(&[
            Field::optional("public", PART),
            Field::optional("plan_stage", PART),
            Field::optional("execution_stage", PART),
        ]),
    ),
    Field::optional("can_mutate", Flag),
    Field::optional("runner", Text),
    Field::optional("runner_config", Object),
    Field::optional("session_id", AnyString),
    Field::optional("model", AnyString),
    Field::optional("reasoning_effort", AnyString),
    Field::optional("limits", Kind::LIMITS),
    Field::optional("model_aliases", List(&Text)),
    Field::optional("drop_env", List(&Text)),
    Field::optional("previous_session_ids", List(&Text)),
    Field::optional("last_stage_context", AnyString),
    Field::optional("stage_reminder_turn_count", Kind::Whole),
    Field::optional("updated_at", AnyString),
]);
const SHAPE: Kind = Record(&[
    Field::optional("version", Any),
    Field::required("mams_channels", List(&CHANNEL)),
    Field::optional("invoker_reminder_turn_count", Kind::Whole),
    Field::optional("updated_at", AnyString),
]);

/// Members as they were written, since a `Value` would round a large number.
type Verbatim = BTreeMap<String, Box<RawValue>>;

#[derive(Serialize)]
pub struct Config {
    version: u32,
    pub mams_channels: Vec<Channel>,
    pub invoker_reminder_turn_count: u64,
    pub updated_at: Option<String>,
    #[serde(flatten)]
    unknown: Verbatim,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Channel {
    pub name: String,
    pub prompt_profile: Profile,
    pub can_mutate: bool,
    pub runner: String,
    #[serde(skip_deserializing)]
    runner_config: Verbatim,
    pub session_id: Option<String>,
    pub model: Option<String>,
    pub reasoning_effort: Option<String>,
    /// These three are ours, and are written only if they are set.
    #[serde(skip_serializing_if = "Limits::is_empty")]
    pub limits: Limits,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub model_aliases: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub drop_env: Vec<String>,
    pub previous_session_ids: Vec<String>,
    pub last_stage_context: Option<String>,
    pub stage_reminder_turn_count: u64,
    pub updated_at: Option<String>,
    #[serde(flatten, skip_deserializing)]
    unknown: Verbatim,
}

impl Default for Config {
    fn default() -> Self {
        let (mams_channels, invoker_reminder_turn_count, updated_at, unknown, warnings) = Default::default();
        Self { version: 5, mams_channels, invoker_reminder_turn_count, updated_at, unknown, warnings }
    }
}

impl Default for Channel {
    fn default() -> Self {
        Self {
            name: String::new(),
            prompt_profile: Profile::default(),
            can_mutate: true,
            runner: "codex".into(),
            runner_config: Verbatim::new(),
            session_id: None,
            model: None,
            reasoning_effort: None,
            limits: Limits::default(),
            model_aliases: Vec::new(),
            drop_env: Vec::new(),
            previous_session_ids: Vec::new(),
            last_stage_context: None,
            stage_reminder_turn_count: 0,
            updated_at: None,
            unknown: Verbatim::new(),
        }
    }
}

/// Takes out the keys that are not known, and the nulls that only stand for a default.
fn set_aside(node: &mut Node, known: &[&str], indent: &str, warnings: &mut Vec<String>) -> Verbatim {
    let Some(members) = node.members_mut() else { return Verbatim::new() };
    let unknown = Members::from_iter(members.extract_if(.., |key, _| !known.contains(&key.as_str())));
    members.retain(|key, value| key == "can_mutate" || !matches!(value.value, Json::Null));
    for (key, Node { line, .. }) in &unknown {
        let meant =
            text::nearest(&text::excerpt(key, 80), known.iter().copied()).map(|meant| format!("did you mean {meant}?"));
        let older = OLDER_KEYS.contains(&key.as_str()).then(|| "move its guidance into a prompt_profile".into());
        warnings.extend(
            meant.or(older).map(|advice| format!("line {line} of the config: {key} is kept but not used; {advice}")),
        );
    }
    verbatim(&unknown, indent)
}

fn verbatim(members: &Members, indent: &str) -> Verbatim {
    let raw = |node: &Node| RawValue::from_string(node.pretty().trim_end().replace('\n', indent)).unwrap_or_default();
    members.iter().map(|(key, node)| (key.clone(), raw(node))).collect()
}

fn runner_config(written: Option<&Node>) -> Verbatim {
    written.and_then(Node::members).map(|members| verbatim(members, "\n        ")).unwrap_or_default()
}

/// An older revision had the public texts on the channel itself.
fn fold_older_texts(channel: &mut Node) {
    if channel.get("prompt_profile").and_then(Node::members).is_none_or(|parts| parts.is_empty())
        && TEXTS.iter().any(|key| channel.get(key).is_some())
    {
        let public = BTreeMap::from_iter(TEXTS.iter().filter_map(|key| Some((*key, channel.take(key)?.to_value()))));
        channel.set("prompt_profile", &BTreeMap::from([("public", public)]));
    }
}

impl Config {
    pub fn parse(path: &str, bytes: &[u8]) -> Result<Self> {
        let hint = "Mend it by hand. Nothing is run or written until then.";
        let parsed = text::decode(bytes).and_then(|text| json::parse(&text::unix_lines(&text), Strictness::Typed));
        let mut node = parsed.map_err(|error| Code::InvalidConfig.refuse(format!("{path}, {error}")).hint(hint))?;
        let mut config = Self::default();
        config.unknown = set_aside(&mut node, &TOP_KEYS, "\n  ", &mut config.warnings);
        let listed = node.get_mut("mams_channels").map(Node::items_mut).unwrap_or_default();
        listed.iter_mut().for_each(fold_older_texts);
        let kept = Vec::from_iter(listed.iter_mut().map(|each| {
            (set_aside(each, &KEYS, "\n      ", &mut config.warnings), runner_config(each.get("runner_config")))
        }));

        let mut faults = fields::check(&mut node, &SHAPE).err().unwrap_or_default();
        let file = node.to_value();
        let is_shapely = faults.is_empty();
        for (index, (written, (unknown, runner_config))) in
            file.list_at("/mams_channels").iter().zip(kept).enumerate().filter(|_| is_shapely)
        {
            let read = Channel::deserialize(written).map_err(|error| input::invalid("name", &error.to_string()));
            match read.and_then(|channel| Channel { unknown, runner_config, ..channel }.tidied()) {
                Ok(channel) if config.channel(&channel.name).is_some() => faults.push(Flaw {
                    at: format!("mams_channels[{index}].name"),
                    problem: format!("there are two channels called {:?}", channel.name),
                }),
                Ok(channel) => config.mams_channels.push(channel),
                Err(refusal) => faults.push(Flaw {
                    at: format!("mams_channels[{index}].{}", refusal.field.unwrap_or_default()),
                    problem: refusal.message,
                }),
            }
        }
        if !faults.is_empty() {
            return Err(fields::refusal(Code::InvalidConfig, &format!("{path} is not valid"), &node, faults).hint(hint));
        }
        config.invoker_reminder_turn_count = file.count_at("/invoker_reminder_turn_count").unwrap_or(0);
        Ok(Self { updated_at: file.text_at("/updated_at").map(Into::into), ..config })
    }

    pub fn render(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }

    pub fn channel(&self, name: &str) -> Option<&Channel> {
        self.mams_channels.iter().find(|channel| channel.name == name)
    }

    /// Changes a channel, which is first made if there is none. One that no `configure` made cannot mutate.
    pub fn change<T>(&mut self, name: &str, now: &str, change: impl FnOnce(&mut Channel) -> T) -> T {
        let place = self.mams_channels.iter().position(|channel| channel.name == name);
        let mut channel = place.map_or_else(|| Channel::stranger(name), |place| self.mams_channels.remove(place));
        let outcome = change(&mut channel);
        channel.updated_at = Some(now.into());
        self.mams_channels.insert(place.unwrap_or(self.mams_channels.len()), channel);
        outcome
    }
}

impl Channel {
    pub fn stranger(name: &str) -> Self {
        Self { name: name.into(), can_mutate: false, ..Self::default() }
    }

    /// Trims what was typed, and checks all that will reach a command line.
    fn tidied(mut self) -> Result<Self> {
        self.name = self.name.trim().into();
        input::check_name("name", &self.name)?;
        for text in [&mut self.session_id, &mut self.model, &mut self.reasoning_effort] {
            *text = text.as_deref().map(str::trim).filter(|text| !text.is_empty()).map(Into::into);
        }
        self.model.iter().try_for_each(|model| input::check_word("model", model))?;
        self.reasoning_effort.iter().try_for_each(|effort| input::check_word("reasoning_effort", effort))?;
        self.session_id.iter().try_for_each(|id| check_session_id("session_id", id))?;
        let runners = || Vec::from_iter(agents::agents().map(|(runtime, _)| runtime.transport)).join(", ");
        let named = agents::by_name(self.runner.trim());
        self.runner =
            named.map_err(|_| input::invalid("runner", &format!("must be one of {}", runners())))?.0.transport.into();
        self.runner_options().map(drop).map(|()| self)
    }

    /// Its `permission_mode` and its `extra_args`.
    pub fn runner_options(&self) -> Result<(Option<String>, Vec<String>)> {
        let invalid = |problem| input::invalid("runner_config", problem);
        let read = |raw: &RawValue| serde_json::from_str(raw.get()).unwrap_or_default();
        let options = Map::from_iter(self.runner_config.iter().map(|(key, raw)| (key.clone(), read(raw))));
        let mode = Fields(&options)
            .word("permission_mode")
            .map_err(|_| invalid("has a permission_mode that is not a word"))?;
        let given = Option::<Vec<String>>::deserialize(options.get("extra_args").unwrap_or(&Value::Null));
        let words = given.ok().map(Option::unwrap_or_default);
        let denied = options.get("disallowed_tools").and_then(Value::as_array).into_iter().flatten();
        let denied = denied.filter_map(Value::as_str).map(|tool| format!("--disallowedTools={tool}"));
        let words = words
            .map(|words| Vec::from_iter(words.into_iter().chain(denied)))
            .filter(|words| words.iter().all(|word| !word.trim().is_empty() && !word.contains('\0')));
        Ok((mode, words.ok_or_else(|| invalid("has extra_args that are not a list of strings that are not blank"))?))
    }

    pub fn patch(&mut self, patch: &Value) -> Result<()> {
        if let Some(key) = KEYS.iter().skip(SETTABLE).find(|key| patch.get(key).is_some()) {
            return Err(input::invalid(key, "belongs to the session, so configure cannot set it"));
        }
        let fields = Fields::of(patch, "a patch", KEYS.split_at(SETTABLE).0)?;
        let mut next = self.clone();
        for (key, value) in fields.0 {
            match (key.as_str(), value) {
                ("prompt_profile", _) => next.prompt_profile.patch(value)?,
                ("can_mutate", _) => {
                    next.can_mutate = value.as_bool().ok_or_else(|| input::invalid(key, "must be true or false"))?
                }
                ("runner", _) => next.runner = fields.text(key)?.unwrap_or(Self::default().runner),
                ("runner_config", _) if json::is_inexact(value) => {
                    return Err(input::invalid(key, "holds a number too large to be kept exactly; give it as text"));
                }
                ("runner_config", Value::Null | Value::Object(_)) => {
                    next.runner_config = runner_config(Some(&Node::of(value)))
                }
                ("runner_config", _) => return Err(input::invalid(key, "must be a JSON object")),
                ("model", _) => next.model = fields.text(key)?,
                ("reasoning_effort", _) => next.reasoning_effort = fields.text(key)?,
                ("limits", _) => next.limits = setting(key, value, &Kind::LIMITS)?,
                ("model_aliases", _) => next.model_aliases = setting(key, value, &List(&Text))?,
                ("drop_env", _) => next.drop_env = setting(key, value, &List(&Text))?,
                _ => {}
            }
        }
        let runner = std::mem::replace(self, next.tidied()?).runner;
        if runner != self.runner {
            self.move_to(None);
        }
        Ok(())
    }

    /// Gives it another session, which has heard no reminder yet.
    pub fn move_to(&mut self, id: Option<&str>) {
        let replaced = std::mem::replace(&mut self.session_id, id.map(Into::into));
        let mut kept = Vec::new();
        for earlier in replaced.into_iter().chain(std::mem::take(&mut self.previous_session_ids)) {
            if Some(&*earlier) != id && !kept.contains(&earlier) && kept.len() < 2 {
                kept.push(earlier);
            }
        }
        self.previous_session_ids = kept;
        self.last_stage_context = None;
        self.stage_reminder_turn_count = 0;
    }
}

/// A patch's value, held to the same rules as in the file. Null takes the setting away.
fn setting<T: DeserializeOwned + Default>(key: &str, value: &Value, kind: &Kind) -> Result<T> {
    match fields::check(&mut Node::of(value), kind).err().and_then(|faults| faults.into_iter().next()) {
        Some(Flaw { at, problem }) if !value.is_null() => Err(input::invalid(key, format!("{at} {problem}").trim())),
        _ => Ok(T::deserialize(value).unwrap_or_default()),
    }
}

pub fn check_session_id(key: &str, id: &str) -> Result<()> {
    let problem = "must be letters, digits and . _ : -, and start with a letter or a digit";
    resume::is_id(id).then_some(()).ok_or_else(|| input::invalid(key, problem))
}
