//! The table in docs/what-blocks.md, made from the rule book itself.

use super::effect::{Gate, effect};
use super::policy::Policy;
use crate::api::{ObstacleEffect, ObstacleKind, Severity};
use crate::base::json::Lookup;

/// What each obstacle does at each gate, under the default policy, as Markdown.
pub fn what_blocks() -> String {
    let schema = schemars::schema_for!(ObstacleKind).to_value();
    let policy = Policy::default();
    let mut table = "| Obstacle | Meaning | A review | The plan hook | `verify` |\n|---|---|---|---|---|\n".to_owned();
    for choice in schema.list_at("/oneOf") {
        let Ok(kind) = serde_json::from_value(choice.at("/const").clone()) else { continue };
        let cell = |gate| {
            let word = |severity| match effect(kind, Some(severity), gate) {
                ObstacleEffect::Blocks => "**blocks**",
                ObstacleEffect::Doubts => "doubts",
                ObstacleEffect::Notes => "",
            };
            let [grave, minor] = [Severity::Major, Severity::Minor].map(word);
            if grave == minor { grave.into() } else { format!("{grave}, unless minor") }
        };
        let cells = [Gate::Reviewers, Gate::PlanHook, Gate::Merge(&policy)].map(cell).join(" | ");
        let name = choice.text_at("/const").unwrap_or_default();
        table += &format!("| `{name}` | {} | {cells} |\n", choice.text_at("/description").unwrap_or_default());
    }
    table
}
