//! What comes before a dialogue: a template, a plan, the demo and the checkup.

use onrecord::api::display::{self, count, shell_word, short, size, thousands};
use onrecord::api::{Checkup, Demo, InstallRequest, Installation, ReviewPlan, SettingChange, Setup, Template};

use super::summary::{change, not_shown, summary};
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

fn chosen_by(plan: &ReviewPlan) -> &'static str {
    match plan.seats_from.as_str() {
        "project" => ", from onrecord.toml",
        "personal" => ", from your own configuration",
        "installed" => ", from the installed CLIs",
        _ => "",
    }
}

/// What a review has chosen, before it spends anything.
pub fn choice(page: &mut Page, plan: &ReviewPlan) {
    let files = || count(plan.subject.len(), "file");
    page.text(&format!("Reviewing {}", plan.change.as_ref().map_or_else(files, display::change)));
    let seats = plan.seats.iter().filter(|seat| seat.substitute_for.is_none()).map(|seat| match &seat.model {
        Some(model) => format!("{} ({model})", seat.actor_id),
        None => seat.actor_id.clone(),
    });
    page.text(&format!("By {}{}", Vec::from_iter(seats).join(" and "), chosen_by(plan)));
    if let Some(shown) = &plan.coverage {
        page.text(&format!("Showing {}", display::shown(shown)));
    }
    page.text(&format!("Up to {}", limits(plan)));
    if let Some(earlier) = &plan.follows {
        page.text(&format!("Following on from {earlier}"));
    }
    untracked(page, plan);
    for warning in &plan.warnings {
        page.warning(warning);
    }
}

fn limits(plan: &ReviewPlan) -> String {
    let limits = [
        plan.limits.max_tokens.map(|tokens| format!("{} tokens", thousands(tokens))),
        plan.limits.max_cost_usd.map(|usd| format!("${usd}")),
        plan.limits.max_seconds.map(|seconds| format!("{seconds} s")),
    ];
    Vec::from_iter(limits.into_iter().flatten()).join(", ")
}

pub fn plan(page: &mut Page, plan: &ReviewPlan) {
    page.heading(&format!("{} would take {}", plan.name, count(plan.turns, "turn")));
    page.heading(&format!("Seats{}", chosen_by(plan)));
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
    if let Some(shown) = &plan.coverage {
        page.item("Shown:    ", Tone::Faint, &display::shown(shown));
    }
    if !plan.rules.is_empty() {
        page.item("Rules:    ", Tone::Faint, &plan.rules.join(", "));
    }
    untracked(page, plan);
    for warning in &plan.warnings {
        page.warning(warning);
    }
    not_shown(page, &plan.not_shown);
    if let Some(commit) = &plan.source_commit {
        page.heading("Readable by every seat");
        page.item(
            "  ",
            Tone::Plain,
            &format!("{} of commit {}, {}", count(plan.source_files, "file"), short(commit), size(plan.source_bytes)),
        );
    }
    if let Some(earlier) = &plan.follows {
        page.heading(&format!("Carried forward from {earlier}"));
    }
    for finding in &plan.inherited {
        page.item(&format!("  {:10}", finding.severity.name()), Tone::Plain, &finding.title);
    }
    if plan.imported > 0 {
        page.heading(&format!("To confirm or refute: {} of other tools", count(plan.imported, "result")));
    }
    page.gap();
    page.item("Limits: ", Tone::Faint, &limits(plan));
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
    summary(page, &demo.record.summary, &demo.record.assessment);
    page.gap();
    page.command("Look around: ", &format!("cd {} && onrecord show demo", shell_word(&demo.directory)));
}

pub fn setup(page: &mut Page, setup: &Setup) {
    checkup(page, &setup.checkup);
    page.gap();
    let path = &setup.path;
    let seats = setup.seats.join(" and ");
    match (setup.written, setup.seats.is_empty()) {
        (_, true) => return page.text("Nothing was written, since no CLI could review."),
        (true, _) => page.text(&format!("Wrote {path}, which seats {seats}.")),
        (false, _) => page.text(&format!("{path} is already there, and was left as it is.")),
    }
    page.command("Next, on a branch: ", "onrecord review");
}

pub fn changes(page: &mut Page, installation: &Installation) {
    for SettingChange { path, change, .. } in &installation.changes {
        page.command("", path);
        page.aside(2, change);
    }
}

pub fn installed(page: &mut Page, installation: &Installation, request: &InstallRequest) {
    let agents = request.agents.join(" ");
    match (installation.changes.is_empty(), installation.dry_run, request.remove) {
        (true, ..) => page.text("Nothing needs to change."),
        (_, true, _) => {
            changes(page, installation);
            page.text("Nothing was changed.");
        }
        (_, _, true) => page.text("Removed."),
        _ => {
            page.text(match agents.as_str() {
                "gate" => return page.text("Done. It counts once these files are committed on the default branch."),
                "pre-push" => "Done. A push now stops while its review is blocked.",
                "pre-receive" => {
                    "Done. The default branch now takes only approved changes, and no record can be rewritten."
                }
                _ => "Done. In a new session, ask for a second opinion on a plan or a change.",
            });
            page.command("To undo it: ", &format!("onrecord setup {agents} --remove"));
        }
    }
}

pub fn checkup(page: &mut Page, checkup: &Checkup) {
    page.text(&format!("onrecord {}", version()));
    if let Some(name) = &checkup.git_identity {
        page.text(&format!("Commits here would be by {name}."));
    }
    page.gap();
    for runtime in &checkup.runtimes {
        let label = format!("{:10}", runtime.name);
        let tested = &runtime.tested_version;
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
        let Some(path) = &runtime.path else { continue };
        page.aside(10, path);
        for check in &runtime.checks {
            match check.ok {
                Some(false) => page.item("          problem: ", Tone::Bad, &check.detail),
                None if check.name == "confinement" => page.item("          weaker: ", Tone::Wary, &check.detail),
                _ => page.aside(10, &format!("{}: {}", check.name, check.detail)),
            }
            for line in check.remedy.iter().flat_map(|remedy| remedy.lines()) {
                page.command("          ", line);
            }
        }
        page.aside(10, &format!("evidence: {}, from {}", runtime.model_basis.name(), runtime.evidence));
        credentials(page, 10, &runtime.credential_variables);
    }
    page.gap();
    match &checkup.unconfined {
        None => page.item("sandbox   ", Tone::Good, "bubblewrap works, so --prove can run tests"),
        Some(lack) => {
            page.item("sandbox   ", Tone::Wary, &format!("--prove cannot work: {}", lack.message));
            page.hints(lack.hint.as_deref());
        }
    }
    for problem in &checkup.problems {
        page.gap();
        page.item("problem: ", Tone::Bad, &problem.message);
        page.hints(problem.hint.as_deref());
    }
}

pub fn version() -> String {
    format!("{} ({})", env!("CARGO_PKG_VERSION"), onrecord::ENGINE)
}
