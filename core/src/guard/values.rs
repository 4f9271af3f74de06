//! A payload's values, which must mean the same whichever language wrote them.

use serde_json::{Map, Number, Value};

use crate::base::text;

pub type Payload = Map<String, Value>;

/// Python writes `1.0` where JavaScript writes `1`.
fn whole(number: &Number) -> Option<i128> {
    let exact = |float: &f64| float.fract() == 0.0 && float.abs() < 1e30;
    number.as_i128().or_else(|| number.as_f64().filter(exact).map(|float| float as i128))
}

pub fn is_same(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Number(one), Value::Number(other)) => {
            one == other || whole(one).is_some_and(|one| Some(one) == whole(other))
        }
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(one, other)| is_same(one, other))
        }
        (Value::Object(one), Value::Object(other)) => is_same_payload(one, other),
        _ => one == other,
    }
}

pub fn is_same_payload(one: &Payload, other: &Payload) -> bool {
    one.len() == other.len()
        && one.iter().zip(other).all(|((name, one), (key, other))| name == key && is_same(one, other))
}

/// A key's value as an enactment's id. Only text and numbers can be keys.
pub fn as_id(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => ((1..=200).contains(&text.len()) && !text.contains('\0')).then(|| text.clone()),
        Value::Number(number) => Some(whole(number).map_or_else(|| number.to_string(), |whole| whole.to_string())),
        _ => None,
    }
}

/// A value on one line, short enough for a message.
pub fn quoted(value: &Value) -> String {
    text::excerpt(&value.to_string(), 80)
}

/// A rough size in bytes, or `None` if it is nested deeper than `depth`.
pub fn weight(value: &Value, depth: usize) -> Option<usize> {
    match value {
        Value::String(text) => Some(text.len() + 2),
        Value::Array(items) => items.iter().map(|item| weight(item, depth.checked_sub(1)?)).chain([Some(2)]).sum(),
        Value::Object(members) => payload_weight(members, depth.checked_sub(1)?),
        _ => Some(4),
    }
}

pub fn payload_weight(payload: &Payload, depth: usize) -> Option<usize> {
    payload.iter().map(|(name, value)| Some(name.len() + 4 + weight(value, depth)?)).sum()
}
