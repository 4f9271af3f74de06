//! Runs the vectors of some claims through an adapter.

use serde_json::{Value, json};

use super::compare;
use super::forms::Hello;
use super::pipe::Pipe;
use super::report::{self, Claims};
use super::symbols::{self, Bindings};
use super::vectors::{self, Vector};
use crate::api::conformance::{ConformanceReport, RunRequest, VectorResult};
use crate::base::json::Lookup;
use crate::base::refusal::{Code, Result};
use crate::mail::registry::GATE_TYPES;
use crate::world::{World, WriteMode};

const MOST_RESTARTS: u32 = 3;
const UNIMPLEMENTED: &str = "unimplementedGateType";

struct Runner<'w> {
    world: &'w dyn World,
    command: &'w str,
    timeout_ms: u64,
    /// The first one, which stays in force.
    hello: Hello,
    pipe: Option<Pipe<'w>>,
    restarts: u32,
    /// Why no adapter is left.
    given_up: Option<String>,
}

pub fn run(world: &dyn World, request: &RunRequest) -> Result<ConformanceReport> {
    let timeout_ms = request.timeout_ms.unwrap_or(10_000);
    if request.adapter.trim().is_empty() || !(1..=i32::MAX as u64).contains(&timeout_ms) {
        return Err(Code::BadRequest.refuse("a run needs an adapter's command, and a timeout from 1 to 2147483647 ms"));
    }
    if world.describe().delegated {
        return Err(
            Code::Unsupported.refuse("an adapter is spoken to line by line, which a replaced process effect cannot do")
        );
    }
    let claims = Claims::read(world, request)?;
    let (vectors, source) = vectors::load(world, request.vectors.as_deref())?;
    let (pipe, hello) = Pipe::start(world, &request.adapter)?;
    let hello = hello
        .and_then(|line| Hello::parse(&line))
        .map_err(|problem| Code::InvalidKit.refuse(format!("the adapter gave no valid hello: {problem}")))?;

    let mut runner =
        Runner { world, command: &request.adapter, timeout_ms, hello, pipe: Some(pipe), restarts: 0, given_up: None };
    let judge = |vector: &Vector| {
        let (outcome, reasons) = runner.judge(vector)?;
        let [id, class, level, profile] =
            [&vector.id, &vector.class, &vector.level, &vector.profile].map(String::clone);
        Ok(VectorResult { id, class, level, profile, outcome: outcome.into(), reasons })
    };
    let results = vectors.iter().filter(|vector| claims.cover(vector)).map(judge).collect::<Result<_>>()?;
    runner.pipe.take().map_or(Ok(()), Pipe::say_goodbye)?;

    let report = claims.judge(results, &runner.hello, source, world.wall_ms());
    let json = serde_json::to_string_pretty(&report).unwrap_or_default() + "\n";
    for (path, content) in [(&request.report, json), (&request.junit, report::junit(&report))] {
        path.iter().try_for_each(|path| {
            world.put(&world.real_path(&world.absolute(path))?, content.as_bytes(), WriteMode::Replace)
        })?;
    }
    Ok(report)
}

impl Runner<'_> {
    fn judge(&mut self, vector: &Vector) -> Result<(&'static str, Vec<String>)> {
        let hello = &self.hello;
        if !hello.classes.contains(&vector.class) || !hello.profiles.contains(&vector.profile) {
            return Ok(("skipped", vec!["class or profile not declared".into()]));
        }
        if let Some(capability) = vector.capability.as_ref().filter(|name| !hello.capabilities.contains(name)) {
            return Ok(("skipped", vec![format!("capability {capability} not declared")]));
        }
        let mut bindings = Bindings::from([("system".into(), hello.system_address.clone())]);
        match GATE_TYPES.iter().find(|gate| !hello.gate_types.iter().any(|declared| declared == gate.name)) {
            Some(gate) => drop(bindings.insert(UNIMPLEMENTED.into(), gate.name.into())),
            None if symbols::mentioned(&vector.whole).iter().any(|name| name == UNIMPLEMENTED) => {
                return Ok(("not-applicable", vec!["every registered gate type is implemented".into()]));
            }
            None => {}
        }
        let whole = symbols::replace(&vector.whole, &bindings, true);
        Ok(match self.exchange(&whole)? {
            Err(error) => ("adapter-error", vec![error]),
            Ok(reply) if reply.at("/dmp") == "unsupported" => {
                ("skipped", vec![format!("unsupported: {}", reply.at("/reason").as_str().unwrap_or_default())])
            }
            Ok(observation) => {
                let failures = compare::failures(&whole, &observation, &self.hello);
                (if failures.is_empty() { "pass" } else { "fail" }, failures)
            }
        })
    }

    /// An observation or an `unsupported`. After anything else the adapter is replaced.
    fn exchange(&mut self, vector: &Value) -> Result<Result<Value, String>> {
        if self.pipe.is_none() && self.given_up.is_none() {
            self.restart()?;
        }
        let Some(pipe) = &mut self.pipe else { return Ok(Err(self.given_up.clone().unwrap_or_default())) };
        let mut sent = vector.clone();
        sent.as_object_mut().map(|members| members.remove("then"));
        let reply = pipe.ask(&json!({ "dmp": "run", "vector": sent }), self.timeout_ms)?.and_then(|reply| match reply
            .at("/dmp")
            .as_str()
        {
            Some("observation" | "unsupported") if reply.at("/id") != vector.at("/id") => {
                Err(format!("the adapter answered for {}", reply.at("/id")))
            }
            Some("observation") => compare::malformed(&reply)
                .map_or(Ok(reply), |list| Err(format!("the observation's {list} is missing or malformed"))),
            Some("unsupported") if reply.at("/reason").is_string() => Ok(reply),
            Some("unsupported") => Err("the adapter gave no reason for unsupported".into()),
            _ => Err("the adapter's line is neither an observation nor unsupported".into()),
        });
        self.pipe.take_if(|_| reply.is_err());
        Ok(reply)
    }

    fn restart(&mut self) -> Result<()> {
        if self.restarts == MOST_RESTARTS {
            self.given_up = Some(format!("the adapter was restarted {MOST_RESTARTS} times"));
            return Ok(());
        }
        self.restarts += 1;
        let (pipe, hello) = Pipe::start(self.world, self.command)?;
        match hello.and_then(|line| Hello::parse(&line)) {
            Ok(_) => self.pipe = Some(pipe),
            Err(problem) => self.given_up = Some(format!("the adapter could not be restarted: {problem}")),
        }
        Ok(())
    }
}
