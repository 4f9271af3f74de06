//! Turns a file's declarations into protocols: names are checked, and references expanded.

use std::collections::{BTreeMap, BTreeSet};

use super::syntax::{self, Adornment, Declaration, Item, LoadError, Parameter};
use super::{Bspl, Message};
use crate::base::text;
use crate::guard::protocol::suggestion;

/// References can multiply a small file. This bounds the bytes of all the names that its expansion holds.
const LARGEST_EXPANSION: usize = 4 << 20;
const DEEPEST_REFERENCE: usize = 32;
const LONGEST_MESSAGE: usize = 1000;

type Loaded<T> = Result<T, LoadError>;

fn error<T>(rule: &'static str, line: usize, cause: String, hint: impl Into<String>) -> Loaded<T> {
    Err(LoadError { rule, line, cause, hint: hint.into() })
}

pub fn load(text: &str) -> Loaded<Vec<Bspl>> {
    let declarations = syntax::parse(text)?;
    let mut loader = Loader { declarations: BTreeMap::new(), room: LARGEST_EXPANSION };
    for declaration @ Declaration { name, line, .. } in &declarations {
        if loader.declarations.insert(name, declaration).is_some() {
            return error("duplicate_name", *line, format!("there are two protocols called {name}"), "Rename one.");
        }
    }
    declarations.iter().try_for_each(|declaration| loader.check_names(declaration))?;
    let items = declarations.iter().flat_map(|declaration| &declaration.items);
    let parts = BTreeSet::from_iter(items.filter(|item| item.route.is_none()).map(|item| item.name));
    declarations.iter().map(|declaration| loader.protocol(declaration, parts.contains(declaration.name))).collect()
}

struct Loader<'d> {
    declarations: BTreeMap<&'d str, &'d Declaration<'d>>,
    room: usize,
}

/// What a declaration's names stand for in the protocol that is being built.
struct Scope<'d> {
    prefix: String,
    roles: BTreeMap<&'d str, &'d str>,
    /// Each with whether it is a key.
    parameters: BTreeMap<&'d str, (String, bool)>,
}

#[derive(Default)]
struct Expansion<'d> {
    messages: Vec<Message>,
    names: BTreeMap<String, usize>,
    /// The references that are being expanded, outermost first.
    path: Vec<&'d str>,
    /// The line of the first message with each parameter as `out`.
    produced: BTreeMap<String, usize>,
}

impl Expansion<'_> {
    /// `m`, then `m2`, and so on.
    fn unique(&mut self, name: &str) -> String {
        loop {
            let uses = *self.names.entry(name.into()).and_modify(|uses| *uses += 1).or_insert(1);
            if uses == 1 {
                return name.into();
            }
            let numbered = format!("{name}{uses}");
            if !self.names.contains_key(&numbered) {
                self.names.insert(numbered.clone(), 1);
                return numbered;
            }
        }
    }
}

fn repeated<'a>(mut names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let mut seen = BTreeSet::new();
    names.find(|name| !seen.insert(*name))
}

impl<'d> Loader<'d> {
    fn check_names(&self, declaration: &Declaration<'_>) -> Loaded<()> {
        let roles = BTreeSet::from_iter(declaration.roles.iter().copied());
        let declared = BTreeSet::from_iter(declaration.public.iter().chain(&declaration.private).map(|each| each.name));
        for item @ Item { name, line, .. } in &declaration.items {
            let (named, parameters): (Vec<_>, _) = match &item.route {
                Some((sender, recipients)) => (recipients.iter().chain([sender]).copied().collect(), &*item.parameters),
                None => {
                    let (named, parameters) = item.parameters.split_at(self.callee(item)?.roles.len());
                    (named.iter().map(|role| role.name).collect(), parameters)
                }
            };
            if let Some(role) = named.iter().find(|role| !roles.contains(*role)) {
                let cause = format!("{role} is not a role of {}", declaration.name);
                return error("unknown_role", *line, cause, suggestion(role, roles.iter().copied()));
            }
            if let Some(Parameter { name, line, .. }) = parameters.iter().find(|each| !declared.contains(each.name)) {
                let meant = text::nearest(&text::excerpt(name, 100), declared.iter().copied().take(1000));
                let hint = meant.map_or("Add it to \"parameters\" or \"private\".".into(), |meant| {
                    format!("Did you mean {meant}?")
                });
                return error(
                    "undeclared_parameter",
                    *line,
                    format!("{name} is not declared in {}", declaration.name),
                    hint,
                );
            }
            if parameters.len().max(named.len()) > LONGEST_MESSAGE {
                let cause = format!("{name} has more than {LONGEST_MESSAGE} parameters or roles");
                return error("too_large", *line, cause, "Split it.");
            }
        }
        Ok(())
    }

    fn callee(&self, Item { name, line, parameters, .. }: &Item<'_>) -> Loaded<&'d Declaration<'d>> {
        let Some(callee) = self.declarations.get(name) else {
            let hint = format!(
                "A reference names a protocol of the same file. {}",
                suggestion(name, self.declarations.keys().copied())
            );
            return error("undefined_protocol", *line, format!("there is no protocol {name}"), hint);
        };
        let wanted = Vec::from_iter(callee.roles.iter().copied().chain(callee.public.iter().map(|each| each.name)));
        if wanted.len() != parameters.len() {
            let cause = format!("{name} takes {}, not {}", text::count(wanted.len(), "argument"), parameters.len());
            return error(
                "argument_count",
                *line,
                cause,
                format!("Give its roles, then its public parameters: {name}({})", wanted.join(", ")),
            );
        }
        Ok(callee)
    }

    fn spend(&mut self, bytes: usize, line: usize) -> Loaded<()> {
        let cause =
            || format!("with its references expanded, the file is over the limit of {} MiB", LARGEST_EXPANSION >> 20);
        let room = self.room.checked_sub(bytes + 8);
        room.map_or_else(|| error("too_large", line, cause(), "Use fewer references."), Ok).map(|room| self.room = room)
    }

    fn protocol(&mut self, declaration: &'d Declaration<'d>, is_part: bool) -> Loaded<Bspl> {
        let Declaration { name, line, roles, public, .. } = declaration;
        let keys = BTreeSet::from_iter(public.iter().filter(|each| each.is_key).map(|each| each.name));
        if keys.is_empty() {
            let cause = format!("no public parameter of {name} is a key");
            return error(
                "no_public_key",
                *line,
                cause,
                "Mark the one that names an enactment, as in: parameters out id key",
            );
        }
        let own = |each: &Parameter<'d>| (each.name, (each.name.to_owned(), each.is_key));
        let scope = Scope {
            prefix: String::new(),
            roles: roles.iter().map(|role| (*role, *role)).collect(),
            parameters: declaration.private.iter().chain(public).map(own).collect(),
        };
        let mut expansion = Expansion::default();
        self.expand(declaration, &scope, &mut expansion)?;
        // With a part's arguments in the wrong order, or no message yet, a counterexample says more than a refusal.
        let parts = declaration.items.iter().filter(|item| item.route.is_none()).map(|item| item.name);
        let parts = BTreeSet::from_iter(parts).into_iter().filter_map(|name| self.declarations.get(name));
        let of_parts = parts.flat_map(|part| &part.public).filter(|each| each.adornment == Some(Adornment::Out));
        let of_parts = BTreeSet::from_iter(of_parts.map(|each| each.name));
        for Parameter { name, line, adornment, .. } in public {
            match (adornment, expansion.produced.get(*name)) {
                (Some(Adornment::Out), None) if !of_parts.contains(name) && !declaration.items.is_empty() => {
                    let hint = format!("Give a message \"out {name}\", or declare it \"opt {name}\".");
                    return error("out_never_produced", *line, format!("no message binds {name}"), hint);
                }
                (Some(Adornment::In), Some(line)) => {
                    let cause = format!("{name} comes from outside, so no message may bind it");
                    return error(
                        "in_is_produced",
                        *line,
                        cause,
                        format!("Write \"in {name}\" here, or \"out {name}\" in the header."),
                    );
                }
                _ => {}
            }
        }
        let adorned = |wanted| {
            let names = public.iter().filter(move |each| each.adornment == Some(wanted)).map(|each| each.name);
            distinct(names)
        };
        let roles = distinct(roles.iter().copied());
        let given = adorned(Adornment::In);
        let messages = expansion.messages;
        let supply = Message {
            name: "supply".into(),
            recipients: roles.clone(),
            keys: given.iter().filter(|name| keys.contains(name.as_str())).cloned().collect(),
            outs: given,
            ..Message::default()
        };

        let public_keys = distinct(public.iter().filter(|each| each.is_key).map(|each| each.name));
        let mut candidates = public_keys.iter().chain(messages.iter().take(1).flat_map(|first| &first.keys));
        let root = candidates.find(|key| messages.iter().all(|message| message.is_key(key))).cloned();
        let goals = adorned(Adornment::Out);
        let mut warnings = warnings(declaration);
        if let Some(name) = supply.outs.first().filter(|_| supply.keys.is_empty()) {
            warnings.push(format!("{name} comes from outside with no in key, so the check ties it to no enactment"));
        }
        if root.is_none() {
            warnings.push({
                "no key is in every message, so all messages share one history, which slows as it grows".into()
            });
        }
        Ok(Bspl { name: (*name).into(), roles, messages, supply, goals, public_keys, root, is_part, warnings })
    }

    fn expand(&mut self, declaration: &'d Declaration<'d>, scope: &Scope<'d>, into: &mut Expansion<'d>) -> Loaded<()> {
        into.path.push(declaration.name);
        for item in &declaration.items {
            match &item.route {
                Some(route) => self.message(item, route, scope, into)?,
                None => {
                    let callee = self.callee(item)?;
                    if into.path.contains(&callee.name) {
                        let cause = format!("references go in a circle: {} -> {}", into.path.join(" -> "), callee.name);
                        return error(
                            "recursive_reference",
                            item.line,
                            cause,
                            "To repeat something, give it a key of its own.",
                        );
                    }
                    if into.path.len() > DEEPEST_REFERENCE {
                        return error(
                            "too_large",
                            item.line,
                            format!("references are over {DEEPEST_REFERENCE} deep"),
                            "Flatten some.",
                        );
                    }
                    let prefix = into.unique(&format!("{}{}", scope.prefix, callee.name)) + "/";
                    let inner = self.enter(item, callee, scope, prefix)?;
                    self.expand(callee, &inner, into)?;
                }
            }
        }
        into.path.pop();
        Ok(())
    }

    /// Each use of a protocol has private parameters of its own.
    fn enter(
        &mut self,
        item: &Item<'d>,
        callee: &Declaration<'d>,
        outer: &Scope<'d>,
        prefix: String,
    ) -> Loaded<Scope<'d>> {
        let (named, arguments) = item.parameters.split_at(callee.roles.len());
        let roles =
            callee.roles.iter().zip(named).filter_map(|(role, given)| Some((*role, *outer.roles.get(given.name)?)));
        let private = callee.private.iter().map(|each| (each.name, (format!("{prefix}{}", each.name), each.is_key)));
        let public = callee.public.iter().zip(arguments).filter_map(|(each, given)| {
            let (name, is_key) = outer.parameters.get(given.name)?;
            Some((each.name, (name.clone(), *is_key || given.is_key || each.is_key)))
        });
        let mut parameters = BTreeMap::new();
        for (name, meaning) in private.chain(public) {
            self.spend(meaning.0.len(), item.line)?;
            parameters.insert(name, meaning);
        }
        self.spend(prefix.len() + named.len(), item.line)?;
        Ok(Scope { roles: roles.collect(), parameters, prefix })
    }

    fn message(
        &mut self,
        item: &Item<'_>,
        (sender, recipients): &(&str, Vec<&str>),
        scope: &Scope<'_>,
        into: &mut Expansion<'_>,
    ) -> Loaded<()> {
        let role = |name: &&str| scope.roles.get(*name).copied().unwrap_or_default();
        self.spend(recipients.iter().chain([sender]).map(|name| role(name).len() + 8).sum(), item.line)?;
        let mut message = Message {
            name: into.unique(&format!("{}{}", scope.prefix, item.name)),
            written: item.name.into(),
            sender: role(sender).into(),
            recipients: distinct(recipients.iter().map(role)),
            ..Message::default()
        };
        self.spend(message.name.len(), item.line)?;
        let mut has_key = false;
        for parameter in &item.parameters {
            let Some((name, is_key)) = scope.parameters.get(parameter.name) else { continue };
            self.spend(name.len(), item.line)?;
            has_key |= *is_key || parameter.is_key;
            let list = match parameter.adornment {
                Some(Adornment::In) => &mut message.ins,
                Some(Adornment::Out) => &mut message.outs,
                Some(Adornment::Nil) => &mut message.nils,
                _ => continue,
            };
            if !list.contains(name) {
                list.push(name.clone());
            }
            if (*is_key || parameter.is_key) && parameter.adornment != Some(Adornment::Nil) && !message.is_key(name) {
                message.keys.push(name.clone());
            }
        }
        if !has_key {
            let cause = format!("{} has no key, so it belongs to no enactment", message.name);
            return error("message_without_key", item.line, cause, "Give it the protocol's key, as in: [in id, ...]");
        }
        for name in &message.outs {
            into.produced.entry(name.clone()).or_insert(item.line);
        }
        into.messages.push(message);
        Ok(())
    }
}

fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut seen = BTreeSet::new();
    names.filter(|name| seen.insert(*name)).map(Into::into).collect()
}

fn warnings(Declaration { public, private, items, .. }: &Declaration<'_>) -> Vec<String> {
    let used = BTreeSet::from_iter(items.iter().flat_map(|item| &item.parameters).map(|each| each.name));
    let exposed = BTreeSet::from_iter(public.iter().map(|each| each.name));
    let messages = items.iter().filter(|item| item.route.is_some());
    let mut found = Vec::new();
    let mut warn = |Parameter { name, line, .. }: &Parameter<'_>, problem: &str| {
        found.push(format!("line {line}: {name} {problem}"))
    };
    for each in public.iter().chain(private).filter(|each| !used.contains(each.name)) {
        warn(each, "is never used");
    }
    for each in private.iter().filter(|each| exposed.contains(each.name)) {
        warn(each, "is public already");
    }
    for each in public.iter().filter(|each| each.adornment.is_none()) {
        warn(each, "is not marked out, so completion does not need it");
    }
    for Item { parameters, .. } in messages {
        let bare = parameters.iter().filter(|each| each.adornment.is_none());
        for each in bare {
            warn(each, "is not in, out or nil, so it is no part of the message");
        }
        let twice = repeated(parameters.iter().map(|each| each.name));
        if let Some(each) = parameters.iter().find(|each| Some(each.name) == twice) {
            warn(each, "is in the message twice");
        }
    }
    found
}
