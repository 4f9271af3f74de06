//! `onrecord mail` and `onrecord inbox`: each command as requests.

mod arguments;

use std::io::IsTerminal;

use onrecord::Refusal;
use onrecord::api::mail::*;
use serde_json::json;

pub use self::arguments::{Acting, Mail, address};
use self::arguments::{AgentAction, Command, Content, Items, Send};
use crate::exit::Exit;
use crate::render::{self, Page, mail as show};
use crate::runner::{Runner, done};
use crate::{question, terminal};

/// A request with the store and the principal of the command line.
macro_rules! by {
    ($acting:expr, $request:ty) => {
        <$request>::default().store($acting.store.clone()).principal($acting.principal.clone())
    };
}

pub(crate) use by;

pub fn inbox(runner: &Runner, acting: Acting) -> Result<Exit, Refusal> {
    runner.answer(&by!(acting, InboxRequest), done(show::waiting))
}

pub fn run(runner: Runner, Mail { command, acting }: Mail) -> Result<Exit, Refusal> {
    // Each command is a start-up, and DMP has a host recover before it takes a send.
    if matches!(
        command,
        Command::Send(_)
            | Command::Reply { .. }
            | Command::Answer { .. }
            | Command::Close { .. }
            | Command::Wake { .. }
    ) {
        runner.onrecord.call(&RecoverRequest::default().store(acting.store.clone()).defer(true))?;
    }
    match command {
        Command::Send(send) => self::send(runner, &acting, send),
        Command::Reply { id, choice, content } => {
            let request =
                by!(acting, ReplyRequest).message(id).choice(choice).body(content.text()?).wake(content.wake());
            let request = request
                .refs(content.refs)
                .data(content.data)
                .idempotency_key(content.idempotency_key)
                .defer(content.defer);
            runner.launching().answer(&request, done(show::sent))
        }
        Command::Answer { id, choice, message, defer } => answer(
            runner,
            &acting,
            by!(acting, ReplyRequest).message(id).choice(choice).body(message.unwrap_or_default()).defer(defer),
        ),
        Command::Close { id, reason } => runner.answer(
            &by!(acting, CloseRequest).message(&*id).reason(reason),
            done(|page, _| page.text(&format!("Closed {id}"))),
        ),
        Command::Inbox { recipient, all, mut state, mark_read, page } => {
            use DeliveryState::{Answered, Held, Notified, Pushed, Read, Sending};
            state.extend([Held, Sending, Pushed, Notified, Read, Answered].into_iter().filter(|_| all));
            let request = by!(acting, MailboxRequest).recipient(recipient).states(state).mark_read(mark_read);
            runner.answer(&request.limit(page.limit).cursor(page.cursor), done(show::mailbox))
        }
        Command::Read { id } => runner.answer(&by!(acting, ReadRequest).message(id), done(show::entry)),
        Command::Thread { id, page } => runner
            .answer(&by!(acting, ThreadRequest).message(id).limit(page.limit).cursor(page.cursor), done(show::in_full)),
        Command::Gates(page) => {
            runner.answer(&by!(acting, GatesRequest).limit(page.limit).cursor(page.cursor), done(show::in_full))
        }
        Command::Join(join) => {
            runner.answer(&by!(acting, JoinRequest).channel(join.channel).member(join.member), done(show::channels))
        }
        Command::Leave(leave) => {
            runner.answer(&by!(acting, LeaveRequest).channel(leave.channel).member(leave.member), done(show::channels))
        }
        Command::Channels => runner.answer(&by!(acting, ChannelsRequest), done(show::channels)),
        Command::Agents { action, agent } => agents(&runner, &acting, action.zip(agent)),
        Command::Items(Items { item: None, .. }) => runner.answer(
            &by!(acting, ItemsRequest),
            done(|page, all: &onrecord::api::mail::Items| show::items(page, &all.items)),
        ),
        Command::Items(item) => {
            let listed = |names: Vec<String>| Some(names).filter(|names| !names.is_empty());
            let request = by!(acting, SetItemRequest)
                .item(item.item.unwrap_or_default())
                .runtime(item.runtime)
                .instructions(item.instructions)
                .policy(item.policy)
                .status(item.status)
                .parent(item.parent)
                .timeout_seconds(item.timeout)
                .require_served(item.require_served)
                .limits(item.budget.limits())
                .model_aliases(listed(item.model_alias))
                .drop_env(listed(item.drop_env))
                .results(item.results);
            runner.answer(&request, done(|page, item| show::items(page, std::slice::from_ref(item))))
        }
        Command::Wake { item } => runner.launching().answer(&by!(acting, WakeRequest).item(item), done(show::woken)),
        Command::Copy { to } => {
            runner.changing().answer(&by!(acting, CopyRequest).to(to), done(render::access::copied))
        }
        Command::Recover => {
            runner.launching().answer(&RecoverRequest::default().store(acting.store), done(show::recovered))
        }
        Command::Prune { older_than, guard, dry_run } => runner.answer(
            &by!(acting, PruneRequest).older_than_days(older_than).guard(guard).dry_run(dry_run),
            done(show::pruned),
        ),
        Command::Configure { owner, profile, urgent_per_hour, agent_turns_per_hour } => {
            let request = by!(acting, ConfigureRequest).owner(owner).profile(profile).urgent_per_hour(urgent_per_hour);
            runner.answer(&request.agent_turns_per_thread_per_hour(agent_turns_per_hour), done(show::settings))
        }
    }
}

impl Content {
    fn text(&self) -> Result<String, Refusal> {
        if self.body.as_deref() != Some("-") {
            return Ok(self.body.clone().or_else(|| self.message.clone()).unwrap_or_default());
        }
        // The engine has a lower limit of its own.
        terminal::read_stdin("the body", 1)
    }

    fn wake(&self) -> Wake {
        if self.wake { Wake::Request } else { Wake::None }
    }
}

fn send(
    runner: Runner,
    acting: &Acting,
    Send { to, content, kind, mut choice, blocking, wait, urgent, reply_to }: Send,
) -> Result<Exit, Refusal> {
    let blocking = blocking || wait.is_some();
    let kind = kind.map(|kind| kind.to_lowercase());
    let chosen = (kind.as_deref() == Some("answer") && choice.len() == 1).then(|| choice.remove(0));
    let request = by!(acting, SendRequest)
        .to(Vec::from_iter(to.split(',').map(|address| address.trim().into())))
        .body(content.text()?)
        .wake(content.wake());
    let request =
        request.kind(kind).choices(choice).choice(chosen).blocking(blocking).urgent(urgent).reply_to(reply_to);
    let request =
        request.refs(content.refs).data(content.data).idempotency_key(content.idempotency_key).defer(content.defer);
    let runner = runner.launching();
    let Some(seconds) = wait else { return runner.answer(&request, done(show::sent)) };

    let sent = runner.onrecord.call(&request)?;
    let mut page = Page::for_stderr();
    show::sent(&mut page, &sent);
    if !runner.json {
        terminal::complain(&page.finish());
    }
    let id = &sent.message.id;
    let mut page = Page::for_stdout();
    let seconds = if sent.unanswerable.is_some() { 0 } else { seconds };
    let awaited = runner.onrecord.call(&by!(acting, WaitRequest).message(id).timeout_seconds(seconds));
    let Awaited { answer, closed, .. } = awaited
        .map_err(|refusal| refusal.hint(format!("The question is sent, and stays open: onrecord mail thread {id}")))?;
    match (&answer, &closed) {
        (_, Some(reason)) => page.text(&format!("The question was closed unanswered: {reason}")),
        (Some(answer), None) => show::entry(&mut page, answer),
        _ if sent.unanswerable.is_some() => page.text("Nobody is there to answer. The question stays open."),
        _ => page.text(&format!("No answer within {seconds} s. The question stays open.")),
    }
    let mut whole = json!(sent);
    if let Some(members) = whole.as_object_mut() {
        members.extend([("answer".into(), json!(answer)), ("closed".into(), json!(closed))]);
    }
    let printed = terminal::print(&if runner.json { terminal::json(&whole, true) } else { page.finish() });
    Ok(Exit::refused_unless(printed && answer.is_some() && closed.is_none()))
}

/// A person at a terminal who gave no answer is shown the question, and asked.
fn answer(runner: Runner, acting: &Acting, mut request: ReplyRequest) -> Result<Exit, Refusal> {
    if request.choice.is_none() && request.body.is_empty() && !runner.json && std::io::stdin().is_terminal() {
        let asked = runner.onrecord.call(&by!(acting, ReadRequest).message(&*request.message))?;
        if asked.open {
            let mut page = Page::for_stdout();
            render::mail::message(&mut page, &asked);
            terminal::print(&page.finish());
            let choices = asked.message.choices.as_deref();
            request.choice = Some(choices.map_or_else(|| question::ask("Your answer: "), question::choose)?);
        }
    }
    runner.launching().answer(&request.must_answer(true), done(show::sent))
}

fn agents(runner: &Runner, acting: &Acting, change: Option<(AgentAction, String)>) -> Result<Exit, Refusal> {
    let Some((action, agent)) = change else {
        return runner.answer(&by!(acting, AgentsRequest), done(|page, all: &Agents| show::agents(page, &all.agents)));
    };
    let request = by!(acting, SetAgentRequest).agent(&*agent);
    let describe = done(|page, agent| show::agents(page, std::slice::from_ref(agent)));
    let request = match action {
        AgentAction::Approve => request.status(AgentStatus::Approved),
        AgentAction::Revoke => request.status(AgentStatus::Revoked),
        AgentAction::Mute => request.muted(true),
        AgentAction::Unmute => request.muted(false),
        AgentAction::Register => {
            return runner.answer(
                &RegisterRequest::default()
                    .store(acting.store.clone())
                    .agent(agent)
                    .client("the command line".to_owned()),
                describe,
            );
        }
    };
    runner.answer(&request, describe)
}
