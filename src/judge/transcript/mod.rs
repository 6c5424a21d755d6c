//! Judging a cram test: what the shell printed becomes a transcript, which must be the test itself.

mod line;
#[cfg(test)]
mod tests;

use std::io;

use memchr::memmem;

use super::exact;
use crate::model::{Line, Marker, Outcome, Reason, Transcript};
use crate::util::blob::Blob;
use crate::util::text::shortened;
use line::Printed;

/// One command, with all that follows it up to the next.
#[derive(Default)]
struct Block<'a> {
    command: Vec<&'a [u8]>,
    expected: Vec<&'a [u8]>,
    prose: Vec<&'a [u8]>,
}

/// The first block is what comes before any command.
fn blocks(transcript: &Transcript) -> Vec<Block<'_>> {
    let mut blocks = vec![Block::default()];
    for (line, kind) in transcript.lines() {
        blocks.extend(matches!(kind, Line::Command(_)).then(Block::default));
        let block = blocks.last_mut().expect("there is a first");
        match kind {
            Line::Command(_) | Line::Continuation(_) => block.command.push(line),
            Line::Output(text) => block.expected.push(text),
            Line::Prose => block.prose.push(line),
        }
    }
    blocks
}

/// What each block printed, with its status. The last has none if the shell ended in it.
fn split<'a>(mut output: &'a [u8], separator: &str) -> Vec<(&'a [u8], Option<u8>)> {
    let mut parts = Vec::new();
    while let Some(at) = memmem::find(output, format!("{separator} {} ", parts.len()).as_bytes()) {
        let mut lines = output[at..].splitn(2, |byte| *byte == b'\n');
        let status = lines.next().and_then(|line| line.rsplit(|byte| *byte == b' ').next());
        let Some(status) = status.and_then(|digits| str::from_utf8(digits).ok()?.parse().ok()) else { break };
        parts.push((&output[..at], Some(status)));
        output = lines.next().unwrap_or_default();
    }
    parts.push((output, None));
    parts
}

pub struct Replay {
    /// The test as it would be if it expected what was printed. Patterns that still match are kept.
    pub text: Vec<u8>,
    /// The shell ended before it came to the last command.
    is_cut_short: bool,
    /// Why it must not be blessed.
    pub obstacle: Option<String>,
}

/// `temporary` is the folder that a transcript calls `$TMPDIR`.
pub fn replay(transcript: &Transcript, output: &[u8], temporary: &str) -> Replay {
    let (mut blocks, parts) = (blocks(transcript), split(output, &transcript.separator()));
    let is_cut_short = parts.len() < blocks.len();
    // It takes whatever the shell prints as it exits.
    blocks.push(Block::default());
    let (mut text, indent) = (Vec::new(), b" ".repeat(transcript.indent));
    for (block, (output, status)) in blocks.iter().zip(&parts) {
        // As for cram, a carriage return by itself ends a line.
        let lines = output.chunk_by(|byte, next| !matches!((byte, next), (b'\n', _) | (b'\r', ..=9 | 11..)));
        let mut printed: Vec<_> = lines.map(|line| Printed::new(line, temporary)).collect();
        printed.extend(status.filter(|status| *status != 0).map(|it| Printed::new(format!("[{it}]\n").as_bytes(), "")));
        let stated = keeping_matches(&block.expected, &printed).into_iter().map(|line| [&indent[..], &line].concat());
        let [command, prose] = [&block.command, &block.prose].map(|lines| lines.iter().map(|line| line.to_vec()));
        command.chain(stated).chain(prose).for_each(|line| text.extend(line.iter().chain(b"\n")));
    }
    let is_new_fault = |(block, (_, status)): (&Block, &(_, Option<u8>))| {
        let status = status.filter(|status| (126..160).contains(status))?;
        let is_expected = block.expected.last() == Some(&format!("[{status}]").as_bytes());
        (!is_expected)
            .then(|| format!("a command exited with status {status}, as after a crash or for a missing program"))
    };
    let obstacle = is_cut_short.then(|| "the shell ended before the last command".into());
    Replay { text, is_cut_short, obstacle: obstacle.or_else(|| blocks.iter().zip(&parts).find_map(is_new_fault)) }
}

/// Each printed line as a transcript states it, or as the expected line that it matches. The lines keep their order.
fn keeping_matches(expected: &[&[u8]], printed: &[Printed]) -> Vec<Vec<u8>> {
    /// How far on to look after a difference, which keeps the time linear.
    const AHEAD: usize = 8;
    let patterns: Vec<_> = expected.iter().map(|text| line::Expected::new(text)).collect();
    let mut next = 0;
    let stated = |line: &Printed| match (next..patterns.len().min(next + AHEAD)).find(|at| patterns[*at].admits(line)) {
        Some(at) => {
            next = at + 1;
            expected[at].to_vec()
        }
        None => line.stated(),
    };
    printed.iter().map(stated).collect()
}

pub fn verdict(transcript: &Transcript, replay: &Replay) -> io::Result<Outcome> {
    let [expected, actual] = [&transcript.text.0, &replay.text].map(|text| Blob::Held(text.to_vec()));
    let Some(at) = exact::first_difference(&expected, &actual)? else { return Ok(Outcome::new(Marker::Pass)) };
    let before = || transcript.lines().take(at.line as usize - 1).zip(1..);
    let command =
        before().filter_map(|((_, kind), line)| if let Line::Command(text) = kind { Some((text, line)) } else { None });
    let command =
        command.last().map_or("the shell".into(), |(text, line)| format!("`{}` on line {line}", shortened(text)));
    let replayed = Transcript { text: replay.text.clone().into(), indent: transcript.indent };
    let [wanted, got] = [transcript, &replayed].map(|side| match side.lines().nth(at.line as usize - 1) {
        Some((_, Line::Output(text))) => Some(text),
        _ => None,
    });
    let status = |text: &[u8]| str::from_utf8(text.strip_prefix(b"[")?.strip_suffix(b"]")?).ok()?.parse::<u8>().ok();
    let what = match (wanted.map(|it| (it, status(it))), got.map(|it| (it, status(it)))) {
        (None | Some((_, Some(_))), Some((_, Some(got)))) => {
            format!("{command} exited with status {got}, but the test expects {}", wanted.and_then(status).unwrap_or(0))
        }
        (Some((_, Some(wanted))), None) => format!("{command} exited with status 0, but the test expects {wanted}"),
        (Some((wanted, _)), Some((got, None))) => {
            format!("{command} printed `{}`, but the test expects `{}`", shortened(got), shortened(wanted))
        }
        (Some((wanted, _)), _) => format!("{command} did not print `{}`", shortened(wanted)),
        (None, Some((got, _))) => format!("{command} printed `{}`, which the test does not expect", shortened(got)),
        (None, None) if replay.is_cut_short => format!("the shell ended at {command}, before the commands after it"),
        (None, None) => format!("line {} is not indented, but stands among a command's output", at.line),
    };
    let help = wanted.and_then(|text| line::Expected::new(text).trouble());
    let (expected, actual) = exact::excerpts(&expected, &actual, Some(at))?;
    Ok(Outcome { expected, actual, first_difference: Some(at), ..Reason::Mismatch { what, help }.into() })
}
