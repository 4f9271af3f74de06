//! Loads vector files, and checks all of them before an adapter is started.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::symbols;
use crate::api::conformance::VectorSource;
use crate::base::json::Lookup;
use crate::base::refusal::{Code, Result};
use crate::base::{digest, limits, paths, text};
use crate::world::{FileKind, World};

/// Each class, with the first part of its vectors' ids.
pub const CLASSES: [(&str, &str); 4] =
    [("envelope", "env"), ("host-core", "core"), ("a2a-binding", "a2a"), ("federation", "fed")];

const RETIRED: &str = "retired.json";

macro_rules! own {
    ($($path:literal),*) => { &[$(($path, include_str!(concat!("../../../../vectors/dmp/", $path)))),*] };
}

/// In the order that a folder's would load.
const OWN: &[(&str, &str)] = own![
    "envelope/input.json",
    "host-core/delivery.json",
    "host-core/gates.json",
    "host-core/threads.json",
    "a2a-binding/clients.json"
];

/// Each op, with the members that it needs.
const OPS: &[(&str, &[&str])] = &[
    ("send", &["as", "input"]),
    ("reply", &["as", "message", "input"]),
    ("close", &["question", "reason"]),
    ("markRead", &["message", "recipient"]),
    ("inbox", &["recipient"]),
    ("thread", &["thread"]),
    ("canRead", &["message", "as"]),
    ("openBlocking", &[]),
    ("join", &["channel", "member"]),
    ("leave", &["channel", "member"]),
    ("deliverHeld", &["session", "workItem"]),
    ("recover", &[]),
    ("parseAddress", &["input"]),
    ("validate", &["as", "input"]),
    ("render", &["message"]),
    ("a2a.validate", &["extension", "raw"]),
    ("a2a.project", &["facts"]),
    ("a2a.inbound", &["as", "envelope", "body"]),
    ("world", &["change"]),
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    kit: String,
    class: String,
    area: String,
    vectors: Vec<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Vector {
    pub id: String,
    title: String,
    pub class: String,
    pub level: String,
    pub profile: String,
    sections: Vec<String>,
    pub capability: Option<String>,
    #[serde(default, rename = "tags")]
    _tags: Vec<String>,
    #[serde(rename = "given")]
    _given: Map<String, Value>,
    when: Vec<Value>,
    then: Value,
    /// All of it, as it was written.
    #[serde(skip)]
    pub whole: Value,
}

fn require(holds: bool, problem: impl Into<String>) -> Result<(), String> {
    if holds { Ok(()) } else { Err(problem.into()) }
}

fn is_slug(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_digit())
}

/// Requires an object that has no other members than these.
fn only(value: &Value, what: &str, known: &str) -> Result<(), String> {
    let members = value.as_object().ok_or_else(|| format!("{what} is not an object"))?;
    members.keys().try_for_each(|key| {
        require(known.split(' ').any(|name| name == key), format!("{what} has the unknown member {key:?}"))
    })
}

impl Vector {
    fn check(&self, (class, prefix): (&str, &str)) -> Result<(), String> {
        let is_id = matches!(Vec::from_iter(self.id.split('.')).as_slice(), [first, area, name] if *first == prefix && is_slug(area) && is_slug(name));
        require(is_id, format!("its id must be {prefix}.AREA.NAME"))?;
        require(!self.title.is_empty(), "its title is empty")?;
        require(self.class == class, "its class is not its file's")?;
        require(["MUST", "SHOULD", "MAY"].contains(&&*self.level), "its level must be MUST, SHOULD or MAY")?;
        require(["core", "dispatch"].contains(&&*self.profile), "its profile must be core or dispatch")?;
        let is_section = |section: &String| match section.split_once('.') {
            Some(("A" | "B" | "C" | "D" | "E" | "F", rest)) => rest.split('.').all(is_number),
            _ => section.split('.').all(is_number),
        };
        require(
            !self.sections.is_empty() && self.sections.iter().all(is_section),
            "its sections must be numbers such as 4.5 or C.3",
        )?;
        let is_capable = self.capability.as_deref().map(|name| ["implicit-members", "muted-senders"].contains(&name));
        require(
            is_capable == (self.level == "MAY").then_some(true),
            "it must name a known capability exactly when its level is MAY",
        )?;
        require(!self.when.is_empty(), "it has no steps")?;
        for (index, step) in self.when.iter().enumerate() {
            let (_, needed) = OPS
                .iter()
                .find(|(op, _)| step.at("/op") == op)
                .ok_or_else(|| format!("step {} has the unknown op {}", index + 1, step.at("/op")))?;
            needed.iter().try_for_each(|member| {
                require(step.get(member).is_some(), format!("step {} lacks {member}", index + 1))
            })?;
            self.check_symbols(step, index)?;
        }
        self.check_symbols(&self.then, self.when.len()).and_then(|()| self.check_then())
    }

    fn step(&self, number: u64) -> Option<&Value> {
        self.when.get(usize::try_from(number).ok()?.checked_sub(1)?)
    }

    fn check_symbols(&self, value: &Value, steps_before: usize) -> Result<(), String> {
        symbols::mentioned(value)
            .iter()
            .filter_map(|name| name.strip_prefix('s').filter(|digits| is_number(digits)))
            .try_for_each(|digits| {
                let step = digits
                    .parse()
                    .ok()
                    .filter(|number| *number <= steps_before as u64)
                    .and_then(|number| self.step(number));
                require(
                    step.is_some_and(symbols::is_creating),
                    format!("$s{digits} names no earlier step that creates a message"),
                )
            })
    }

    fn check_then(&self) -> Result<(), String> {
        let then = &self.then;
        only(
            then,
            "then",
            "steps messages noOtherMessages deliveries noDeliveries calls callsInclude gateEffects voided channels render",
        )?;
        for (name, value) in then.as_object().into_iter().flatten() {
            require(
                if name == "noOtherMessages" { value.is_boolean() } else { value.is_array() },
                format!("then.{name} has the wrong type"),
            )?;
        }
        require(then.list_at("/steps").len() <= self.when.len(), "then.steps is longer than when")?;
        for outcome in then.list_at("/steps").iter().filter(|outcome| !outcome.is_null()) {
            only(outcome, "an outcome", "ok result error")?;
            if !outcome.at("/ok").as_bool().ok_or("an outcome lacks ok")? {
                only(outcome.at("/error"), "an expected error", "code field")?;
                require(outcome.text_at("/error/code").is_some(), "an expected error lacks its code")?;
            }
        }
        for (rows, known) in [
            ("deliveries", "message recipient via state session"),
            ("channels", "name members"),
            ("render", "step text"),
        ] {
            then.list_at(&format!("/{rows}"))
                .iter()
                .try_for_each(|row| only(row, &format!("a row of then.{rows}"), known))?;
        }
        let renders = |row: &Value| {
            row.count_at("/step").and_then(|number| self.step(number)).is_some_and(|step| step.at("/op") == "render")
        };
        require(then.list_at("/render").iter().all(renders), "a row of then.render names no render step")
    }
}

fn parse(path: &str, content: &str, taken: &mut BTreeSet<String>) -> Result<Vec<Vector>, String> {
    let file: File = serde_json::from_str(content).map_err(|error| error.to_string())?;
    let class = CLASSES
        .into_iter()
        .find(|(class, _)| *class == file.class && paths::under(class, path).is_some())
        .ok_or("its class is not its folder's")?;
    let version = Vec::from_iter(file.kit.split(['-', '+']).take(1).flat_map(|release| release.split('.')));
    require(version.len() == 3 && version.into_iter().all(is_number), "its kit is not a version such as 1.0.0")?;
    require(is_slug(&file.area), "its area must be of a-z, 0-9 and '-'")?;
    let read = |whole: Value| {
        let within = |problem: String| format!("vector {}: {problem}", whole.at("/id"));
        let vector = Vector::deserialize(&whole).map_err(|error| within(error.to_string()))?;
        vector
            .check(class)
            .and_then(|()| require(taken.insert(vector.id.clone()), "its id is used twice, or is retired"))
            .map_err(within)?;
        Ok(Vector { whole, ..vector })
    };
    file.vectors.into_iter().map(read).collect()
}

/// A folder's files in the order of loading, each with its path in the folder.
fn read_folder(world: &dyn World, folder: &str) -> Result<Vec<(String, String)>> {
    let unreadable = |path: &str, cause: String| {
        Code::BadRequest.refuse(format!("cannot read the vectors at {}: {cause}", paths::join(folder, path)))
    };
    let absolute = |path: &str| world.absolute(&paths::join(folder, path));
    let list = |path: &str| world.entries(&absolute(path)).map_err(|fault| unreadable(path, fault.message));
    let root = list("")?;
    for name in root.iter().filter(|name| !name.starts_with('.') && *name != RETIRED) {
        if !CLASSES.iter().any(|(class, _)| class == name)
            || world.kind_of(&world.real_path(&absolute(name))?)? != Some(FileKind::Directory)
        {
            return Err(Code::InvalidKit.refuse(format!("{folder} holds {name}, which is not the folder of a class")));
        }
    }
    let mut names = Vec::from_iter(root.iter().find(|name| *name == RETIRED).cloned());
    for (class, _) in CLASSES.iter().filter(|(class, _)| root.iter().any(|name| name == class)) {
        names.extend(list(class)?.iter().filter(|name| name.ends_with(".json")).map(|name| format!("{class}/{name}")));
    }
    let read = |path: String| {
        let bytes =
            world.read(&absolute(&path), limits::SUBJECT, true).map_err(|fault| unreadable(&path, fault.message))?;
        let content =
            text::decode(&bytes).map_err(|error| Code::InvalidKit.refuse(format!("{path}: {error}")))?.into_owned();
        Ok((path, content))
    };
    names.into_iter().map(read).collect()
}

fn retired(content: &str) -> Result<BTreeSet<String>, String> {
    let list = serde_json::from_str::<Value>(content).map_err(|error| error.to_string())?;
    let ids = list
        .at("/retired")
        .as_array()
        .map(|rows| rows.iter().map(|row| row.text_at("/reason").and(row.text_at("/id")).map(String::from)));
    ids.and_then(Iterator::collect).ok_or_else(|| "it must list each retired id with a reason".into())
}

pub fn load(world: &dyn World, folder: Option<&str>) -> Result<(Vec<Vector>, VectorSource)> {
    let own = || Ok(OWN.iter().map(|(path, content)| ((*path).into(), (*content).into())).collect());
    let files = folder.map_or_else(own, |folder| read_folder(world, folder))?;
    let mut taken = BTreeSet::new();
    let mut vectors = Vec::new();
    for (path, content) in &files {
        let loaded = if path == RETIRED {
            retired(content).map(|ids| taken = ids)
        } else {
            parse(path, content, &mut taken).map(|more| vectors.extend(more))
        };
        loaded.map_err(|problem| Code::InvalidKit.refuse(format!("{path}: {problem}")))?;
    }
    let description = folder.map_or_else(
        || "onrecord's own vectors, which are not the specification's".into(),
        |folder| format!("the vectors in {folder}"),
    );
    let sha256 = digest::sha256(String::from_iter(
        files.iter().map(|(path, content)| format!("{}  {path}\n", digest::sha256(content))),
    ));
    Ok((vectors, VectorSource { folder: folder.map(Into::into), description, sha256 }))
}
