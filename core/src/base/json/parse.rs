//! The JSON reader.

use super::{Json, Members, Node};
use crate::base::limits;
use crate::base::text::SyntaxError;

#[derive(Clone, Copy, PartialEq)]
pub enum Strictness {
    /// What a person or an agent wrote: duplicate keys and non-finite numbers are refused.
    Typed,
    /// What MADP may have stored: the last duplicate wins, and `NaN` and `Infinity` are numbers.
    Stored,
}

pub fn parse(text: &str, strictness: Strictness) -> Result<Node, SyntaxError> {
    let mut reader = Reader { rest: text, line: 1, strictness };
    let node = reader.value(0)?;
    reader.skip_space();
    if reader.rest.is_empty() { Ok(node) } else { Err(reader.unexpected("the end of the file")) }
}

struct Reader<'a> {
    rest: &'a str,
    line: u32,
    strictness: Strictness,
}

impl Reader<'_> {
    fn error(&self, cause: impl Into<String>) -> SyntaxError {
        SyntaxError { line: self.line, cause: cause.into() }
    }

    fn unexpected(&self, wanted: &str) -> SyntaxError {
        self.error(match self.rest.chars().next() {
            None => format!("expected {wanted}, but the text ends"),
            Some('/' | '#') => "JSON has no comments or headings".into(),
            Some('\'' | '\u{201c}' | '\u{201d}') => "JSON needs plain double quotes".into(),
            Some(found) => format!("expected {wanted}, found {found:?}"),
        })
    }

    fn skip_space(&mut self) {
        let trimmed = self.rest.trim_start_matches([' ', '\t', '\r', '\n']);
        let skipped = self.rest.bytes().take(self.rest.len() - trimmed.len());
        self.line = skipped.filter(|byte| *byte == b'\n').fold(self.line, |line, _| line.saturating_add(1));
        self.rest = trimmed;
    }

    fn eat(&mut self, token: &str) -> bool {
        self.skip_space();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn value(&mut self, depth: usize) -> Result<Node, SyntaxError> {
        self.skip_space();
        let line = self.line;
        let value = match self.rest.bytes().next() {
            Some(b'[' | b'{') if depth >= limits::JSON_DEPTH => {
                return Err(self.error(format!("nested deeper than the limit of {}", limits::JSON_DEPTH)));
            }
            Some(b'"') => Json::Text(self.string()?),
            _ if self.eat("[") => self.list(depth + 1)?,
            _ if self.eat("{") => self.object(depth + 1)?,
            _ if self.eat("null") => Json::Null,
            _ if self.eat("true") => Json::Bool(true),
            _ if self.eat("false") => Json::Bool(false),
            _ => self.number()?,
        };
        Ok(Node { line, value })
    }

    /// Reads comma-separated items up to `close`.
    fn sequence(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<(), SyntaxError>,
    ) -> Result<(), SyntaxError> {
        if self.eat(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if self.eat(close) {
                return Ok(());
            }
            if !self.eat(",") {
                return Err(self.unexpected(&format!("',' or '{close}'")));
            }
            let line = self.line;
            if self.eat(close) {
                return Err(SyntaxError { line, cause: format!("JSON allows no comma before '{close}'") });
            }
        }
    }

    fn list(&mut self, depth: usize) -> Result<Json, SyntaxError> {
        let mut items = Vec::new();
        self.sequence("]", |reader| reader.value(depth).map(|item| items.push(item)))?;
        Ok(Json::List(items))
    }

    fn object(&mut self, depth: usize) -> Result<Json, SyntaxError> {
        let mut members = Members::new();
        self.sequence("}", |reader| {
            reader.skip_space();
            let line = reader.line;
            let key = reader.string()?;
            if let (Some(first), Strictness::Typed) = (members.get(&key), reader.strictness) {
                return Err(reader.error(format!("duplicate key {key:?} (first on line {})", first.line)));
            }
            if !reader.eat(":") {
                return Err(reader.unexpected("':'"));
            }
            members.insert(key, Node { line, value: reader.value(depth)?.value });
            Ok(())
        })?;
        Ok(Json::Object(members))
    }

    fn string(&mut self) -> Result<String, SyntaxError> {
        if !self.rest.starts_with('"') {
            return Err(self.unexpected("a key in double quotes"));
        }
        let mut strings = serde_json::Deserializer::from_str(self.rest).into_iter::<String>();
        match strings.next() {
            Some(Ok(text)) => {
                self.rest = self.rest.get(strings.byte_offset()..).unwrap_or_default();
                Ok(text)
            }
            Some(Err(error)) if error.to_string().contains("control character") => {
                Err(self.error("a string holds a raw line break or tab, or is not closed"))
            }
            Some(Err(error)) if !error.is_eof() => Err(self.error("a string has a bad escape or a lone surrogate")),
            _ => Err(self.error("a string is not closed")),
        }
    }

    fn number(&mut self) -> Result<Json, SyntaxError> {
        let end = self.rest.find(|c: char| !c.is_ascii_alphanumeric() && !"+-.".contains(c));
        let (token, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        // Skipping a value checks a number's grammar without limiting its size.
        let well_formed = token.starts_with(|c: char| c == '-' || c.is_ascii_digit())
            && serde_json::from_str::<serde::de::IgnoredAny>(token).is_ok();
        if !well_formed && !matches!(token, "NaN" | "Infinity" | "-Infinity") {
            return Err(self.unexpected("a value"));
        }
        self.rest = rest;
        if well_formed && !token.contains(['.', 'e', 'E']) {
            return Ok(Json::Integer(if token == "-0" { "0" } else { token }.into()));
        }
        match token.parse::<f64>() {
            Ok(number) if number.is_finite() || self.strictness == Strictness::Stored => Ok(Json::Float(number)),
            _ => Err(self.error(format!("{token} is not a finite number"))),
        }
    }
}
