//! TOML read into the same tree as JSON.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Json, Node};
use crate::base::limits;
use crate::base::text::SyntaxError;

pub fn parse_toml(text: &str) -> Result<Node, SyntaxError> {
    let lines = Lines(memchr::memchr_iter(b'\n', text.as_bytes()).collect());
    check_toml_depth(text)?;
    let table = DeTable::parse(text).map_err(|error| {
        let span = error.span().unwrap_or_default();
        let cause = match text.get(span.clone()).filter(|found| (1..40).contains(&found.trim().len())) {
            Some(found) => format!("{} (at {found:?})", error.message()),
            None => error.message().to_owned(),
        };
        SyntaxError { line: lines.at(span.start), cause }
    })?;
    Ok(Node { line: 1, value: lines.table(table.get_ref(), 1)? })
}

/// The parser limits brackets and dotted keys each by itself, and together they nest deeper than the stack allows.
pub fn check_toml_depth(text: &str) -> Result<(), SyntaxError> {
    use toml_parser::lexer::TokenKind::*;
    let mut outer = Vec::new();
    let mut depth = 0;
    for token in toml_parser::Source::new(text).lex() {
        match token.kind() {
            Dot => depth += 1,
            LeftCurlyBracket | LeftSquareBracket => {
                depth += 1;
                outer.push(depth);
            }
            RightCurlyBracket | RightSquareBracket => depth = outer.pop().unwrap_or(1) - 1,
            Comma | Newline => depth = outer.last().copied().unwrap_or(0),
            _ => {}
        }
        // A float has a dot too, so the exact limit is left to the tree.
        if depth > 2 * limits::JSON_DEPTH {
            let line = text.bytes().take(token.span().start()).filter(|byte| *byte == b'\n').count() + 1;
            let cause = format!("nested deeper than the limit of {}", limits::JSON_DEPTH);
            return Err(SyntaxError { line: u32::try_from(line).unwrap_or(u32::MAX), cause });
        }
    }
    Ok(())
}

/// The offsets of a text's line feeds.
struct Lines(Vec<usize>);

impl Lines {
    fn at(&self, offset: usize) -> u32 {
        u32::try_from(self.0.partition_point(|feed| *feed < offset) + 1).unwrap_or(u32::MAX)
    }

    fn table(&self, table: &DeTable<'_>, depth: usize) -> Result<Json, SyntaxError> {
        let members = table.iter().map(|(key, value)| Ok((key.get_ref().to_string(), self.node(value, depth)?)));
        members.collect::<Result<_, _>>().map(Json::Object)
    }

    fn node(&self, spanned: &Spanned<DeValue<'_>>, depth: usize) -> Result<Node, SyntaxError> {
        let line = self.at(spanned.span().start);
        let error = |cause: String| SyntaxError { line, cause };
        let value = match spanned.get_ref() {
            DeValue::Array(_) | DeValue::Table(_) if depth >= limits::JSON_DEPTH => {
                return Err(error(format!("nested deeper than the limit of {}", limits::JSON_DEPTH)));
            }
            DeValue::String(text) => Json::Text(text.to_string()),
            DeValue::Integer(integer) => i128::from_str_radix(integer.as_str(), integer.radix())
                .map(|integer| Json::Integer(integer.to_string()))
                .map_err(|_| error(format!("{integer} is out of range")))?,
            DeValue::Float(float) => (float.as_str().parse::<f64>().ok())
                .filter(|number| number.is_finite())
                .map(Json::Float)
                .ok_or_else(|| error(format!("{float} is not a finite number")))?,
            DeValue::Boolean(flag) => Json::Bool(*flag),
            DeValue::Datetime(datetime) => Json::Text(datetime.to_string()),
            DeValue::Array(items) => {
                Json::List(items.iter().map(|item| self.node(item, depth + 1)).collect::<Result<_, _>>()?)
            }
            DeValue::Table(table) => self.table(table, depth + 1)?,
        };
        Ok(Node { line, value })
    }
}
