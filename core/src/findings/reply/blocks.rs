//! Finds the JSON objects in a text, in a fence or not, with the slips that leave their meaning plain.

use std::ops::Range;

use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, ParseOptions, Scanner, ScannerOptions, ast, parse_to_ast};
use serde_json::{Map, Value};

use super::words;
use crate::base::digest;

/// A verdict block is five deep at most. This also bounds how often a stretch of text is scanned.
const DEEPEST: usize = 12;

pub type Object = Map<String, Value>;

/// The key of a finding's test. No key as it is written comes out as this, so a record without proofs has none.
pub const PROOF: &str = "the proof";

/// How an object's keys are read. Those of a test are paths.
#[derive(Clone, Copy)]
enum Keys {
    Plain,
    PlainButInProofs,
    AsWritten,
}

pub struct Block {
    pub range: Range<usize>,
    /// Its keys are in lower case, with one `_` between their words.
    pub object: Object,
}

#[derive(Default)]
pub struct Found {
    pub blocks: Vec<Block>,
    /// Why the last object that names a verdict could not be read.
    pub broken: Option<String>,
}

impl Block {
    /// Its object, with each test under [`PROOF`].
    pub fn with_proofs(&self, text: &str) -> Object {
        let source = text.get(self.range.clone()).unwrap_or_default();
        let parsed = parse(source, Keys::PlainButInProofs);
        let parsed = parsed.or_else(|_| parse(&escape_line_breaks(source).1, Keys::PlainButInProofs));
        parsed.map_or_else(|_| self.object.clone(), unwrapped)
    }

    pub fn fingerprint(&self) -> String {
        digest::sha256(Value::from(self.object.clone()).to_string()).chars().take(16).collect()
    }

    /// Whether its lines hold nothing else but a fence, a tag or the label "Verdict".
    pub fn stands_alone(&self, text: &str) -> bool {
        let before = text.get(..self.range.start).unwrap_or_default().rsplit('\n').next().unwrap_or_default();
        let after = text.get(self.range.end..).unwrap_or_default().split('\n').next().unwrap_or_default();
        let is_frame =
            |part: &str| words::split(part).iter().all(|word| ["json", "final", "verdict"].contains(&&**word));
        !before.trim_start().starts_with('>') && is_frame(before) && is_frame(after)
    }
}

pub fn find(text: &str) -> Found {
    let mut found = Found::default();
    let mut read_to = 0;
    let mut scanning_left = text.len().saturating_mul(2 * DEEPEST);
    for (start, _) in text.match_indices('{') {
        if start < read_to {
            continue;
        }
        let from = text.get(start..).unwrap_or_default();
        let (length, parsed) = object_at(from);
        let Some(left) = scanning_left.checked_sub(length) else {
            return Found { blocks: Vec::new(), broken: Some("the reply has too many unclosed braces".into()) };
        };
        scanning_left = left;
        let source = from.get(..length).unwrap_or_default();
        match parsed {
            Ok(object) => {
                read_to = start + length;
                found.blocks.push(Block { range: start..read_to, object: unwrapped(object) });
            }
            Err(cause) if source.to_ascii_lowercase().contains("verdict") => found.broken = Some(cause),
            Err(_) => {}
        }
    }
    found
}

/// The object at the start of a text, and how much of the text was read for it.
fn object_at(text: &str) -> (usize, Result<Object, String>) {
    let (length, scanned) = extent(text);
    match scanned {
        Ok(()) => (length, parse(text.get(..length).unwrap_or_default(), Keys::Plain)),
        Err(cause) if cause.contains("control character") => {
            let (length, escaped) = escape_line_breaks(text);
            (length, extent(&escaped).1.and_then(|()| parse(&escaped, Keys::Plain)))
        }
        Err(cause) => (length, Err(cause)),
    }
}

/// The length of the object at the start of a text, and that object with no raw line break or tab in its strings.
fn escape_line_breaks(text: &str) -> (usize, String) {
    let mut escaped = String::new();
    let mut depth = 0;
    let mut in_string = false;
    let mut after_backslash = false;
    for (at, c) in text.char_indices() {
        match c {
            '\n' | '\r' | '\t' if in_string => escaped.extend(c.escape_default()),
            _ => escaped.push(c),
        }
        match c {
            '"' if !after_backslash => in_string = !in_string,
            '{' if !in_string => depth += 1,
            '}' if !in_string && depth == 1 => return (at + 1, escaped),
            '}' if !in_string => depth -= 1,
            _ => {}
        }
        after_backslash = c == '\\' && !after_backslash;
    }
    (text.len(), escaped)
}

/// How far the object at the start of a text goes, or how far it could be followed.
fn extent(text: &str) -> (usize, Result<(), String>) {
    let mut scanner = Scanner::new(text, &ScannerOptions::default());
    let mut depth = 0;
    let cause = loop {
        match scanner.scan() {
            Ok(Some(Token::OpenBrace | Token::OpenBracket)) if depth == DEEPEST => {
                break "it is nested too deeply".into();
            }
            Ok(Some(Token::OpenBrace | Token::OpenBracket)) => depth += 1,
            Ok(Some(Token::CloseBrace | Token::CloseBracket)) if depth == 1 => return (scanner.token_end(), Ok(())),
            Ok(Some(Token::CloseBrace | Token::CloseBracket)) => depth -= 1,
            Ok(Some(_)) => {}
            Ok(None) => break "it is never closed".into(),
            Err(error) => break error.to_string(),
        }
    };
    (text.floor_char_boundary(scanner.token_end()), Err(cause))
}

fn parse(source: &str, keys: Keys) -> Result<Object, String> {
    // A missing comma is as often an unescaped quotation mark. Further escapes could spell out an unscanned credential.
    let options =
        ParseOptions { allow_missing_commas: false, allow_extended_string_escapes: false, ..ParseOptions::default() };
    let parsed = parse_to_ast(source, &CollectOptions::default(), &options).map_err(|error| error.to_string())?;
    match parsed.value.map(|parsed| value(parsed, keys)).transpose()? {
        Some(Value::Object(object)) => Ok(object),
        _ => Err("it is not an object".into()),
    }
}

fn value(parsed: ast::Value<'_>, keys: Keys) -> Result<Value, String> {
    Ok(match parsed {
        ast::Value::StringLit(text) => text.value.into(),
        ast::Value::NumberLit(number) => serde_json::from_str(number.value).unwrap_or_else(|_| number.value.into()),
        ast::Value::BooleanLit(flag) => flag.value.into(),
        ast::Value::NullKeyword(_) => Value::Null,
        ast::Value::Array(list) => list.elements.into_iter().map(|item| value(item, keys)).collect::<Result<_, _>>()?,
        ast::Value::Object(members) => {
            let mut object = Object::new();
            for member in members.properties {
                let (key, item) = match (keys, words::key(member.name.as_str())) {
                    (Keys::AsWritten, _) => (member.name.as_str().into(), value(member.value, keys)?),
                    (Keys::PlainButInProofs, key) if key == "proof" => {
                        (PROOF.into(), value(member.value, Keys::AsWritten)?)
                    }
                    (_, key) => (key, value(member.value, keys)?),
                };
                if object.insert(key.clone(), item.clone()).is_some_and(|earlier| earlier != item) {
                    return Err(format!("it has {key:?} twice"));
                }
            }
            object.into()
        }
    })
}

/// `{"review": {...}}` is the object inside it.
fn unwrapped(object: Object) -> Object {
    match (object.len(), object.values().next()) {
        (1, Some(Value::Object(inner))) if inner.contains_key("verdict") => inner.clone(),
        _ => object,
    }
}
