//! An adapter's hello, and whether its rendered text keeps to the forms that it declares there.

use regress::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::vectors::CLASSES;
use crate::base::json::Lookup;
use crate::mail::terms::{is_blank, lines};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Hello {
    dmp: String,
    pub implementation: Implementation,
    pub classes: Vec<String>,
    pub profiles: Vec<String>,
    pub capabilities: Vec<String>,
    pub system_address: String,
    pub gate_types: Vec<String>,
    pub render: Forms,
}

#[derive(Deserialize)]
pub struct Implementation {
    pub name: String,
    pub version: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Forms {
    quote_prefix: String,
    header: Pattern,
    host_lines: Vec<Pattern>,
    digest_lead: Pattern,
}

/// An ECMAScript regular expression, with no flags.
#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Pattern(Regex);

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        Regex::new(&source).map(Self).map_err(|error| format!("the pattern {source:?} does not compile: {error}"))
    }
}

impl Hello {
    pub fn parse(line: &Value) -> Result<Self, String> {
        let hello = Self::deserialize(line).map_err(|error| error.to_string())?;
        let rules = [
            (hello.dmp == "hello", "it is no hello"),
            (
                hello.classes.iter().all(|name| CLASSES.iter().any(|(class, _)| class == name)),
                "it declares an unknown class",
            ),
            (hello.profiles.iter().all(|name| name == "core" || name == "dispatch"), "it declares an unknown profile"),
            (!hello.system_address.is_empty(), "its systemAddress is empty"),
            (hello.gate_types.iter().any(|name| name == "wake"), "its gateTypes lack wake"),
            (!hello.render.quote_prefix.is_empty(), "its quotePrefix is empty"),
        ];
        broken(&rules).map_or(Ok(hello), |problem| Err(problem.into()))
    }
}

fn broken(rules: &[(bool, &'static str)]) -> Option<&'static str> {
    rules.iter().find(|(holds, _)| !holds).map(|(_, problem)| *problem)
}

fn holds_any(line: &str, others: &[&str]) -> bool {
    others.iter().any(|other| !is_blank(other) && line.contains(other))
}

fn body(message: &Value) -> Vec<&str> {
    lines(message.at("/body").as_str().unwrap_or_default())
}

impl Forms {
    /// What is wrong with a push. `target` is the message that it replies to, or null.
    pub fn fault_in_push(&self, text: &str, message: &Value, target: &Value, external: bool) -> Option<&'static str> {
        let all = lines(text);
        let body_lines = body(message);
        let (header, later) = all.split_first()?;
        let (quoted, others): (Vec<&str>, Vec<&str>) =
            later.iter().partition(|line| line.starts_with(&self.quote_prefix));
        let refs = message.list_at("/refs").iter().flat_map(|reference| [reference.at("/id"), reference.at("/at")]);
        let supplied =
            message.list_at("/choices").iter().chain([message.at("/choice")]).chain(refs).filter_map(Value::as_str);
        let supplied: Vec<_> = supplied.chain(body(target)).filter(|_| external).collect();
        broken(&[
            (self.header.0.find(header).is_some(), "its first line does not match header"),
            (!holds_any(header, &body_lines), "its first line holds a body line"),
            (!others.iter().any(|line| holds_any(line, &body_lines)), "a body line is not quoted"),
            (quoted.len() >= body_lines.len(), "it has fewer quoted lines than the body has lines"),
            (
                others.iter().all(|line| self.host_lines.iter().any(|form| form.0.find(line).is_some())),
                "an unquoted line matches none of hostLines",
            ),
            (!others.iter().any(|line| holds_any(line, &supplied)), "an unquoted line holds an external sender's text"),
        ])
    }

    pub fn fault_in_digest(&self, text: &str, message: &Value) -> Option<&'static str> {
        let body_lines = body(message);
        let (first, later) = body_lines.split_first()?;
        let lead = self.digest_lead.0.find(text).filter(|found| found.start() == 0 && found.end() > 0);
        let (lead, rest) = text.split_at_checked(lead.map_or(0, |found| found.end()))?;
        let later = Vec::from_iter(later.iter().copied().filter(|line| !first.contains(line)));
        broken(&[
            (lines(text).len() == 1, "it is not one line"),
            (!lead.is_empty(), "it does not start with digestLead"),
            (!holds_any(lead, &body_lines) && !first.starts_with(lead), "its lead can be taken for the body"),
            (!holds_any(rest, &later), "it holds a body line after the first"),
        ])
    }
}
