//! JSON as MADP hashes it, read from JSON or TOML with line numbers kept.
//!
//! serde_json cannot stand in: a definition's digest depends on integers of any size, on
//! Python's float formatting and on `NaN`, and a refusal has to name a duplicate key's line.

mod parse;
mod toml;
mod write;

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

pub use self::parse::{Strictness, parse};
pub use self::toml::{check_toml_depth, parse_toml};

pub type Members = BTreeMap<String, Node>;

/// A value and the line it was written on; 0 for one that came from no file.
#[derive(Clone, Debug)]
pub struct Node {
    pub line: u32,
    pub value: Json,
}

#[derive(Clone, Debug)]
pub enum Json {
    Null,
    Bool(bool),
    /// Decimal digits with an optional minus sign.
    Integer(String),
    Float(f64),
    Text(String),
    List(Vec<Node>),
    Object(Members),
}

/// Pretty JSON for anything serializable, as MADP writes it.
pub fn pretty(value: &impl Serialize) -> String {
    Node::of(value).pretty()
}

/// Adds the members of one object to another.
pub fn extend(object: &mut Value, more: Value) {
    if let (Value::Object(members), Value::Object(more)) = (object, more) {
        members.extend(more);
    }
}

pub fn value_of(value: &impl Serialize) -> Value {
    // Only a map with non-string keys fails, and the core has none.
    serde_json::to_value(value).unwrap_or_default()
}

/// Past 64 bits, two different numbers could be read as one.
pub fn is_inexact(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.as_f64().is_none_or(|number| number.abs() >= i64::MAX as f64),
        Value::Array(items) => items.iter().any(is_inexact),
        Value::Object(members) => members.values().any(is_inexact),
        _ => false,
    }
}

impl Node {
    pub fn of(value: &impl Serialize) -> Self {
        Self::from(value_of(value))
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.members()?.get(key)
    }

    pub fn members(&self) -> Option<&Members> {
        if let Json::Object(members) = &self.value { Some(members) } else { None }
    }

    pub fn members_mut(&mut self) -> Option<&mut Members> {
        if let Json::Object(members) = &mut self.value { Some(members) } else { None }
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        self.members_mut()?.get_mut(key)
    }

    pub fn items(&self) -> &[Node] {
        if let Json::List(items) = &self.value { items } else { &[] }
    }

    pub fn items_mut(&mut self) -> &mut [Node] {
        if let Json::List(items) = &mut self.value { items } else { &mut [] }
    }

    pub fn text(&self) -> Option<&str> {
        if let Json::Text(text) = &self.value { Some(text) } else { None }
    }

    pub fn set(&mut self, key: &str, value: &impl Serialize) {
        if let Some(members) = self.members_mut() {
            members.insert(key.into(), Self::of(value));
        }
    }

    pub fn set_default(&mut self, key: &str, value: &impl Serialize) {
        if self.get(key).is_none() {
            self.set(key, value);
        }
    }

    pub fn take(&mut self, key: &str) -> Option<Node> {
        self.members_mut()?.remove(key)
    }

    /// The line of the deepest existing node on a path such as `actors[1].role`.
    pub fn line_of(&self, path: &str) -> u32 {
        let mut node = self;
        let mut line = self.line;
        for step in path.split(['.', '[', ']']).filter(|step| !step.is_empty()) {
            let item = || node.items().get(step.parse::<usize>().ok()?);
            let Some(child) = node.get(step).or_else(item) else { break };
            node = child;
            line = if node.line == 0 { line } else { node.line };
        }
        line
    }

    /// The nearest serde_json value. Huge integers saturate and non-finite floats become null.
    pub fn to_value(&self) -> Value {
        match &self.value {
            Json::Null => Value::Null,
            Json::Bool(flag) => (*flag).into(),
            Json::Integer(digits) if digits.starts_with('-') => digits.parse().unwrap_or(i64::MIN).into(),
            Json::Integer(digits) => digits.parse().unwrap_or(u64::MAX).into(),
            Json::Float(number) => (*number).into(),
            Json::Text(text) => text.as_str().into(),
            Json::List(items) => items.iter().map(Self::to_value).collect(),
            Json::Object(members) => members.iter().map(|(key, node)| (key.clone(), node.to_value())).collect(),
        }
    }
}

impl From<Value> for Node {
    fn from(value: Value) -> Self {
        let value = match value {
            Value::Null => Json::Null,
            Value::Bool(flag) => Json::Bool(flag),
            Value::Number(number) if number.is_f64() => Json::Float(number.as_f64().unwrap_or_default()),
            Value::Number(number) => Json::Integer(number.to_string()),
            Value::String(text) => Json::Text(text),
            Value::Array(items) => Json::List(items.into_iter().map(Self::from).collect()),
            Value::Object(members) => Json::Object(members.into_iter().map(|(key, item)| (key, item.into())).collect()),
        };
        Self { line: 0, value }
    }
}

/// Reads from a runtime's loosely typed records by JSON pointer.
pub trait Lookup {
    fn at(&self, pointer: &str) -> &Value;

    /// A string that is not blank.
    fn text_at(&self, pointer: &str) -> Option<&str> {
        self.at(pointer).as_str().filter(|text| !text.trim().is_empty())
    }

    fn count_at(&self, pointer: &str) -> Option<u64> {
        self.at(pointer).as_u64()
    }

    fn list_at(&self, pointer: &str) -> &[Value] {
        self.at(pointer).as_array().map_or(&[], Vec::as_slice)
    }
}

impl Lookup for Value {
    fn at(&self, pointer: &str) -> &Value {
        // `Value::pointer` allocates at each step, for escapes that no pointer of ours has.
        let found = pointer.split('/').skip(1).try_fold(self, |value, step| match value {
            Value::Array(items) => items.get(step.parse::<usize>().ok()?),
            _ => value.get(step),
        });
        found.unwrap_or(&Value::Null)
    }
}

/// An enum's name in JSON.
pub fn name(choice: &impl serde::Serialize) -> String {
    value_of(choice).as_str().unwrap_or_default().into()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::testing::seeded;

    fn strict(text: &str) -> Result<String, String> {
        parse(text, Strictness::Typed).map(|node| node.canonical()).map_err(|error| error.to_string())
    }

    #[test]
    fn numbers_are_written_as_python_writes_them() {
        let written = strict("[2.50, -0.0, -0, 3e2, 1e16, 0.0001, 0.00002, 98765432109876543210987]");
        assert_eq!(written.unwrap(), "[2.5,-0.0,0,300.0,1e+16,0.0001,2e-05,98765432109876543210987]");
    }

    #[test]
    fn ambiguous_input_is_refused_with_its_line() {
        assert_eq!(strict("{\n\"a\": 1,\n\"a\": 2}").unwrap_err(), "line 3: duplicate key \"a\" (first on line 2)");
        assert!(strict("[\nNaN]").unwrap_err().starts_with("line 2: "));
        assert!(strict("[1,\n]").unwrap_err().contains("comma"));
        assert!(strict("\"\\ud800\"").unwrap_err().contains("surrogate"));
        assert!(strict(&"[".repeat(65)).unwrap_err().contains("64"));
        assert!(strict(&format!("{}{}", "[".repeat(64), "]".repeat(64))).is_ok());
    }

    #[test]
    fn toml_and_json_give_the_same_value() {
        let node = parse_toml("a = 0x10\n\n[[b]]\nc = 1_000.5\nd = 'x'").unwrap();
        assert_eq!(node.canonical(), r#"{"a":16,"b":[{"c":1000.5,"d":"x"}]}"#);
        assert_eq!(node.line_of("b[0].d"), 5);
        assert_eq!(parse_toml("a = 1\na = 2").unwrap_err().line, 2);
    }

    #[test]
    fn written_values_read_back_the_same_here_and_in_serde_json() {
        seeded(&(any::<f64>(), any::<i64>(), any::<String>()), |(float, integer, text)| {
            let value = serde_json::json!({ text.clone(): [float, integer, text] });
            let written = pretty(&value);
            assert_eq!(parse(&written, Strictness::Typed).unwrap().to_value(), value);
            assert_eq!(serde_json::from_str::<Value>(&written).unwrap(), value);
        });
    }

    #[test]
    fn any_text_parses_exactly_when_serde_json_parses_it() {
        seeded(&r#"[\[\]{}",:\\0-9eu. tn-]{0,9}"#, |text| {
            let theirs = serde_json::from_str::<Value>(&text).is_ok();
            assert_eq!(parse(&text, Strictness::Typed).is_ok(), theirs, "{text}");
        });
    }

    #[test]
    #[ignore = "it reads ../shared: make test-upstream"]
    fn canonical_json_is_madps() {
        for case in crate::base::testing::madp_vectors("canonical_json") {
            let canonical = parse(case["input"].as_str().unwrap(), Strictness::Stored).unwrap().canonical();
            assert_eq!(case["canonical"], canonical);
            assert_eq!(case["sha256"], crate::base::digest::sha256(canonical));
        }
    }
}
