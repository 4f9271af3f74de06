//! How a file becomes protocols, of either form.

use super::protocol::{Protocol, invalid};
use super::{bspl, machine};
use crate::api::guard::Source;
use crate::base::refusal::{Code, Result};
use crate::base::{limits, text};
use crate::world::World;

/// A file's text and its protocols.
pub struct File {
    label: String,
    pub text: String,
    pub protocols: Vec<Box<dyn Protocol>>,
}

impl File {
    /// `None` if the request names no protocol.
    pub fn open(world: &dyn World, source: Source<'_>) -> Result<Option<Self>> {
        match (source.file, source.text) {
            (Some(_), Some(_)) => Err(Code::BadRequest.refuse("give a protocol's file or its text, not both")),
            (Some(path), None) => Self::read(world, path).map(Some),
            (None, Some(text)) if text.len() as u64 > limits::PROTOCOL => {
                Err(limits::too_large("the protocol", limits::PROTOCOL))
            }
            (None, Some(text)) => Self::parse("the protocol", text).map(Some),
            (None, None) => Ok(None),
        }
    }

    pub fn require(world: &dyn World, source: Source<'_>) -> Result<Self> {
        Self::open(world, source)?.ok_or_else(|| Code::BadRequest.refuse("give a protocol's file or its text"))
    }

    pub fn read(world: &dyn World, path: &str) -> Result<Self> {
        let bytes = world.read_input("protocol", path, limits::PROTOCOL, true)?;
        let text = text::decode(&bytes).map_err(|error| invalid("syntax", format!("{path}, {error}")))?;
        // The content decides the form. Where it fits none, the name says whose error to give.
        let name = path.to_lowercase();
        Self::parse(path, &text).map_err(|refusal| {
            if name.ends_with(".toml") || name.ends_with(".json") {
                machine::read(path, &text::unix_lines(&text), name.ends_with(".json")).err().unwrap_or(refusal)
            } else {
                refusal
            }
        })
    }

    pub fn parse(label: &str, text: &str) -> Result<Self> {
        let text = text::unix_lines(text::unmarked(text));
        let is_code = |line: &&str| !line.is_empty() && !line.starts_with('#') && !line.starts_with("//");
        let first = text.lines().map(str::trim).find(is_code).unwrap_or_default();
        let start = first.split(['{', '#', '/']).next().unwrap_or_default();
        let protocols = match first.starts_with('{') {
            false if !start.starts_with('[') && !start.contains('=') => {
                let boxed = |protocol| -> Box<dyn Protocol> { Box::new(protocol) };
                bspl::load(&text).map_err(|error| error.refusal(label, &text))?.into_iter().map(boxed).collect()
            }
            is_json => vec![Box::new(machine::read(label, &text, is_json)?) as Box<dyn Protocol>],
        };
        Ok(Self { label: label.into(), text, protocols })
    }

    /// Keeps the protocol of this name, or else the only one that is no other's part.
    pub fn narrow(mut self, name: Option<&str>) -> Result<(String, Box<dyn Protocol>)> {
        let names = Vec::from_iter(self.protocols.iter().map(|protocol| protocol.name())).join(", ");
        self.protocols.retain(|protocol| name.map_or(!protocol.is_part(), |name| protocol.name() == name));
        let problem = match (self.protocols.pop(), name) {
            (Some(protocol), _) if self.protocols.is_empty() => return Ok((self.text, protocol)),
            (_, Some(name)) => format!("{} has no protocol {name:?}", self.label),
            (_, None) => format!("{} has several protocols", self.label),
        };
        Err(Code::BadRequest.on("protocol", problem).hint(format!("Name one of {names} with: --protocol NAME")))
    }
}
