//! What a test file is given, and what it expects.

use std::path::Path;

use super::directives::{Directive, Kind};
use super::{LineProblem, diagnostics, stated};
use crate::model::{Convention, Exit, Expectation, FileTest, JudgedOutput, Origin, OutputRule, Payload, Size, Stated};
use crate::util::blob::Blob;
use crate::util::text::{cause, shortened};

/// A program could not be started with much more than this, and the failure would look like a harness error.
const MOST_ARGUMENTS: Size = Size(64 << 10);

/// If `is_draft`, the file for the expected output need not exist yet.
pub fn read(
    path: &Path,
    source: &[u8],
    directives: &[Directive],
    convention: &Convention,
    is_draft: bool,
) -> Result<FileTest, LineProblem> {
    let all = |kind| directives.iter().filter(|directive| directive.kind == kind).collect::<Vec<_>>();
    let stdin = match (&convention.stdin, &convention.stdout) {
        (Some(stdin), _) => stated::stream(path, source, stdin)?.unwrap_or_default(),
        (None, Some(_)) => Payload::default(),
        (None, None) => payload(path, &all(Kind::Input), &all(Kind::InputFile), false)?,
    };
    let (output, origin, expected_lines) = match &convention.stdout {
        _ if convention.judged_output == JudgedOutput::None => unstated(convention),
        Some(stdout) => stated_output(path, source, stdout, convention, is_draft)?,
        None => checked_output(path, &all(Kind::Check), &all(Kind::CheckFile), &convention.comment, is_draft)?,
    };
    let argument_lines: Vec<_> = match &convention.arguments {
        Some(pattern) => stated::matches(source, pattern).collect(),
        None if convention.takes_arguments => {
            all(Kind::Arguments).iter().map(|found| (found.line, found.text)).collect()
        }
        None => Vec::new(),
    };
    if argument_lines.iter().map(|(_, text)| text.len() as u64).sum::<u64>() > MOST_ARGUMENTS.0 {
        let message = format!("its arguments are over {MOST_ARGUMENTS}, which is the limit");
        return Err(LineProblem::new(argument_lines[0].0, message, "give the data as its input"));
    }
    let arguments = argument_lines.into_iter().map(words).collect::<Result<Vec<_>, _>>()?.concat();
    let (status, diagnostics) = (stated::status(source, convention)?, diagnostics::expected(source, convention)?);
    let rule = match convention.judged_output {
        _ if !expected_lines.is_empty() || matches!(origin, Origin::File { .. }) => OutputRule::Compared,
        _ if convention.reference.is_some() => OutputRule::Awaited { with_status: status.is_none() },
        JudgedOutput::All => OutputRule::Compared,
        JudgedOutput::Stated { .. } | JudgedOutput::None => OutputRule::Ignored,
    };
    // A warning comes with status 0, and an error with another.
    let has_open_status =
        matches!(rule, OutputRule::Awaited { .. }) || diagnostics.iter().any(|it| !it.expected.is_empty());
    let expectation = Expectation {
        output,
        rule,
        origin,
        end: stated::end(path, source, convention, status.or(has_open_status.then_some(Exit::Any)))?,
        merges_stderr: convention.merges_stderr,
        diagnostics,
        skip: convention.skip.clone(),
        comparison: convention.comparison.clone(),
        known_failure: all(Kind::KnownFailure).first().map(|found| found.remark()),
        files: stated::files(path, convention)?,
        points: None,
    };
    Ok(FileTest {
        stdin,
        arguments,
        expectation,
        expected_lines,
        posted: None,
        neighbours: Vec::new(),
        script: None,
        retries: None,
    })
}

fn words((line, text): (usize, &[u8])) -> Result<Vec<String>, LineProblem> {
    let words = std::str::from_utf8(text).ok().filter(|text| !text.contains('\0')).and_then(shlex::split);
    words.ok_or_else(|| {
        LineProblem::new(
            line,
            "its arguments cannot be split into words",
            "close each quote, and save the test as UTF-8",
        )
    })
}

/// The expected output, where it is stated, and the lines of the test that give it.
type Expected = (Payload, Origin, Vec<usize>);

fn unstated(convention: &Convention) -> Expected {
    (Payload::default(), Origin::Unstated { comment: convention.comment.clone() }, Vec::new())
}

fn checked_output(
    test: &Path,
    checks: &[&Directive],
    files: &[&Directive],
    comment: &str,
    is_draft: bool,
) -> Result<Expected, LineProblem> {
    let origin = match files.first() {
        Some(file) => Origin::File { name: file.file_name() },
        None if checks.is_empty() => Origin::Unstated { comment: comment.into() },
        None => Origin::CheckLines { comment: comment.into() },
    };
    Ok((
        payload(test, checks, files, is_draft)?,
        origin,
        checks.iter().chain(files).map(|directive| directive.line).collect(),
    ))
}

fn stated_output(
    test: &Path,
    source: &[u8],
    stdout: &Stated,
    convention: &Convention,
    is_draft: bool,
) -> Result<Expected, LineProblem> {
    let output = stated::stream(test, source, stdout)?;
    match stdout {
        Stated::Lines(pattern) => Ok((
            output.unwrap_or_default(),
            Origin::PatternLines,
            stated::matches(source, pattern).map(|(line, _)| line).collect(),
        )),
        Stated::Sibling(template) => {
            let path = stated::sibling(test, template);
            let name = path.strip_prefix(test.parent().unwrap_or(test)).unwrap_or(&path).to_string_lossy().into_owned();
            match output {
                _ if path == test => Err(LineProblem::new(
                    1,
                    "it is an expected output whose test is missing",
                    "add the test, or remove this",
                )),
                Some(output) => Ok((output, Origin::File { name }, Vec::new())),
                None if convention.reference.is_some() || convention.judged_output != JudgedOutput::All => {
                    Ok(unstated(convention))
                }
                None if is_draft => Ok((Payload::File(path), Origin::File { name }, Vec::new())),
                None => Err(LineProblem::new(
                    1,
                    format!("its expected output, `{name}`, is missing"),
                    "add it, make it with `gantlet bless`, or `exclude` this file",
                )),
            }
        }
    }
}

fn payload(
    test: &Path,
    inline: &[&Directive],
    files: &[&Directive],
    may_be_missing: bool,
) -> Result<Payload, LineProblem> {
    let Some(file) = files.first() else {
        let lines: Vec<_> = inline.iter().map(|directive| directive.text).collect();
        return Ok(Payload::Inline(lines.join(&b'\n').into()));
    };
    let spelling = file.kind.spelling();
    if let Some(other) = inline.first().or(files.get(1)) {
        let (first, second) = if other.line < file.line { (other, file) } else { (file, other) };
        let message = format!(
            "`{}` conflicts with the `{}` on line {}",
            second.kind.spelling(),
            first.kind.spelling(),
            first.line
        );
        return Err(LineProblem::new(
            second.line,
            message,
            "a test gives its lines inline or names one file; remove the other",
        ));
    }
    let name = file.file_name();
    if name.is_empty() {
        return Err(LineProblem::new(
            file.line,
            format!("`{spelling}` names no file"),
            "put the file's name after the colon",
        ));
    }
    let path = test.with_file_name(&name);
    let opened = if may_be_missing { Blob::open_if_present(&path) } else { Blob::open(&path).map(Some) };
    if let Err(error) = opened {
        let help = if name.contains('\\') {
            "separate folders with `/`"
        } else {
            "the path starts from the test's folder; check its spelling, and that .gitignore does not hide the file"
        };
        let message =
            format!("cannot read `{}`, which `{spelling}` names: {}", shortened(name.as_bytes()), cause(&error));
        return Err(LineProblem::new(file.line, message, help));
    }
    Ok(Payload::File(path))
}
