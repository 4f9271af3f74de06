//! A protocol as events over atoms. An atom only ever turns true, so two events that can both happen commute.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::Budget;
use crate::guard::bspl::{Bspl, Message};

/// Each atom's truth. The first ones say, for each event, that it has happened.
pub type State = Vec<bool>;

/// The sending of a message, or its receipt by one recipient.
#[derive(Default)]
pub struct Event {
    pub message: usize,
    /// For a receipt, its recipient's place in the message's list.
    pub recipient: Option<usize>,
    pub receipts: Range<usize>,
    pub needs: Vec<usize>,
    /// Any one of these disables it.
    pub forbids: Vec<usize>,
    /// All of these together disable it: they are its `out` keys.
    pub fresh: Vec<usize>,
    pub sets: Vec<usize>,
    /// `sets`, and all that links could make of them.
    pub may_set: Vec<usize>,
}

/// A message that a role has observed counts for some keys once one of its own keys is known from what does.
pub struct Link {
    observed: usize,
    parameters: Vec<usize>,
    keys: Vec<usize>,
}

/// Two roles have bound one parameter.
pub struct Clash {
    pub atoms: [usize; 2],
    pub parameter: String,
}

impl Clash {
    pub fn is_in(&self, state: &State) -> bool {
        self.atoms.iter().all(|atom| state[*atom])
    }
}

#[derive(Default)]
pub struct Model {
    pub events: Vec<Event>,
    pub start: State,
    pub goals: Vec<usize>,
    pub clashes: Vec<Clash>,
    links: Vec<Link>,
    /// The atoms that links read and write.
    pub linked: Vec<usize>,
    /// For each atom, the events that may set it, need it, and are threatened by it.
    pub producers: Vec<Vec<usize>>,
    pub consumers: Vec<Vec<usize>>,
    pub threatened: Vec<Vec<usize>>,
    /// The cost of looking at everything once.
    pub size: usize,
}

type Keys<'p> = BTreeSet<&'p str>;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Atom<'p> {
    /// A role knows a parameter, for the keys of this number.
    Knows(&'p str, usize, &'p str),
    Observed(&'p str, usize),
    Bound(&'p str),
    /// A role has bound a parameter under the keys of this number.
    Binds(&'p str, usize, &'p str),
}

struct Builder<'p> {
    protocol: &'p Bspl,
    atoms: BTreeMap<Atom<'p>, usize>,
    /// How many events there are, and so the number of the first named atom.
    offset: usize,
    /// For each role, the keys of the messages that it sends.
    outlooks: BTreeMap<&'p str, BTreeMap<usize, Keys<'p>>>,
    model: Model,
}

fn keys(message: &Message) -> Keys<'_> {
    message.keys.iter().map(String::as_str).collect()
}

fn others(message: &Message) -> impl Iterator<Item = (usize, &String)> {
    message.recipients.iter().enumerate().filter(|(_, role)| **role != message.sender)
}

impl Model {
    pub fn new(protocol: &Bspl, budget: &mut Budget) -> Option<Self> {
        let mut numbers = BTreeMap::new();
        let mut number = |message| {
            let next = numbers.len();
            *numbers.entry(keys(message)).or_insert(next)
        };
        let numbered = Vec::from_iter(protocol.messages.iter().map(&mut number));
        let supply = Some(&protocol.supply).filter(|supply| !supply.outs.is_empty());
        // Where one key is in every message, all that a role has observed counts for all that it sends.
        let shared = protocol
            .messages
            .iter()
            .chain(supply)
            .map(keys)
            .reduce(|shared, keys| &shared & &keys)
            .filter(|keys| !keys.is_empty());
        let outlook = |index: usize| if shared.is_some() { 0 } else { numbered[index] };
        let mut outlooks = BTreeMap::<_, BTreeMap<_, _>>::new();
        for (index, message) in protocol.messages.iter().enumerate() {
            let keys = shared.clone().unwrap_or_else(|| keys(message));
            outlooks.entry(&*message.sender).or_default().insert(outlook(index), keys);
        }
        let offset = protocol.messages.iter().map(|message| 1 + others(message).count()).sum();
        let mut builder = Builder { protocol, atoms: BTreeMap::new(), offset, outlooks, model: Self::default() };
        for (index, message) in protocol.messages.iter().enumerate() {
            builder.add(index, message, outlook(index), numbered[index], budget)?;
        }
        builder.add_clashes(&numbered, budget)?;
        builder.finish(budget)
    }

    pub fn is_blocked(&self, state: &State, index: usize) -> bool {
        let Event { forbids, fresh, .. } = &self.events[index];
        state[index]
            || forbids.iter().any(|atom| state[*atom])
            || (!fresh.is_empty() && fresh.iter().all(|atom| state[*atom]))
    }

    pub fn is_enabled(&self, state: &State, index: usize) -> bool {
        self.events[index].needs.iter().all(|atom| state[*atom]) && !self.is_blocked(state, index)
    }

    pub fn fire(&self, state: &mut State, index: usize) {
        for atom in &self.events[index].sets {
            state[*atom] = true;
        }
        let is_due = |link: &&Link, state: &State| {
            state[link.observed]
                && link.keys.iter().any(|atom| state[*atom])
                && link.parameters.iter().any(|atom| !state[*atom])
        };
        while let Some(link) = self.links.iter().find(|link| is_due(link, state)) {
            for atom in &link.parameters {
                state[*atom] = true;
            }
        }
    }
}

impl<'p> Builder<'p> {
    fn atom(&mut self, atom: Atom<'p>) -> usize {
        let next = self.offset + self.atoms.len();
        *self.atoms.entry(atom).or_insert(next)
    }

    fn add(
        &mut self,
        index: usize,
        message: &'p Message,
        outlook: usize,
        keys: usize,
        budget: &mut Budget,
    ) -> Option<()> {
        let send = self.model.events.len();
        let sender = &*message.sender;
        let mut event =
            Event { message: index, receipts: send + 1..send + 1 + others(message).count(), ..Event::default() };
        event.needs.extend(message.ins.iter().map(|name| self.atom(Atom::Knows(sender, outlook, name))));
        event
            .forbids
            .extend(message.outs.iter().chain(&message.nils).map(|name| self.atom(Atom::Knows(sender, outlook, name))));
        event.fresh.extend(message.fresh_keys().map(|key| self.atom(Atom::Bound(key))));
        event.sets = self.observe(sender, index, send, budget)?;
        for name in &message.outs {
            event.sets.extend([Atom::Bound(name), Atom::Binds(name, keys, sender)].map(|atom| self.atom(atom)));
        }
        self.model.events.push(event);
        for (place, role) in others(message) {
            let sets = self.observe(role, index, self.model.events.len(), budget)?;
            self.model.events.push(Event {
                message: index,
                recipient: Some(place),
                needs: vec![send],
                sets,
                ..Event::default()
            });
        }
        Some(())
    }

    /// The atoms that an event sets by showing a message to a role.
    fn observe(&mut self, role: &'p str, index: usize, event: usize, budget: &mut Budget) -> Option<Vec<usize>> {
        let message = self.protocol.message(index);
        let mut sets = vec![event];
        let outlooks = self.outlooks.get(role).into_iter().flatten();
        let is_direct = |keys: &Keys<'_>| message.carried().any(|name| keys.contains(name.as_str()));
        for (outlook, is_direct) in Vec::from_iter(outlooks.map(|(outlook, keys)| (*outlook, is_direct(keys)))) {
            budget.spend(100 * (1 + message.carried().count()))?;
            let parameters = Vec::from_iter(message.carried().map(|name| self.atom(Atom::Knows(role, outlook, name))));
            if is_direct {
                sets.extend(parameters);
            } else {
                let observed = self.atom(Atom::Observed(role, index));
                sets.push(observed);
                let keys = message.keys.iter().map(|key| self.atom(Atom::Knows(role, outlook, key))).collect();
                self.model.links.push(Link { observed, parameters, keys });
            }
        }
        Some(sets)
    }

    /// Two bindings clash if the keys of one are among those of the other.
    fn add_clashes(&mut self, numbered: &[usize], budget: &mut Budget) -> Option<()> {
        let mut binders = BTreeMap::<&str, BTreeMap<_, _>>::new();
        for (message, number) in self.protocol.messages.iter().zip(numbered) {
            for name in &message.outs {
                binders
                    .entry(name)
                    .or_default()
                    .insert(self.atom(Atom::Binds(name, *number, &message.sender)), message);
            }
        }
        for (parameter, binders) in binders {
            budget.spend(binders.len().saturating_pow(2).saturating_mul(100))?;
            for (place, (atom, one)) in binders.iter().enumerate() {
                let is_within = |one: &Message, other: &Message| one.keys.iter().all(|key| other.is_key(key));
                let rivals = binders.iter().skip(place + 1).filter(|(_, other)| {
                    one.sender != other.sender && (is_within(one, other) || is_within(other, one))
                });
                self.model
                    .clashes
                    .extend(rivals.map(|(rival, _)| Clash { atoms: [*atom, *rival], parameter: parameter.into() }));
            }
        }
        Some(())
    }

    fn finish(mut self, budget: &mut Budget) -> Option<Model> {
        let protocol = self.protocol;
        self.model.goals = protocol.goals.iter().map(|goal| self.atom(Atom::Bound(goal))).collect();
        // The public `in` values are one more message, which every role has observed from the start.
        let mut given = Vec::new();
        for role in protocol.roles.iter().filter(|_| !protocol.supply.outs.is_empty()) {
            given.extend(self.observe(role, protocol.messages.len(), 0, budget)?.into_iter().skip(1));
        }
        let mut model = self.model;
        let atoms = self.offset + self.atoms.len();
        model.start = vec![false; atoms];
        for atom in given {
            model.start[atom] = true;
        }

        let mut links_of = BTreeMap::<usize, Vec<&Link>>::new();
        for link in &model.links {
            for atom in link.parameters.iter().chain([&link.observed]) {
                links_of.entry(*atom).or_default().push(link);
            }
        }
        model.linked = links_of.keys().copied().collect();
        let [mut producers, mut consumers, mut threatened] = [(); 3].map(|()| vec![Vec::new(); atoms]);
        for (index, event) in model.events.iter_mut().enumerate() {
            let mut reached = BTreeSet::from_iter(event.sets.iter().copied());
            let mut due = event.sets.clone();
            while let Some(atom) = due.pop() {
                for link in links_of.get(&atom).into_iter().flatten() {
                    budget.spend(20 * link.parameters.len())?;
                    due.extend(link.parameters.iter().filter(|atom| reached.insert(**atom)));
                }
            }
            event.may_set = reached.into_iter().collect();
            for atom in &event.may_set {
                producers[*atom].push(index);
            }
            for atom in &event.needs {
                consumers[*atom].push(index);
            }
            for atom in event.forbids.iter().chain(&event.fresh) {
                threatened[*atom].push(index);
            }
            model.size += 4 + event.may_set.len() + event.needs.len() + event.forbids.len();
        }
        model.size += atoms + model.clashes.len() + model.links.len().saturating_pow(2);
        Some(Model { producers, consumers, threatened, ..model })
    }
}
