//! A seat's `settings`, read on demand so that a transport ignores what it does not use.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::Runtime;
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::text;

/// The settings of every transport.
pub const COMMON: &[&str] = &["timeout_seconds", "env", "env_from", "drop_env", "probe_version"];

#[derive(Clone, Copy)]
pub struct Settings<'a>(pub &'a Map<String, Value>);

impl Settings<'_> {
    fn get<T: DeserializeOwned>(&self, key: &str, shape: &str, valid: impl Fn(&T) -> bool) -> Result<Option<T>> {
        let read =
            |value| T::deserialize(value).ok().filter(&valid).ok_or_else(|| invalid(key, &format!("must be {shape}")));
        self.0.get(key).map(read).transpose()
    }

    pub fn text(&self, key: &str) -> Result<Option<String>> {
        self.get(key, "text that is not blank", |text: &String| !text.trim().is_empty())
    }

    pub fn required_text(&self, key: &str) -> Result<String> {
        self.text(key)?.ok_or_else(|| invalid(key, "is required"))
    }

    pub fn list(&self, key: &str) -> Result<Vec<String>> {
        Ok(self.get(key, "a list of strings", |_| true)?.unwrap_or_default())
    }

    pub fn required_list(&self, key: &str) -> Result<Vec<String>> {
        let list = self.get(key, "a list of strings that is not empty", |list: &Vec<String>| !list.is_empty())?;
        list.ok_or_else(|| invalid(key, "is required"))
    }

    pub fn variables(&self, key: &str) -> Result<BTreeMap<String, String>> {
        let named = |table: &BTreeMap<String, String>| table.keys().all(|name| !name.is_empty() && !name.contains('='));
        Ok(self.get(key, "a table from variable names to strings", named)?.unwrap_or_default())
    }

    pub fn flag(&self, key: &str) -> Result<Option<bool>> {
        self.get(key, "true or false", |_| true)
    }

    pub fn timeout_seconds(&self, runtime: &Runtime) -> Result<u64> {
        let default = if runtime.agent.is_some() { 1200 } else { 120 };
        Ok(self
            .get("timeout_seconds", "a whole number of seconds, 1 or more", |seconds| *seconds > 0)?
            .unwrap_or(default))
    }

    /// Refuses a key that the transport does not read. MADP lets its transports carry
    /// any extra key, so for those only a near miss counts.
    pub fn check_keys(&self, runtime: &Runtime) -> Result<()> {
        let known = || runtime.setting_names();
        for key in self.0.keys().filter(|key| !known().any(|name| name == *key)) {
            match text::nearest(key, known()) {
                Some(meant) => return Err(invalid(key, &format!("is unknown; did you mean {meant:?}?"))),
                None if runtime.agent.is_some() => {
                    let names = known().collect::<Vec<_>>().join(", ");
                    return Err(invalid(key, &format!("is not a setting of {}, which has {names}", runtime.transport)));
                }
                None => {}
            }
        }
        Ok(())
    }
}

pub fn invalid(key: &str, problem: &str) -> Refusal {
    Refusal { field: Some(key.into()), ..Code::InvalidSettings.refuse(format!("settings.{key} {problem}")) }
}

/// Replaces `{name}` in one pass; `{{` and `}}` are literal braces.
pub fn expand(template: &str, values: &[(&str, &str)]) -> Result<String, String> {
    let mut expanded = String::new();
    let mut rest = template;
    while let Some(brace) = rest.find(['{', '}']) {
        let (literal, from) = rest.split_at(brace);
        expanded.push_str(literal);
        if let Some(after) = from.strip_prefix("{{").or_else(|| from.strip_prefix("}}")) {
            expanded.extend(from.chars().next());
            rest = after;
            continue;
        }
        let (name, after) = (from.strip_prefix('{').and_then(|open| open.split_once('}')))
            .ok_or("has a stray brace; write {{ or }} for a literal one")?;
        let (_, value) = values.iter().find(|(known, _)| *known == name).ok_or_else(|| {
            let known: Vec<_> = values.iter().map(|(known, _)| *known).collect();
            format!("has the unknown placeholder {{{name}}}; there are {}, and {{{{ for a brace", known.join(", "))
        })?;
        expanded.push_str(value);
        rest = after;
    }
    Ok(expanded + rest)
}

#[cfg(test)]
mod tests {
    use super::expand;

    #[test]
    fn placeholders_expand_once() {
        let values = [("a", "{b}"), ("b", "no")];
        assert_eq!(expand("x{a}{{b}}", &values).unwrap(), "x{b}{b}");
        assert!(expand("{c}", &values).unwrap_err().contains("unknown placeholder {c}"));
        assert!(expand("a}", &values).unwrap_err().contains("stray brace"));
    }
}
