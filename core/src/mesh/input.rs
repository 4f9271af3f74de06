//! The five channel commands, and the reading of a command's JSON.

use serde_json::{Map, Value};

use crate::api::mesh::Sandbox;
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::text;
use crate::base::text::secrets::Scanner;

#[derive(Clone, Copy, PartialEq)]
pub enum Command {
    Sync,
    ReviewPlan,
    ReviewWork,
    Execute,
    ExecutePart,
}

impl Command {
    pub const ALL: [Self; 5] = [Self::Sync, Self::ReviewPlan, Self::ReviewWork, Self::Execute, Self::ExecutePart];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|command| command.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Sync => "sync",
            Self::ReviewPlan => "review-this-plan",
            Self::ReviewWork => "review-this-work",
            Self::Execute => "execute-this-plan",
            Self::ExecutePart => "execute-this-plan-part",
        }
    }

    /// Its main key first. In capitals, that names its block.
    pub fn keys(self) -> &'static [&'static str] {
        match self {
            Self::Sync => &["sync_message", "fresh_user_message", "stage_context"],
            Self::ReviewPlan => &["plan_for_review", "new_information", "fresh_user_message"],
            Self::ReviewWork => &["work_for_review", "new_information", "fresh_user_message"],
            Self::Execute => &["approved_plan", "approval_id", "fresh_user_message", "sandbox_mode"],
            Self::ExecutePart => {
                &["approved_plan_part", "approved_plan", "approval_id", "fresh_user_message", "sandbox_mode"]
            }
        }
    }

    pub fn main_key(self) -> &'static str {
        self.keys().first().unwrap_or(&"")
    }

    pub fn executes(self) -> bool {
        matches!(self, Self::Execute | Self::ExecutePart)
    }
}

pub fn example(command: &str) -> String {
    match (command, Command::named(command)) {
        (_, Some(command)) => format!(r#"{{"{}": "..."}}"#, command.main_key()),
        ("invoke", _) => r#"{"command": "sync", "input": {"sync_message": "..."}}"#.into(),
        ("configure", _) => r#"{"mams_channels": [{"name": "reviewer", "can_mutate": false}]}"#.into(),
        _ => r#"{"user_permission": "..."}"#.into(),
    }
}

pub fn invalid(key: &str, problem: &str) -> Refusal {
    Code::InvalidInput.on(key, format!("{key} {problem}"))
}

/// A JSON object with only known keys.
#[derive(Clone, Copy)]
pub struct Fields<'v>(pub &'v Map<String, Value>);

impl<'v> Fields<'v> {
    pub fn of(value: &'v Value, what: &str, keys: &[&str]) -> Result<Self> {
        let members = value.as_object().ok_or_else(|| invalid(what, "must be a JSON object"))?;
        let Some(key) = members.keys().find(|key| !keys.contains(&key.as_str())) else { return Ok(Self(members)) };
        let key = text::excerpt(key, 80);
        let hint = text::nearest(&key, keys.iter().copied())
            .map_or_else(|| format!("Its keys are {}.", keys.join(", ")), |meant| format!("Did you mean {meant}?"));
        Err(Code::InvalidInput.on(&key, format!("{what} has the unknown key {key:?}")).hint(hint))
    }

    /// Trimmed. Null counts as left out.
    pub fn text(self, key: &str) -> Result<Option<String>> {
        match self.0.get(key).unwrap_or(&Value::Null) {
            Value::Null => Ok(None),
            Value::String(text) if !text.trim().is_empty() => Ok(Some(text.trim().into())),
            _ => Err(invalid(key, "must be a string that is not blank")),
        }
    }

    pub fn required(self, key: &str) -> Result<String> {
        self.text(key)?.ok_or_else(|| invalid(key, "is required"))
    }

    /// Text that goes on a runner's command line.
    pub fn word(self, key: &str) -> Result<Option<String>> {
        self.text(key)?.map(|word| check_word(key, &word).map(|()| word)).transpose()
    }

    /// Whether it is the second of two choices. The first is the default.
    fn is_second(self, key: &str, [first, second]: [&str; 2]) -> Result<bool> {
        match self.0.get(key).map(|value| value.as_str().unwrap_or_default().trim().to_lowercase()) {
            Some(typed) if typed != first && typed != second => {
                Err(invalid(key, &format!("must be {first} or {second}")))
            }
            typed => Ok(typed.is_some_and(|typed| typed == second)),
        }
    }
}

pub fn check_word(key: &str, word: &str) -> Result<()> {
    if word.starts_with('-') || word.len() > 200 || word.contains(char::is_control) {
        Err(invalid(key, "must be one line of at most 200 bytes that does not start with a dash"))
    } else {
        Ok(())
    }
}

pub fn check_name(key: &str, name: &str) -> Result<()> {
    if name.len() > 200 || name.contains(|c: char| c.is_control() || text::is_dangerous(c)) {
        Err(invalid(key, "must be one line of at most 200 bytes"))
    } else {
        Ok(())
    }
}

pub fn check_channel(name: &str) -> Result<()> {
    check_name("mams_channel", name)?;
    Scanner::default().check_setting("mams_channel", name)
}

/// One command for one channel.
pub struct Ask {
    pub command: Command,
    pub channel: String,
    /// The value of its main key. For a whole plan it may be empty, with `plans` naming that.
    pub text: String,
    /// All the ways in which the approved plan was named: by text, by id or both.
    pub plans: Vec<String>,
    pub new_information: Option<String>,
    pub user_message: Option<String>,
    /// `plan` or `execution`.
    pub stage: &'static str,
    pub sandbox: Sandbox,
}

impl Ask {
    pub fn read(command: Command, channel: &str, input: &Value) -> Result<Self> {
        let fields = Fields::of(input, "the input", command.keys())?;
        let id = fields.text("approval_id")?;
        if id.as_ref().is_some_and(|id| number_in(id).is_none()) {
            return Err(invalid("approval_id", "must be a whole id, as review-this-plan or status gives it"));
        }
        let plans = Vec::from_iter([fields.text("approved_plan")?, id].into_iter().flatten());
        let is_later = fields.is_second("stage_context", ["plan", "execution"])?;
        let is_named = command == Command::Execute && !plans.is_empty();
        Ok(Self {
            command,
            channel: channel.into(),
            text: if is_named { String::new() } else { fields.required(command.main_key())? },
            plans,
            new_information: fields.text("new_information")?,
            user_message: fields.text("fresh_user_message")?,
            stage: if is_later || !matches!(command, Command::Sync | Command::ReviewPlan) {
                "execution"
            } else {
                "plan"
            },
            sandbox: match fields.is_second("sandbox_mode", ["default", "full-access"])? {
                true => Sandbox::DangerFullAccess,
                false if command.executes() => Sandbox::WorkspaceWrite,
                false => Sandbox::ReadOnly,
            },
        })
    }
}

/// The log entry that an approval's id names.
pub fn number_in(id: &str) -> Option<u64> {
    let (number, digest) = id.strip_prefix("approval-")?.split_once('-')?;
    number.parse().ok().filter(|_| digest.chars().all(|c| c.is_ascii_alphanumeric()))
}
