//! Holds the checker to a plain search of every run, which shares nothing with it but the loaded protocol.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use proptest::collection::vec;
use proptest::prelude::*;

use super::check;
use crate::api::guard::{Flaw, FlawKind, MoveAction};
use crate::base::testing::seeded;
use crate::guard::bspl::{Bspl, Message, load};

/// Who has observed which message. A sender observes its own by sending it.
type Run<'p> = BTreeSet<(&'p str, usize)>;

fn sent<'p>(protocol: &'p Bspl, run: &Run<'p>) -> Vec<&'p Message> {
    let all = protocol.messages.iter().enumerate();
    all.filter(|(index, message)| run.contains(&(&message.sender, *index))).map(|(_, message)| message).collect()
}

fn knows<'p>(protocol: &'p Bspl, run: &Run<'p>, message: &Message) -> BTreeSet<&'p String> {
    let mut known = BTreeSet::new();
    for _ in 0..=protocol.messages.len() {
        let seen = run.iter().filter(|(role, _)| *role == message.sender).map(|(_, index)| &protocol.messages[*index]);
        for observed in seen.chain([&protocol.supply]) {
            if observed.carried().any(|name| message.is_key(name) || (observed.is_key(name) && known.contains(name))) {
                known.extend(observed.carried());
            }
        }
    }
    known
}

fn is_bound(sent: &[&Message], name: &String) -> bool {
    sent.iter().any(|message| message.outs.contains(name))
}

fn next<'p>(protocol: &'p Bspl, run: &Run<'p>) -> Vec<(&'p str, usize)> {
    let sent = sent(protocol, run);
    let mut events = Vec::new();
    for (index, message) in protocol.messages.iter().enumerate() {
        if run.contains(&(&message.sender, index)) {
            events.extend(
                message.recipients.iter().map(|role| (role.as_str(), index)).filter(|event| !run.contains(event)),
            );
            continue;
        }
        let known = knows(protocol, run, message);
        let fresh = Vec::from_iter(message.fresh_keys());
        if message.ins.iter().all(|name| known.contains(name))
            && !message.outs.iter().chain(&message.nils).any(|name| known.contains(name))
            && (fresh.is_empty() || !fresh.iter().all(|key| is_bound(&sent, key)))
        {
            events.push((&message.sender, index));
        }
    }
    events
}

fn has_clash(sent: &[&Message]) -> bool {
    sent.iter().any(|one| {
        sent.iter().any(|other| {
            one.sender != other.sender
                && one.keys.iter().all(|key| other.is_key(key))
                && one.outs.iter().any(|name| other.outs.contains(name))
        })
    })
}

fn is_stuck<'p>(protocol: &'p Bspl, run: &Run<'p>) -> bool {
    next(protocol, run).is_empty() && !protocol.goals.iter().all(|goal| is_bound(&sent(protocol, run), goal))
}

fn safe_and_live(protocol: &Bspl) -> (bool, bool) {
    let mut seen = BTreeSet::from([Run::new()]);
    let mut due = vec![Run::new()];
    let mut safe = true;
    let mut live = true;
    while let Some(run) = due.pop() {
        let events = next(protocol, &run);
        if events.is_empty() {
            (safe, live) = (safe && !has_clash(&sent(protocol, &run)), live && !is_stuck(protocol, &run));
        }
        let longer = events.into_iter().map(|event| Run::from_iter(run.iter().copied().chain([event])));
        due.extend(longer.filter(|run| seen.insert(run.clone())));
    }
    (safe, live)
}

fn assert_real(protocol: &Bspl, Flaw { kind, counterexample, .. }: &Flaw) {
    let mut run = Run::new();
    for step in counterexample {
        let index = protocol.messages.iter().position(|message| message.name == step.message).unwrap();
        assert_eq!(step.action == MoveAction::Send, step.role == protocol.messages[index].sender);
        assert!(next(protocol, &run).contains(&(&step.role, index)));
        run.insert((&step.role, index));
    }
    assert!(if *kind == FlawKind::Clash { has_clash(&sent(protocol, &run)) } else { is_stuck(protocol, &run) });
}

/// A message is its sender, its recipients as bits, and an adornment for each parameter.
fn text(header: &str, messages: &[(usize, usize, Vec<&str>)]) -> String {
    let mut body = String::new();
    for (number, (sender, to, adornments)) in messages.iter().enumerate() {
        let recipients = Vec::from_iter((0..3).filter(|role| to >> role & 1 == 1).map(|role| format!("R{role}")));
        let mut adornments = adornments.clone();
        if number == 0 || adornments[..2] == ["", ""] {
            adornments[0] = if number == 0 && !header.starts_with("in") { "out" } else { "in" };
        }
        // So that most protocols can start, and have a goal that something binds.
        if number == 0 {
            for adornment in adornments[1..].iter_mut().filter(|adornment| **adornment == "in") {
                *adornment = "out";
            }
        }
        if number + 1 == messages.len() {
            adornments[2] = "out";
        }
        let named =
            adornments.iter().zip(["k", "j", "goal", "a", "b", "c"]).filter(|(adornment, _)| !adornment.is_empty());
        let parameters = Vec::from_iter(named.map(|(adornment, name)| format!("{adornment} {name}")));
        body += &format!("R{sender} -> {}: m{number}[{}]\n", recipients.join(", "), parameters.join(", "));
    }
    format!("P {{ roles R0, R1, R2\nparameters {header} key, out goal\nprivate j key, a, b, c\n{body}}}")
}

#[test]
fn the_checker_agrees_with_a_search_of_every_run() {
    let key = prop_oneof![12 => Just("in"), 1 => Just("out"), 2 => Just("")];
    let second_key = prop_oneof![1 => Just("in"), 1 => Just("out"), 5 => Just("")];
    let value = prop_oneof![2 => Just("in"), 3 => Just("out"), 1 => Just("nil"), 8 => Just("")];
    let adornments =
        (key, second_key, vec(value, 4)).prop_map(|(key, second, rest)| [vec![key, second], rest].concat());
    let messages = vec((0..3usize, 1..8usize, adornments), 2..7);
    let verdicts = RefCell::new(BTreeMap::<_, u32>::new());
    seeded(&(prop_oneof![6 => Just("out k"), 1 => Just("in k")], messages), |(header, messages)| {
        let text = text(header, &messages);
        let Some(protocol) = load(&text).ok().and_then(|mut all| all.pop()) else { return };
        let report = check(&protocol, u64::MAX);
        let (safe, live) = safe_and_live(&protocol);
        assert_eq!((report.safe, report.live), (Some(safe), Some(live)), "{text}");
        assert_eq!(report.flaws.len(), usize::from(!safe) + usize::from(!live), "{text}");
        for flaw in &report.flaws {
            assert_real(&protocol, flaw);
        }
        let hurried = check(&protocol, 9000);
        assert!(hurried.safe != Some(!safe) && hurried.live != Some(!live), "{text}");
        *verdicts.borrow_mut().entry((safe, live, protocol.root.is_some())).or_default() += 1;
    });
    let verdicts = verdicts.into_inner();
    assert!(verdicts.len() == 8 && verdicts.values().all(|count| *count >= 10), "{verdicts:?}");
}
