//! A2A 1.0 over HTTP+JSON: its routes, and its form of errors (DMP §8.2).

use serde_json::{Value, json};

use super::call::{Call, respond, stream};
use crate::api::server::Handled;
use crate::base::json::Lookup;
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::{digest, text};
use crate::mail::a2a::card;
use crate::mail::a2a::service::Response;
use crate::mail::a2a::wire::{EXTENSIONS, Form, Task};

pub const ROOT: &str = "/a2a/v1";

const MOST_BYTES: usize = 256 * 1024;
const STATES: &str = "SUBMITTED WORKING COMPLETED FAILED CANCELED INPUT_REQUIRED REJECTED AUTH_REQUIRED";

fn error(status: u16, name: &str, reason: &str, message: &str, field: Option<&str>) -> Handled {
    let info =
        json!({ "@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": reason, "domain": "a2a-protocol.org" });
    let violation = |field| json!({ "@type": "type.googleapis.com/google.rpc.BadRequest", "fieldViolations": [{ "field": field, "description": message }] });
    let details = Value::from_iter([info].into_iter().chain(field.map(violation)));
    respond(status, &json!({ "error": { "code": status, "status": name, "message": message, "details": details } }))
}

/// Where a refusal's field is in a client's request.
fn path(field: &str) -> String {
    let [envelope, _, work] = EXTENSIONS;
    match field.split(['.', '[']).next().unwrap_or_default() {
        "body" | "data" | "parts" => "message.parts".into(),
        "messageId" | "contextId" | "taskId" | "role" | "metadata" => format!("message.{field}"),
        "envelope" => format!("message.metadata[{envelope}]"),
        "work" => format!("message.metadata[{work}]{}", field.trim_start_matches("work")),
        "to" | "kind" | "replyTo" | "blocking" | "choices" | "choice" | "refs" => {
            format!("message.metadata[{envelope}].{field}")
        }
        _ => field.into(),
    }
}

pub fn failure(refusal: &Refusal) -> Handled {
    let field = refusal.field.as_deref().unwrap_or_default();
    let message = super::public_message(refusal);
    let invalid = |message| {
        error(
            400,
            "INVALID_ARGUMENT",
            "INVALID_PARAMS",
            message,
            Some(&path(field)).filter(|_| !field.is_empty()).map(|path| &**path),
        )
    };
    let denied = |reason| error(403, "PERMISSION_DENIED", reason, message, None);
    let unsupported = |reason| error(400, "UNIMPLEMENTED", reason, message, None);
    match (super::status(refusal), field.split('[').next().unwrap_or_default()) {
        (401, _) => {
            error(401, "UNAUTHENTICATED", "UNAUTHENTICATED", "this needs an approved client's bearer token", None)
        }
        (409, "parts") => error(415, "INVALID_ARGUMENT", "CONTENT_TYPE_NOT_SUPPORTED", message, None),
        (409, "version") => unsupported("VERSION_NOT_SUPPORTED"),
        (409, "push") => unsupported("PUSH_NOTIFICATION_NOT_SUPPORTED"),
        (409, "cancel") => error(409, "FAILED_PRECONDITION", "TASK_NOT_CANCELABLE", message, None),
        (409, _) => unsupported("UNSUPPORTED_OPERATION"),
        (403 | 404, "taskId") => error(404, "NOT_FOUND", "TASK_NOT_FOUND", "there is no such task", None),
        (403 | 404, "replyTo" | "refs") => invalid("unknown message"),
        (status @ (404 | 405), "route" | "method") => error(status, "NOT_FOUND", "METHOD_NOT_FOUND", message, None),
        (403, "urgent") => denied("URGENT_NOT_ALLOWED"),
        (403, "wake") => denied("WAKE_NOT_ALLOWED"),
        (403, "kind") => denied("KIND_NOT_ALLOWED"),
        (403, _) => denied("FORBIDDEN_ADDRESS"),
        (413, _) => error(413, "INVALID_ARGUMENT", "INVALID_REQUEST", message, None),
        (429, _) => error(
            429,
            "RESOURCE_EXHAUSTED",
            "RESOURCE_EXHAUSTED",
            "too many tasks, or messages in this context, this hour",
            None,
        ),
        (status @ 500.., _) => error(status, "UNAVAILABLE", "INTERNAL_ERROR", message, None),
        _ => invalid(message),
    }
}

fn wait_seconds(call: &Call<'_>) -> u64 {
    call.request.wait_seconds.unwrap_or(60).min(600)
}

pub fn card(call: &Call<'_>) -> Result<Handled> {
    let mut handled = respond(200, &card::card(&format!("{}{ROOT}", call.request.origin), wait_seconds(call)));
    let tag = format!("\"{}\"", digest::sha256(&handled.body).split_at(16).0);
    handled.headers.extend([("etag".into(), tag), ("cache-control".into(), "private, max-age=300".into())]);
    Ok(handled)
}

/// What the headers and the query ask for. Each route starts here, so each checks the version.
fn form(call: &Call<'_>, named: &[Value]) -> Result<Form> {
    let version = call.header("a2a-version").map(String::from).or_else(|| call.query("A2A-Version"));
    if version.is_some_and(|version| !["", "1", "1.0"].contains(&&*version) && !version.starts_with("1.0.")) {
        return Err(Code::Unsupported.on("version", "this agent speaks A2A 1.0"));
    }
    let asked = Vec::from_iter(call.headers("a2a-extensions").flat_map(|line| line.split(',')).map(str::trim));
    Ok(Form {
        extensions: EXTENSIONS
            .into_iter()
            .filter(|uri| asked.contains(uri) || named.iter().any(|named| named == uri))
            .collect(),
        history_length: call.number("historyLength")?.map(|length| length.try_into().unwrap_or(usize::MAX)),
        ..Form::default()
    })
}

fn echoing(form: &Form, mut handled: Handled) -> Result<Handled> {
    if !form.extensions.is_empty() {
        handled.headers.insert("a2a-extensions".into(), form.extensions.join(", "));
    }
    Ok(handled)
}

/// ProtoJSON allows a field's own name too, as in `message_id`.
fn camel_cased(object: &Value) -> Value {
    let capital =
        |word: &str| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect::<String>();
    let camel = |key: &str| {
        key.split('_')
            .enumerate()
            .map(|(place, word)| if place == 0 { word.into() } else { capital(word) })
            .collect::<String>()
    };
    object.as_object().into_iter().flatten().map(|(key, value)| (camel(key), value.clone())).collect()
}

/// Stores the request's message, unless this is a later look at its task. Also gives whether to return at once.
fn take(call: &Call<'_>) -> Result<(Response, Form, bool)> {
    let is_json = |kind: &str| {
        ["application/json", "application/a2a+json"].iter().any(|known| kind.to_ascii_lowercase().starts_with(known))
    };
    if !call.header("content-type").is_none_or(is_json) {
        return Err(Code::Unsupported.on("parts", "a request must be application/json or application/a2a+json"));
    }
    if call.request.body.len() > MOST_BYTES {
        return Err(Code::TooLarge.refuse("the request is over 256 KiB"));
    }
    let request = call.object()?;
    let message = camel_cased(request.at("/message"));
    let options = camel_cased(request.at("/configuration"));
    let modes = options.list_at("/acceptedOutputModes");
    let length = options.at("/historyLength");
    let history_length = length.as_u64().map(|length| length.try_into().unwrap_or(usize::MAX));
    let is_plain = modes.iter().any(|mode| mode == "text/plain") && !modes.iter().any(|mode| mode == "text/markdown");
    let form = Form { is_plain, history_length, ..form(call, message.list_at("/extensions"))? };
    let response = match call.request.resume.as_ref().and_then(|resume| resume.split(' ').next()) {
        Some(id) => Response::Task(id.into()),
        None if !request.at("/message").is_object() => {
            return Err(Code::Invalid.on("message", "message must be an object"));
        }
        None if history_length.is_none() && !length.is_null() => {
            return Err(
                Code::Invalid.on("configuration.historyLength", "historyLength must be a whole number, 0 or more")
            );
        }
        None if options.at("/taskPushNotificationConfig").is_object() => return Err(no_push()),
        None => call.engine.take_message(call.address(), &message, &form)?,
    };
    Ok((response, form, options.at("/returnImmediately") == true))
}

pub fn send(call: &Call<'_>) -> Result<Handled> {
    let (id, form, is_immediate) = match take(call)? {
        (Response::Message(message), form, _) => return echoing(&form, respond(200, &json!({ "message": message }))),
        (Response::Task(id), form, is_immediate) => (id, form, is_immediate),
    };
    let task = call.engine.task(call.address(), &id)?;
    let resume = (!is_immediate && ["SUBMITTED", "WORKING"].contains(&task.state())).then_some(id);
    echoing(
        &form,
        Handled { resume, wait_seconds: wait_seconds(call), ..respond(200, &json!({ "task": task.whole(&form) })) },
    )
}

/// The task, and from then on its changes. The `resume` is its id, and the signature that was last sent.
fn follow(call: &Call<'_>, task: &Task, form: &Form, has_ended: bool) -> Result<Handled> {
    let signature = task.signature(form);
    let id = &task.id;
    let context = &task.context;
    let events = match call.request.resume.as_ref().and_then(|resume| resume.split_once(' ')) {
        None => vec![json!({ "task": task.whole(form) })],
        Some((_, sent)) if sent == signature => Vec::new(),
        Some(_) => {
            let artifact = |artifact| json!({ "artifactUpdate": { "taskId": id, "contextId": context, "artifact": artifact, "lastChunk": true } });
            let status = json!({ "statusUpdate": { "taskId": id, "contextId": context, "status": task.status(form) } });
            task.artifacts(form).into_iter().map(artifact).chain([status]).collect()
        }
    };
    echoing(form, stream(events, (!has_ended).then(|| format!("{id} {signature}"))))
}

/// It also ends when the task waits for the client, which answers with a new call.
pub fn send_streaming(call: &Call<'_>) -> Result<Handled> {
    match take(call)? {
        (Response::Message(message), form, _) => echoing(&form, stream([json!({ "message": message })], None)),
        (Response::Task(id), form, _) => {
            let task = call.engine.task(call.address(), &id)?;
            follow(call, &task, &form, task.is_terminal() || task.question().is_some())
        }
    }
}

pub fn subscribe(call: &Call<'_>) -> Result<Handled> {
    let form = form(call, &[])?;
    let task = call.engine.task(call.address(), call.parameter())?;
    if task.is_terminal() && call.request.resume.is_none() {
        return Err(Code::Conflict.refuse("the task has ended"));
    }
    follow(call, &task, &form, task.is_terminal())
}

pub fn get(call: &Call<'_>) -> Result<Handled> {
    let form = form(call, &[])?;
    echoing(&form, respond(200, &call.engine.task(call.address(), call.parameter())?.whole(&form)))
}

pub fn cancel(call: &Call<'_>) -> Result<Handled> {
    let form = form(call, &[])?;
    let task = call
        .engine
        .cancel(call.address(), call.parameter())?
        .ok_or_else(|| Code::Conflict.on("cancel", "the task has ended"))?;
    echoing(&form, respond(200, &task.whole(&form)))
}

pub fn list(call: &Call<'_>) -> Result<Handled> {
    let form = Form {
        omits_artifacts: call.query("includeArtifacts").is_none_or(|flag| !flag.eq_ignore_ascii_case("true")),
        ..form(call, &[])?
    };
    let invalid = |field: &str, rule: &str| Code::Invalid.on(field, format!("{field} must be {rule}"));
    let size = Some(call.number("pageSize")?.unwrap_or(50)).filter(|size| (1..=100).contains(size));
    let size = size.ok_or_else(|| invalid("pageSize", "from 1 to 100"))? as usize;
    let state =
        call.query("status").map(|state| state.replace("TASK_STATE_", "")).filter(|state| state != "UNSPECIFIED");
    if state.as_ref().is_some_and(|state| !STATES.split(' ').any(|known| known == state)) {
        return Err(invalid("status", "a task's state"));
    }
    let since = call.query("statusTimestampAfter").map(|time| time.parse::<jiff::Timestamp>()).transpose();
    let since = since.map_err(|_| invalid("statusTimestampAfter", "an ISO 8601 time"))?;
    let since = text::timestamp(since.map_or(0, |time| time.as_millisecond().max(0).cast_unsigned()));
    let after = call
        .query("pageToken")
        .map(|token| digest::from_hex(&token).ok_or_else(|| invalid("pageToken", "from an earlier page")))
        .transpose()?;
    let mut tasks = call.engine.tasks(call.address())?;
    let context = call.query("contextId");
    tasks.retain(|task| {
        task.changed_at >= since
            && state.as_ref().is_none_or(|state| state == task.state())
            && context.as_ref().is_none_or(|context| *context == task.context)
    });
    let total = tasks.len();
    let place = |task: &Task| format!("{} {}", task.changed_at, task.id).into_bytes();
    tasks.retain(|task| after.as_ref().is_none_or(|after| place(task) < *after));
    let next = tasks.get(size - 1).filter(|_| tasks.len() > size).map(|last| digest::hex(&place(last)));
    let page = Value::from_iter(tasks.iter().take(size).map(|task| task.whole(&form)));
    echoing(
        &form,
        respond(
            200,
            &json!({ "tasks": page, "nextPageToken": next.unwrap_or_default(), "pageSize": size, "totalSize": total }),
        ),
    )
}

fn no_push() -> Refusal {
    Code::Unsupported.on("push", "push notifications are not supported; stream or poll the task")
}

pub fn push(_: &Call<'_>) -> Result<Handled> {
    Err(no_push())
}

pub fn extended_card(_: &Call<'_>) -> Result<Handled> {
    Err(Code::Unsupported.refuse("there is no extended card"))
}
