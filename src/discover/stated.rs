//! What a test states in another suite's convention: on lines that match a pattern, or in files beside it.

use std::path::{Path, PathBuf};

use super::LineProblem;
use crate::model::{Convention, Exit, ExitRule, ExpectedFile, Pattern, Payload, Stated, StatedEnd};
use crate::util::blob::Blob;
use crate::util::text::{cause, lines, shortened};

pub fn sibling(test: &Path, template: &str) -> PathBuf {
    test.with_file_name(filled(test, template))
}

/// Fills in `{name}` and `{stem}`.
fn filled(test: &Path, template: &str) -> String {
    let [name, stem] = [test.file_name(), test.file_stem()].map(|part| part.unwrap_or_default().to_string_lossy());
    let pieces: Vec<_> = template.split("{name}").map(|piece| piece.replace("{stem}", &stem)).collect();
    pieces.join(&name)
}

/// The files that belong to `file`, and so are no tests themselves.
pub fn siblings(file: &Path, convention: &Convention, is_excluded: bool) -> Vec<PathBuf> {
    let beside = |stated: &Option<Stated>| match stated {
        Some(Stated::Sibling(template)) => Some(sibling(file, template)),
        _ => None,
    };
    let mut found: Vec<_> = convention.answer_files().map(|template| sibling(file, template)).collect();
    // The stdin pattern may lead to a real test. An expected output or an excluded file must not claim that as its input.
    if !is_excluded && !found.iter().any(|path| path == file) {
        found.extend(beside(&convention.stdin));
    }
    found.retain(|path| path != file);
    found
}

/// What the pattern takes from each line that it matches, with the line's number.
pub fn matches<'a>(source: &'a [u8], pattern: &'a Pattern) -> impl Iterator<Item = (usize, &'a [u8])> {
    lines(source).enumerate().filter_map(|(index, line)| Some((index + 1, pattern.extract(line)?)))
}

/// A stream's bytes. None if its file is not there.
pub fn stream(test: &Path, source: &[u8], stated: &Stated) -> Result<Option<Payload>, LineProblem> {
    let path = match stated {
        Stated::Lines(pattern) => {
            let text: Vec<u8> = matches(source, pattern).flat_map(|(_, line)| [line, b"\n"].concat()).collect();
            return Ok(Some(Payload::Inline(text.into())));
        }
        Stated::Sibling(template) => sibling(test, template),
    };
    let file = Blob::open_if_present(&path).map_err(|error| {
        LineProblem::new(1, format!("cannot read {}: {}", path.display(), cause(&error)), "make it a readable file")
    })?;
    Ok(file.map(|_| Payload::File(path)))
}

/// The files that the program may write.
pub fn files(test: &Path, convention: &Convention) -> Result<Vec<ExpectedFile>, LineProblem> {
    let file = |(name, template): &(String, String)| {
        let answer = sibling(test, template);
        if answer == test {
            return Err(LineProblem::new(
                1,
                "it is an expected file whose test is missing",
                "add the test, or remove this",
            ));
        }
        let is_stated = stream(test, &[], &Stated::Sibling(template.clone()))?.is_some();
        Ok(ExpectedFile { name: filled(test, name), answer, is_stated })
    };
    convention.files.iter().map(file).collect()
}

/// The exit status that the first rule for this test gives.
pub fn status(source: &[u8], convention: &Convention) -> Result<Option<Exit>, LineProblem> {
    convention.exit.iter().flatten().find_map(|rule| exit(source, rule)).transpose()
}

/// How the test must end. None if no status is known, and the convention leaves that to error names.
pub fn end(
    test: &Path,
    source: &[u8],
    convention: &Convention,
    exit: Option<Exit>,
) -> Result<Option<StatedEnd>, LineProblem> {
    let has_keys = convention.stdout.is_some() || convention.stderr.is_some() || convention.exit.is_some();
    if exit.is_none() && !has_keys && !convention.ignores_error_names {
        return Ok(None);
    }
    let mut end = StatedEnd { exit: exit.unwrap_or_default(), ..StatedEnd::default() };
    match &convention.stderr {
        Some(Stated::Lines(pattern)) => {
            end.stderr_holds = matches(source, pattern).map(|(_, text)| text.to_vec().into()).collect()
        }
        Some(file) => end.stderr_is = Some(stream(test, source, file)?.unwrap_or_default()),
        None => {}
    }
    Ok(Some(end))
}

/// None if the rule is not for this test.
fn exit(source: &[u8], rule: &ExitRule) -> Option<Result<Exit, LineProblem>> {
    let (line, taken) = rule.when.as_ref().map_or(Some((1, &b""[..])), |when| matches(source, when).next())?;
    let typed = || shortened(taken).trim().parse::<u8>().ok().map(|status| Exit::OneOf(vec![status.into()]));
    let problem = || {
        LineProblem::new(line, format!("`{}` is not an exit status", shortened(taken)), "give a number from 0 to 255")
    };
    Some(rule.exit.clone().or_else(typed).ok_or_else(problem))
}
