//! `onrecord guard`: each command as requests.

mod arguments;
mod watch;

use std::collections::BTreeMap;

use onrecord::api::guard::*;
use onrecord::{Code, Refusal};

pub use self::arguments::Guard;
use self::arguments::{Command, Enact, Log};
use crate::exit::Exit;
use crate::render::{Page, guard as show};
use crate::runner::{Runner, checked, done};
use crate::terminal;

pub fn run(runner: Runner, Guard { command, store }: Guard) -> Result<Exit, Refusal> {
    match command {
        Command::Check { file, protocol, mermaid, budget } => {
            let request = CheckRequest::default().file(file).protocol(protocol).mermaid(mermaid).budget(budget);
            runner.answer(&request, |page, check| {
                let mut aside = Page::for_stderr();
                show::diagrams(page, check);
                show::check(if mermaid && !runner.json { &mut aside } else { page }, check);
                terminal::complain(&aside.finish());
                Exit::refused_unless(check.ok)
            })
        }
        Command::Watch(options) => watch::run(&runner.onrecord, options, store),
        Command::Status { system, enactment, role, principal } => runner.answer(
            &StatusRequest::default().system(system).enactment(enactment).role(role).principal(principal).store(store),
            done(show::status),
        ),
        Command::Log(options) => log(&runner, options, store),
        Command::Bind { channel, file, role, protocol, unchecked } => {
            let request = BindRequest::default().channel(channel).file(file).roles(by_role(role)?);
            runner.answer(&request.protocol(protocol).unchecked(unchecked).store(store), done(show::bound))
        }
        Command::Unbind { channel } => runner.answer(
            &BindRequest::default().channel(channel).unbind(true).store(store),
            done(|page, system: &GuardedSystem| page.text(&format!("channel:{} takes any mail again.", system.name))),
        ),
        Command::Enact(enact) => runner.launching().answer(
            &enact.into_request()?.store(store),
            checked(show::run, |run| run.outcome == EnactOutcome::Complete),
        ),
        Command::Notify { name, text, role } => runner.answer(
            &NotifyRequest::default().name(&*name).text(text).role(role).store(store),
            done(|page, _| show::notified(page, &name)),
        ),
    }
}

fn by_role(given: Vec<(String, String)>) -> Result<BTreeMap<String, String>, Refusal> {
    given.into_iter().try_fold(BTreeMap::new(), |mut all, (role, value)| match all.insert(role.clone(), value) {
        Some(_) => Err(Code::BadRequest.refuse(format!("{role} is named twice"))),
        None => Ok(all),
    })
}

impl Enact {
    fn into_request(mut self) -> Result<EnactRequest, Refusal> {
        self.role.extend(self.with.map(|seat| ("*".into(), seat)));
        let mut model_aliases = BTreeMap::<_, Vec<_>>::new();
        for (role, name) in self.model_alias {
            model_aliases.entry(role).or_default().push(name);
        }
        Ok(EnactRequest::default()
            .files(self.files)
            .protocols(self.protocol)
            .goal(self.goal)
            .roles(by_role(self.role)?)
            .agent(self.agent)
            .supply(self.supply)
            .instructions(by_role(self.instruct)?)
            .name(self.name)
            .max_calls(self.max_calls)
            .limits(self.budget.limits())
            .model_aliases(model_aliases)
            .drop_env(self.drop_env)
            .corrections(self.corrections)
            .enactments(self.enactments)
            .timeout_seconds(self.timeout)
            .wait_seconds(self.wait)
            .require_served(self.require_served)
            .unchecked(self.unchecked))
    }
}

fn log(runner: &Runner, options: Log, store: Option<String>) -> Result<Exit, Refusal> {
    let request = LogRequest::default().system(options.system).enactment(options.enactment);
    let mut request = request.after(options.after).limit(options.limit).store(store);
    if !options.follow {
        return runner.answer(&request, done(show::log));
    }
    request.wait_seconds = Some(1);
    while !terminal::is_unread() {
        let GuardLog { entries, cursor, .. } = runner.onrecord.call(&request)?;
        let mut page = Page::for_stdout();
        for entry in &entries {
            show::entry(&mut page, entry);
        }
        if !terminal::print(&if runner.json {
            entries.iter().map(terminal::json_line).collect()
        } else {
            page.finish()
        }) {
            return Ok(Exit::Refused);
        }
        request = request.after(cursor).limit(1000);
    }
    Ok(Exit::Done)
}
