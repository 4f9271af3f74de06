//! Turns each command into one request, and its answer into output and an exit code.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::IsTerminal;

use clap::{CommandFactory, FromArgMatches};
use onrecord::api::{self, ExportFormat, Operation, Phase};
use onrecord::{Code, Onrecord, Refusal, RefusalKind};
use serde_json::json;

use crate::arguments::{Arguments, Command, Decide, Forms, Review};
use crate::progress::Progress;
use crate::render::{self, Page};
use crate::{
    Exit, access, after_review, conformance, guard, help, interruptible, madp, mail, mcp, mesh, question,
    second_opinion, serve, terminal,
};

/// Enough past the limit of a subject, also in UTF-16, for the core to refuse it.
const MOST_STDIN: u64 = 34 << 20;

pub fn run(onrecord: Onrecord, words: &[OsString]) -> Exit {
    let matches = help::parser().try_get_matches_from([OsString::from("onrecord")].iter().chain(words));
    let (outcome, json) = match matches.and_then(|matches| Arguments::from_arg_matches(&matches)) {
        Ok(Arguments { command, json, quiet }) => (Runner { onrecord, json, quiet }.dispatch(command), json),
        Err(error) if error.use_stderr() && words.iter().any(|word| word == "--json") => {
            let text = error.to_string();
            let message = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
            (Err(Code::BadRequest.refuse(message).hint("For the usage: onrecord --help")), true)
        }
        Err(error) => {
            let _ = error.print();
            return if error.use_stderr() { Exit::Usage } else { Exit::Done };
        }
    };
    outcome.unwrap_or_else(|refusal| {
        if json {
            terminal::print(&terminal::json(&json!({ "error": refusal }), true));
        } else {
            terminal::complain(&render::refusal(&refusal))
        }
        match refusal.kind {
            RefusalKind::Refused => Exit::Refused,
            RefusalKind::Usage => Exit::Usage,
            RefusalKind::Runtime => Exit::RuntimeFailed,
            RefusalKind::Cancelled => Exit::Interrupted,
        }
    })
}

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

    fn dispatch(self, command: Command) -> Result<Exit, Refusal> {
        match command {
            Command::Review(review) => self.review(*review),
            Command::Show { target, summary } => self.answer(
                &api::ShowRequest::default().dialogue(target.dialogue),
                done(|page, show| render::dialogue::show(page, show, !summary)),
            ),
            Command::Decide(decide) => self.decide(decide),
            Command::Validate { target, require_served, allowed_signers, subject } => {
                let request = api::ValidateRequest::default().dialogue(target.dialogue).require_served(require_served);
                let request = request.allowed_signers(allowed_signers).subject(subject);
                self.answer(&request, checked(render::dialogue::validation, |validation| validation.ok))
            }
            Command::Export { target, forms: Forms { html, markdown, record, sarif, github }, allowed_signers } => {
                let forms = [
                    (ExportFormat::Html, html),
                    (ExportFormat::Markdown, markdown),
                    (ExportFormat::Record, record),
                    (ExportFormat::Sarif, sarif),
                    (ExportFormat::Github, github),
                ];
                let (format, output) = forms.into_iter().find(|(_, path)| path.is_some()).unwrap_or_default();
                let output = output.filter(|path| path != "-");
                let request = api::ExportRequest::default()
                    .dialogue(target.dialogue)
                    .format(format)
                    .allowed_signers(allowed_signers);
                let exit =
                    self.answer(&request.output(output), checked(render::dialogue::export, |export| export.ok))?;
                if exit == Exit::Refused && !self.json {
                    terminal::complain("warning: the record is not valid; onrecord validate says why\n");
                }
                Ok(exit)
            }
            Command::Status(target) => {
                self.answer(&api::StatusRequest::default().dialogue(target.dialogue), done(render::dialogue::status))
            }
            Command::List { text, state, author, since } => {
                let request = api::ListRequest::default().text(text).state(state).author(author).since(since);
                let is_filtered = request != api::ListRequest::default();
                self.answer(&request, done(|page, listing| render::dialogue::listing(page, listing, is_filtered)))
            }
            Command::AfterReview(command) => after_review::run(self, command),
            Command::Run(run) => {
                let mut aliases = BTreeMap::<String, Vec<String>>::new();
                for (seat, name) in run.model_alias {
                    aliases.entry(seat).or_default().push(name);
                }
                let request = api::RunRequest::default()
                    .model_aliases(aliases)
                    .dialogue(run.target.dialogue)
                    .actor(run.actor)
                    .substitution_reason(run.substitution_reason);
                let request = request
                    .launch(run.launch)
                    .all(run.all)
                    .fail_on(run.fail_on.map(Into::into))
                    .timeout_seconds(run.timeout)
                    .allow_secrets(run.secrets.allow_secret);
                self.launching().answer(&request, |page, report| {
                    render::dialogue::run(page, report);
                    if report.tripped { Exit::Tripped } else { Exit::Done }
                })
            }
            Command::Absent { target, actor, reason, remaining } => {
                let request = api::AbsentRequest::default()
                    .dialogue(target.dialogue)
                    .actor(actor)
                    .reason(reason)
                    .remaining(remaining);
                self.changing().answer(&request, done(render::dialogue::run))
            }
            Command::New { file, with, preset, continues } => self.answer(
                &api::NewRequest::default().output(file).with(with).preset(preset).continues(continues),
                done(render::setup::template),
            ),
            Command::Init { definition, name, dialogue, secrets } => {
                let request = api::InitRequest::default().definition(definition).name(name).dialogue(dialogue);
                self.changing().answer(&request.allow_secrets(secrets.allow_secret), done(render::dialogue::status))
            }
            Command::Demo { directory } => self.changing().answer(
                &api::DemoRequest::default().directory(directory),
                checked(render::setup::demo, |demo| demo.ok),
            ),
            Command::Setup { agents, personal } => match agents.into_request() {
                Some(request) => self.install(request),
                None => self.changing().answer(
                    &api::SetupRequest::default().personal(personal),
                    checked(render::setup::setup, |setup| !setup.seats.is_empty()),
                ),
            },
            Command::PlanHook { with } => Ok(second_opinion::plan_hook::run(&self.onrecord, with)),
            Command::ReviewWorker => second_opinion::work(self.onrecord),
            Command::Doctor => self.changing().answer(&api::DoctorRequest::default(), done(render::setup::checkup)),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Arguments::command(), "onrecord", &mut script);
                let script = String::from_utf8_lossy(&script).into_owned();
                Ok(Exit::refused_unless(terminal::print(&if self.json {
                    terminal::json(&json!({ "script": script }), true)
                } else {
                    script
                })))
            }
            Command::Inbox(acting) => mail::inbox(&self, acting),
            Command::Mail(command) => mail::run(self, *command),
            Command::Guard(command) => guard::run(self, *command),
            Command::Mesh(command) => mesh::run(self, *command),
            Command::Mcp(arguments) => mcp::serve(self.onrecord, arguments),
            Command::Serve(arguments) => serve::run(self, arguments),
            Command::Token(command) => access::token(&self, command),
            Command::Peer(command) => access::peer(&self, command),
            Command::Conformance(command) => conformance::run(self, command),
            Command::Madp { arguments } => Ok(madp::run(self.onrecord, &arguments)),
        }
    }

    fn decide(self, Decide { target, mut value, mut message, file, sign, secrets }: Decide) -> Result<Exit, Refusal> {
        // If it cannot be shown, or is not ready, deciding gives the reason.
        let show = api::ShowRequest::default().dialogue(&*target.dialogue).compare(true);
        let shown = (!self.json).then(|| self.onrecord.call(&show));
        // A second signer sees what the first did.
        let is_ready = |record: &api::Show| {
            record.status.status == Phase::ReadyForOwner
                || (sign.is_some() && value.is_some() && record.status.decision.is_some())
        };
        let ready = shown.and_then(Result::ok).filter(is_ready);
        if let Some(record) = ready {
            let mut page = Page::for_stdout();
            render::dialogue::overview(&mut page, &record);
            terminal::print(&(page.finish() + "\n"));
            if value.is_none() && file.is_none() && std::io::stdin().is_terminal() {
                value = Some(question::choose(&record.status.owner_decisions)?);
                message = message.map_or_else(|| question::ask("Your reasons, if any: "), Ok).map(Some)?;
            }
        }
        let request = api::DecideRequest::default().dialogue(target.dialogue).value(value).message(message).file(file);
        self.changing().answer(&request.sign(sign).allow_secrets(secrets.allow_secret), done(render::dialogue::decided))
    }

    fn install(self, request: api::InstallRequest) -> Result<Exit, Refusal> {
        if !request.dry_run && !self.json {
            let mut page = Page::for_stdout();
            render::setup::changes(&mut page, &self.onrecord.call(&request.clone().dry_run(true))?);
            terminal::print(&page.finish());
        }
        self.changing()
            .answer(&request, done(|page, installation| render::setup::installed(page, installation, &request)))
    }

    fn review(self, mut review: Review) -> Result<Exit, Refusal> {
        let has_text = review.files.extract_if(.., |file| file == "-").count() > 0;
        let text = has_text.then(|| terminal::read_stdin(MOST_STDIN)).transpose()?;
        self.run_review(&review.into_request().text(text))
    }

    pub fn run_review(self, request: &api::ReviewRequest) -> Result<Exit, Refusal> {
        self.launching().answer(request, |page, report| {
            let Some(record) = &report.record else { return done(render::setup::plan)(page, &report.plan) };
            render::dialogue::reviewed(page, record, &report.plan);
            if report.tripped { Exit::Tripped } else { Exit::Done }
        })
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
