//! The OpenAPI document, from the table of routes and the types that they exchange.

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::a2a::ROOT as A2A;
use super::api::{Approval, Closing, Membership, NewPeer, Registered, Registration, Staging, Waiting};
use super::passkeys::{NewPasskey, Passkeys};
use super::reviews::{Challenge, Deciding, Dialogues, Forecast, Overruling};
use super::routes::{Access, ROUTES, Route};
use crate::api::guard;
use crate::api::mail::*;
use crate::base::json::{Lookup, extend};

fn named(name: &str) -> Value {
    json!({ "$ref": format!("#/components/schemas/{name}") })
}

fn schemas() -> Map<String, Value> {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut generator = settings.into_generator();
    macro_rules! include {
        ($($type:ty),*) => { $(generator.subschema_for::<$type>();)* };
    }
    include!(
        Sent,
        Awaited,
        Threads,
        Entries,
        Channels,
        Agents,
        Items,
        Peers,
        Token,
        Dialogues,
        Forecast,
        Waiting,
        guard::GuardStatus,
        guard::GuardLog
    );
    include!(Approval, Closing, Membership, NewPeer, Registered, Registration, Staging);
    include!(Challenge, Deciding, NewPasskey, Overruling, Passkeys, crate::api::Status);
    let mut schemas = generator.take_definitions(true);
    let message = schemas.get("Message").map(|message| message.at("/properties").clone()).unwrap_or_default();
    let input = |fields: &str, required: &[&str]| {
        let mut properties =
            Value::from_iter(fields.split(' ').map(|field| (field, message.get(field).cloned().unwrap_or_default())));
        extend(&mut properties, json!({ "idempotencyKey": { "type": "string" } }));
        json!({ "type": "object", "properties": properties, "required": required })
    };
    let text = json!({ "type": "string" });
    let error = json!({ "error": text, "code": text, "field": text, "hint": text });
    schemas.extend([
        (
            "SendInput".into(),
            input("to kind body replyTo refs data urgent blocking choices choice wake session", &["to", "body"]),
        ),
        ("ReplyInput".into(), input("body choice refs data wake session", &[])),
        ("Error".into(), json!({ "type": "object", "properties": error, "required": ["error", "code"] })),
        ("A2A".into(), json!({ "type": "object", "description": "As A2A 1.0 defines it." })),
    ]);
    schemas
}

fn operation(Route { method, path, access, about: [query, request, response, summary], .. }: &Route) -> Value {
    let holding = |about: &str, kind: &str, schema: Value| json!({ "description": about, "content": { kind: { "schema": schema } } });
    let creates = *method == "POST" && ["Sent", "Registered", "Peer", "Passkeys"].contains(response);
    let mut responses = match *response {
        "refused" => json!({}),
        "socket" => json!({ "101": { "description": "Each text frame is one event." } }),
        "stream" => {
            json!({ "200": holding("Each event's data is JSON.", "text/event-stream", json!({ "type": "string" })) })
        }
        "page" => json!({ "200": holding("The page.", "text/html", json!({ "type": "string" })) }),
        "" => json!({ "200": holding("Done.", "application/json", json!({ "type": "object" })) }),
        name => json!({ if creates { "201" } else { "200" }: holding("Done.", "application/json", named(name)) }),
    };
    if *response == "Sent" {
        extend(&mut responses, json!({ "200": holding("Its key was known.", "application/json", named("Sent")) }));
    }
    extend(
        &mut responses,
        json!({ "default": holding("Refused.", "application/json", named(if path.starts_with(A2A) { "A2A" } else { "Error" })) }),
    );
    let in_path = path.split('{').filter_map(|part| Some((part.split_once('}')?.0, "path")));
    let all = in_path
        .chain(query.split_whitespace().map(|name| (name, "query")))
        .chain((*response == "Sent").then_some(("Idempotency-Key", "header")));
    let parameters = all.map(|(name, place)| json!({ "name": name, "in": place, "required": place == "path", "schema": { "type": "string" } }));
    let (security, who) = match access {
        Access::Anyone => (json!([]), "anyone"),
        Access::Optional => (json!([{}, { "bearer": [] }]), "anyone"),
        Access::Member | Access::Sender => (json!([{ "bearer": [] }]), "request"),
        Access::Decider => (json!([{ "bearer": [] }]), "decide"),
        Access::Client => (json!([{ "bearer": [] }]), "client"),
    };
    let mut operation = json!({ "summary": summary, "x-tier": who, "security": security, "parameters": Value::from_iter(parameters), "responses": responses });
    if !request.is_empty() {
        extend(
            &mut operation,
            json!({ "requestBody": { "content": { "application/json": { "schema": named(request) } } } }),
        );
    }
    operation
}

/// The OpenAPI 3.1 document of `onrecord serve`.
pub fn openapi() -> Value {
    let mut paths = Map::new();
    for route in ROUTES {
        extend(paths.entry(route.path).or_insert(json!({})), json!({ route.method.to_lowercase(): operation(route) }));
    }
    json!({
        "openapi": "3.1.0",
        "info": { "title": "onrecord", "version": env!("CARGO_PKG_VERSION"), "description": "x-tier is the least tier of token that a route needs." },
        "paths": paths,
        "components": { "schemas": schemas(), "securitySchemes": { "bearer": { "type": "http", "scheme": "bearer" } } },
    })
}
