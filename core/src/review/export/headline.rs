//! What a reader needs first: what was reviewed, what came of it, and who decided. The page and Markdown share it.

use super::Contents;
use crate::api::{Reviewer, Severity, Show, Standing, Verdict, display};
use crate::base::text;

/// How a statement should strike the reader. Its name is a class of the page.
#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Good,
    Bad,
    Wary,
    Plain,
}

impl Tone {
    pub fn name(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Bad => "bad",
            Self::Wary => "wary",
            Self::Plain => "plain",
        }
    }
}

/// A few words, and the sentences that qualify them.
pub struct Headline {
    pub words: String,
    pub tone: Tone,
    pub details: Vec<String>,
}

fn capitalized(words: &str) -> String {
    let mut letters = words.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// A label, its value, and whether that is a reason for doubt.
pub type Fact = (&'static str, String, bool);

/// How many files one fact names.
const MOST_NAMED: usize = 8;

impl Contents<'_> {
    /// A change is known by its one commit's subject, or else by its branch.
    pub(super) fn title(&self) -> &str {
        let own = self.show.change.as_ref().and_then(|change| match change.commits.as_slice() {
            [only] if !change.uncommitted => only.message.lines().next(),
            _ => change.branch.as_deref(),
        });
        own.or(self.show.question.as_deref()).unwrap_or(&self.definition.protocol_id)
    }

    /// Nothing is good news unless the assessment is clear.
    pub(super) fn good(&self) -> Tone {
        if self.show.assessment.is_clear() { Tone::Good } else { Tone::Plain }
    }

    pub(super) fn outcome(&self) -> Headline {
        let Show { status, summary, assessment, .. } = &self.show;
        let mut details = Vec::from_iter(self.open_findings());
        let is_blocked = assessment.standing == Standing::Blocked;
        let (words, tone) = match assessment.standing {
            _ if status.turns_done < status.turns_total => {
                let so_far = if is_blocked { " So far, changes are requested." } else { "" };
                let turns = text::count(status.turns_total, "turn");
                details.insert(0, format!("Only {} of {turns} are on the record.{so_far}", status.turns_done));
                ("Unfinished".into(), Tone::Wary)
            }
            Standing::Blocked => (capitalized(&assessment.words), Tone::Bad),
            Standing::InDoubt if summary.outcome.is_none() => (capitalized(&assessment.words), Tone::Plain),
            Standing::InDoubt => (capitalized(&assessment.words), Tone::Wary),
            Standing::Clear => {
                if matches!(&*summary.reviewers, [only] if only.final_verdict == Some(Verdict::Approve)) {
                    details.insert(0, "The only reviewer approves what it was shown.".into());
                } else {
                    details.splice(
                        ..0,
                        display::outcome(summary, assessment).map(|said| format!("In this review, {said}.")),
                    );
                }
                ("Nothing blocks".into(), Tone::Good)
            }
        };
        details.extend(summary.progress.iter().map(|progress| display::progress(progress) + "."));
        Headline { words, tone, details }
    }

    /// "3 findings open: 1 critical, 2 major. 1 reproduced by a test."
    fn open_findings(&self) -> Option<String> {
        let summary = &self.show.summary;
        let open = Vec::from_iter(summary.findings.iter().filter(|finding| finding.is_open() && !finding.elsewhere));
        if open.is_empty() {
            let has_judged = self.show.turns.iter().any(|turn| turn.has_judged());
            let words = if has_judged {
                "No finding is open."
            } else {
                "No reviewer has judged it, so nothing is known of it."
            };
            return summary.outcome.map(|_| words.into());
        }
        let severities = [Severity::Critical, Severity::Major, Severity::Minor].into_iter().filter_map(|severity| {
            let count = open.iter().filter(|finding| finding.severity == severity).count();
            (count > 0).then(|| format!("{count} {}", severity.name()))
        });
        let reproduced = match open.iter().filter(|finding| finding.is_reproduced()).count() {
            0 => String::new(),
            count => format!(" {count} reproduced by a test."),
        };
        Some(format!(
            "{} open: {}.{reproduced}",
            text::count(open.len(), "finding"),
            Vec::from_iter(severities).join(", ")
        ))
    }

    /// Who answered in a seat, and a note if that was only a substitute.
    pub(super) fn holder<'s>(&'s self, seat: &'s Reviewer) -> (&'s str, Option<String>) {
        let turns = Vec::from_iter(self.show.turns.iter().filter(|turn| turn.scheduled_actor_id == seat.actor_id));
        let has_answered = turns.iter().any(|turn| turn.actor_id == seat.actor_id);
        match turns.last().filter(|last| last.actor_id != seat.actor_id) {
            None => (&seat.actor_id, None),
            Some(last) if has_answered => (&last.actor_id, Some(format!("in place of {}, who began", seat.actor_id))),
            Some(last) => (&last.actor_id, Some(format!("in place of {}, who gave no answer", seat.actor_id))),
        }
    }

    pub(super) fn facts(&self) -> Vec<Fact> {
        let show = &self.show;
        let summary = &self.show.summary;
        let some_of = |items: Vec<String>| text::some_of(&items, MOST_NAMED);
        let mut facts = Vec::new();
        match &show.change {
            Some(change) => {
                facts.push(("Reviewed", display::change(change), false));
                let commits = change.commits.iter().map(|commit| {
                    let subject = commit.message.lines().next().unwrap_or_default();
                    format!("{} {}", display::short(&commit.id), text::excerpt(subject, 72))
                });
                facts.push(("Commits", text::some_of(&Vec::from_iter(commits), 3), false));
                facts.push(("Files", some_of(change.files.iter().map(|file| file.path.clone()).collect()), false));
            }
            None => {
                let files =
                    show.subject.iter().map(|file| format!("{} (sha256 {})", file.path, display::short(&file.sha256)));
                facts.push(("Reviewed", some_of(files.collect()), false));
            }
        }
        if let Some(shown) = &summary.coverage {
            facts.push((
                "Shown",
                display::shown(shown),
                shown.lines_here.saturating_add(shown.lines_earlier) < shown.lines,
            ));
        }
        facts.push(("Not shown", some_of(summary.not_shown.iter().map(display::not_shown).collect()), true));
        let positions = summary.disagreements.iter().map(|side| {
            let seats = summary.reviewers.iter().filter(|seat| side.actor_ids.contains(&seat.actor_id));
            format!("{}: {}", Vec::from_iter(seats.map(|seat| self.holder(seat).0)).join(", "), side.verdict.name())
        });
        facts.push(("They disagree", Vec::from_iter(positions).join("; "), true));
        let failed = self
            .failed_attempts()
            .map(|failed| format!("{} in {}: {}", failed.actor_id, failed.round_id, display::cause(&failed.code)));
        facts.push(("Failed attempts", some_of(failed.collect()), true));
        facts.push(("Spent", display::spent(&summary.spent), false));
        facts.retain(|(_, value, _)| !value.is_empty());
        facts
    }

    /// What stands before all else, each under its heading: a failed check, and what the signature leaves out.
    pub(super) fn alarms(&self) -> Vec<Headline> {
        let errors = self.validation.errors.iter().map(|problem| problem.error.message.clone()).collect();
        let alarms = [
            ("This record is not valid", Tone::Bad, errors),
            ("The signature does not cover all that is in this record", Tone::Wary, self.validation.uncovered.clone()),
        ];
        let alarms = alarms.into_iter().map(|(words, tone, details)| Headline { words: words.into(), tone, details });
        alarms.filter(|alarm| !alarm.details.is_empty()).collect()
    }
}
