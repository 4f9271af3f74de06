//! Finds a state machine's unreachable states, dead ends, unbounded loops and ambiguous messages.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::{Machine, Transition};
use crate::api::guard::{Flaw, FlawKind, MoveAction, ProtocolForm, ProtocolReport, RunStep};
use crate::guard::protocol::listed;

/// A run, as the transitions that it takes.
type Run = Vec<usize>;

/// Of each kind. More would only repeat the first, at a length that grows with the square of the machine.
const MOST_FLAWS: usize = 20;

/// The ways out of each state.
struct Graph<'m> {
    machine: &'m Machine,
    exits: BTreeMap<&'m str, Vec<(usize, &'m Transition)>>,
    /// The states that lead to each in one step.
    entries: BTreeMap<&'m str, BTreeSet<&'m str>>,
}

pub fn check(machine: &Machine, budget: u64) -> ProtocolReport {
    let mut graph = Graph { machine, exits: BTreeMap::new(), entries: BTreeMap::new() };
    for (index, transition) in machine.transitions.iter().enumerate() {
        for from in &transition.from {
            graph.exits.entry(from).or_default().push((index, transition));
        }
        graph.entries.entry(&transition.to).or_default().extend(transition.from.iter().map(String::as_str));
    }
    // A shortest run takes no transition twice, so bounds keep no state out of reach.
    let runs = graph.runs_from(&machine.initial, |_| true);
    let reached = || machine.states.iter().filter_map(|state| Some((state.as_str(), runs.get(state.as_str())?)));
    let unreached = machine.states.iter().filter(|state| !runs.contains_key(state.as_str()));
    let mut flaws = Vec::from_iter(
        unreached.map(|state| graph.flaw(FlawKind::Unreachable, &[state], format!("no run reaches {state}"), &[])),
    );
    flaws.extend(reached().filter_map(|(state, run)| graph.ambiguity(state, run)).take(MOST_FLAWS));
    for (state, run) in
        reached().filter(|(state, _)| !machine.is_final(state) && graph.exits(state).is_empty()).take(MOST_FLAWS)
    {
        flaws.push(graph.flaw(
            FlawKind::DeadEnd,
            &[state],
            format!("{state} is a dead end: it is not final, and nothing leaves it"),
            run,
        ));
    }
    let mut looping = BTreeSet::new();
    flaws.extend(reached().filter_map(|(state, run)| graph.endless_loop(state, run, &mut looping)).take(MOST_FLAWS));
    let exhaustible = reached().map(|(state, _)| state).filter(|state| graph.may_be_exhausted(state));
    let (is_decided, states) = graph.exhaust(exhaustible.collect(), budget, &mut flaws);
    let has = |kind| flaws.iter().any(|flaw| flaw.kind == kind);
    ProtocolReport {
        name: machine.name.clone(),
        form: ProtocolForm::StateMachine,
        roles: machine.roles.clone(),
        messages: BTreeSet::from_iter(machine.transitions.iter().map(|transition| &transition.message)).len(),
        safe: Some(!has(FlawKind::Ambiguous)),
        live: if has(FlawKind::DeadEnd) || has(FlawKind::UnboundedLoop) {
            Some(false)
        } else {
            is_decided.then_some(true)
        },
        flaws,
        warnings: Vec::new(),
        states: states.max(runs.len()) as u64,
        mermaid: None,
    }
}

impl<'m> Graph<'m> {
    fn exits(&self, state: &str) -> &[(usize, &'m Transition)] {
        self.exits.get(state).map_or(&[], Vec::as_slice)
    }

    fn flaw(&self, kind: FlawKind, states: &[impl AsRef<str>], message: String, run: &[usize]) -> Flaw {
        let step = |Transition { senders, message, to, .. }: &Transition| RunStep {
            role: listed(senders.get(..3).unwrap_or(senders), "or"),
            action: MoveAction::Exchange,
            message: message.clone(),
            state: Some(to.clone()),
        };
        let counterexample = run.iter().filter_map(|index| self.machine.transitions.get(*index)).map(step).collect();
        Flaw { kind, subjects: states.iter().map(|state| state.as_ref().into()).collect(), message, counterexample }
    }

    /// A shortest run to each state that these transitions lead to.
    fn runs_from(&self, start: &'m str, may_take: impl Fn(&Transition) -> bool) -> BTreeMap<&'m str, Run> {
        let mut runs = BTreeMap::from([(start, Run::new())]);
        let mut due = VecDeque::from([start]);
        while let Some(state) = due.pop_front() {
            for (index, Transition { to, .. }) in
                self.exits(state).iter().filter(|(_, transition)| may_take(transition))
            {
                if let Some(run) = runs.get(state).filter(|_| !runs.contains_key(to.as_str())) {
                    runs.insert(to, [run, &[*index][..]].concat());
                    due.push_back(to);
                }
            }
        }
        runs
    }

    /// Whether each way out has a bound, and can have been taken by a run that then comes here.
    fn may_be_exhausted(&self, state: &'m str) -> bool {
        let exits = self.exits(state);
        if exits.is_empty() || exits.iter().any(|(_, transition)| transition.max.is_none()) {
            return false;
        }
        let mut before = BTreeSet::from([state]);
        let mut due = vec![state];
        while let Some(later) = due.pop() {
            due.extend(self.entries.get(later).into_iter().flatten().filter(|from| before.insert(from)));
        }
        exits.iter().all(|(_, transition)| before.contains(transition.to.as_str()))
    }

    fn ambiguity(&self, state: &str, run: &[usize]) -> Option<Flaw> {
        let mut seen = BTreeSet::new();
        let mut moves =
            self.exits(state).iter().flat_map(|(_, each)| each.senders.iter().map(|role| (role, &each.message)));
        let (role, message) = moves.find(|each| !seen.insert(*each))?;
        Some(self.flaw(
            FlawKind::Ambiguous,
            &[state],
            format!("in {state}, {role}'s {message} has two transitions"),
            run,
        ))
    }

    /// A way back to a state by transitions with no bound, unless an earlier report has been through it.
    fn endless_loop(&self, state: &'m str, run: &[usize], reported: &mut BTreeSet<&'m str>) -> Option<Flaw> {
        let is_free = |transition: &Transition| transition.max.is_none();
        let runs = (!reported.contains(state)).then(|| self.runs_from(state, is_free))?;
        let closings = runs.iter().flat_map(|(last, run)| self.exits(last).iter().map(move |exit| (run, exit)));
        let (round, (last, _)) =
            closings.filter(|(_, (_, exit))| is_free(exit) && exit.to == state).min_by_key(|(run, _)| run.len())?;
        let round = [round, &[*last][..]].concat();
        let states =
            Vec::from_iter(round.iter().filter_map(|index| Some(self.machine.transitions.get(*index)?.to.as_str())));
        reported.extend(&states);
        let message =
            format!("{state} -> {} can repeat for ever; give one of its transitions a max", states.join(" -> "));
        Some(self.flaw(FlawKind::UnboundedLoop, &states, message, &[run, &round].concat()))
    }

    /// Looks for a run that is in one of these states with all its ways out used up.
    /// Says whether the search was finished, and how many states it visited.
    fn exhaust(&self, mut suspects: BTreeSet<&str>, mut budget: u64, flaws: &mut Vec<Flaw>) -> (bool, usize) {
        let start = (self.machine.initial.as_str(), BTreeMap::<usize, u64>::new());
        let mut seen = BTreeSet::from([start.clone()]);
        let mut due = VecDeque::from([(start, None)]);
        // Each step with the place of the one before it.
        let mut steps: Vec<(usize, Option<usize>)> = Vec::new();
        while let Some(((state, uses), last)) = due.pop_front().filter(|_| !suspects.is_empty()) {
            let has_room = |(index, transition): &&(usize, &Transition)| {
                transition.max.is_none_or(|max| uses.get(index) < Some(&max))
            };
            let open = Vec::from_iter(self.exits(state).iter().filter(has_room));
            if open.is_empty()
                && suspects.remove(state)
                && flaws.iter().filter(|flaw| flaw.kind == FlawKind::DeadEnd).count() < MOST_FLAWS
            {
                let back =
                    std::iter::successors(last.and_then(|place| steps.get(place)), |(_, before)| steps.get((*before)?));
                let run = Vec::from_iter(Vec::from_iter(back.map(|(index, _)| *index)).into_iter().rev());
                let message = format!("{state} is a dead end once its transitions have reached their max");
                flaws.push(self.flaw(FlawKind::DeadEnd, &[state], message, &run));
            }
            for (index, transition) in open {
                let Some(left) = budget.checked_sub(1000 + 100 * uses.len() as u64) else { return (false, seen.len()) };
                let mut next = (transition.to.as_str(), uses.clone());
                if transition.max.is_some() {
                    *next.1.entry(*index).or_default() += 1;
                }
                budget = left;
                if seen.insert(next.clone()) {
                    due.push_back((next, Some(steps.len())));
                    steps.push((*index, last));
                }
            }
        }
        (true, seen.len())
    }
}
