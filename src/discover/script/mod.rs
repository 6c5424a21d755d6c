//! Reading a test that is written for lit, cram or turnt.

mod cram;
mod given;
mod lit;
mod pipelines;
mod shell;
mod substitute;
#[cfg(test)]
mod tests;
mod turnt;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use globset::GlobSet;

use super::{LineProblem, blank, expectation};
use crate::model::{Commands, Convention, FileTest, Format, Line, Script, Size, Transcript};
use crate::util::files::folded;
use crate::util::text::{with_unix_line_ends, without_bom};

pub enum Read {
    /// With the line that stands for it.
    Test(usize, Box<FileTest>),
    Skipped(usize, String),
}

/// Substitutions, and settings that each later step repeats, can make a small lit test fill the memory.
#[derive(Default)]
struct Growth(usize);

impl Growth {
    fn add(&mut self, bytes: usize, line: usize) -> Result<(), LineProblem> {
        const MOST: Size = Size(4 << 20);
        self.0 += bytes;
        if self.0 as u64 > MOST.0 {
            let message = format!("its commands grow past {MOST}, the limit for a test");
            return Err(LineProblem::new(line, message, "split it into several tests"));
        }
        Ok(())
    }
}

pub fn read(path: &Path, source: &[u8], convention: &Convention, is_draft: bool) -> Result<Read, LineProblem> {
    match &convention.format {
        Format::Lit { substitutions, shell } => {
            lit::read(path, source, substitutions, shell.as_deref(), convention.features.as_deref().unwrap_or_default())
        }
        Format::Cram { indent, .. } => cram::read(path, source, *indent),
        Format::Turnt { arguments } => turnt::read(path, source, convention, arguments, is_draft),
        Format::Plain => unreachable!("a plain test has directives"),
    }
}

/// `path` starts from the target's folder.
pub fn may_be_test(format: &Format, path: &Path, include: Option<&GlobSet>) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_runners = match format {
        Format::Lit { .. } => {
            let in_folder = |wanted: &str| path.parent().is_some_and(|folder| folder.iter().any(|it| it == wanted));
            name.starts_with("lit.") && name.contains(".cfg") || in_folder("Inputs") || in_folder("Output")
        }
        Format::Turnt { .. } => name.starts_with("turnt") && name.ends_with(".toml"),
        _ => false,
    };
    let by_default = || !matches!(format, Format::Cram { .. }) || name.ends_with(".t");
    !is_runners && include.map_or_else(by_default, |include| include.is_match(path))
}

/// The test as a sandboxed program may see it.
pub fn without_answers(source: &[u8], convention: &Convention) -> Vec<u8> {
    let cuts = match &convention.format {
        Format::Plain => return blank::without_answers(source, convention),
        Format::Lit { substitutions, .. } => lit::answers(source, substitutions),
        Format::Cram { indent, .. } => cram::answers(source, *indent),
        Format::Turnt { .. } => return without(&blank::without_answers(source, convention), turnt::answers),
    };
    without(source, |_| cuts)
}

/// The part of a test that may be shrunk, and the lines that every smaller test keeps.
pub fn split(source: &[u8], format: &Format) -> (Vec<u8>, Vec<u8>) {
    if let Format::Cram { indent, .. } = *format {
        let transcript = Transcript { text: with_unix_line_ends(without_bom(source)).into(), indent };
        let commands = transcript.lines().filter(|(_, kind)| matches!(kind, Line::Command(_) | Line::Continuation(_)));
        return (commands.flat_map(|(line, _)| [line, b"\n"].concat()).collect(), Vec::new());
    }
    let directive = if matches!(format, Format::Lit { .. }) { &*lit::KEYWORD } else { &*turnt::OPTION };
    let (mut rest, mut kept) = (Vec::new(), Vec::new());
    for line in source.split_inclusive(|byte| *byte == b'\n') {
        if directive.is_match(line) {
            kept.extend([line.trim_ascii_end(), b"\n"].concat());
            rest.push(b'\n');
        } else {
            rest.extend(line);
        }
    }
    (rest, kept)
}

/// The cuts are in order, and do not overlap.
fn without(source: &[u8], cuts: impl FnOnce(&[u8]) -> Vec<Range<usize>>) -> Vec<u8> {
    let (mut kept, mut done) = (Vec::new(), 0);
    for cut in cuts(source) {
        kept.extend(&source[done..cut.start]);
        done = cut.end;
    }
    kept.extend(&source[done..]);
    kept
}

/// A test that only its own commands judge. `named` finds the paths in any part of their `text`.
fn judged_by(
    commands: Commands,
    path: &Path,
    inputs: Vec<PathBuf>,
    text: &str,
    named: impl Fn(&[&str]) -> Vec<PathBuf>,
) -> Result<Box<FileTest>, LineProblem> {
    let mut test = expectation::read(path, b"", &[], &Convention::default(), false)?;
    let existing = |paths: Vec<PathBuf>| -> BTreeSet<_> {
        paths.iter().map(|it| folded(it)).filter(|it| !path.starts_with(it) && it.exists()).collect()
    };
    let (inputs, mut possible_answers) = (existing(inputs), Vec::new());
    if !inputs.is_empty() {
        let (given, others) = given::split(text);
        let given = existing(named(&given));
        // A wildcard or a variable names a whole folder, in which the program and a checker may mean different files.
        possible_answers.extend(existing(named(&others)).into_iter().filter(|it| it.is_dir() || !given.contains(it)));
    }
    test.script = Some(Box::new(Script { commands, inputs: inputs.into_iter().collect(), possible_answers }));
    Ok(Box::new(test))
}
