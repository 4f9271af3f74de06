//! Trying reviewers on the bugs that this repository has shipped and fixed.

use super::{Limits, Severity, Spent, Verdict};

request!(
    /// Finds past bugs, has each seat review the changes that brought them, and says which seats earn their cost.
    TrialRequest {
        /// The seats, each `RUNTIME[:MODEL]`. By default, those of a review.
        with: Vec<String>,
        /// The most bugs to try; 30 by default. Half as many quiet changes come on top.
        cases: Option<u32>,
        /// The date that parts the older cases from the newer. By default, that of the middle one.
        split: Option<String>,
        /// Where to write the page. By default, under `.git/onrecord/trial`.
        html: Option<String>,
        /// What all its reviews may spend together, those of earlier runs included.
        limits: Limits,
        /// The deadline for each turn.
        timeout_seconds: Option<u64>,
        /// Only list the cases and the expected cost. It runs tests, and calls no model.
        dry_run: bool,
        /// Forget the test runs and the reviews that earlier trials have kept.
        fresh: bool,
    }
);

answer!(
    /// What came of a trial.
    #[derive(Default)]
    Trial {
        /// False if its budget ran out. The figures are then those of the cases that were reviewed.
        ok: bool,
        /// Whether no model was called.
        dry_run: bool,
        /// The bugs, newest fix first.
        cases: Vec<TrialCase>,
        /// The changes that no later fix has touched.
        quiet: Vec<QuietChange>,
        /// Each seat's score. Empty in a dry run.
        seats: Vec<TrialSeat>,
        /// Every panel that these seats can make, the cheapest first.
        panels: Vec<TrialPanel>,
        /// The seats of the cheapest panel that loses nothing. Empty if the cases are too few to tell.
        recommended: Vec<String>,
        /// The same for a person, with its grounds.
        advice: String,
        /// The day that parts the older cases from the newer.
        split: Option<String>,
        /// The size of all its prompts, at four bytes a token. What a seat reads or writes comes on top.
        expected_tokens: u64,
        /// By all its reviews.
        spent: Spent,
        /// The page that was written.
        page: Option<String>,
        /// What else to know.
        warnings: Vec<String>,
    }
);

answer!(
    /// A bug that was shipped and fixed.
    TrialCase {
        /// What the seats review.
        kind: CaseKind,
        /// The commit that brought the faulty lines. For a `restored` case that is only blame's guess.
        introduced: String,
        /// The commit that fixed it, with a test.
        fix: String,
        /// The first line of the fix's message.
        subject: String,
        /// The day on which the fix was written.
        fixed_on: String,
        /// What each seat said. Empty until it is reviewed.
        said: Vec<SeatsWord>,
    }
);

choices!(
    /// What the seats review of a bug.
    CaseKind {
        /// The commit that brought it, on which the fix's test fails.
        Introduced,
        /// Today's tree with the fix taken back out, since no old commit could be confirmed. That is easier to catch.
        Restored,
    }
);

answer!(
    /// A change that no later fix has touched. It may still have a bug that nobody has found.
    QuietChange {
        /// Its id.
        commit: String,
        /// The first line of its message.
        subject: String,
        /// What each seat said. Empty until it is reviewed.
        said: Vec<SeatsWord>,
    }
);

answer!(
    /// What one seat said of one case.
    SeatsWord {
        /// The seat, as `--with` names it.
        seat: String,
        /// The model that answered.
        model: Option<String>,
        /// Its worst verdict; null if it gave none that could be read.
        verdict: Option<Verdict>,
        /// How it caught the bug, if it did.
        caught: Option<Catch>,
        /// Whether it could have reached the repository, which holds the fix.
        unconfined: bool,
        /// Its findings, worst first.
        findings: Vec<TrialFinding>,
        /// What its turns took.
        spent: Spent,
    }
);

choices!(
    /// What shows that a bug was caught, the weaker first.
    Catch {
        /// A major or critical finding stands on the lines that the fix changed. It may be about something else.
        Place,
        /// The seat's own test fails on the bug, and passes with the real fix.
        Test,
    }
);

answer!(
    /// One finding in a trial.
    TrialFinding {
        /// How much it matters.
        severity: Severity,
        /// One line.
        title: String,
        /// More about it.
        detail: Option<String>,
        /// Its file and line.
        place: Option<String>,
        /// How it catches the bug, if it does.
        catches: Option<Catch>,
    }
);

answer!(
    /// A figure with its 95% interval.
    #[derive(Default)]
    Estimate {
        /// What was measured.
        value: f64,
        /// The lower end.
        low: f64,
        /// The upper end.
        high: f64,
    }
);

answer!(
    /// How many of some cases were caught.
    #[derive(Default)]
    Haul {
        /// Those that were caught.
        caught: usize,
        /// All of them.
        of: usize,
    }
);

answer!(
    /// One seat's score.
    TrialSeat {
        /// The seat, as `--with` names it.
        seat: String,
        /// The model that answered.
        model: String,
        /// The bugs that it caught.
        caught: usize,
        /// Of those, the ones that its own test shows.
        by_test: usize,
        /// The ones that no other seat caught.
        alone: usize,
        /// Its major and critical findings on quiet changes.
        noise: usize,
        /// The reviews in which it gave no verdict.
        unanswered: usize,
        /// Whether it would have blocked most quiet changes. A panel then counts only what its tests show.
        is_noisy: bool,
        /// The share of the bugs that it caught.
        catch_rate: Estimate,
        /// The share that it alone caught.
        alone_rate: Estimate,
        /// The share of the quiet changes that it would have blocked.
        noise_rate: Estimate,
        /// Of the bugs that were fixed before the split.
        older: Haul,
        /// Of the rest, which a model is less likely to remember.
        newer: Haul,
        /// Its time for a review.
        seconds: Estimate,
        /// Its tokens for a review; null if its CLI does not say.
        tokens: Option<Estimate>,
        /// Its cost for a review, in US dollars; null if its CLI does not say.
        cost_usd: Option<Estimate>,
    }
);

answer!(
    /// What some of the seats would have caught together.
    TrialPanel {
        /// Its seats, as `--with` names them.
        seats: Vec<String>,
        /// The bugs that any of them caught.
        caught: usize,
        /// The same as a share.
        catch_rate: Estimate,
        /// The quiet changes that any of them would have blocked.
        blocked: usize,
        /// Its cost for a review, in `unit`.
        cost: f64,
        /// The best measure that all seats of the trial report.
        unit: CostUnit,
    }
);

choices!(
    /// What a cost is measured in.
    CostUnit {
        /// US dollars.
        Usd,
        /// Tokens.
        Tokens,
        /// Seconds.
        Seconds,
    }
);

impl SeatsWord {
    /// How many of its findings are major or critical.
    pub fn grave_findings(&self) -> usize {
        self.findings.iter().filter(|finding| finding.severity != Severity::Minor).count()
    }
}

impl Estimate {
    /// "40% (19 to 65)".
    pub fn percent(&self) -> String {
        format!("{:.0}% ({:.0} to {:.0})", self.value * 100.0, self.low * 100.0, self.high * 100.0)
    }

    /// "$0.12 (0.08 to 0.16)".
    pub fn amount(&self, unit: CostUnit) -> String {
        let digits = unit.digits();
        format!("{} ({:.digits$} to {:.digits$})", unit.amount(self.value), self.low, self.high)
    }
}

impl CostUnit {
    fn digits(self) -> usize {
        match self {
            Self::Usd => 2,
            Self::Tokens => 0,
            Self::Seconds => 1,
        }
    }

    /// "$0.12", "1200 tokens" or "3.5 s".
    pub fn amount(self, value: f64) -> String {
        let number = format!("{value:.digits$}", digits = self.digits());
        match self {
            Self::Usd => format!("${number}"),
            Self::Tokens => format!("{number} tokens"),
            Self::Seconds => format!("{number} s"),
        }
    }
}

impl TrialSeat {
    /// Its cost for a review, in dollars where those are known.
    pub fn cost(&self) -> String {
        match (&self.cost_usd, &self.tokens) {
            (Some(dollars), _) => dollars.amount(CostUnit::Usd),
            (None, Some(tokens)) => tokens.amount(CostUnit::Tokens),
            (None, None) => "unknown".into(),
        }
    }
}
