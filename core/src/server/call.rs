//! One HTTP request, as its route reads it.

use percent_encoding::percent_decode_str;
use serde::Serialize;
use serde_json::Value;

use crate::api::mail::Token;
use crate::api::server::{HandleRequest, Handled};
use crate::base::digest;
use crate::base::refusal::{Code, Result};
use crate::mail::{Caller, Engine, Page};
use crate::world::World;

pub struct Call<'a> {
    pub world: &'a dyn World,
    pub engine: Engine<'a>,
    pub request: &'a HandleRequest,
    /// What the braces of its route's path stood for.
    pub parameters: Vec<String>,
    pub token: Option<Token>,
}

pub fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into()
}

pub fn respond(status: u16, body: &impl Serialize) -> Handled {
    let headers = [("content-type".into(), "application/json".into())].into();
    Handled { status, headers, body: crate::base::store::to_json(body), ..Handled::default() }
}

pub fn ok(body: &impl Serialize) -> Result<Handled> {
    Ok(respond(200, body))
}

/// The next events of a stream, which ends unless there is a `resume`.
pub fn stream(events: impl IntoIterator<Item = Value>, resume: Option<String>) -> Handled {
    let events = Some(events.into_iter().map(|event| event.to_string()).collect());
    Handled { status: 200, events, resume, wait_seconds: 1, ..Handled::default() }
}

impl<'a> Call<'a> {
    pub fn new(world: &'a dyn World, engine: Engine<'a>, request: &'a HandleRequest) -> Self {
        Self { world, engine, request, parameters: Vec::new(), token: None }
    }

    pub fn headers(&self, name: &str) -> impl Iterator<Item = &'a str> {
        let all = self.request.headers.iter().filter_map(|line| line.split_once(':'));
        all.filter(move |(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.trim())
    }

    pub fn header(&self, name: &str) -> Option<&'a str> {
        self.headers(name).next()
    }

    /// The digest of its token. A browser's WebSocket can send one only as a subprotocol.
    pub fn bearer(&self) -> Option<String> {
        let after = |header, separator| {
            self.header(header)?.split_once(separator).filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        };
        self.header("authorization")
            .map_or_else(|| after("sec-websocket-protocol", ','), |_| after("authorization", ' '))
            .map(|(_, secret)| digest::sha256(secret.trim_ascii()))
    }

    pub fn caller(&self) -> Caller {
        self.token.as_ref().map_or_else(|| Caller::Bearer(self.bearer().unwrap_or_default()), Token::caller)
    }

    pub fn address(&self) -> &str {
        self.token.as_ref().map_or("", |token| &token.address)
    }

    pub fn parameter(&self) -> &str {
        self.parameters.first().map_or("", String::as_str)
    }

    pub fn query(&self, name: &str) -> Option<String> {
        let pairs = self.request.target.split_once('?')?.1.split('&').filter_map(|pair| pair.split_once('='));
        pairs.filter(|(key, value)| *key == name && !value.is_empty()).map(|(_, value)| decode(value)).next()
    }

    pub fn number(&self, name: &str) -> Result<Option<u64>> {
        let number = self.query(name).map(|digits| digits.parse()).transpose();
        number.map_err(|_| Code::Invalid.on(name, format!("{name} must be a whole number, 0 or more")))
    }

    pub fn page(&self, usual: u64) -> Result<Page> {
        Page::new(self.number("limit")?.or(Some(usual)), self.number("cursor")?)
    }

    /// Its body, which is a JSON object or nothing.
    pub fn object(&self) -> Result<Value> {
        let text = Some(crate::base::text::unmarked(&self.request.body)).filter(|text| !text.trim().is_empty());
        match serde_json::from_str(text.unwrap_or("{}")) {
            Ok(object @ Value::Object(_)) => Ok(object),
            Ok(_) => Err(Code::Invalid.refuse("the request's body must be a JSON object")),
            Err(error) => Err(Code::Invalid.refuse(format!("the request's body is not JSON: {error}"))),
        }
    }

    pub fn typed<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_value(self.object()?)
            .map_err(|error| Code::Invalid.refuse(crate::base::text::excerpt(&error.to_string(), 300)))
    }
}
