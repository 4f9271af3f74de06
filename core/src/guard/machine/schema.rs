//! The part of JSON Schema that payloads may use. Any other keyword is refused, so that none is silently ignored.

use serde_json::Value;

use crate::api::guard::BlockReason;
use crate::base::fields::Flaw;
use crate::base::json::Lookup;
use crate::base::text;
use crate::guard::protocol::{Breach, listed, suggestion};
use crate::guard::values::{Payload, is_same, quoted};

const TYPES: [&str; 7] = ["string", "number", "integer", "boolean", "array", "object", "null"];
/// A match costs at most the compiled pattern's size times the text's length. This is that product in bytes, for one
/// pattern in one payload.
const MOST_WORK: u64 = 8_000_000_000;
const BOUNDS: [&str; 4] = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"];
const SIZES: [&str; 4] = ["minLength", "maxLength", "minItems", "maxItems"];
const OTHERS: [&str; 12] = [
    "type",
    "enum",
    "const",
    "pattern",
    "items",
    "properties",
    "required",
    "additionalProperties",
    "description",
    "title",
    "examples",
    "$schema",
];

fn types(rule: &Value) -> &[Value] {
    rule.as_array().map_or(std::slice::from_ref(rule), Vec::as_slice)
}

/// Checks a schema itself.
pub fn check(schema: &Value, at: &str, faults: &mut Vec<Flaw>) {
    let Some(keywords) = schema.as_object() else {
        return faults.push(Flaw { at: at.into(), problem: "must be a type's name, or a JSON Schema".into() });
    };
    for (keyword, rule) in keywords {
        let at = format!("{at}.{keyword}");
        let wanted = match (keyword.as_str(), rule) {
            ("type", _) if !types(rule).iter().all(|name| TYPES.iter().any(|known| name == known)) => {
                listed(&TYPES, "or")
            }
            ("enum", _) if rule.as_array().is_none_or(Vec::is_empty) => "a list that is not empty".into(),
            ("required", _) if !rule.as_array().is_some_and(|names| names.iter().all(Value::is_string)) => {
                "a list of names".into()
            }
            ("pattern", _) if rule.as_str().is_none_or(|pattern| !is_pattern(pattern)) => {
                "a regular expression of at most 200 bytes, with no look-around or back-reference".into()
            }
            ("additionalProperties", _) if !rule.is_boolean() => "true or false".into(),
            ("properties", Value::Object(properties)) => {
                for (name, schema) in properties {
                    check(schema, &format!("{at}.{name}"), faults);
                }
                continue;
            }
            ("properties", _) => "a table of schemas".into(),
            ("items", _) => {
                check(rule, &at, faults);
                continue;
            }
            (keyword, _) if BOUNDS.contains(&keyword) && !rule.is_number() => "a number".into(),
            (keyword, _) if SIZES.contains(&keyword) && !rule.is_u64() => "a whole number".into(),
            (keyword, _) => {
                let known = OTHERS.into_iter().chain(BOUNDS).chain(SIZES);
                if !known.clone().any(|known| known == keyword) {
                    faults.push(Flaw {
                        at,
                        problem: format!("is not a keyword that the guard checks. {}", suggestion(keyword, known)),
                    });
                }
                continue;
            }
        };
        faults.push(Flaw { at, problem: format!("must be {wanted}, not {}", quoted(rule)) });
    }
}

/// The engine never backtracks.
fn is_pattern(pattern: &str) -> bool {
    pattern.len() <= 200 && regex_lite::Regex::new(pattern).is_ok()
}

pub fn has_pattern(schema: &Value) -> bool {
    let mut inner =
        schema.at("/properties").as_object().into_iter().flat_map(|all| all.values()).chain(schema.get("items"));
    schema.get("pattern").is_some() || inner.any(has_pattern)
}

/// For each pattern, the texts that must match it, each with its place in the payload.
type Due<'v> = std::collections::BTreeMap<&'v str, Vec<(String, &'v str)>>;

pub fn check_payload(schema: &Value, payload: &Payload) -> Result<(), Breach> {
    let mut due = Due::new();
    members(schema, payload, "", &mut due)?;
    due.into_iter().try_for_each(|(pattern, texts)| match_all(pattern, &texts))
}

fn match_all(pattern: &str, texts: &[(String, &str)]) -> Result<(), Breach> {
    let length: u64 = texts.iter().map(|(_, text)| text.len() as u64 + 1).sum();
    let size = usize::try_from(MOST_WORK / length.max(1)).unwrap_or(usize::MAX);
    let regex = regex_lite::RegexBuilder::new(pattern).size_limit(size).build();
    for (at, text) in texts {
        let problem = match &regex {
            Ok(regex) if regex.is_match(text) => continue,
            Ok(_) => format!("is {}, and must match", quoted(&(*text).into())),
            Err(_) => "is too long to be checked against".into(),
        };
        return Err(BlockReason::InvalidValue.on(at, format!("{at} {problem} {}.", quoted(&pattern.into()))));
    }
    Ok(())
}

fn members<'v>(schema: &'v Value, members: &'v Payload, prefix: &str, due: &mut Due<'v>) -> Result<(), Breach> {
    for (name, value) in members {
        let at = format!("{prefix}{}", text::excerpt(name, 80));
        match schema.at("/properties").get(name) {
            Some(schema) => fit(schema, value, &at, due)?,
            None if schema.at("/additionalProperties") == false => {
                return Err(BlockReason::ExtraParameter.on(&at, format!("{at} does not belong in this message.")));
            }
            None => {}
        }
    }
    match schema.list_at("/required").iter().filter_map(Value::as_str).find(|name| !members.contains_key(*name)) {
        Some(name) => {
            Err(BlockReason::MissingParameter.on(&format!("{prefix}{name}"), format!("{prefix}{name} has no value.")))
        }
        None => Ok(()),
    }
}

fn has_type(value: &Value, name: &Value) -> bool {
    match value {
        Value::String(_) => name == "string",
        Value::Number(number) => {
            name == "number" || (name == "integer" && number.as_f64().is_some_and(|number| number.fract() == 0.0))
        }
        Value::Bool(_) => name == "boolean",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
        Value::Null => name == "null",
    }
}

fn fit<'v>(schema: &'v Value, value: &'v Value, at: &str, due: &mut Due<'v>) -> Result<(), Breach> {
    if let Some((pattern, text)) = schema.get("pattern").and_then(Value::as_str).zip(value.as_str()) {
        due.entry(pattern).or_default().push((at.into(), text));
    }
    for (keyword, rule) in schema.as_object().into_iter().flatten() {
        let number = value.as_f64().zip(rule.as_f64());
        let length = value.as_str().map(|text| text.chars().count() as u64).zip(rule.as_u64());
        let items = value.as_array().map(|items| items.len() as u64).zip(rule.as_u64());

        let (holds, wanted) = match keyword.as_str() {
            "type" => (types(rule).iter().any(|name| has_type(value, name)), "be of type"),
            "enum" => (types(rule).iter().any(|allowed| is_same(allowed, value)), "be one of"),
            "const" => (is_same(rule, value), "be"),

            "minimum" => (number.is_none_or(|(number, bound)| number >= bound), "be at least"),
            "maximum" => (number.is_none_or(|(number, bound)| number <= bound), "be at most"),
            "exclusiveMinimum" => (number.is_none_or(|(number, bound)| number > bound), "be over"),
            "exclusiveMaximum" => (number.is_none_or(|(number, bound)| number < bound), "be under"),
            "minLength" => (length.is_none_or(|(length, bound)| length >= bound), "have a length of at least"),
            "maxLength" => (length.is_none_or(|(length, bound)| length <= bound), "have a length of at most"),
            "minItems" => (items.is_none_or(|(items, bound)| items >= bound), "have a length of at least"),
            "maxItems" => (items.is_none_or(|(items, bound)| items <= bound), "have a length of at most"),
            _ => continue,
        };
        if !holds {
            return Err(BlockReason::InvalidValue
                .on(at, format!("{at} is {}, and must {wanted} {}.", quoted(value), quoted(rule))));
        }
    }
    match (value, schema.get("items")) {
        (Value::Object(inner), _) => members(schema, inner, &format!("{at}."), due),
        (Value::Array(items), Some(each)) => {
            items.iter().enumerate().try_for_each(|(index, item)| fit(each, item, &format!("{at}[{index}]"), due))
        }
        _ => Ok(()),
    }
}
