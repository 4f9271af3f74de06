//! The keys of a file that people write and the kinds of their values, as a table.
//!
//! The table drives three things: reporting every fault at once with its line, forgiving
//! letter case in what people type, and naming the features that a definition uses.

use std::collections::BTreeSet;

use super::json::{Json, Members, Node};
use super::refusal::{Code, Refusal};
use super::text;

pub enum Kind {
    /// A string that is not blank.
    Text,
    AnyString,
    /// A whole number, 1 or more.
    Count,
    /// A whole number, 0 or more.
    Whole,
    /// A number above zero.
    Amount,
    Flag,
    Choice(&'static [&'static str]),
    Term(&'static Vocabulary),
    List(&'static Kind),
    Record(&'static [Field]),
    /// An object with keys of the writer's choosing.
    Table(&'static Kind),
    OrNull(&'static Kind),
    /// An object that is checked elsewhere.
    Object,
    /// A value that is checked elsewhere.
    Any,
    /// A list, or its only item alone.
    OneOrMore(&'static Kind),
}

/// A choice whose words another module knows.
pub struct Vocabulary {
    pub words: fn() -> Vec<&'static str>,
    /// The word that another name for it stands for.
    pub synonym: fn(&str) -> Option<&'static str>,
    /// The feature that using a word needs.
    pub feature: fn(&str) -> Option<&'static str>,
}

pub struct Field {
    name: &'static str,
    kind: Kind,
    required: bool,
    feature: Option<&'static str>,
}

impl Field {
    pub const fn required(name: &'static str, kind: Kind) -> Self {
        Self { name, kind, required: true, feature: None }
    }

    pub const fn optional(name: &'static str, kind: Kind) -> Self {
        Self { name, kind, required: false, feature: None }
    }

    pub const fn feature(name: &'static str, kind: Kind, feature: &'static str) -> Self {
        Self { name, kind, required: false, feature: Some(feature) }
    }
}

use Kind::{Amount, AnyString, Choice, Count, Flag, List, Object, OrNull, Record, Term, Text};

impl Kind {
    pub const LIMITS: Self = Record(&[
        Field::optional("max_tokens", Count),
        Field::optional("max_cost_usd", Amount),
        Field::optional("max_seconds", Count),
    ]);

    pub fn features(&self, found: &mut BTreeSet<&'static str>) {
        match self {
            Record(fields) => {
                for field in *fields {
                    found.extend(field.feature);
                    field.kind.features(found);
                }
            }
            List(kind) | OrNull(kind) => kind.features(found),
            _ => {}
        }
    }
}

pub struct Flaw {
    /// A path such as `actors[1].role`.
    pub at: String,
    pub problem: String,
}

/// All the faults as one refusal, each with its line.
pub fn refusal(code: Code, title: &str, node: &Node, faults: Vec<Flaw>) -> Refusal {
    const SHOWN: usize = 30;
    let mut message = format!("{title}:");
    for Flaw { at, problem } in faults.iter().take(SHOWN) {
        let line = Some(node.line_of(at)).filter(|line| *line > 0).map(|line| format!(" (line {line})"));
        message +=
            &format!("\n- {}{}: {problem}", if at.is_empty() { "top level" } else { at }, line.unwrap_or_default());
    }
    if faults.len() > SHOWN {
        message += &format!("\n- and {} more", faults.len() - SHOWN);
    }
    Refusal { field: faults.into_iter().next().map(|fault| fault.at), ..code.refuse(message) }
}

#[derive(Default)]
struct Checker {
    /// MADP took `true` for 1, so a stored definition may hold it.
    stored: bool,
    faults: Vec<Flaw>,
    features: BTreeSet<&'static str>,
}

pub type Checked = Result<BTreeSet<&'static str>, Vec<Flaw>>;

/// Checks a document, and gives the features that it uses.
pub fn check(node: &mut Node, kind: &Kind) -> Checked {
    Checker::default().run(node, kind)
}

pub fn check_stored(node: &mut Node, kind: &Kind) -> Checked {
    Checker { stored: true, ..Checker::default() }.run(node, kind)
}

/// Forgives letter case in a file of some other shape, then checks it.
pub fn conform(node: &mut Node, kind: &Kind, title: &str) -> Result<(), Refusal> {
    forgive(node, kind);
    Checker::default().run(node, kind).map(drop).map_err(|faults| refusal(Code::InvalidSettings, title, node, faults))
}

impl Checker {
    fn run(mut self, node: &mut Node, kind: &Kind) -> Checked {
        self.value(node, kind, "");
        if self.faults.is_empty() { Ok(self.features) } else { Err(self.faults) }
    }

    fn fault(&mut self, at: &str, problem: impl Into<String>) {
        self.faults.push(Flaw { at: at.into(), problem: problem.into() });
    }

    fn value(&mut self, node: &mut Node, kind: &Kind, at: &str) {
        let positive = |digits: &str| digits != "0" && !digits.starts_with('-');
        match (kind, &mut node.value) {
            (Text, Json::Text(text)) if !text.trim().is_empty() => {}
            (AnyString, Json::Text(_))
            | (Flag, Json::Bool(_))
            | (OrNull(_), Json::Null)
            | (Object, Json::Object(_)) => {}
            (Count | Amount, Json::Integer(digits)) if positive(digits) => {}
            (Kind::Whole, Json::Integer(digits)) if !digits.starts_with('-') => {}
            (Amount, Json::Float(number)) if *number > 0.0 => {}
            (Count, Json::Bool(true)) if self.stored => node.value = Json::Integer("1".into()),
            (Choice(choices), Json::Text(text)) if choices.contains(&text.as_str()) => {}
            (Term(terms), Json::Text(text)) if (terms.words)().contains(&text.as_str()) => {
                self.features.extend((terms.feature)(text));
            }
            (Kind::Any, _) => {}
            (List(kind) | Kind::OneOrMore(kind), Json::List(items)) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.value(item, kind, &format!("{at}[{index}]"));
                }
            }
            (OrNull(kind) | Kind::OneOrMore(kind), _) => self.value(node, kind, at),
            (Kind::Table(kind), Json::Object(members)) => {
                for (key, item) in members.iter_mut() {
                    self.value(item, kind, &child(at, key));
                }
            }
            (Record(fields), Json::Object(members)) => self.record(members, fields, at),
            _ => self.fault(at, format!("must be {}, not {}", wanted(kind), text::excerpt(&node.canonical(), 60))),
        }
    }

    fn record(&mut self, members: &mut Members, fields: &[Field], at: &str) {
        let mut misspelt = Vec::new();
        for (key, node) in members.iter_mut() {
            if let Some(field) = fields.iter().find(|field| field.name == key) {
                self.features.extend(field.feature);
                self.value(node, &field.kind, &child(at, key));
                continue;
            }
            let names = || fields.iter().map(|field| field.name);
            let meant = text::nearest(key, names())
                .or_else(|| names().find(|name| name.split('_').any(|part| part == key && part != "id")));
            misspelt.extend(meant);
            self.fault(
                &child(at, key),
                match meant {
                    Some(meant) if meant == canonical_key(key) => format!("repeats the key {meant:?}"),
                    Some(meant) => format!("unknown key; did you mean {meant:?}?"),
                    None => format!("unknown key; the keys here are {}", names().collect::<Vec<_>>().join(", ")),
                },
            );
        }
        for field in fields
            .iter()
            .filter(|field| field.required && !members.contains_key(field.name) && !misspelt.contains(&field.name))
        {
            self.fault(&child(at, field.name), "is required");
        }
    }
}

fn child(at: &str, key: &str) -> String {
    if at.is_empty() { key.into() } else { format!("{at}.{key}") }
}

fn wanted(kind: &Kind) -> String {
    let one_of = |choices: &[&str]| format!("one of {}", choices.join(", "));
    match kind {
        Text => "a string that is not blank".into(),
        AnyString => "a string".into(),
        Count => "a whole number, 1 or more".into(),
        Kind::Whole => "a whole number, 0 or more".into(),
        Amount => "a number above zero".into(),
        Flag => "true or false".into(),
        Choice(choices) => one_of(choices),
        Term(terms) => one_of(&(terms.words)()),
        List(_) => "a list".into(),
        Record(_) | Kind::Table(_) | Object => "an object (in TOML, a table)".into(),
        Kind::Any => "a value".into(),
        OrNull(kind) | Kind::OneOrMore(kind) => wanted(kind),
    }
}

fn canonical_key(key: &str) -> String {
    key.trim().to_lowercase().replace(['-', ' '], "_")
}

/// Renames each key that differs from a known one only in case or separators.
/// One that would collide stays as it is, and is then reported.
pub fn forgive_keys<'a>(members: &mut Members, known: impl Iterator<Item = &'a str>) {
    for name in known {
        let squeezed = name.replace('_', "");
        let typed = members.keys().find(|key| canonical_key(key).replace('_', "") == squeezed).cloned();
        if let Some(node) = typed.filter(|_| !members.contains_key(name)).and_then(|key| members.remove(&key)) {
            members.insert(name.into(), node);
        }
    }
}

/// Rewrites keys and choices that were typed in another letter case.
pub fn forgive(node: &mut Node, kind: &Kind) {
    let same = |typed: &str, known: &str| canonical_key(typed) == canonical_key(known);
    match (kind, &mut node.value) {
        (Choice(choices), Json::Text(typed)) => {
            if let Some(choice) = choices.iter().find(|choice| same(typed, choice)) {
                *typed = (*choice).into();
            }
        }
        (Term(terms), Json::Text(typed)) => {
            let named = (terms.words)().into_iter().find(|word| same(typed, word));
            if let Some(word) = named.or_else(|| (terms.synonym)(typed.trim())) {
                *typed = word.into();
            }
        }
        (OrNull(kind), _) => forgive(node, kind),
        (List(kind), Json::List(items)) => items.iter_mut().for_each(|item| forgive(item, kind)),
        (Kind::Table(kind), Json::Object(members)) => members.values_mut().for_each(|item| forgive(item, kind)),
        (Record(fields), Json::Object(members)) => {
            forgive_keys(members, fields.iter().map(|field| field.name));
            for field in *fields {
                if let Some(item) = members.get_mut(field.name) {
                    forgive(item, &field.kind);
                }
            }
        }
        _ => {}
    }
}
