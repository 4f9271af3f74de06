//! `guard watch`: each line is answered as soon as it has come, and those that come together share a commit.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::mpsc::{self, Receiver};

use onrecord::api::guard::WatchRequest;
use onrecord::{Code, Onrecord, Refusal};

use super::arguments::Watch;
use crate::exit::Exit;
use crate::terminal;

/// Each call is one commit, so a long backlog goes in few.
const MOST_LINES: usize = 10_000;
const MOST_BYTES: usize = 4 << 20;
const LONGEST_LINE: u64 = 16 << 20;
const MEMORY: &str = ":memory:watch";

pub fn run(onrecord: &Onrecord, options: Watch, store: Option<String>) -> Result<Exit, Refusal> {
    let store = if options.memory { Some(MEMORY.into()) } else { store };
    let mut opening = WatchRequest::default().file(options.file).protocol(options.protocol).system(options.system);
    opening.store = store;
    let opened = match onrecord.call(&opening) {
        Err(refusal) if refusal.is(Code::NoRepository) => {
            terminal::complain("note: outside a repository nothing is kept; to keep a log, add --store FILE\n");
            opening.store = Some(MEMORY.into());
            onrecord.call(&opening)?
        }
        opened => opened?,
    };
    // From here on the stored protocol counts, whatever becomes of its file.
    let mut request = WatchRequest::default().system(opened.system).store(opening.store);
    let unreadable = |error: io::Error| Code::Io.refuse(format!("cannot read stdin: {error}"));
    let input = read_ahead();
    let mut is_clean = true;
    loop {
        let (lines, failure) = ready_lines(&input);
        request.lines = lines;
        if request.lines.is_empty() {
            return failure.map_or(Ok(Exit::refused_unless(is_clean)), |error| Err(unreadable(error)));
        }
        let judged = onrecord.call(&request)?;
        is_clean &= judged.ok;
        if !terminal::print(&judged.judgements.iter().map(terminal::json_line).collect::<String>()) {
            return Ok(Exit::Refused);
        }
        failure.map_or(Ok(()), |error| Err(unreadable(error)))?;
    }
}

/// UTF-16 comes only from a saved file, so it is read whole.
fn text(stdin: io::Stdin) -> io::Result<Box<dyn Read>> {
    if !matches!(stdin.lock().fill_buf()?, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
        return Ok(Box::new(stdin));
    }
    let text = terminal::read_stdin("UTF-16", 64).map_err(|refusal| io::Error::other(refusal.message))?;
    Ok(Box::new(io::Cursor::new(text)))
}

/// Waits for one line, and takes those that are there with it. None means that the input has ended.
fn ready_lines(input: &Receiver<io::Result<Vec<String>>>) -> (Vec<String>, Option<io::Error>) {
    let mut lines = Vec::new();
    let mut bytes = 0;
    for more in input.recv().into_iter().chain(input.try_iter()) {
        let more = match more {
            Ok(more) => more,
            // The lines before it are judged first.
            Err(error) => return (lines, Some(error)),
        };
        bytes += more.iter().map(String::len).sum::<usize>();
        lines.extend(more);
        if lines.len() >= MOST_LINES || bytes >= MOST_BYTES {
            break;
        }
    }
    (lines, None)
}

/// A pipe holds little, so it is read while a call is under way.
fn read_ahead() -> Receiver<io::Result<Vec<String>>> {
    let (sender, receiver) = mpsc::sync_channel(16);
    std::thread::spawn(move || {
        let read = || {
            let mut input = BufReader::with_capacity(1 << 20, text(io::stdin())?);
            loop {
                let lines = buffered_lines(&mut input)?;
                if lines.is_empty() || sender.send(Ok(lines)).is_err() {
                    return Ok(());
                }
            }
        };
        read().or_else(|error| sender.send(Err(error)))
    });
    receiver
}

fn buffered_lines(input: &mut BufReader<impl Read>) -> io::Result<Vec<String>> {
    let mut lines = Vec::new();
    while lines.is_empty() || (lines.len() < MOST_LINES && input.buffer().contains(&b'\n')) {
        let mut line = Vec::new();
        match input.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)? as u64 {
            0 => break,
            LONGEST_LINE if !line.ends_with(b"\n") => {
                return Err(io::Error::other("a line is over the limit of 16 MiB"));
            }
            _ => {}
        }
        // What is not UTF-8 is cut short at the fault, so that it is blocked and never passed on altered.
        lines.push(String::from_utf8(line).unwrap_or_else(|error| {
            let valid = error.as_bytes().get(..error.utf8_error().valid_up_to()).unwrap_or_default();
            format!("{}\u{fffd}", String::from_utf8_lossy(valid))
        }));
    }
    Ok(lines)
}
