//! A cram test: a transcript of a shell's commands and what they print.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::{LineProblem, Read, judged_by};
use crate::model::{Commands, Line, Transcript};
use crate::util::text::{with_unix_line_ends, without_bom};

pub fn read(path: &Path, source: &[u8], indent: usize) -> Result<Read, LineProblem> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[-+.\w][-+.\w/]*").unwrap());
    let mut text = with_unix_line_ends(without_bom(source));
    text.extend(text.last().filter(|last| **last != b'\n').map(|_| b'\n'));
    let transcript = Transcript { text: text.into(), indent };
    let lines = || transcript.lines().zip(1..);
    let Some((_, first)) = lines().find(|((_, kind), _)| matches!(kind, Line::Command(_))) else {
        // cram would pass it, though nothing has run.
        return match lines().find(|((line, _), _)| line.trim_ascii_start().starts_with(b"$ ")) {
            Some((_, line)) => Err(LineProblem::new(
                line,
                format!("it has no command that is indented by {indent} spaces"),
                "indent its commands by that many, or set the target's `indent`",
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
    let line_count = lines().count();
    let mut test = judged_by(Commands::Cram(transcript), path, named(&[&text]), &text, named)?;
    // The whole transcript is the expected output.
    test.expected_lines = (1..=line_count).collect();
    Ok(Read::Test(first, test))
}

/// All that is indented. A later command may give an answer away, as `test "$x" = 42` does.
pub fn answers(source: &[u8], indent: usize) -> Vec<Range<usize>> {
    let (transcript, mut start, mut cuts) = (Transcript { text: source.to_vec().into(), indent }, 0, Vec::new());
    for (line, kind) in transcript.lines() {
        cuts.extend((kind != Line::Prose).then_some(start..start + line.len()));
        start += line.len() + 1;
    }
    cuts
}
