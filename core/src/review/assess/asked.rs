//! What the project asks its reviewers. Whether other words are narrower cannot be told, so they must be the same.

use std::collections::BTreeMap;

use crate::api::{Obstacle, ObstacleKind, ReviewRequest, SeatOptions};
use crate::base::text;
use crate::dialogue::rules::definition::{Definition, USUAL_PURPOSE};

#[derive(Default)]
pub struct Asked {
    /// `None` stands for that of any preset.
    question: Option<String>,
    /// The questions and the purposes of the presets. With none, nothing is compared.
    usual: Vec<&'static str>,
    /// By a seat's id in lower case, or `all`.
    instructions: BTreeMap<String, String>,
}

impl Asked {
    pub fn of(review: &ReviewRequest, seats: &BTreeMap<String, SeatOptions>, usual: Vec<&'static str>) -> Self {
        let told =
            seats.iter().filter_map(|(seat, options)| Some((seat.to_lowercase(), options.instructions.clone()?)));
        Self { question: review.question.clone(), usual, instructions: told.collect() }
    }

    pub fn obstacle(&self, definition: &Definition) -> Option<Obstacle> {
        let hint = "Review it with the project's own settings: onrecord review";
        self.difference(definition)
            .filter(|_| !self.usual.is_empty())
            .map(|words| ObstacleKind::OtherQuestion.because(words).hint(hint))
    }

    fn difference(&self, definition: &Definition) -> Option<String> {
        let words = |text: Option<&String>| text.map(|text| text::one_line(text)).unwrap_or_default();
        let quoted = |text: Option<&String>| format!("{:?}", text::excerpt(&words(text), 100));
        let question = definition.question.as_ref();
        let is_usual =
            self.question.is_none() && question.is_none_or(|question| self.usual.contains(&question.as_str()));
        if !is_usual && words(question) != words(self.question.as_ref()) {
            return Some(format!("it was asked {}, which is not the project's question", quoted(question)));
        }
        for actor in &definition.actors {
            let seat = actor.actor_id.trim_end_matches("-substitute").to_lowercase();
            let wanted = self.instructions.get(&seat).or(self.instructions.get("all"));
            if words(actor.instructions.as_ref()) != words(wanted) {
                return Some(format!(
                    "{seat} was told {}, and the project tells it {}",
                    quoted(actor.instructions.as_ref()),
                    quoted(wanted)
                ));
            }
        }
        // A check is given its purpose as the record is read.
        let mut purposes = definition.schedule.iter().filter(|slot| slot.findings.is_empty()).map(|slot| &slot.purpose);
        let own = purposes.find(|purpose| *purpose != USUAL_PURPOSE && !self.usual.contains(&purpose.as_str()))?;
        Some(format!("a turn's purpose was {}, which is no preset's", quoted(Some(own))))
    }
}
