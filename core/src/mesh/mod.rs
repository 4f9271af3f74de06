//! Managed channels: resumable sessions of agent CLIs to which a calling agent relays its work.
//!
//! Settings and session ids are in the workspace's config file. All that a gate relies on is in a per-user store.

mod account;
mod admin;
mod baseline;
mod blocks;
mod call;
mod command;
mod config;
mod gate;
mod governor;
mod identity;
mod input;
mod invoke;
mod launch;
mod options;
mod output;
mod person;
mod profile;
mod prompt;
mod references;
mod reply;
mod sessions;
mod skill;
mod state;
mod tree;
mod workspace;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use self::account::{Account, account};
pub use self::admin::{answer, grant, log, pending, status};
use self::call::Mesh;
use self::input::Command;
pub use self::skill::install_skill;
use crate::agents;
use crate::api::mesh::*;
use crate::base::json::{self, Strictness};
use crate::base::limits;
use crate::base::refusal::{Code, Result};
use crate::world::World;

const FLAGS: [&str; 9] = [
    "mams_channel",
    "workspace",
    "model",
    "reasoning_effort",
    "timeout_s",
    "idle_timeout_s",
    "deadline_s",
    "max_parallel",
    "require_served",
];

pub fn relay(world: &dyn World, request: &RelayRequest) -> Result<Relayed> {
    let stdin = crate::base::text::unmarked(&request.stdin);
    if stdin.len() as u64 > limits::TURN {
        return Err(limits::too_large("the input", limits::TURN));
    }
    let input = match stdin.trim() {
        "" if request.command == "interrupt" => Value::Object(Map::new()),
        "" => {
            let hint =
                format!("For example: echo '{}' | onrecord mesh {}", input::example(&request.command), request.command);
            return Err(Code::BadRequest.refuse("stdin is empty, and must be one JSON object").hint(hint));
        }
        _ => {
            let unreadable = |error| Code::InvalidInput.refuse(format!("the input is not valid JSON: {error}"));
            json::parse(stdin, Strictness::Typed).map_err(unreadable)?.to_value()
        }
    };
    run(world, request, &input)
}

fn run(world: &dyn World, flags: &RelayRequest, input: &Value) -> Result<Relayed> {
    agents::check_outside_turn(world)?;
    let mesh = Mesh::new(world, flags)?;
    match (flags.command.as_str(), Command::named(&flags.command)) {
        (_, Some(command)) => invoke::one(&mesh, &input::Ask::read(command, &mesh.channel, input)?),
        ("invoke", _) => invoke::many(&mesh, input),
        ("configure", _) => admin::configure(&mesh, input),
        ("dangerous-new-session", _) => sessions::replace(&mesh, input),
        ("interrupt", _) => sessions::interrupt(&mesh, input),
        (other, _) => Err(Code::BadRequest.on("command", format!("there is no command {other:?} to relay"))),
    }
}

/// A typed request is a command's flags and its input in one.
fn typed(world: &dyn World, command: &str, request: &impl Serialize) -> Result<Relayed> {
    let members = json::value_of(request).as_object().cloned().unwrap_or_default();
    let given = members.into_iter().filter(|(_, value)| !value.is_null());
    let (flags, input): (Map<_, _>, Map<_, _>) = given.partition(|(key, _)| FLAGS.contains(&key.as_str()));
    let flags = RelayRequest::deserialize(flags).map_err(|error| Code::Internal.refuse(error.to_string()))?;
    run(world, &flags.command(command), &input.into())
}

macro_rules! typed {
    ($($function:ident: $request:ty = $command:literal;)*) => {
        $(pub fn $function(world: &dyn World, request: &$request) -> Result<Relayed> {
            typed(world, $command, request)
        })*
    };
}

typed! {
    sync: SyncRequest = "sync";
    review_plan: ReviewPlanRequest = "review-this-plan";
    review_work: ReviewWorkRequest = "review-this-work";
    execute: ExecuteRequest = "execute-this-plan";
    execute_part: ExecutePartRequest = "execute-this-plan-part";
    invoke: InvokeRequest = "invoke";
    configure: ConfigureChannelsRequest = "configure";
    new_session: NewSessionRequest = "dangerous-new-session";
    interrupt: InterruptRequest = "interrupt";
}
