//! Writes to stdout and stderr. Text from an agent gets here with no power over a terminal.

use std::io::{self, IsTerminal, Read, Write};

pub use onrecord::api::display::harmless;
use onrecord::api::display::{decode, is_dangerous};
use onrecord::{Code, Refusal};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde::Serialize;

/// Pretty JSON. With `escaped`, also without the characters that JSON allows and a terminal obeys.
pub fn json(value: &impl Serialize, escaped: bool) -> String {
    let text = serde_json::to_string_pretty(value).unwrap_or_default() + "\n";
    if escaped { escape(text) } else { text }
}

pub fn json_line(value: &impl Serialize) -> String {
    escape(serde_json::to_string(value).unwrap_or_default() + "\n")
}

fn escape(text: String) -> String {
    // JSON escapes every ASCII control but DEL, and this test is far quicker than one for each character.
    let is_plain = |line: &str| line.is_ascii() && !line.contains('\x7f');
    if text.split('\n').all(|line| is_plain(line) || !line.contains(is_dangerous)) {
        return text;
    }
    text.chars().map(|c| if is_dangerous(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() }).collect()
}

/// Whether the command would go away with its terminal. Under `nohup` neither stream is one.
pub fn is_attached() -> bool {
    io::stdout().is_terminal() || io::stderr().is_terminal()
}

/// False if the output was lost. A reader that has seen enough, as `head` has, is no loss.
pub fn print(text: &str) -> bool {
    let mut stdout = io::stdout().lock();
    let failure = stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
        .err()
        .filter(|error| error.kind() != io::ErrorKind::BrokenPipe);
    failure.inspect(|error| complain(&format!("error: cannot write the output: {error}\n"))).is_none()
}

pub fn complain(text: &str) {
    // There is nowhere left to say that this failed.
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Whether stdout is a pipe whose reader has gone.
pub fn is_unread() -> bool {
    let stdout = io::stdout();
    let mut watched = [PollFd::new(&stdout, PollFlags::empty())];
    poll(&mut watched, Some(&Timespec::default())).is_ok_and(|ready| ready > 0)
}

/// All of stdin, as text. It stops reading once that is over the limit, and so refuses an endless one at once.
pub fn read_stdin(what: &str, most_mib: u64) -> Result<String, Refusal> {
    let unreadable = |cause: String| Code::InvalidInput.refuse(format!("cannot read stdin: {cause}"));
    let mut bytes = Vec::new();
    let most = most_mib << 20;
    io::stdin().take(most + 1).read_to_end(&mut bytes).map_err(|error| unreadable(error.to_string()))?;
    if bytes.len() as u64 > most {
        return Err(Code::TooLarge.refuse(format!("{what} on stdin is over the limit of {most_mib} MiB")));
    }
    decode(&bytes).map(Into::into).map_err(|error| unreadable(error.to_string()))
}
