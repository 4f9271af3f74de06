//! Asks the person at the terminal.

use onrecord::{Code, Refusal};

use crate::terminal;

pub fn ask(prompt: &str) -> Result<String, Refusal> {
    terminal::complain(&terminal::harmless(prompt));
    let mut line = String::new();
    match std::io::stdin().read_line(&mut line) {
        Ok(1..) => Ok(line.trim().into()),
        _ => Err(Code::Cancelled.refuse("nothing was decided")),
    }
}

/// There is no default, so that Enter alone never decides.
pub fn choose(choices: &[String]) -> Result<String, Refusal> {
    let listed: Vec<_> = (1..).zip(choices).map(|(number, choice)| format!("{number} {choice}")).collect();
    loop {
        let typed = ask(&format!("Your decision ({}): ", listed.join(", ")))?;
        let named = choices
            .iter()
            .find(|choice| **choice == typed)
            .or(choices.iter().find(|choice| choice.eq_ignore_ascii_case(&typed)));
        if let Some(choice) = named.or_else(|| choices.get(typed.parse::<usize>().ok()?.checked_sub(1)?)) {
            return Ok(choice.clone());
        }
    }
}
