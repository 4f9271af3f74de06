//! Makes one call of the component, and prints its answer.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use onrecord::api::Operation;
use onrecord::{Cancellation, Onrecord, Refusal};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::exit::Exit;
use crate::progress::Progress;
use crate::render::Page;
use crate::terminal;

pub struct Runner {
    pub onrecord: Onrecord,
    pub json: bool,
    pub quiet: bool,
}

impl Runner {
    /// `describe` writes the answer for a person, and says how to exit.
    pub fn answer<O: Operation>(
        &self,
        request: &O,
        describe: impl FnOnce(&mut Page, &O::Answer) -> Exit,
    ) -> Result<Exit, Refusal> {
        let answer = self.onrecord.call(request)?;
        let mut page = if self.json { Page::discarded() } else { Page::for_stdout() };
        let exit = describe(&mut page, &answer);
        let printed = terminal::print(&if self.json { terminal::json(&answer, true) } else { page.finish() });
        Ok(if printed { exit } else { Exit::Refused })
    }

    /// For a command that can be stopped half way.
    pub fn changing(self) -> Self {
        Self { onrecord: interruptible(self.onrecord), ..self }
    }

    /// For a command that runs agents.
    pub fn launching(self) -> Self {
        let Some(progress) = Progress::new(self.json).filter(|_| !self.quiet) else { return self.changing() };
        Self { onrecord: self.onrecord.on_event(move |event| progress.show(event)), ..self }.changing()
    }
}

pub fn checked<T>(describe: impl FnOnce(&mut Page, &T), is_ok: fn(&T) -> bool) -> impl FnOnce(&mut Page, &T) -> Exit {
    move |page, answer| {
        describe(page, answer);
        Exit::refused_unless(is_ok(answer))
    }
}

pub fn done<T>(describe: impl FnOnce(&mut Page, &T)) -> impl FnOnce(&mut Page, &T) -> Exit {
    checked(describe, |_| true)
}

/// A call sees a signal only when it waits for something. One that is computing is ended as a second signal would end it.
fn end_if_unheeded(mut signals: Signals, cancellation: Cancellation) -> std::io::Result<()> {
    const PATIENCE: Duration = Duration::from_millis(700);
    let watch = move || {
        signals.forever().next();
        std::thread::sleep(PATIENCE);
        if cancellation.is_pending() {
            terminal::complain("interrupted\n");
            signal_hook::low_level::exit(Exit::Interrupted as i32);
        }
    };
    std::thread::Builder::new().stack_size(64 << 10).spawn(watch).map(drop)
}

/// The first signal winds the call down. A second one ends the process, which the journal survives.
pub fn interruptible(onrecord: Onrecord) -> Onrecord {
    let install = || {
        let cancellation = Cancellation::new()?;
        let signalled = Arc::new(AtomicBool::new(false));
        let mut signals = vec![SIGINT, SIGTERM];
        signals.extend(terminal::is_attached().then_some(SIGHUP));
        end_if_unheeded(Signals::new(&signals)?, cancellation.clone())?;
        for signal in signals {
            signal_hook::flag::register_conditional_shutdown(signal, Exit::Interrupted as i32, Arc::clone(&signalled))?;
            signal_hook::flag::register(signal, Arc::clone(&signalled))?;
            cancellation.on_signal(signal)?;
        }
        std::io::Result::Ok(cancellation)
    };
    match install() {
        Ok(cancellation) => onrecord.cancellation(cancellation),
        // A signal then kills the process, and the supervisors end its workers.
        Err(_) => onrecord,
    }
}
