//! Claude Code, read from its `stream-json` output.

mod restraints;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::model::{self, Observed};
use super::pool::Channel;
use super::{Agent, Call, Packet, Reply, Runtime, checks, turn_text, words};
use crate::api::{ModelBasis, RuntimeCheck, SourceRecord, Usage};
use crate::base::json::Lookup;
use crate::base::paths;
use crate::base::refusal::Result;

pub const RUNTIME: Runtime = Runtime {
    transport: "claude-code",
    adapter: "claude-code",
    program: "claude",
    settings: &["command_name", "effort"],
    agent: Some(Agent {
        name: "claude",
        tested_version: "2.1.358",
        also_tested: &[],
        check: |call| Box::pin(check(call)),
        install: "npm install -g @anthropic-ai/claude-code",
        evidence: (ModelBasis::Served, "its event stream"),
        credentials: &[
            "ANTHROPIC_API_KEY",
            "ANTHROPIC_AUTH_TOKEN",
            "ANTHROPIC_BASE_URL",
            "CLAUDE_CODE_OAUTH_TOKEN",
            "CLAUDE_CODE_USE_BEDROCK",
            "CLAUDE_CODE_USE_FOUNDRY",
            "CLAUDE_CODE_USE_VERTEX",
        ],
        // `opus`, `sonnet[1m]` and the like carry no version.
        is_alias: |name| model::without_options(name).chars().all(|c| c.is_ascii_alphabetic()),
        expands_mentions: false,
        obeys_its_directory: false,
        reads_its_sessions: false,
        own_sandbox: None,
        needs: restraints::NEEDS,
        works_silently: false,
        unknown_session: "(?i)no conversation found",
        inherits: None,
    }),
    plan,
    run: |call| Box::pin(run(call)),
    clean_up: None,
};

/// The name on a message that the CLI made up itself, for an error or a local command.
const SYNTHETIC: &str = "<synthetic>";

async fn check(call: &Call<'_>) -> Result<Vec<RuntimeCheck>> {
    let keys = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"];
    if let Some(login) = checks::login_by_variable(call, &keys) {
        return Ok(vec![login]);
    }
    // A cloud, a gateway or a key helper has logins of its own.
    if restraints::key_helper(call).is_some()
        || !call.credential_variables()?.is_empty()
        || !checks::is_product(call, "(Claude Code)").await?
    {
        return Ok(vec![checks::unknown_login()]);
    }
    let (_, output) = checks::ask(call, &["auth", "status"]).await?.unwrap_or_default();
    let status: Value = serde_json::from_str(&output).unwrap_or_default();
    Ok(vec![match status.at("/loggedIn").as_bool() {
        Some(true) => RuntimeCheck::passed("login", "it is logged in"),
        Some(false) => RuntimeCheck::failed("login", "it is not logged in", "Log in with: claude auth login"),
        None => checks::unknown_login(),
    }])
}

fn plan(call: &Call<'_>) -> Result<Packet> {
    let mut argv = words([&call.program()?, "-p", "--output-format", "stream-json", "--verbose"]);
    argv.extend(restraints::permissions(call));
    argv.push("--strict-mcp-config".into());
    argv.extend(restraints::setting_sources(call));
    let budget = call.budget_micro_usd.map(|micro| format!("{}.{:06}", micro / 1_000_000, micro % 1_000_000));
    let options = [
        ("--model", call.model.map(String::from)),
        ("--effort", call.settings.text("effort")?),
        ("--max-budget-usd", budget),
        ("--resume", call.resume().map(String::from)),
    ];
    argv.extend(options.into_iter().filter_map(|(flag, value)| Some([flag.into(), value?])).flatten());
    argv.extend(call.session.into_iter().flat_map(|session| session.extra_args.clone()));
    Ok(Packet {
        argv,
        env: call.configured_env()?,
        description: "Claude Code, with reading tools only",
        ..Packet::default()
    })
}

#[derive(Default)]
struct Events {
    init: Value,
    answered: Vec<String>,
    last_is_synthetic: bool,
    /// Work in the background can start the model again after a result.
    ends_with_result: bool,
    result: Value,
    /// The text of the model's latest message, which comes in an event for each block.
    latest: String,
    /// The parts of the answer before it was cut off at the token limit. The result holds only the last part.
    earlier_parts: String,
    /// What each message has used, by its id.
    so_far: BTreeMap<String, Usage>,
}

impl Events {
    /// Follows the answer through its continuations, and reports what the model does meanwhile.
    fn watch(&mut self, call: &Call<'_>, event: &Value) {
        let message = event.at("/message");
        let blocks = event.list_at("/message/content");
        let text = String::from_iter(blocks.iter().filter_map(|block| block.at("/text").as_str()));
        match event.text_at("/type").filter(|_| event.at("/parent_tool_use_id").is_null()) {
            Some("assistant") if message.text_at("/model") != Some(SYNTHETIC) => {
                self.latest += &text;
                for block in blocks {
                    call.uses_tool(block.at("/input"));
                }
                let counts = ["/input_tokens", "/cache_read_input_tokens", "/cache_creation_input_tokens"];
                let input =
                    counts.iter().filter_map(|kind| message.at("/usage").count_at(kind)).reduce(u64::saturating_add);
                let used = Usage::new(input, message.count_at("/usage/output_tokens"), None);
                self.so_far.insert(message.text_at("/id").unwrap_or_default().into(), used);
                call.has_used(self.so_far.values().copied().fold(Usage::default(), Usage::plus));
            }
            Some("user") if event.at("/isSynthetic") == true && message.to_string().contains("token limit") => {
                self.earlier_parts += &std::mem::take(&mut self.latest);
            }
            // What comes before a tool's result was no part of the answer.
            Some("user") => (self.latest, self.earlier_parts) = Default::default(),
            _ => {}
        }
    }

    fn read(&mut self, event: Value) {
        if let Some(kind @ ("result" | "assistant" | "user")) = event.text_at("/type") {
            self.ends_with_result = kind == "result";
        }
        match (event.text_at("/type"), event.text_at("/subtype")) {
            (Some("system"), Some("init")) => self.init = event,
            (Some("result"), _) => self.result = event,
            (Some("assistant"), _) if event.at("/parent_tool_use_id").is_null() && event.at("/isSidechain") != true => {
                let name = event.text_at("/message/model");
                self.last_is_synthetic = name == Some(SYNTHETIC);
                if let Some(name) = name.filter(|name| *name != SYNTHETIC) {
                    self.answered.retain(|earlier| earlier != name);
                    self.answered.push(name.into());
                }
            }
            _ => {}
        }
    }

    /// Side models are paid for too, so this sums over all of them.
    fn usage(&self, table: &str, cost: Option<f64>) -> Usage {
        let by_model = self.result.at(table).as_object().filter(|models| !models.is_empty());
        let count = |camel: &str, snake: &str| match by_model {
            Some(models) => {
                Some(models.values().filter_map(|usage| usage.count_at(camel)).fold(0, u64::saturating_add))
            }
            None => self.result.at("/usage").count_at(snake),
        };
        let cached = [
            count("/cacheReadInputTokens", "/cache_read_input_tokens"),
            count("/cacheCreationInputTokens", "/cache_creation_input_tokens"),
        ];
        let input = count("/inputTokens", "/input_tokens")
            .map(|fresh| cached.into_iter().flatten().fold(fresh, u64::saturating_add));
        Usage::new(input, count("/outputTokens", "/output_tokens"), cost)
    }

    fn turn_usage(&self, call: &Call<'_>) -> Usage {
        const OWN: &str = "/model_usage_since_last_result";
        let own = self
            .result
            .at(OWN)
            .as_object()
            .map(|models| self.usage(OWN, models.values().map(|usage| usage.at("/costUSD").as_f64()).sum()));
        let mut usage = call.own_share(self.usage("/modelUsage", self.result.at("/total_cost_usd").as_f64()), own);
        // Unlike the table and the cost, `usage` never adds up across turns.
        if let (None, Some(_), Some(_)) = (own, call.resume(), self.result.count_at("/usage/input_tokens")) {
            usage = Usage { cost_micro_usd: usage.cost_micro_usd, ..self.usage(OWN, None) };
        }
        usage
    }

    fn answer(&self) -> String {
        if self.earlier_parts.is_empty() {
            self.result.at("/result").as_str().unwrap_or_default().into()
        } else {
            format!("{}{}", self.earlier_parts, self.latest)
        }
    }

    /// An API failure still says `subtype: success`, so each sign of one is checked.
    fn completed(&self) -> bool {
        self.result.at("/is_error") == false
            && self.result.text_at("/subtype").is_none_or(|subtype| subtype == "success")
            && self.result.text_at("/terminal_reason").is_none_or(|reason| reason == "completed")
            && self.result.text_at("/stop_reason") != Some("max_tokens")
            && self.result.count_at("/num_turns") != Some(0)
            && !self.last_is_synthetic
    }
}

async fn run(call: &Call<'_>) -> Result<Reply> {
    // Without this, `@path` in a prompt attaches that file, even from outside the copy.
    let mut forced = vec![("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1")];
    let temporary = call.variable("TMPDIR").filter(|_| call.hold.has_stand_in());
    forced.extend(temporary.as_deref().map(|folder| ("CLAUDE_CODE_TMPDIR", folder)));
    restraints::write_settings(call).await?;
    let command = call.command(&plan(call)?.argv, &forced)?;
    let mut events = Events::default();
    let finished = call.stream(&command, |channel, line| {
        if let (Channel::Stdout, Ok(event)) = (channel, serde_json::from_str(line)) {
            events.watch(call, &event);
            events.read(event);
            call.has_answered.set(events.ends_with_result);
        }
        call.saw_session(
            events.result.text_at("/session_id").filter(|_| events.completed()).or(events.init.text_at("/session_id")),
            false,
        )
    });
    let finished = finished.await?;
    call.usage.set(events.turn_usage(call));
    for denial in events.result.list_at("/permission_denials") {
        call.was_denied(denial.text_at("/tool_name").unwrap_or("a tool"), denial.at("/tool_input"));
    }
    call.saw_version(events.init.text_at("/claude_code_version"));
    let session_id = events.result.text_at("/session_id").or(events.init.text_at("/session_id"));
    let Some(session_id) = session_id.filter(|_| finished.status == Some(0) && events.completed()) else {
        let cause = ["/result", "/errors/0", "/subtype"].into_iter().find_map(|field| events.result.text_at(field));
        return Err(call.failure(&command, &finished, cause));
    };
    let requested = events.init.text_at("/model").map(|name| model::without_options(name).into());
    let mut sources = vec![finished.source()];
    let models =
        match (events.answered.is_empty() && call.resume().is_none()).then(|| transcript(call, session_id)).flatten() {
            Some((source, answered)) => {
                sources.push(source);
                Observed::served(requested, answered, "transcript")
            }
            None => Observed::served(requested, events.answered.clone(), "stdout"),
        };
    Ok(Reply {
        text: turn_text(&events.answer()),
        session_id: session_id.into(),
        provider: if events.init.at("/served_by_anthropic") == false { "custom" } else { "anthropic" }.into(),
        models,
        proof: json!({ "kind": "claude-code-stream" }),
        sources,
    })
}

/// The models that the session's file names, for a stream that names none.
fn transcript(call: &Call<'_>, session_id: &str) -> Option<(SourceRecord, Vec<String>)> {
    let projects = paths::join(&call.home("CLAUDE_CONFIG_DIR", ".claude"), "projects");
    let file = |project: String| call.record("transcript", &format!("{project}/{}.jsonl", paths::name(session_id)));
    let (source, lines) = call.children(&projects).find_map(file)?;
    let mut events = Events::default();
    for event in lines.lines().filter_map(|line| serde_json::from_str(line).ok()) {
        events.read(event);
    }
    Some((source, events.answered))
}
