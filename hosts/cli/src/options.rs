//! The arguments that several commands share.

use clap::{Args, ValueEnum};
use onrecord::api::{self, Limits};

#[derive(Args)]
pub struct Target {
    /// A review, a branch or a dialogue; to read, also a record file [default: this branch's newest review]
    #[arg(value_name = "REVIEW", default_value = "", hide_default_value = true)]
    pub dialogue: String,
}

#[derive(Args)]
pub struct Chosen {
    /// A review or a branch [default: this branch's newest review], and then the findings, as in F1
    #[arg(value_name = "[REVIEW] ID")]
    words: Vec<String>,
}

impl Chosen {
    /// The review and the ids. `F1` is an id, and so is a bare number that stands alone.
    pub fn split(mut self) -> (String, Vec<String>) {
        let is_alone = self.words.len() == 1;
        let is_id = |word: &str| {
            let digits = word.strip_prefix(['F', 'f']).or(is_alone.then_some(word));
            digits.is_some_and(|digits| digits.parse::<u32>().is_ok())
        };
        let names_review = self.words.first().is_some_and(|first| !first.split([',', ' ']).next().is_some_and(is_id));
        (if names_review { self.words.remove(0) } else { String::new() }, self.words)
    }
}

#[derive(Args)]
pub struct Secrets {
    /// Let a false alarm of the credential scan through
    #[arg(long, value_name = "FINGERPRINT", value_delimiter = ',')]
    pub allow_secret: Vec<String>,
}

#[derive(Args)]
pub struct Budget {
    /// Launch nothing more once this many tokens are used in all
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..), help_heading = "Limits")]
    max_tokens: Option<u64>,
    /// Launch nothing more once the reported cost reaches this
    #[arg(long, visible_alias = "max-cost", value_name = "USD", value_parser = dollars, help_heading = "Limits")]
    max_cost_usd: Option<f64>,
    /// Stop once agents have run for this long in all
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..), help_heading = "Limits")]
    max_seconds: Option<u64>,
}

impl Budget {
    pub fn limits(&self) -> Limits {
        Limits::default().max_tokens(self.max_tokens).max_cost_usd(self.max_cost_usd).max_seconds(self.max_seconds)
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum FailOn {
    /// A reviewer asks for changes, or a critical finding is open
    Changes,
    /// Anything but every reviewer's approval
    Inconclusive,
}

impl From<FailOn> for api::FailOn {
    fn from(outcome: FailOn) -> Self {
        match outcome {
            FailOn::Changes => Self::Changes,
            FailOn::Inconclusive => Self::Inconclusive,
        }
    }
}

pub fn for_seat(typed: &str) -> Result<(String, String), String> {
    typed
        .split_once('=')
        .map(|(seat, value)| (seat.trim().into(), value.into()))
        .ok_or_else(|| "name the seat first, as in claude=...".into())
}

pub fn for_any_seat(typed: &str) -> Result<(String, String), String> {
    for_seat(typed).or_else(|_| Ok(("all".into(), typed.into())))
}

fn dollars(typed: &str) -> Result<f64, &'static str> {
    typed
        .trim_start_matches('$')
        .parse()
        .ok()
        .filter(|amount: &f64| amount.is_finite() && *amount > 0.0)
        .ok_or("it must be a number above zero")
}
