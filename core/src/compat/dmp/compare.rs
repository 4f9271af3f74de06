//! Holds an observation to what a vector expects.

use std::collections::BTreeSet;

use serde_json::Value;

use super::forms::Hello;
use super::symbols;
use crate::base::json::Lookup;
use crate::base::text;
use crate::mail::{ids, terms};

/// Each list of an observation, with the members of its rows that are text; with none, the rows are text.
const SHAPE: [(&str, &[&str]); 7] = [
    ("messages", &["id", "from", "kind", "body"]),
    ("deliveries", &["id", "message", "recipient"]),
    ("calls", &["hook"]),
    ("gateEffects", &[]),
    ("voided", &[]),
    ("channels", &["name"]),
    ("render", &["text"]),
];

/// The first list of an observation that is missing or malformed.
pub fn malformed(observation: &Value) -> Option<&'static str> {
    let all = |name: &str, fits: &dyn Fn(&Value) -> bool| {
        observation.get(name).and_then(Value::as_array).is_some_and(|rows| rows.iter().all(fits))
    };
    let fits = |members: &[&str], row: &Value| {
        let is_listed = |member: &Value| member.as_array().is_some_and(|items| items.iter().all(Value::is_string));
        match members {
            [] => row.is_string(),
            ["name"] if !is_listed(row.at("/members")) => false,
            ["text"] if !row.at("/step").is_number() => false,
            _ => members.iter().all(|member| row.get(member).is_some_and(Value::is_string)),
        }
    };
    let steps =
        (!all("steps", &|step| step.at("/ok") == true || step.at("/error/code").is_string())).then_some("steps");
    steps.or_else(|| SHAPE.iter().find(|(name, members)| !all(name, &|row| fits(members, row))).map(|(name, _)| *name))
}

/// Equal as JSON is: 1 and 1.0 are one number.
fn is_equal(expected: &Value, actual: &Value) -> bool {
    match (expected, actual) {
        (Value::Number(one), Value::Number(other)) => one.as_f64() == other.as_f64(),
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(one, other)| is_equal(one, other))
        }
        (Value::Object(one), Value::Object(other)) => {
            one.len() == other.len()
                && one.iter().all(|(key, one)| other.get(key).is_some_and(|other| is_equal(one, other)))
        }
        _ => expected == actual,
    }
}

fn shown(value: Option<&Value>) -> String {
    value.map_or_else(|| "nothing".into(), |value| text::excerpt(&value.to_string(), 300))
}

/// Where `actual` first departs from the members that `expected` lists.
fn difference(path: &str, expected: &Value, actual: Option<&Value>) -> Option<String> {
    match (expected, actual) {
        (Value::Object(members), Some(Value::Object(found))) => {
            members.iter().find_map(|(key, member)| difference(&format!("{path}.{key}"), member, found.get(key)))
        }
        (_, Some(actual)) if !expected.is_object() && is_equal(expected, actual) => None,
        _ => Some(format!("{path}: expected {}, got {}", shown(Some(expected)), shown(actual))),
    }
}

struct Comparison<'a> {
    vector: &'a Value,
    /// With its symbols replaced.
    then: Value,
    observed: &'a Value,
    /// The seeded ids, and those of the symbols that the vector mentions.
    named: BTreeSet<&'a str>,
}

/// The reasons that a vector fails; none if it passes.
pub fn failures(vector: &Value, observed: &Value, hello: &Hello) -> Vec<String> {
    let bindings =
        symbols::bind(vector, observed.list_at("/steps"), observed.list_at("/messages"), &hello.system_address);
    let bound = symbols::mentioned(vector).into_iter().filter_map(|name| bindings.get(&name).map(String::as_str));
    let then = symbols::replace(vector.at("/then"), &bindings, false);
    let named = bound.chain(symbols::seeded(vector, "messages")).collect();
    let comparison = Comparison { vector, then, observed, named };
    let checks = [
        comparison.steps(),
        comparison.messages(hello),
        comparison.deliveries(),
        comparison.calls(),
        comparison.sets(),
        comparison.ids(),
    ];
    [checks.concat(), comparison.rendering(hello, &symbols::replace(vector.at("/when"), &bindings, false))].concat()
}

impl Comparison<'_> {
    fn message(&self, id: &Value) -> Option<&Value> {
        self.observed.list_at("/messages").iter().find(|message| message.at("/id") == id)
    }

    fn steps(&self) -> Vec<String> {
        let expected = self.then.list_at("/steps").iter().enumerate().filter(|(_, expected)| !expected.is_null());
        let compare = |(index, expected): (usize, &Value)| {
            let path = format!("step {}", index + 1);
            let actual = self.observed.list_at("/steps").get(index);
            let succeeds = expected.at("/ok") == true;
            let succeeded = actual.map(|actual| actual.at("/ok") == true);
            let member = if succeeds { "result" } else { "error" };
            if succeeded == Some(succeeds) {
                difference(&format!("{path}: {member}"), expected.get(member)?, actual?.get(member))
            } else {
                Some(format!("{path}: expected {}, got {}", shown(Some(expected)), shown(actual)))
            }
        };
        expected.filter_map(compare).collect()
    }

    fn messages(&self, hello: &Hello) -> Vec<String> {
        let rows = self.then.list_at("/messages");
        let all = self.observed.list_at("/messages");
        let mut failures = Vec::new();
        let mut last = None;
        for row in rows {
            let id = row.at("/id");
            let place = all.iter().position(|message| message.at("/id") == row.at("/id"));
            failures.extend(match place {
                None => Some(format!("messages: {id} was not observed")),
                Some(_) if place <= last => Some(format!("messages: {id} is out of order, or is listed twice")),
                Some(place) => difference(&format!("messages: {id}"), row, all.get(place)),
            });
            last = last.max(place);
        }
        let is_excused = |message: &&Value| {
            let id = message.at("/id");
            let is_notice = message.at("/kind") == "notice" && *message.at("/from") == *hello.system_address;
            is_notice
                || rows.iter().any(|row| row.at("/id") == id)
                || self.named.contains(id.as_str().unwrap_or_default())
        };
        let others = all.iter().filter(|message| self.then.at("/noOtherMessages") == true && !is_excused(message));
        failures.extend(others.map(|message| format!("noOtherMessages: {} was also stored", message.at("/id"))));
        failures
    }

    fn deliveries(&self) -> Vec<String> {
        fn of<'v>(rows: &'v [Value], message: &'v Value) -> impl Iterator<Item = &'v Value> {
            rows.iter().filter(move |row| row.at("/message") == message)
        }
        let rows = self.then.list_at("/deliveries");
        let all = self.observed.list_at("/deliveries");
        let mut failures = Vec::new();
        for row in rows {
            let message = row.at("/message");
            let recipient = row.at("/recipient");
            let [listed, found] = [rows, all].map(|rows| {
                let mut recipients = Vec::from_iter(of(rows, message).map(|row| row.at("/recipient").to_string()));
                recipients.sort();
                recipients.join(", ")
            });
            failures.extend(if listed == found {
                difference(
                    &format!("deliveries: {message} to {recipient}"),
                    row,
                    of(all, message).find(|other| other.at("/recipient") == recipient),
                )
            } else {
                Some(format!("deliveries: {message} should reach [{listed}], and reached [{found}]"))
            });
        }
        failures.dedup();
        let delivered = self
            .then
            .list_at("/noDeliveries")
            .iter()
            .filter(|id| self.message(id).is_none() || of(all, id).next().is_some());
        failures.extend(delivered.map(|id| format!("noDeliveries: {id} has deliveries, or does not exist")));
        failures
    }

    fn calls(&self) -> Vec<String> {
        let is_relevant = |call: &&Value| {
            ["/message", "/question", "/answer"]
                .iter()
                .any(|member| call.at(member).as_str().is_some_and(|id| self.named.contains(id)))
        };
        let relevant: Vec<_> = self.observed.list_at("/calls").iter().filter(is_relevant).collect();
        let mut failures = Vec::new();
        if let Some(expected) = self.then.at("/calls").as_array() {
            failures.extend(
                expected.iter().enumerate().find_map(|(index, call)| {
                    difference(&format!("calls[{index}]"), call, relevant.get(index).copied())
                }),
            );
            failures.extend(
                relevant.get(expected.len()).map(|extra| format!("calls: {} was also called", shown(Some(extra)))),
            );
        }
        let mut rest = relevant.iter();
        let missing = self
            .then
            .list_at("/callsInclude")
            .iter()
            .find(|call| !rest.any(|actual| difference("", call, Some(actual)).is_none()));
        failures
            .extend(missing.map(|call| format!("callsInclude: {} was not called in that order", shown(Some(call)))));
        failures
    }

    fn sets(&self) -> Vec<String> {
        let member = |row: &Value| match row.get("members") {
            Some(members) => format!(
                "{} {:?}",
                row.at("/name"),
                BTreeSet::from_iter(members.list_at("").iter().filter_map(Value::as_str))
            ),
            None => row.to_string(),
        };
        let compare = |name: &str| {
            let [expected, actual] = [&self.then, self.observed]
                .map(|side| side.get(name).map(|rows| BTreeSet::from_iter(rows.list_at("").iter().map(member))));
            (expected.is_some() && expected != actual).then(|| {
                format!("{name}: expected {}, got {}", shown(self.then.get(name)), shown(self.observed.get(name)))
            })
        };
        ["gateEffects", "voided", "channels"].into_iter().filter_map(compare).collect()
    }

    fn ids(&self) -> Vec<String> {
        let mut failures = Vec::new();
        for (rows, prefix) in [("messages", "m-"), ("deliveries", "d-")] {
            let all: Vec<_> =
                self.observed.list_at(&format!("/{rows}")).iter().filter_map(|row| row.at("/id").as_str()).collect();
            let seeded = symbols::seeded(self.vector, rows);
            let fresh: Vec<_> = all.iter().filter(|id| !seeded.contains(id)).collect();
            let is_ulid = |id: &&&str| id.strip_prefix(prefix).and_then(ids::decode).is_some();
            let rules = [
                (BTreeSet::from_iter(&all).len() == all.len(), "are not unique"),
                (all.iter().all(|id| terms::is_identifier(id)), "are not all identifiers"),
                (rows == "deliveries" || fresh.is_sorted_by(|earlier, later| earlier < later), "do not increase"),
                (self.vector.at("/profile") != "dispatch" || fresh.iter().all(is_ulid), "are not the profile's ULIDs"),
            ];
            failures.extend(
                rules.iter().filter(|(holds, _)| !holds).map(|(_, problem)| format!("the ids of the {rows} {problem}")),
            );
        }
        failures
    }

    fn rendering(&self, hello: &Hello, steps: &Value) -> Vec<String> {
        let row =
            |number: &Value| self.observed.list_at("/render").iter().find(|row| is_equal(number, row.at("/step")));
        let exact = self
            .then
            .list_at("/render")
            .iter()
            .filter_map(|expected| difference("render", expected, row(expected.at("/step"))));
        let mut failures: Vec<_> = exact.collect();
        for (index, step) in steps.list_at("").iter().enumerate().filter(|(_, step)| step.at("/op") == "render") {
            let text = row(&(index + 1).into()).and_then(|row| row.at("/text").as_str());
            let message = self.message(step.at("/message"));
            let fault = match (text, message) {
                _ if self.then.at(&format!("/steps/{index}/ok")) == false => None,
                (None, _) => Some("it gave no text"),
                _ if self.vector.at("/profile") == "dispatch" => None,
                (_, None) => Some("its message was not observed"),
                (Some(text), Some(message)) if step.at("/form") == "digest" => {
                    hello.render.fault_in_digest(text, message)
                }
                (Some(text), Some(message)) => hello.render.fault_in_push(
                    text,
                    message,
                    self.message(message.at("/replyTo")).unwrap_or(&Value::Null),
                    step.at("/external") == true,
                ),
            };
            failures.extend(fault.map(|fault| format!("render of step {}: {fault}", index + 1)));
        }
        failures
    }
}
