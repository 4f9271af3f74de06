//! What came of `trial`, or what it would try.

use onrecord::api::display::{self, count, short};
use onrecord::api::{CaseKind, Catch, CostUnit, SeatsWord, Trial, TrialSeat};

use super::{Page, Tone};

pub fn trial(page: &mut Page, trial: &Trial) {
    page.heading(&format!("{}, and {}", count(trial.cases.len(), "bug"), count(trial.quiet.len(), "quiet change")));
    for case in &trial.cases {
        let reviewed = match case.kind {
            CaseKind::Introduced => format!("fixes {}", short(&case.introduced)),
            CaseKind::Restored => "is taken out    ".into(),
        };
        page.item(&format!("  {} {reviewed}  ", short(&case.fix)), Tone::Faint, &case.subject);
        for word in &case.said {
            page.aside(4, &said(word));
        }
    }
    if trial.dry_run {
        for change in &trial.quiet {
            page.item(&format!("  {} is quiet          ", short(&change.commit)), Tone::Faint, &change.subject);
        }
    } else {
        scores(page, trial);
    }
    page.gap();
    for warning in &trial.warnings {
        page.warning(warning);
    }
    let Some(path) = &trial.page else {
        let tokens = display::thousands(trial.expected_tokens);
        page.text(&format!("Expect about {tokens} tokens of prompts. What the seats read and write comes on top."));
        return page.command("Next: ", "the same without --dry-run");
    };
    page.text(&trial.advice);
    page.item("Spent: ", Tone::Faint, &display::spent(&trial.spent));
    page.command("Each case, with all that was said: ", path);
    if !trial.ok {
        page.command("To carry on, repeat it with a higher limit, such as: ", "--max-cost-usd N");
    }
}

fn said(word: &SeatsWord) -> String {
    let best = word.findings.iter().find(|finding| finding.catches == word.caught);
    let title = best.map(|finding| format!(": {}", display::excerpt(&finding.title, 100))).unwrap_or_default();
    match (word.caught, word.verdict) {
        (Some(Catch::Test), _) => format!("{} caught it, with a test{title}", word.seat),
        (Some(Catch::Place), _) => format!("{} was on its lines, with no test that shows it{title}", word.seat),
        (None, None) => format!("{} gave no verdict", word.seat),
        (None, Some(_)) => format!("{} missed it{}", word.seat, title.replacen(": ", ", and said: ", 1)),
    }
}

fn scores(page: &mut Page, trial: &Trial) {
    page.heading("Seats, with 95% intervals");
    let mut rows = vec![["Model", "Caught", "By test", "Alone", "Quiet changes blocked"].map(String::from)];
    for TrialSeat { model, caught, by_test, alone, catch_rate, noise_rate, .. } in &trial.seats {
        let caught = format!("{caught}, {}", catch_rate.percent());
        rows.push([model.clone(), caught, by_test.to_string(), alone.to_string(), noise_rate.percent()]);
    }
    page.table("  ", &rows);
    page.gap();
    let split = format!("Before {}", trial.split.as_deref().unwrap_or_default());
    let mut rows = vec![["Model", &split, "Since", "Time", "Cost of a review"].map(String::from)];
    for seat in &trial.seats {
        let [older, newer] = [&seat.older, &seat.newer].map(|haul| format!("{} of {}", haul.caught, haul.of));
        rows.push([seat.model.clone(), older, newer, seat.seconds.amount(CostUnit::Seconds), seat.cost()]);
    }
    page.table("  ", &rows);

    if trial.seats.len() > 1 {
        page.heading("Panels, the cheapest first");
        let mut rows = vec![["Caught", "Blocked", "Cost", "Seats"].map(String::from)];
        for panel in &trial.panels {
            let cost = panel.unit.amount(panel.cost);
            rows.push([panel.caught.to_string(), panel.blocked.to_string(), cost, panel.seats.join(",")]);
        }
        page.table("  ", &rows);
    }
}
