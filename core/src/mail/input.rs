//! Checks what a sender wrote (§4.5). The input is loose JSON, since a wrong type is an error on its field.

use serde_json::Value;

use super::address::{self, Scheme};
use super::engine::Principal;
use super::ids;
use super::registry::{self, GateType, KINDS, REF_TYPES};
use super::terms::{self, KIB, is_blank, is_identifier, is_line};
use crate::api::mail::{CheckRequest, Message, Profile, Ref, Wake};
use crate::base::json::Lookup;
use crate::base::limits;
use crate::base::refusal::{Code, Refusal, Result};
use crate::mail::engine::no_such_message;

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Local,
    /// Through a binding, from a host that may know more types of ref.
    Received,
}

pub fn invalid(field: impl std::fmt::Display, rule: &str) -> Refusal {
    Code::Invalid.on(&field, format!("{field} {rule}"))
}

pub fn line(value: &Value, field: impl std::fmt::Display, most_bytes: usize) -> Result<String> {
    let text = value.as_str().filter(|text| is_line(text, most_bytes));
    text.map(Into::into).ok_or_else(|| invalid(field, &format!("must be one line of at most {most_bytes} bytes")))
}

/// `None` for a member that is absent or null.
pub fn optional<T>(value: &Value, read: impl FnOnce(&Value) -> Result<T>) -> Result<Option<T>> {
    (!value.is_null()).then(|| read(value)).transpose()
}

/// Reads each item with its own field, such as `to[2]`.
pub fn list<T>(value: &Value, field: &str, most: usize, read: impl Fn(&Value, &str) -> Result<T>) -> Result<Vec<T>> {
    let items = value.as_array().filter(|items| items.len() <= most);
    let items = items.ok_or_else(|| invalid(field, &format!("must be a list of at most {most}")))?;
    items.iter().enumerate().map(|(index, item)| read(item, &format!("{field}[{index}]"))).collect()
}

pub fn flag(input: &Value, field: &str) -> Result<bool> {
    let given = input.get(field).filter(|value| !value.is_null());
    given.map_or(Some(false), Value::as_bool).ok_or_else(|| invalid(field, "must be true or false"))
}

pub fn idempotency_key(input: &Value) -> Result<Option<String>> {
    match optional(input.at("/idempotencyKey"), |key| line(key, "idempotencyKey", 200))? {
        Some(key) if key.is_empty() => Err(invalid("idempotencyKey", "must not be empty")),
        key => Ok(key),
    }
}

fn kind(input: &Value) -> Result<String> {
    let is_private = |name: &str| {
        !name.is_empty()
            && !name.starts_with('-')
            && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
    };
    let kind = input
        .at("/kind")
        .as_str()
        .filter(|kind| KINDS.contains(kind) || kind.strip_prefix("x-").is_some_and(is_private));
    kind.map(Into::into)
        .ok_or_else(|| invalid("kind", &format!("must be one of {}, or start with x-", KINDS.join(", "))))
}

fn reference(value: &Value, field: &str, origin: Origin) -> Result<Ref> {
    let is_known = |kind: &&str| REF_TYPES.contains(kind) || (origin == Origin::Received && is_identifier(kind));
    let kind = value.at("/type").as_str().filter(is_known);
    let kind =
        kind.ok_or_else(|| invalid(format_args!("{field}.type"), &format!("must be one of {}", REF_TYPES.join(", "))))?;
    let id = line(value.at("/id"), format_args!("{field}.id"), 512)?;
    if id.is_empty() {
        return Err(invalid(format_args!("{field}.id"), "must not be empty"));
    }
    Ok(Ref { kind: kind.into(), id, at: optional(value.at("/at"), |at| line(at, format_args!("{field}.at"), 512))? })
}

fn choices(value: &Value, asks: bool) -> Result<Vec<String>> {
    if !asks {
        return Err(invalid("choices", "belong only on a question or a handoff"));
    }
    let choices = list(value, "choices", 20, |choice, field| line(choice, field, 200))?;
    let is_fit = |choice: &String| !is_blank(choice) && choices.iter().filter(|other| *other == choice).count() == 1;
    if choices.is_empty() || !choices.iter().all(is_fit) {
        return Err(invalid("choices", "must be one or more, all different and none blank"));
    }
    Ok(choices)
}

/// The rules that need no other message. What only the host sets is left empty.
fn shape(input: &Value, sender: &Principal, origin: Origin, profile: Profile) -> Result<Message> {
    let address = |value: &Value, field: &str| {
        let address = value.as_str().ok_or_else(|| invalid(field, "must be an address"))?;
        profile.parse(address, field).map(|_| address.to_owned())
    };
    let to = list(input.at("/to"), "to", 50, address)?;
    if to.is_empty() {
        return Err(invalid("to", "needs at least one address"));
    }
    let kind = kind(input)?;
    let asks = kind == "question" || kind == "handoff";
    let answers = kind == "answer";
    let body = match input.at("/body").as_str() {
        Some(body) if body.len() > 64 * KIB => return Err(invalid("body", "is over 64 KiB")),
        Some(body) if !is_blank(body) || (answers && !input.at("/choice").is_null()) => body.into(),
        _ => return Err(invalid("body", "must be text that is not blank")),
    };
    let data = input.get("data").cloned();
    if data.as_ref().is_some_and(|data| terms::depth(data) > limits::JSON_DEPTH || terms::size(data) > 64 * KIB) {
        return Err(invalid("data", &format!("is over 64 KiB as JSON, or more than {} deep", limits::JSON_DEPTH)));
    }
    let session = optional(input.at("/session"), |session| line(session, "session", 200))?;
    idempotency_key(input)?;
    let refs =
        optional(input.at("/refs"), |refs| list(refs, "refs", 50, |value, field| reference(value, field, origin)))?;
    let blocking = flag(input, "blocking")?;
    if blocking && !asks {
        return Err(invalid("blocking", "belongs only on a question or a handoff"));
    }
    let choices = optional(input.at("/choices"), |value| choices(value, asks))?;
    let choice = optional(input.at("/choice"), |choice| {
        if answers { line(choice, "choice", 200) } else { Err(invalid("choice", "belongs only on an answer")) }
    })?;
    let wake = optional(input.at("/wake"), |wake| {
        serde::Deserialize::deserialize(wake).map_err(|_| invalid("wake", "must be none or request"))
    })?;
    Ok(Message {
        id: String::new(),
        thread: String::new(),
        reply_to: None,
        from: sender.address.clone(),
        session,
        to,
        choices: choices.or_else(|| (kind == "handoff").then(|| vec!["accept".into(), "decline".into()])),
        kind,
        body,
        refs: refs.unwrap_or_default(),
        data,
        urgent: flag(input, "urgent")?,
        blocking,
        choice,
        wake: wake.unwrap_or(Wake::None),
        created_at: String::new(),
    })
}

fn check_answer(answer: &Message, question: &Message, sender: &Principal, profile: Profile) -> Result<()> {
    if !question.asks() {
        return Err(invalid("replyTo", "names no question or handoff, so it takes no answer"));
    }
    let is_gate = question.gate(profile).is_some();
    if is_gate && !sender.decides {
        return Err(Code::Forbidden.on("replyTo", "that is a gate, which only a person may answer"));
    }
    match (&answer.choice, &question.choices) {
        (Some(_), None) => Err(invalid("choice", "must be left out, since the question offers none")),
        (Some(choice), Some(choices)) if choices.contains(choice) => Ok(()),
        (None, Some(_)) if !is_gate && question.kind == "question" => Ok(()),
        (_, Some(choices)) => Err(invalid("choice", &format!("must be one of: {}", choices.join(", ")))),
        (None, None) => Ok(()),
    }
}

/// Gives the message that an input stands for. `target` is the one that it replies to, if that exists.
pub fn check(
    input: &Value,
    sender: &Principal,
    target: Option<&Message>,
    origin: Origin,
    profile: Profile,
) -> Result<Message> {
    let mut message = shape(input, sender, origin, profile)?;
    match (input.at("/replyTo").is_null(), target) {
        (true, _) if message.kind == "answer" => return Err(invalid("replyTo", "is required on an answer")),
        (true, _) => {}
        (false, None) => return Err(no_such_message("replyTo")),
        (false, Some(target)) => {
            message.reply_to = Some(target.id.clone());
            message.thread = target.thread.clone();
            if message.kind == "answer" {
                check_answer(&message, target, sender, profile)?;
            }
        }
    }
    check_raising(&message, profile).map(|()| message)
}

/// Checks an input with no store. A reply whose target is not given is checked as far as it can be.
pub fn check_alone(CheckRequest { input, principal, target, profile }: &CheckRequest) -> Result<()> {
    let address = principal.as_deref().or(input.at("/from").as_str()).unwrap_or("human:owner");
    profile.parse(address, "from")?;
    let sender = Principal::new(address, profile.is_authority(address));
    match (target, input.text_at("/replyTo")) {
        (None, Some(_)) => check_raising(&shape(input, &sender, Origin::Local, *profile)?, *profile),
        _ => check(input, &sender, target.as_ref(), Origin::Local, *profile).map(drop),
    }
}

fn check_raising(message: &Message, profile: Profile) -> Result<()> {
    let Some(name) = message.gate_data() else { return Ok(()) };
    let known = registry::gate_type(name).filter(|_| message.asks());
    let known = known.ok_or_else(|| {
        invalid("data.type", "must start with x-, unless it is a gate type on a question or a handoff")
    })?;
    let may_raise = match known.raised_by {
        "session" => address::scheme(&message.from) == Some(Scheme::Run),
        _ => message.from == profile.system(),
    };
    if may_raise {
        check_shape(message, known)
    } else {
        Err(Code::Forbidden.on("data", format!("only the {} may raise a {name} gate", known.raised_by)))
    }
}

/// Three types have a fixed shape (Appendix C.3).
fn check_shape(gate: &Message, known: &GateType) -> Result<()> {
    let require = |member: &str, rule: &str, holds: &dyn Fn(&str) -> bool| {
        gate.detail(&format!("/{member}"))
            .filter(|text| holds(text))
            .map(drop)
            .ok_or_else(|| invalid(format_args!("data.{member}"), rule))
    };
    let one_of = |member, words: &[&str]| {
        require(member, &format!("must be one of {}", words.join(", ")), &|word| words.contains(&word))
    };
    match known.name {
        "scope" => {
            let paths = gate.data.as_ref().map_or(&[][..], |data| data.list_at("/paths"));
            if paths.is_empty() || paths.iter().any(|path| path.as_str().is_none_or(str::is_empty)) {
                return Err(invalid("data.paths", "must list one or more paths"));
            }
            require("reason", "must not be blank", &|reason| !terms::is_blank(reason))?;
        }
        "memory" => {
            let is_ulid =
                |id: &str| !id.contains(char::is_lowercase) && ids::decode(&id.to_ascii_lowercase()).is_some();
            require("proposalId", "must be mp- and a ULID in upper case", &|id| {
                id.strip_prefix("mp-").is_some_and(is_ulid)
            })?;
            one_of("action", &["add", "supersede", "retire"])?;
            one_of("scope", &["project", "team"])?;
            one_of("kind", &["preference", "convention", "constraint", "hazard", "decision", "fact", "reference"])?;
        }
        "doc" => {
            require("doc", "must start with doc-", &|id| id.starts_with("doc-"))?;
            require("proposal", "must start with rev-", &|id| id.starts_with("rev-"))?;
        }
        _ => return Ok(()),
    }
    if gate.kind == "question" && gate.blocking && gate.choices.as_ref().is_some_and(|choices| choices == known.choices)
    {
        Ok(())
    } else {
        Err(invalid(
            "data",
            &format!("of this type needs a blocking question with the choices {}", known.choices.join(", ")),
        ))
    }
}
