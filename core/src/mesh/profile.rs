//! A channel's standing instructions, and the reminder that they make.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::input::Fields;
use crate::base::refusal::Result;

pub const TEXTS: [&str; 4] = ["description", "focus", "baseline", "extra_context"];
const TITLES: [&str; 4] = ["Description", "Focus", "Baseline", "Extra Context"];
const PARTS: [&str; 3] = ["public", "plan_stage", "execution_stage"];

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Profile {
    pub public: Texts,
    plan_stage: Texts,
    execution_stage: Texts,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Texts {
    pub description: Option<String>,
    focus: Option<String>,
    baseline: Option<String>,
    extra_context: Option<String>,
}

impl Texts {
    fn each(&self) -> [Option<&str>; 4] {
        [&self.description, &self.focus, &self.baseline, &self.extra_context]
            .map(|text| text.as_deref().map(str::trim).filter(|text| !text.is_empty()))
    }

    fn patch(&mut self, part: &str, patch: &Value) -> Result<()> {
        let fields = Fields::of(patch, &format!("prompt_profile.{part}"), &TEXTS)?;
        let slots = [&mut self.description, &mut self.focus, &mut self.baseline, &mut self.extra_context];
        for (key, slot) in TEXTS.into_iter().zip(slots).filter(|(key, _)| fields.0.contains_key(*key)) {
            *slot = fields.text(key)?;
        }
        Ok(())
    }
}

impl Profile {
    pub fn patch(&mut self, patch: &Value) -> Result<()> {
        let fields = Fields::of(patch, "prompt_profile", &PARTS)?;
        let mut parts = PARTS.into_iter().zip([&mut self.public, &mut self.plan_stage, &mut self.execution_stage]);
        parts.try_for_each(|(part, texts)| fields.0.get(part).map_or(Ok(()), |patch| texts.patch(part, patch)))
    }

    /// With no stage, only what holds in all of them.
    pub fn reminder(&self, stage: Option<&str>, can_mutate: bool) -> String {
        let staged = stage.map(|stage| if stage == "plan" { &self.plan_stage } else { &self.execution_stage });
        let pairs = self.public.each().into_iter().zip(staged.map(Texts::each).unwrap_or_default());
        let mut text = "## Configured Channel Reminder\n\n".to_owned();
        for (title, (public, staged)) in TITLES.into_iter().zip(pairs).filter(|(_, pair)| *pair != (None, None)) {
            let body = Vec::from_iter(public.into_iter().chain(staged)).join("\n\n");
            text += &format!("### Configured Channel {title}\n\n{body}\n\n");
        }
        let permission = if can_mutate {
            "can_mutate: true. You may change the workspace, but only in a turn that executes an approved plan."
        } else {
            "can_mutate: false. You may never change the workspace."
        };
        text + "### Configured Channel Mutation Permission\n\n" + permission
    }
}
