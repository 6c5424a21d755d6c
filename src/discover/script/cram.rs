//! A cram test: a transcript of a shell's commands and what they print.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::{LineProblem, Read, judged_by};
use crate::model::{Commands, Line, Transcript};
use crate::util::text::{self, with_unix_line_ends, without_bom};

pub fn read(path: &Path, source: &[u8], indent: usize) -> Result<Read, LineProblem> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[-+.\w][-+.\w/]*").unwrap());
    let mut text = with_unix_line_ends(without_bom(source));
    text.extend(text.last().filter(|last| **last != b'\n').map(|_| b'\n'));
    let transcript = Transcript { text: text.into(), indent };
    let lines = || transcript.lines().zip(1..);
    let line_count = lines().count();
    let Some((_, first)) = lines().find(|((_, kind), _)| matches!(kind, Line::Command(_))) else {
        // cram would pass it, though nothing has run.
        let is_like_a_command = |line| String::from_utf8_lossy(line).split_whitespace().next() == Some("$");
        return match text::lines(source).position(is_like_a_command) {
            Some(_) if line_count == 1 && text::lines(source).count() > 1 => {
                Err(LineProblem::new(1, "its lines end in CR alone", "save the file with LF or CRLF line endings"))
            }
            Some(at) => Err(LineProblem::new(
                at + 1,
                format!("it has no command that is indented by {indent} spaces"),
                "start each with that many plain spaces and `$ `, or set the target's `indent`",
            )),
            None => Ok(Read::Skipped(1, "it has no commands".into())),
        };
    };
    let text = String::from_utf8_lossy(&transcript.commands().collect::<Vec<_>>().join(&b'\n')).replace("\\\n", " ");
    // A command may give a file's path from `$TESTDIR`, or change to that folder first.
    let has_folder = text.contains("TESTDIR");
    let named = |parts: &[&str]| {
        let names = parts.iter().filter(|_| has_folder).flat_map(|part| NAME.find_iter(part));
        let names: BTreeSet<_> = names.map(|name| name.as_str()).collect();
        names.iter().map(|name| path.with_file_name(name.trim_start_matches("TESTDIR/"))).collect()
    };
    let mut test = judged_by(Commands::Cram(transcript), path, named(&[&text]), &text, named)?;
    // The whole transcript is the expected output.
    test.expected_lines = (1..=line_count).collect();
    Ok(Read::Test(first, test))
}

/// All that is indented. A later command may give an answer away, as `test "$x" = 42` does.
pub fn answers(source: &[u8], indent: usize) -> Vec<Range<usize>> {
    let transcript = Transcript { text: without_bom(source).to_vec().into(), indent };
    let (mut start, mut cuts) = (source.len() - transcript.text.0.len(), Vec::new());
    for (line, kind) in transcript.lines() {
        cuts.extend((kind != Line::Prose).then_some(start..start + line.len()));
        start += line.len() + 1;
    }
    cuts
}
