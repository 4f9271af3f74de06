//! Reads a state machine from TOML or JSON.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{Machine, Transition, schema};
use crate::base::fields::Kind::{self, Any, Count, List, OneOrMore, Record, Table, Text};
use crate::base::fields::{self, Field, Flaw};
use crate::base::json::{self, Lookup, Node, Strictness};
use crate::base::refusal::{Code, Refusal, Result};
use crate::guard::protocol::{invalid, suggestion};

const HINT: &str =
    "A machine has name, roles, initial, final and transitions; a transition has from, to, message and sender.";
/// The most states, roles or transitions.
const MOST: usize = 1000;

const SHAPE: Kind = Record(&[
    Field::required("name", Text),
    Field::optional("description", Text),
    Field::required("roles", OneOrMore(&Text)),
    Field::optional("states", OneOrMore(&Text)),
    Field::required("initial", Text),
    Field::required("final", OneOrMore(&Text)),
    Field::required(
        "transitions",
        List(&Record(&[
            Field::required("from", OneOrMore(&Text)),
            Field::required("to", Text),
            Field::optional("message", Text),
            Field::optional("sender", OneOrMore(&Text)),
            Field::optional("recipients", OneOrMore(&Text)),
            Field::optional("max", Count),
            Field::optional("description", Text),
        ])),
    ),
    Field::optional("payloads", Table(&Table(&Any))),
]);

pub fn read(label: &str, text: &str, is_json: bool) -> Result<Machine> {
    let parsed = if is_json { json::parse(text, Strictness::Typed) } else { json::parse_toml(text) };
    let mut node = parsed.map_err(|error| invalid("syntax", format!("{label}, {error}")).hint(HINT))?;
    let refuse = |node: &Node, faults| -> Refusal {
        fields::refusal(Code::InvalidProtocol, &format!("{label} is not a valid state machine"), node, faults)
            .hint(HINT)
    };
    fields::forgive(&mut node, &SHAPE);
    fields::check(&mut node, &SHAPE).map_err(|faults| refuse(&node, faults))?;
    let mut reader = Reader(Vec::new());
    let machine = reader.machine(&node.to_value());
    if reader.0.is_empty() { Ok(machine) } else { Err(refuse(&node, reader.0)) }
}

struct Reader(Vec<Flaw>);

fn texts(value: &Value) -> Vec<String> {
    let mut seen = BTreeSet::new();
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().filter_map(Value::as_str).filter(|text| seen.insert(*text)).map(Into::into).collect()
}

impl Reader {
    fn fault(&mut self, at: &str, problem: String) {
        self.0.push(Flaw { at: at.into(), problem });
    }

    /// The names at a path, each of which must be a known one.
    fn names(&mut self, value: &Value, at: &str, what: &str, known: &[String]) -> Vec<String> {
        let names = texts(value);
        if value.as_array().is_some_and(Vec::is_empty) {
            self.fault(at, format!("needs at least one {what}"));
        }
        if let Some(name) = names.iter().find(|name| !known.contains(name)) {
            self.fault(
                at,
                format!("there is no {what} {name:?}. {}", suggestion(name, known.iter().map(String::as_str))),
            );
        }
        names
    }

    fn machine(&mut self, file: &Value) -> Machine {
        let listed = file.list_at("/transitions");
        let mut roles = texts(file.at("/roles"));
        let ends = listed.iter().flat_map(|each| [each.at("/from"), each.at("/to")]);
        let mentioned = [file.at("/initial")].into_iter().chain(ends).chain([file.at("/final")]).flat_map(texts);
        let mut states = texts(&file.get("states").cloned().unwrap_or_else(|| mentioned.collect()));
        for (at, count) in [("roles", roles.len()), ("states", states.len()), ("transitions", listed.len())] {
            if !(1..=MOST).contains(&count) {
                self.fault(at, format!("must have from 1 to {MOST}"));
            }
        }
        for names in [&mut roles, &mut states] {
            names.truncate(MOST);
        }
        let initial = self.names(file.at("/initial"), "initial", "state", &states).concat();
        let finals = self.names(file.at("/final"), "final", "state", &states);
        let mut transitions = Vec::new();
        for (index, each) in listed.iter().enumerate().take(MOST) {
            let mut names = |key: &str, what, known| {
                self.names(each.at(&format!("/{key}")), &format!("transitions[{index}].{key}"), what, known)
            };
            let from = names("from", "state", &states);
            let to = names("to", "state", &states).concat();
            let senders = names("sender", "role", &roles);
            let recipients = names("recipients", "role", &roles);
            if let Some(state) = from.iter().find(|state| finals.contains(state)) {
                self.fault(&format!("transitions[{index}].from"), format!("{state} is final, so nothing may leave it"));
            }
            transitions.push(Transition {
                message: each.text_at("/message").map_or_else(|| to.clone(), Into::into),
                senders: if senders.is_empty() { roles.clone() } else { senders },
                max: each.count_at("/max"),
                from,
                to,
                recipients,
            });
        }
        let payloads = self.payloads(file.at("/payloads"), &transitions);
        Machine { name: texts(file.at("/name")).concat(), roles, states, initial, finals, transitions, payloads }
    }

    fn payloads(&mut self, given: &Value, transitions: &[Transition]) -> BTreeMap<String, Value> {
        let messages =
            Vec::from_iter(BTreeSet::from_iter(transitions.iter().map(|transition| transition.message.clone())));
        let read = |(message, written): (&String, &Value)| {
            let at = format!("payloads.{message}");
            self.names(&message.as_str().into(), &at, "message", &messages);
            // A whole schema, or one for each parameter.
            if written.at("/required").is_array()
                || (written.at("/type") == "object" && written.at("/properties").is_object())
            {
                schema::check(written, &at, &mut self.0);
                return (message.clone(), written.clone());
            }
            let parameters = written.as_object().into_iter().flatten().map(|(name, schema)| {
                let schema = if schema.is_string() { json!({ "type": schema }) } else { schema.clone() };
                schema::check(&schema, &format!("{at}.{name}"), &mut self.0);
                (name.clone(), schema)
            });
            let properties = serde_json::Map::from_iter(parameters);
            let required = Vec::from_iter(properties.keys().cloned());
            (
                message.clone(),
                json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false }),
            )
        };
        given.as_object().into_iter().flatten().map(read).collect()
    }
}
