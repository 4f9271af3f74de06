//! Runs one request or several, then has the governor look at their questions.

use std::cell::RefCell;

use serde_json::Value;

use super::call::Mesh;
use super::input::{self, Ask, Command, Fields};
use super::{command, governor, output, references};
use crate::agents::pool::Task;
use crate::api::mesh::{ChannelResult, Relayed};
use crate::base::refusal::{Code, Refusal, Result};

pub fn one(mesh: &Mesh<'_>, ask: &Ask) -> Result<Relayed> {
    let outcome = mesh.pool.finish(async {
        let mut result = command::take(mesh, ask).await?;
        governor::review(mesh, &mut result).await;
        Ok(result)
    });
    let warned = |refusal: Refusal| {
        mesh.warnings.take().iter().fold(refusal, |refusal, warning| refusal.and_hint(format_args!("Note: {warning}")))
    };
    Ok(output::single(mesh, outcome.map_err(warned)?))
}

struct Request {
    command: Command,
    channel: String,
    ask: Result<Ask>,
}

fn read(mesh: &Mesh<'_>, envelope: &Value) -> Result<Request> {
    let fields = Fields(envelope.as_object().ok_or_else(|| input::invalid("a request", "must be a JSON object"))?);
    let names = || format!("must be one of {}", Command::ALL.map(Command::name).join(", "));
    let command = Command::named(&fields.required("command")?).ok_or_else(|| input::invalid("command", &names()))?;
    let channel = fields.text("mams_channel")?.unwrap_or_else(|| mesh.channel.clone());
    input::check_channel(&channel)?;
    let given = envelope.get("input").filter(|given| given.is_object());
    let ask = Ask::read(command, &channel, given.ok_or_else(|| input::invalid("input", "must be a JSON object"))?);
    let checked = |ask: Ask| {
        references::check(&mesh.workspace, ask.new_information.as_deref().into_iter().chain([&*ask.text])).map(|_| ask)
    };
    Ok(Request { command, ask: ask.and_then(checked), channel })
}

impl Request {
    /// `hindrance` keeps an execution from starting.
    async fn run(&self, mesh: &Mesh<'_>, hindrance: Option<String>) -> ChannelResult {
        let outcome = match (&self.ask, hindrance.filter(|_| self.command.executes())) {
            (Err(refusal), _) => Err(refusal.clone()),
            (_, Some(cause)) => Err(Code::NotApproved.refuse(format!("it was not run, since {cause}"))),
            (Ok(ask), None) => command::take(mesh, ask).await,
        };
        outcome.unwrap_or_else(|refusal| ChannelResult {
            channel: self.channel.clone(),
            command: self.command.name().into(),
            error: Some(refusal),
            ..ChannelResult::default()
        })
    }
}

pub fn many(mesh: &Mesh<'_>, given: &Value) -> Result<Relayed> {
    let envelopes = match given.get("requests") {
        None => std::slice::from_ref(given),
        Some(_) if given.get("command").is_some() => {
            return Err(input::invalid("requests", "cannot stand beside command"));
        }
        Some(Value::Array(listed)) if !listed.is_empty() => listed,
        Some(_) => return Err(input::invalid("requests", "must be a list with at least one request")),
    };
    let mut requests = Vec::<Request>::new();
    for (place, envelope) in (1..).zip(envelopes) {
        let request = read(mesh, envelope).map_err(|refusal| refusal.within(format_args!("request {place}")))?;
        if requests.iter().any(|earlier| earlier.channel == request.channel) {
            return Err(input::invalid("requests", &format!("names the channel {} twice", request.channel)));
        }
        requests.push(request);
    }
    // A damaged config fails the whole call, and not each request.
    let last_number = mesh.update(|state| state.last_number())?;
    let is_concurrent = requests.len() > 1 && !requests.iter().any(|request| request.command.executes());
    mesh.fanned_out_at.set(is_concurrent.then_some(last_number));
    let mut results =
        if is_concurrent { at_once(mesh, &requests) } else { mesh.pool.finish(in_order(mesh, &requests))? };
    if let Some(cancelled) =
        results.iter().filter_map(|result| result.error.as_ref()).find(|error| error.is(Code::Cancelled))
    {
        return Err(cancelled.clone().hint("The turns that had finished are in: onrecord mesh log"));
    }
    mesh.pool.finish(async {
        for result in &mut results {
            governor::review(mesh, result).await;
        }
        Ok(())
    })?;
    Ok(output::summary(mesh, results, is_concurrent))
}

fn at_once(mesh: &Mesh<'_>, requests: &[Request]) -> Vec<ChannelResult> {
    let queue = RefCell::new(requests.iter().enumerate());
    let results = RefCell::new(Vec::new());
    let next = || queue.borrow_mut().next();
    let worker = |_| -> Task<'_, ()> {
        Box::pin(async {
            while let Some((place, request)) = next() {
                let result = request.run(mesh, None).await;
                results.borrow_mut().push((place, result));
            }
        })
    };
    let width = mesh.flags.max_parallel.unwrap_or(8).min(requests.len() as u64);
    mesh.pool.drive((0..width).map(worker).collect(), || {});
    let mut results = results.take();
    results.sort_by_key(|(place, _)| *place);
    results.into_iter().map(|(_, result)| result).collect()
}

async fn in_order(mesh: &Mesh<'_>, requests: &[Request]) -> Result<Vec<ChannelResult>> {
    let invalid = requests.iter().find(|request| request.ask.is_err());
    let mut hindrance = invalid.map(|request| format!("the request for {} is invalid", request.channel));
    let mut results = Vec::new();
    for request in requests {
        let result = request.run(mesh, hindrance.clone()).await;
        let failure = result.error.as_ref().map(|_| format!("the request for {} failed", result.channel));
        let rejection = (result.approved == Some(false)).then(|| format!("{} gave a rejection", result.channel));
        hindrance = hindrance.or(failure).or(rejection);
        results.push(result);
    }
    Ok(results)
}
