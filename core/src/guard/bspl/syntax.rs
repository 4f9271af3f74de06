//! Reads BSPL's grammar.

use crate::base::refusal::Refusal;
use crate::base::text;
use crate::guard::protocol;

const ARROWS: [&str; 3] = ["->", "→", "↦"];
const MESSAGE_HINT: &str = "A message reads: Seller -> Buyer: offer[out deal, out ask]";
const HEADER_HINT: &str = "A protocol starts: Haggle { roles Seller, Buyer  parameters out deal key, out outcome";

#[derive(Debug)]
pub struct LoadError {
    pub rule: &'static str,
    pub line: usize,
    pub cause: String,
    pub hint: String,
}

impl LoadError {
    pub fn refusal(self, label: &str, text: &str) -> Refusal {
        let Self { rule, line, cause, hint } = self;
        let source = text.lines().nth(line.saturating_sub(1)).filter(|source| !source.trim().is_empty());
        let source = source.map(|source| format!("\n  {line} | {}", text::excerpt(source, 160))).unwrap_or_default();
        protocol::invalid(rule, format!("{label}, line {line}: {cause}{source}")).hint(hint)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Adornment {
    In,
    Out,
    Nil,
    /// `opt` or `any`.
    Optional,
}

#[derive(Clone, Copy)]
pub struct Parameter<'t> {
    pub name: &'t str,
    pub adornment: Option<Adornment>,
    pub is_key: bool,
    pub line: usize,
}

pub struct Declaration<'t> {
    pub name: &'t str,
    pub line: usize,
    pub roles: Vec<&'t str>,
    pub public: Vec<Parameter<'t>>,
    pub private: Vec<Parameter<'t>>,
    pub items: Vec<Item<'t>>,
}

pub struct Item<'t> {
    pub name: &'t str,
    pub line: usize,
    /// The sender and the recipients; `None` makes it a reference.
    pub route: Option<(&'t str, Vec<&'t str>)>,
    pub parameters: Vec<Parameter<'t>>,
}

type Read<T> = Result<T, LoadError>;

pub fn parse(text: &str) -> Read<Vec<Declaration<'_>>> {
    let mut reader = Reader { rest: text, line: 1, last_line: 1 };
    reader.skip(0);
    let mut declarations = vec![reader.declaration()?];
    while !reader.rest.is_empty() {
        declarations.push(reader.declaration()?);
    }
    Ok(declarations)
}

/// It always stands at the start of a token.
#[derive(Clone, Copy)]
struct Reader<'t> {
    rest: &'t str,
    line: usize,
    /// The line of the token before.
    last_line: usize,
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || "_-@".contains(c) || ('\u{300}'..='\u{36f}').contains(&c)
}

impl<'t> Reader<'t> {
    /// Passes this many bytes, and then all space and comments.
    fn skip(&mut self, bytes: usize) -> &'t str {
        let (token, mut rest) = self.rest.split_at(bytes);
        self.last_line = self.line;
        loop {
            let (space, code) = rest.split_at(rest.len() - rest.trim_start().len());
            self.line += space.matches('\n').count();
            if !code.starts_with('#') && !code.starts_with("//") {
                self.rest = code;
                return token;
            }
            rest = code.split_at(code.find('\n').unwrap_or(code.len())).1;
        }
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.starts_with(token) && !self.skip(token.len()).is_empty()
    }

    fn arrow(&mut self) -> bool {
        ARROWS.iter().any(|arrow| self.eat(arrow))
    }

    fn word(&mut self) -> Option<&'t str> {
        let ends =
            |(at, c): &(usize, char)| !(is_in_name(*c) || *c == '>') || self.rest.split_at(*at).1.starts_with("->");
        let end = self.rest.char_indices().find(ends).map_or(self.rest.len(), |(at, _)| at);
        (end > 0).then(|| self.skip(end))
    }

    /// The next word, unless it starts a message or a reference, or `fits` turns it down.
    fn word_if(&mut self, fits: impl Fn(&str) -> bool) -> Option<&'t str> {
        let mut ahead = *self;
        let word = ahead.word().filter(|word| fits(word))?;
        (!ahead.rest.starts_with('(') && !ARROWS.iter().any(|arrow| ahead.rest.starts_with(arrow))).then(|| {
            *self = ahead;
            word
        })
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        self.word_if(|word| word == keyword).is_some()
    }

    /// A protocol's name, which may hold spaces.
    fn name(&mut self) -> &'t str {
        let end = self.rest.find(|c| !is_in_name(c) && c != ' ').unwrap_or(self.rest.len());
        self.skip(end).trim()
    }

    fn error(&self, cause: String, hint: &str) -> LoadError {
        let line = if self.rest.is_empty() { self.last_line } else { self.line };
        LoadError { rule: "syntax", line, cause, hint: hint.into() }
    }

    fn expected(&self, wanted: &str, hint: &str) -> LoadError {
        let found = { *self }.word().map(String::from).or_else(|| self.rest.chars().next().map(String::from));
        let found = found.map_or("the file ends".into(), |found| format!("found {:?}", text::excerpt(&found, 40)));
        let hint =
            if self.rest.starts_with("/*") { "A comment starts with // or #, and ends with its line." } else { hint };
        self.error(format!("expected {wanted}, but {found}"), hint)
    }

    /// Items with commas between them; there may be none.
    fn list<T>(&mut self, what: &str, mut item: impl FnMut(&mut Self) -> Read<Option<T>>) -> Read<Vec<T>> {
        let mut items = Vec::from_iter(item(self)?);
        while !items.is_empty() && self.eat(",") {
            let line = self.last_line;
            let error =
                |reader: &Self| LoadError { line, ..reader.expected(what, "A list has no comma after its last item.") };
            items.push(item(self)?.ok_or_else(|| error(self))?);
        }
        Ok(items)
    }

    fn declaration(&mut self) -> Read<Declaration<'t>> {
        let line = self.line;
        let mut ahead = *self;
        if ahead.word() == Some("protocol") && !ahead.rest.starts_with('{') {
            *self = ahead;
        }
        let name = self.name();
        if name.is_empty() {
            return Err(self.expected("a protocol's name", HEADER_HINT));
        }
        self.eat("{").then_some(()).ok_or_else(|| self.expected("\"{\" after the protocol's name", HEADER_HINT))?;
        self.keyword("roles").then_some(()).ok_or_else(|| self.expected("\"roles\"", HEADER_HINT))?;
        let roles = self.list("a role", |reader| Ok(reader.word_if(|word| word != "parameters")))?;
        self.keyword("parameters")
            .then_some(())
            .ok_or_else(|| self.expected("\",\" or \"parameters\"", HEADER_HINT))?;
        let is_private = |reader: &Self| reader.line > reader.last_line && { *reader }.keyword("private");
        let public =
            self.list("a parameter", |reader| if is_private(reader) { Ok(None) } else { reader.parameter() })?;
        let private = if self.keyword("private") { self.list("a parameter", Self::parameter)? } else { Vec::new() };
        let mut items = Vec::new();
        while !self.eat("}") {
            items.push(self.item()?);
        }
        Ok(Declaration { name, line, roles, public, private, items })
    }

    fn item(&mut self) -> Read<Item<'t>> {
        let line = self.line;
        let mut ahead = *self;
        let Some(sender) = ahead.word() else {
            return Err(self.expected("a message, a reference or \"}\"", MESSAGE_HINT));
        };
        if !ahead.arrow() {
            let name = self.name();
            if !self.eat("(") {
                let cause = format!("{:?} starts neither a message nor a reference", text::excerpt(sender, 40));
                let hint = format!("{MESSAGE_HINT}\nIn the header, parameters have commas between them.");
                return Err(LoadError { line, ..self.error(cause, &hint) });
            }
            return Ok(Item { name, line, route: None, parameters: self.parameters(")")? });
        }
        *self = ahead;
        let recipients = self.list("a recipient", |reader| Ok(reader.word()))?;
        if recipients.is_empty() {
            return Err(self.expected("a recipient", MESSAGE_HINT));
        }
        self.eat(":");
        let name = self.word().ok_or_else(|| self.expected("the message's name", MESSAGE_HINT))?;
        if self.rest.starts_with('(') {
            return Err(self.expected("\"[\"", MESSAGE_HINT));
        }
        let parameters = if self.eat("[") { self.parameters("]")? } else { Vec::new() };
        match parameters.iter().find(|parameter| parameter.adornment == Some(Adornment::Optional)) {
            Some(Parameter { name, line, .. }) => Err(LoadError {
                line: *line,
                ..self.error(
                    format!("{name} is optional, which only the header allows"),
                    "Write one message with it, and one without.",
                )
            }),
            None => Ok(Item { name, line, route: Some((sender, recipients)), parameters }),
        }
    }

    fn parameters(&mut self, close: &str) -> Read<Vec<Parameter<'t>>> {
        let parameters = self.list("a parameter", Self::parameter)?;
        let hint = "A parameter is in, out or nil, then its name, then perhaps key. Commas go between parameters.";
        self.eat(close).then_some(parameters).ok_or_else(|| self.expected(&format!("\",\" or {close:?}"), hint))
    }

    fn parameter(&mut self) -> Read<Option<Parameter<'t>>> {
        let line = self.line;
        let Some(mut name) = self.word_if(|_| true) else { return Ok(None) };
        let mut adornment = match name {
            "in" => Some(Adornment::In),
            "out" => Some(Adornment::Out),
            "nil" => Some(Adornment::Nil),
            "opt" | "any" => Some(Adornment::Optional),
            _ => None,
        };
        match adornment.and_then(|_| self.word_if(|_| true)) {
            Some(word) => name = word,
            None => adornment = None,
        }
        let keyed =
            (name == "key" && self.line == self.last_line).then(|| self.word_if(|word| word != "private")).flatten();
        let mut is_key = keyed.is_some() || self.keyword("key");
        if self.eat(":") {
            let tag = |reader: &mut Self| reader.word_if(|word| word != "private");
            is_key |= tag(self)
                .ok_or_else(|| self.expected("a tag", "A tag follows a colon, as in: out price: int"))?
                == "key";
            while let Some(word) = (self.line == self.last_line).then(|| tag(self)).flatten() {
                is_key |= word == "key";
            }
        }
        Ok(Some(Parameter { name: keyed.unwrap_or(name), adornment, is_key, line }))
    }
}
