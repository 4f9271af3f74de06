//! Progress on stderr: a spinner for each running seat in a terminal, and plain lines in a log.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use onrecord::RefusalKind;
use onrecord::api::Event;
use onrecord::api::display::{count, duration, thousands};

use crate::render::{self, Page, Tone};
use crate::terminal;

pub struct Progress {
    spinners: Option<MultiProgress>,
    running: Mutex<BTreeMap<String, ProgressBar>>,
}

impl Progress {
    /// None for a program that reads JSON with no terminal to look at.
    pub fn new(json: bool) -> Option<Self> {
        let spinners = Some(MultiProgress::new()).filter(|spinners| !spinners.is_hidden());
        (!json || std::io::stderr().is_terminal()).then(|| Self { spinners, running: Mutex::default() })
    }

    pub fn show(&self, event: &Event) {
        let mut page = Page::for_stderr();
        match event {
            Event::Created { dialogue, turns } => page.text(&format!("Started {dialogue}: {}", count(*turns, "turn"))),
            Event::Planned { plan } => render::setup::choice(&mut page, plan),
            Event::TurnProgress { round_id, actor_id, doing, tokens } => {
                let running = self.running.lock().unwrap_or_else(PoisonError::into_inner);
                match (running.get(round_id), doing, tokens) {
                    (Some(spinner), Some(doing), _) => {
                        spinner.set_message(terminal::harmless(&format!("{round_id} {actor_id} is {doing}")));
                    }
                    (Some(spinner), _, Some(tokens)) => spinner.set_prefix(format!("{} tokens ", thousands(*tokens))),
                    (None, Some(doing), _) => {
                        page.item(&format!("{round_id} "), Tone::Faint, &format!("{actor_id} is {doing}"))
                    }
                    _ => {}
                }
            }
            Event::Copying { done, total } => page.text(&format!(
                "Copying the project: {} of {} files",
                thousands(*done as u64),
                thousands(*total as u64)
            )),
            Event::Proving { title } => page.item("test ", Tone::Faint, title),
            Event::Proved { result, reason, .. } => page.item("     ", Tone::Faint, &format!("{result}: {reason}")),
            Event::Fixing { id, message } => page.item(&format!("{id} "), Tone::Faint, message),
            Event::Trying { message } => page.item("trial ", Tone::Faint, message),
            Event::Warning { message } => page.warning(message),
            Event::TurnStarted { round_id, actor_id, number, total, repair } => {
                let doing = format!(
                    "{} (turn {number} of {total})",
                    if *repair { "is mending its reply" } else { "is working" }
                );
                match &self.spinners {
                    Some(spinners) => self.spin(spinners, round_id, &format!("{round_id} {actor_id} {doing}")),
                    None => page.item(&format!("{round_id} "), Tone::Faint, &format!("{actor_id} {doing}")),
                }
            }
            Event::TurnAccepted { round_id, actor_id, model, model_basis, verdict, findings, usage, duration_ms } => {
                self.stop(round_id);
                let said = verdict.map_or_else(
                    || "done".into(),
                    |verdict| format!("{}, {}", verdict.name(), count(*findings, "finding")),
                );
                let tokens = usage.tokens().map(|tokens| format!(", {} tokens", thousands(tokens))).unwrap_or_default();
                let line =
                    format!("{actor_id}: {said} ({model}, {}{tokens}, {})", model_basis.name(), duration(*duration_ms));
                page.item(&format!("{round_id} "), Tone::Good, &line);
            }
            Event::TurnFailed { round_id, actor_id, error } => {
                self.stop(round_id);
                let line = if error.kind == RefusalKind::Cancelled {
                    format!("{actor_id} was stopped")
                } else {
                    format!("{actor_id} gave no turn ({})", error.code)
                };
                page.item(&format!("{round_id} "), Tone::Bad, &line);
            }
            _ => {}
        }
        match &self.spinners {
            Some(spinners) => spinners.suspend(|| terminal::complain(&page.finish())),
            None => terminal::complain(&page.finish()),
        }
    }

    fn spin(&self, spinners: &MultiProgress, round_id: &str, message: &str) {
        let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {prefix}{wide_msg}")
            .unwrap_or_else(|_| ProgressStyle::default_spinner());
        let spinner =
            spinners.add(ProgressBar::new_spinner().with_style(style).with_message(terminal::harmless(message)));
        spinner.enable_steady_tick(Duration::from_millis(100));
        self.running.lock().unwrap_or_else(PoisonError::into_inner).insert(round_id.into(), spinner);
    }

    fn stop(&self, round_id: &str) {
        self.running
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .remove(round_id)
            .inspect(|spinner| spinner.finish_and_clear());
    }
}
