//! What a channel's config and a call's flags ask of the runner, less all that could widen a turn.

use serde_json::{Map, Value};

use super::call::Mesh;
use super::config::Channel;
use super::input;
use crate::agents::Agent;
use crate::api::mesh::Sandbox;
use crate::base::refusal::Result;
use crate::base::{json, text};
use crate::turn::seat;

/// Claude Code's flags that take one value and can widen nothing.
const HARMLESS_FLAGS: [&str; 4] = ["--max-turns", "--max-budget-usd", "--append-system-prompt", "--name"];

impl Mesh<'_> {
    /// The model, and the runtime's settings. `model` and `effort` come before the channel's own.
    pub fn settings(
        &self,
        channel: &Channel,
        agent: &Agent,
        [model, effort]: [Option<&str>; 2],
    ) -> Result<(Option<String>, Map<String, Value>)> {
        let resolve = |given: Option<&str>, own: &Option<String>, variable: &str| {
            let inherited = || self.world.variable(variable).filter(|word| !word.trim().is_empty());
            let word = given.map(String::from).or(own.clone()).or_else(inherited);
            word.map(|word| input::check_word(variable, word.trim()).map(|()| word.trim().to_owned())).transpose()
        };
        let [model_variable, effort_variable] = agent.inherits.unwrap_or_default();
        let program = self.world.variable(&format!("{}_BIN", agent.name.to_uppercase()));
        let effort = resolve(effort, &channel.reasoning_effort, effort_variable)?;
        let mut settings = seat::settings(Some(self.timeout_s()), &channel.drop_env);
        settings.extend(program.map(|program| ("command_name".into(), program.into())));
        settings.extend(effort.map(|effort| ("effort".into(), effort.into())));
        // A second process for each turn would double the mesh's overhead. OpenCode's flags depend on its version.
        settings.insert("probe_version".into(), (agent.name == "opencode").into());
        Ok((resolve(model, &channel.model, model_variable)?, settings))
    }

    /// As much of `runner_config` as cannot widen this turn's sandbox.
    pub fn allowed_options(&self, channel: &Channel, sandbox: Sandbox) -> Result<(Option<String>, Vec<String>)> {
        let (mode, words) = channel.runner_options()?;
        if sandbox == Sandbox::DangerFullAccess || channel.runner != "claude-code" {
            return Ok((mode, words));
        }
        let mut kept = Vec::new();
        let mut dropped = Vec::new();
        let mut words = words.into_iter().peekable();
        while let Some(word) = words.next() {
            match word.split_once('=').map_or(&*word, |(flag, _)| flag) {
                flag if HARMLESS_FLAGS.contains(&flag) && flag != word => kept.push(word),
                flag if HARMLESS_FLAGS.contains(&flag) && words.peek().is_some() => {
                    kept.extend([word].into_iter().chain(words.next()))
                }
                flag @ ("--disallowedTools" | "--disallowed-tools") if flag != word => kept.push(word),
                "--disallowedTools" | "--disallowed-tools"
                    if words.peek().is_some_and(|tool| !tool.starts_with('-')) =>
                {
                    kept.push(word);
                    kept.extend(std::iter::from_fn(|| words.next_if(|tool| !tool.starts_with('-'))));
                }
                _ => dropped.push(word),
            }
        }
        let is_narrow = |mode: &String| {
            sandbox == Sandbox::WorkspaceWrite && ["acceptEdits", "default", "dontAsk", "plan"].contains(&&**mode)
        };
        dropped.extend(mode.iter().filter(|mode| !is_narrow(mode)).map(|mode| format!("permission_mode {mode}")));
        if !dropped.is_empty() {
            let name = &channel.name;
            let dropped = text::excerpt(&dropped.join(" "), 200);
            self.warn(format!(
                "{name}'s runner_config could widen a {} turn, so this was left out: {dropped}",
                json::name(&sandbox)
            ));
        }
        Ok((mode.filter(is_narrow), kept))
    }
}
