//! What comes before a dialogue: a template, a plan, the demo and the checkup.

use onrecord::api::display::{count, shell_word, short, size, thousands};
use onrecord::api::{Checkup, Demo, ReviewPlan, Template};

use super::summary::{change, findings, not_shown, summary};
use super::{Page, Tone};

pub fn template(page: &mut Page, template: &Template) {
    match &template.output {
        Some(path) => {
            page.text(&format!("Wrote {path}. List the files to review under subject."));
            page.command("Next: ", &format!("onrecord init --definition {} --name NAME", shell_word(path)));
        }
        None => page.command("", template.text.trim_end()),
    }
}

pub fn untracked(page: &mut Page, plan: &ReviewPlan) {
    if let Some(first) = plan.untracked.first() {
        let files = count(plan.untracked.len(), "untracked file");
        page.item(
            "  ! ",
            Tone::Wary,
            &format!("the change leaves out {files}, such as {first}; git add -N brings one in"),
        );
    }
}

pub fn plan(page: &mut Page, plan: &ReviewPlan) {
    page.heading(&format!("{} would take {}", plan.name, count(plan.turns, "turn")));
    page.heading("Seats");
    for seat in &plan.seats {
        let spare =
            seat.substitute_for.as_ref().map(|primary| format!(", only in place of {primary}")).unwrap_or_default();
        page.item(
            &format!("  {}: ", seat.actor_id),
            Tone::Plain,
            &format!("{}, {}{spare}", seat.transport, seat.model.as_deref().unwrap_or("its default model")),
        );
        credentials(page, 4, &seat.credential_variables);
    }
    page.heading(&format!("Sent to every seat: {}", size(plan.subject.iter().map(|file| file.bytes).sum())));
    match &plan.change {
        Some(reviewed) => change(page, reviewed, usize::MAX),
        None => plan
            .subject
            .iter()
            .for_each(|file| page.item(&format!("  {:>8}  ", size(file.bytes)), Tone::Faint, &file.path)),
    }
    if !plan.rules.is_empty() {
        page.item("Rules:    ", Tone::Faint, &plan.rules.join(", "));
    }
    untracked(page, plan);
    plan.warnings.iter().for_each(|warning| page.warning(warning));
    not_shown(page, &plan.not_shown);
    if let Some(commit) = &plan.source_commit {
        page.heading("Readable by every seat");
        page.item(
            "  ",
            Tone::Plain,
            &format!("{} of commit {}, {}", count(plan.source_files, "file"), short(commit), size(plan.source_bytes)),
        );
    }
    plan.carried_from
        .iter()
        .for_each(|earlier| findings(page, &format!("Carried forward from {earlier}"), &plan.carried_findings));
    let limits = [
        plan.limits.max_tokens.map(|tokens| format!("{} tokens", thousands(tokens))),
        plan.limits.max_cost_usd.map(|usd| format!("${usd}")),
        plan.limits.max_seconds.map(|seconds| format!("{seconds} s")),
    ];
    let limits: Vec<_> = limits.into_iter().flatten().collect();
    page.gap();
    page.item("Limits: ", Tone::Faint, &if limits.is_empty() { "none".into() } else { limits.join(", ") });
    page.text("Nothing was committed or started.");
}

fn credentials(page: &mut Page, indent: usize, names: &[String]) {
    page.aside(
        indent,
        &format!("credential variables: {}", if names.is_empty() { "none".into() } else { names.join(", ") }),
    );
}

pub fn demo(page: &mut Page, demo: &Demo) {
    for (number, step) in demo.steps.iter().enumerate() {
        page.heading(&format!("{}. {}", number + 1, step.title));
        page.command("   $ ", &step.command);
        match step.refusal {
            Some(_) => page.item("   refused: ", Tone::Wary, &step.result),
            None => page.item("   ", Tone::Plain, &step.result),
        }
    }
    summary(page, &demo.record.summary);
    page.gap();
    page.command("Look around: ", &format!("cd {} && onrecord show demo", shell_word(&demo.directory)));
}

pub fn checkup(page: &mut Page, checkup: &Checkup) {
    page.text(&format!("onrecord {}", crate::arguments::version()));
    checkup.git_identity.iter().for_each(|name| page.text(&format!("Commits here would be by {name}.")));
    page.gap();
    for runtime in &checkup.runtimes {
        let (label, tested) = (format!("{:10}", runtime.name), &runtime.tested_version);
        match (&runtime.path, runtime.version.as_deref()) {
            (None, _) => page.item(&label, Tone::Faint, &format!("not installed; {}", runtime.install)),
            (Some(_), Some(version)) if runtime.is_tested_version => {
                page.item(&label, Tone::Good, &format!("{version}, as tested"))
            }
            (Some(_), version) => page.item(
                &label,
                Tone::Wary,
                &format!("{}; onrecord is tested with {tested}", version.unwrap_or("gives no version")),
            ),
        }
        runtime.path.iter().for_each(|path| page.aside(10, path));
        page.aside(10, &format!("evidence: {}, from {}", runtime.model_basis.name(), runtime.evidence));
        credentials(page, 10, &runtime.credential_variables);
    }
    for problem in &checkup.problems {
        page.gap();
        page.item("problem: ", Tone::Bad, &problem.message);
        page.hints(problem.hint.as_deref());
    }
}
