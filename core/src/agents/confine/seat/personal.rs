//! `keep_env` and `readable`. They are read where the turn runs, and only from the person's own file.

use serde_json::Value;

use crate::base::fields::Kind::{List, Record, Table, Text};
use crate::base::fields::{self, Field, Kind};
use crate::base::json::Lookup;
use crate::base::refusal::{Code, Result};
use crate::base::{json, limits, text};
use crate::world::World;

const SEAT: Kind = Record(&[Field::optional("keep_env", List(&Text)), Field::optional("readable", List(&Text))]);
const SHAPE: Kind = Record(&[Field::optional("seats", Table(&SEAT))]);

#[derive(Default)]
pub struct Widening {
    pub keep_env: Vec<String>,
    /// Absolute, or from `~/`.
    pub readable: Vec<String>,
}

impl Widening {
    /// That of `[seats.all]`, with that of the tables of these names.
    pub fn of(world: &dyn World, names: &[&str]) -> Result<Self> {
        let mut widening = Self::default();
        let Some(path) = world.personal_file() else { return Ok(widening) };
        if !world.exists(&path)? {
            return Ok(widening);
        }
        let invalid = |cause: &str| Code::InvalidSettings.refuse(format!("cannot read {path}: {cause}"));
        let bytes = world.read_input("defaults", &path, limits::MIB, true)?;
        let mut node = text::decode(&bytes)
            .and_then(|text| json::parse_toml(&text::unix_lines(&text)))
            .map_err(|error| invalid(&error.to_string()))?;
        fields::forgive(&mut node, &SHAPE);
        let settings = node.to_value();
        for (seat, options) in settings.at("/seats").as_object().into_iter().flatten() {
            if !names.iter().chain(&["all"]).any(|name| name.eq_ignore_ascii_case(seat)) {
                continue;
            }
            let list = |key: &str| {
                texts(options.at(&format!("/{key}")))
                    .ok_or_else(|| invalid(&format!("seats.{seat}.{key} must be a list of strings")))
            };
            widening.keep_env.extend(list("keep_env")?);
            widening.readable.extend(list("readable")?);
        }
        if let Some(vague) = widening.readable.iter().find(|path| !path.starts_with('/') && !path.starts_with("~/")) {
            return Err(invalid(&format!("readable has {vague:?}, which starts with neither / nor ~/")));
        }
        Ok(widening)
    }
}

fn texts(value: &Value) -> Option<Vec<String>> {
    match value {
        Value::Null => Some(Vec::new()),
        Value::String(only) => Some(vec![only.trim().into()]),
        Value::Array(items) => items.iter().map(|item| Some(item.as_str()?.trim().into())).collect(),
        _ => None,
    }
}
