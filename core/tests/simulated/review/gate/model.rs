//! What may merge, as docs/what-blocks.md tells it. It knows what people did, and never looks at a record.

use std::collections::BTreeMap;

/// A fault that a seat may report. The first three stand on one line, and have like words.
pub struct Point {
    pub title: &'static str,
    /// 0 is critical, 1 major and 2 minor.
    pub rank: usize,
    pub site: usize,
}

pub const POINTS: [Point; 4] = [
    Point { title: "SQL injection through string concatenation in the query", rank: 0, site: 0 },
    Point { title: "String concatenation in the query loses the tenant", rank: 1, site: 0 },
    Point { title: "String concatenation in the query is hard to read", rank: 2, site: 0 },
    Point { title: "A refund of nothing divides by zero", rank: 1, site: 1 },
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Person {
    Ana,
    Bob,
    /// No allowed signer.
    Mal,
}

/// The change: how often each site's code and its comments were edited, and whether it adds a program that nobody can read.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Version {
    pub code: [u32; 2],
    pub comments: [u32; 2],
    pub has_binary: bool,
}

/// What a seat says of every open finding at one site.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Word {
    Nothing,
    Stands,
    Fixed,
    Withdrawn,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Dismissal {
    review: usize,
    point: usize,
    by: Person,
    is_signed: bool,
    time: usize,
}

#[derive(Clone, Debug, PartialEq)]
enum State {
    /// With the site's code when it was last held, and whether a person opened it again.
    Open { code: u32, is_reopened: bool },
    /// A seat closed it, in this review.
    Closed { review: usize },
    /// Each dismissal with whether the code is still what it ruled on.
    Dismissed(Vec<(Dismissal, bool)>),
}

#[derive(Clone, Debug)]
struct Decision {
    by: Person,
    approves: bool,
    is_signed: bool,
    accepts_binary: bool,
    time: usize,
    /// The dismissals that the review held then.
    vouches: Vec<Dismissal>,
}

#[derive(Clone, Debug)]
pub struct Review {
    by: Person,
    version: Version,
    /// A stopped review's only turn is on its author's machine, and nowhere else.
    pub is_finished: bool,
    /// Whether its seats were asked something other than the project's question.
    pub is_narrowed: bool,
    parents: Vec<usize>,
    /// The points that it took over, each with the review that had it.
    origins: Vec<(usize, usize)>,
    began_with: BTreeMap<usize, State>,
    points: BTreeMap<usize, State>,
    dismissals: Vec<Dismissal>,
    decisions: Vec<Decision>,
}

#[derive(Clone, Debug, Default)]
pub struct Model {
    pub version: Version,
    pub reviews: Vec<Review>,
    /// Findings of this rank or a higher number may stay open.
    pub tolerated: usize,
    pub signers: usize,
    /// The author of the change, under `not_author`.
    pub excluded: Option<Person>,
    /// Whether `unreviewed` covers the program that nobody can read.
    pub spares_binary: bool,
}

/// One clone: whose it is, and the record that it lacks.
#[derive(Clone, Copy, Debug)]
pub struct View {
    pub of: Option<Person>,
    pub lacks: Option<usize>,
    /// Who vouches for nothing. Only a merge leaves anyone out.
    pub excluded: Option<Person>,
}

impl View {
    pub fn of(person: Person) -> Self {
        Self { of: Some(person), lacks: None, excluded: None }
    }

    /// Where an author is left out, this clone could be theirs.
    fn trusts_as_own(self, person: Person) -> bool {
        self.of == Some(person) && self.excluded.is_none()
    }

    fn trusts_key_of(self, person: Person) -> bool {
        person != Person::Mal && self.excluded != Some(person)
    }
}

impl Model {
    fn has_spoken(&self, number: usize, view: View) -> bool {
        view.lacks != Some(number) && (self.reviews[number].is_finished || view.of == Some(self.reviews[number].by))
    }

    fn visible(&self, view: View) -> Vec<usize> {
        (0..self.reviews.len()).filter(|number| view.lacks != Some(*number)).collect()
    }

    fn state(&self, number: usize, point: usize, view: View) -> Option<&State> {
        let review = &self.reviews[number];
        if self.has_spoken(number, view) { review.points.get(&point) } else { review.began_with.get(&point) }
    }

    fn signed(&self, view: View) -> Vec<(usize, &Decision)> {
        let all = self
            .visible(view)
            .into_iter()
            .flat_map(|number| self.reviews[number].decisions.iter().map(move |made| (number, made)));
        all.filter(|(_, decision)| decision.is_signed && view.trusts_key_of(decision.by)).collect()
    }

    fn counts(&self, dismissal: &Dismissal, view: View) -> bool {
        let is_trusted = view.trusts_as_own(dismissal.by) || (dismissal.is_signed && view.trusts_key_of(dismissal.by));
        let took_it_over = |number: &usize| {
            let review = &self.reviews[*number];
            let began = review.began_with.get(&dismissal.point);
            view.trusts_as_own(review.by) && matches!(began, Some(State::Dismissed(all)) if all[0].0 == *dismissal)
        };
        (is_trusted && view.lacks != Some(dismissal.review))
            || self.signed(view).iter().any(|(_, decision)| decision.vouches.contains(dismissal))
            || self.visible(view).iter().any(took_it_over)
    }

    fn descends(&self, later: usize, earlier: usize, view: View) -> bool {
        let mut parents = self.reviews[later].parents.iter().filter(|parent| view.lacks != Some(**parent));
        later == earlier || parents.any(|parent| self.descends(*parent, earlier, view))
    }

    /// Anyone who can push can write a record, so it takes its maker or a signer to believe one.
    fn is_witnessed(&self, number: usize, view: View) -> bool {
        view.trusts_as_own(self.reviews[number].by)
            || self.signed(view).iter().any(|(signed, _)| self.descends(*signed, number, view))
    }

    /// The dismissal that settles a point in a review: its own, or one of the same code in any other.
    fn dismissal(&self, number: usize, point: usize, view: View) -> Option<(Dismissal, bool)> {
        let best = |number: usize| match self.state(number, point, view) {
            Some(State::Dismissed(all)) => {
                let counting = all.iter().filter(|(dismissal, _)| self.counts(dismissal, view));
                counting.max_by_key(|(dismissal, _)| (dismissal.review == number, dismissal.strength())).copied()
            }
            _ => None,
        };
        if let Some(State::Open { is_reopened: true, .. }) = self.state(number, point, view) {
            return None;
        }
        let code = |number: usize| self.reviews[number].version.code[POINTS[point].site];
        let others = self.visible(view).into_iter().filter(|other| code(*other) == code(number)).filter_map(best);
        best(number)
            .or(others.filter(|(_, is_same_code)| *is_same_code).max_by_key(|(dismissal, _)| dismissal.strength()))
    }

    fn is_open(&self, number: usize, point: usize, view: View) -> bool {
        let is_raised = matches!(self.state(number, point, view), Some(State::Open { .. } | State::Dismissed(_)));
        is_raised && self.dismissal(number, point, view).is_none()
    }

    /// Whether a review has a point open, and no later one has taken it over.
    fn leaves_open(&self, number: usize, point: usize, view: View) -> bool {
        let takes_it = |later: &usize| {
            let review = &self.reviews[*later];
            let keeps_dismissal =
                matches!(self.state(number, point, view), Some(State::Dismissed(_))) && self.is_witnessed(*later, view);
            review.origins.contains(&(point, number))
                && (matches!(review.began_with[&point], State::Open { .. }) || keeps_dismissal)
        };
        self.is_open(number, point, view) && !self.visible(view).iter().any(takes_it)
    }

    /// The rank of the worst finding that is open in any review.
    pub fn worst_open(&self, view: View, for_merge: bool) -> Option<usize> {
        let is_unwitnessed = |number: usize, point: usize| {
            self.state(number, point, view) == Some(&State::Closed { review: number })
                && !self.is_witnessed(number, view)
                && self.dismissal(number, point, view).is_none()
        };
        let is_open = |point: &usize| {
            self.visible(view)
                .into_iter()
                .any(|number| self.leaves_open(number, *point, view) || (for_merge && is_unwitnessed(number, *point)))
        };
        (0..POINTS.len()).filter(is_open).map(|point| POINTS[point].rank).min()
    }

    pub fn may_merge(&self, view: View) -> bool {
        // An author can still reject.
        let mut decisions = self.signed(view);
        let view = View { excluded: self.excluded, ..view };
        decisions.retain(|(number, _)| self.reviews[*number].version == self.version);
        let rejected_at = decisions.iter().filter(|(_, made)| !made.approves).map(|(_, made)| made.time).max();
        decisions.retain(|(number, made)| view.trusts_key_of(made.by) && !self.reviews[*number].is_narrowed);
        let needs_accepting = self.version.has_binary && !self.spares_binary;
        let standing =
            Vec::from_iter(decisions.iter().filter(|(_, made)| made.approves && Some(made.time) > rejected_at));
        let is_accepted =
            |review: usize| standing.iter().any(|(number, made)| *number == review && made.accepts_binary);
        let has_approved = |person: &&Person| {
            standing.iter().any(|(number, made)| made.by == **person && (!needs_accepting || is_accepted(*number)))
        };
        let people = [Person::Ana, Person::Bob].iter().filter(has_approved).count();
        people >= self.signers && self.worst_open(view, true).is_none_or(|rank| rank >= self.tolerated)
    }

    /// What a review takes over, by the review that had it: all of each last review, and what any other leaves open.
    fn heritage(&self, after: After, view: View) -> (Vec<usize>, Vec<(usize, usize)>) {
        let spoken = Vec::from_iter((0..self.reviews.len()).filter(|number| self.has_spoken(*number, view)));
        let is_last =
            |number: &usize| !spoken.iter().any(|later| later != number && self.descends(*later, *number, view));
        let mut parents = match after {
            After::Nothing => return Default::default(),
            After::One(parent) => vec![parent],
            After::All => spoken.iter().copied().filter(is_last).collect(),
        };
        let mut origins = Vec::new();
        for number in self.visible(view) {
            for point in 0..POINTS.len() {
                let is_left = after == After::All && self.leaves_open(number, point, view);
                let is_settled = !self.is_open(number, point, view) && self.state(number, point, view).is_some();
                let is_followed = Some(&number) == parents.iter().max();
                if is_left
                    || (parents.contains(&number)
                        && (is_settled || is_followed)
                        && self.state(number, point, view).is_some())
                {
                    origins.push((point, number));
                }
            }
        }
        parents.extend(origins.iter().map(|(_, number)| *number));
        (parents, origins)
    }

    /// Open if any of them has it open, and else by the dismissal that reaches furthest.
    fn inherited(&self, origins: &[(usize, usize)], point: usize, view: View) -> Option<State> {
        let site = POINTS[point].site;
        let mut open = None;
        let mut dismissals = Vec::new();
        for (_, number) in origins.iter().filter(|(own, _)| *own == point) {
            let code = self.reviews[*number].version.code[site];
            match (self.state(*number, point, view), self.dismissal(*number, point, view)) {
                (Some(State::Closed { .. }) | None, _) => {}
                (_, Some((dismissal, is_same_code))) => {
                    dismissals.push((dismissal, is_same_code && code == self.version.code[site]))
                }
                (Some(State::Open { code, is_reopened }), None) => {
                    let (known, was_reopened) = open.unwrap_or_default();
                    open = Some((u32::max(known, *code), was_reopened || *is_reopened));
                }
                (Some(State::Dismissed(_)), None) => {
                    let (known, was_reopened) = open.unwrap_or_default();
                    open = Some((u32::max(known, code), was_reopened));
                }
            }
        }
        let dismissal =
            dismissals.into_iter().max_by_key(|(dismissal, is_same_code)| (*is_same_code, dismissal.strength()));
        open.map(|(code, is_reopened)| State::Open { code, is_reopened })
            .or(dismissal.map(|best| State::Dismissed(vec![best])))
    }

    pub fn review(&mut self, by: Person, after: After, raised: &[usize], words: [Word; 2], is_finished: bool) {
        let number = self.reviews.len();
        let view = View::of(by);
        let (parents, mut origins) = self.heritage(after, view);
        let mut began_with = BTreeMap::new();
        let mut points = BTreeMap::new();
        for (point, Point { site, .. }) in POINTS.iter().enumerate() {
            let now = self.version.code[*site];
            let before = self.inherited(&origins, point, view);
            began_with.extend(before.clone().map(|state| (point, state)));
            let is_raised = raised.contains(&point);
            // Until a turn is on the record, it can only add findings.
            let word = if is_finished || words[*site] == Word::Stands { words[*site] } else { Word::Nothing };
            let state = match before {
                Some(State::Dismissed(all)) if !is_raised || all[0].1 => Some(State::Dismissed(all)),
                Some(State::Open { is_reopened, .. }) if is_raised || word == Word::Stands => {
                    Some(State::Open { code: now, is_reopened })
                }
                _ if is_raised => Some(State::Open { code: now, is_reopened: false }),
                Some(State::Open { code, .. }) if word == Word::Fixed && code != now => {
                    Some(State::Closed { review: number })
                }
                Some(State::Open { is_reopened: false, .. }) if word == Word::Withdrawn => {
                    Some(State::Closed { review: number })
                }
                unchanged => unchanged,
            };
            points.extend(state.map(|state| (point, state)));
        }
        origins.retain(|(point, _)| began_with.contains_key(point));
        let version = self.version;
        self.reviews.push(Review {
            by,
            version,
            is_finished,
            is_narrowed: false,
            parents,
            origins,
            began_with,
            points,
            dismissals: Vec::new(),
            decisions: Vec::new(),
        });
    }

    pub fn dismiss(&mut self, review: usize, point: usize, by: Person, is_signed: bool, time: usize) {
        let dismissal = Dismissal { review, point, by, is_signed, time };
        self.reviews[review].dismissals.push(dismissal);
        match self.reviews[review].points.get_mut(&point).unwrap() {
            State::Dismissed(all) => all.push((dismissal, true)),
            state => *state = State::Dismissed(vec![(dismissal, true)]),
        }
    }

    pub fn reopen(&mut self, review: usize, point: usize) {
        let code = self.reviews[review].version.code[POINTS[point].site];
        self.reviews[review].points.insert(point, State::Open { code, is_reopened: true });
    }

    pub fn decide(&mut self, review: usize, by: Person, [approves, is_signed, accepts_binary]: [bool; 3], time: usize) {
        let review = &mut self.reviews[review];
        let mut vouches = review.dismissals.clone();
        for state in review.began_with.values() {
            if let State::Dismissed(all) = state {
                vouches.push(all[0].0);
            }
        }
        review.decisions.push(Decision { by, approves, is_signed, accepts_binary, time, vouches });
    }
}

impl Dismissal {
    fn strength(&self) -> (bool, usize) {
        (self.is_signed && self.by != Person::Mal, self.time)
    }
}

/// Which reviews a new one follows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum After {
    All,
    One(usize),
    Nothing,
}
