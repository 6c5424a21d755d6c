//! What one test file says.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::directives::{self, Directive, Kind};
use super::fence::Fence;
use super::flaw::Flaw;
use super::{blank, condition, stated, walk};
use crate::model::{
    Body, Case, Convention, Expectation, FileTest, Files, Identity, Mode, Origin, Outcome, Payload, Project, Reason,
    Size, Source, Stated,
};
use crate::util::blob::Blob;
use crate::util::files::LONGEST_PATH;
use crate::util::text::{cause, cut_to, shortened};

const LARGEST: Size = Size(64 << 20);
/// Much more could not be passed to a program, and that would be taken for trouble of ours.
const MOST_ARGUMENTS: Size = Size(64 << 10);

/// Reads each case that is an unread file. If `is_fenced`, one that reaches out of its package is invalid.
pub fn read_all(cases: &mut [Case], project: &Project, mode: Mode, is_fenced: bool) {
    super::in_parallel(cases, |case| read(case, project, mode, is_fenced));
}

/// The test without its answers, or why it can no longer be read.
pub fn blanked(path: &Path, convention: &Convention) -> Result<Vec<u8>, String> {
    source(path).map(|source| blank::without_answers(&source, convention)).map_err(|flaw| flaw.problem)
}

fn read(case: &mut Case, project: &Project, mode: Mode, is_fenced: bool) {
    let (Body::Unread(path), Source::Files(files)) = (&mut case.body, &project.targets[case.target].source) else {
        return;
    };
    let path = std::mem::take(path);
    let package = &case.identity.package;
    let is_trusted = match mode {
        _ if project.solution.as_ref() == Some(package) => true,
        Mode::Tournament => false,
        Mode::Perf => project.executables.len() < 2 || project.executables.iter().all(|team| team.name != *package),
        Mode::Regular | Mode::Memcheck | Mode::Bless => true,
    };
    let fence = if is_fenced { Fence::around(&path, &case.identity.suite, files) } else { Fence::NONE };
    let reading = Reading { convention: &files.convention, is_trusted, fence, is_draft: false };
    let parsed = reading.admit(&path).and_then(|()| parse(case, &path, &source(&path)?, &reading));
    if let Err(Flaw { line, problem, help }) = parsed {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        settle(case, line, &Reason::Invalid { problem: format!("{name}:{line}: {problem}"), help });
    }
}

fn unread(case: &Case) -> Case {
    Case { identity: case.identity.clone(), body: Body::Unread(case.identity.path.clone().into()), ..*case }
}

pub fn read_again(case: &Case, project: &Project, is_fenced: bool) -> Case {
    let mut case = unread(case);
    read(&mut case, project, Mode::Bless, is_fenced);
    case
}

/// The case as it is with this source, where the file for its expected output need not be there yet.
pub fn draft(case: &Case, source: &[u8], files: &Files, is_fenced: bool) -> Option<Case> {
    let (mut draft, path) = (unread(case), Path::new(&case.identity.path));
    let fence = if is_fenced { Fence::around(path, &case.identity.suite, files) } else { Fence::NONE };
    let reading = Reading { convention: &files.convention, is_trusted: true, fence, is_draft: true };
    reading.admit(path).and_then(|()| parse(&mut draft, path, source, &reading)).ok().map(|()| draft)
}

/// The files that a test names, even one that is skipped or invalid, each with whether it holds an expected output.
pub fn named_files(path: &Path, convention: &Convention) -> Vec<(PathBuf, bool)> {
    let source = source(path).unwrap_or_default();
    let named = directives::of(&source, convention).into_iter().filter_map(|found| {
        let is_file = matches!(found.kind, Kind::CheckFile | Kind::InputFile);
        is_file.then(|| (path.with_file_name(payload_name(&found)), found.kind == Kind::CheckFile))
    });
    let streams = [(&convention.stdout, true), (&convention.stderr, true), (&convention.stdin, false)];
    let siblings = streams.into_iter().filter_map(|(stream, is_expected)| match stream {
        Some(Stated::Sibling(template)) => Some((stated::sibling(path, template), is_expected)),
        _ => None,
    });
    named.chain(siblings).collect()
}

fn settle(case: &mut Case, line: usize, reason: &Reason) {
    (case.line, case.body) = (line, Body::Settled(Box::new(Outcome::from(reason))));
}

/// Whether it is within the limit for a test. One that is not is invalid, and nothing should read it.
pub fn fits(path: &Path) -> bool {
    !path.metadata().is_ok_and(|facts| facts.len() > LARGEST.0)
}

pub fn source(path: &Path) -> Result<Vec<u8>, Flaw> {
    if path.to_str().is_none() {
        return Err(Flaw::new(1, "its path is not UTF-8", "rename the file"));
    }
    let unreadable = |error| match path.read_dir() {
        Ok(_) => walk::too_far(),
        Err(_) => Flaw::new(1, format!("cannot read it: {}", cause(&error)), "make it a readable file, or remove it"),
    };
    let file = Blob::open(path).map_err(unreadable)?;
    if file.size() > LARGEST.0 {
        return Err(Flaw::new(
            1,
            format!("it is over {LARGEST}, the limit for a test"),
            "move its data to a payload file",
        ));
    }
    let bytes = file.read_all().map_err(unreadable)?.into_owned();
    check_encoding(&bytes).map(|()| bytes)
}

pub(super) fn check_encoding(source: &[u8]) -> Result<(), Flaw> {
    if encoding_rs::Encoding::for_bom(source).is_some_and(|(encoding, _)| encoding != encoding_rs::UTF_8) {
        return Err(Flaw::new(1, "it is saved as UTF-16", "save it as UTF-8"));
    }
    Ok(())
}

struct Reading<'a> {
    convention: &'a Convention,
    is_trusted: bool,
    fence: Fence,
    /// The file for its expected output need not be there yet.
    is_draft: bool,
}

impl Reading<'_> {
    fn admit(&self, path: &Path) -> Result<(), Flaw> {
        self.fence.check(path, 1, || "it is a link, and what it leads to".into())
    }
}

fn parse(case: &mut Case, path: &Path, source: &[u8], reading: &Reading) -> Result<(), Flaw> {
    let Reading { convention, is_trusted, ref fence, is_draft } = *reading;
    let mut directives = directives::of(source, convention);
    // With these a team could stall the run or steer marks. Its SKIP does no more than deleting the test would.
    directives.retain(|found| is_trusted || !matches!(found.kind, Kind::Timeout | Kind::KnownFailure | Kind::Points));
    // First, so that `--label` hides no invalid test.
    add_labels(case, &directives.iter().filter(|found| found.kind == Kind::Labels).collect::<Vec<_>>(), is_trusted);
    describe(case, &directives)?;
    let directives = in_force(directives, convention)?;
    if let Some((line, why)) = directives.iter().find_map(|found| Some((found.line, why_skipped(found)?))) {
        settle(case, line, &Reason::Skipped(why));
        return Ok(());
    }
    fence.check_payloads(path, &directives, convention)?;
    let test = interpret(path, source, &directives, convention, is_draft)?;
    case.line = test.expected_lines.first().copied().unwrap_or(1);
    if test.expectation.known_failure.is_some() {
        Arc::make_mut(&mut case.identity).known_failure = true;
    }
    case.body = Body::File(Box::new(test));
    Ok(())
}

/// What the test is given, and what it expects.
pub(super) fn interpret(
    path: &Path,
    source: &[u8],
    directives: &[Directive],
    convention: &Convention,
    is_draft: bool,
) -> Result<FileTest, Flaw> {
    let all = |kind| directives.iter().filter(|directive| directive.kind == kind).collect::<Vec<_>>();
    let stdin = match (&convention.stdin, &convention.stdout) {
        (Some(stdin), _) => stated::stream(path, source, stdin)?.unwrap_or_default(),
        (None, Some(_)) => Payload::default(),
        (None, None) => payload(path, &all(Kind::Input), &all(Kind::InputFile), false)?,
    };
    let (output, origin, expected_lines) = match &convention.stdout {
        Some(stdout) => stated_output(path, source, stdout, is_draft)?,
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
        let problem = format!("its arguments are over {MOST_ARGUMENTS}, which is the limit");
        return Err(Flaw::new(argument_lines[0].0, problem, "give the data as its input"));
    }
    let arguments = argument_lines.into_iter().map(words).collect::<Result<Vec<_>, _>>()?.concat();
    let expectation = Expectation {
        output,
        origin,
        end: stated::end(path, source, convention)?,
        comparison: convention.comparison.clone(),
        known_failure: all(Kind::KnownFailure).first().map(|found| remark(found)),
    };
    Ok(FileTest { stdin, arguments, expectation, expected_lines, posted: None })
}

/// A team cannot hide its tests from its rivals.
fn add_labels(case: &mut Case, directives: &[&Directive], is_trusted: bool) {
    let mut seen: HashSet<_> = case.identity.labels.iter().cloned().collect();
    let typed = directives.iter().flat_map(|directive| directive.text.split(|byte| b",; \t".contains(byte)));
    for label in typed.filter(|label| !label.is_empty()).map(|label| String::from_utf8_lossy(label).into_owned()) {
        if (is_trusted || !Identity::hides(&label)) && seen.insert(label.clone()) {
            Arc::make_mut(&mut case.identity).labels.push(label);
        }
    }
}

/// Takes the test's points and timeout.
fn describe(case: &mut Case, directives: &[Directive]) -> Result<(), Flaw> {
    let mut given = Vec::new();
    for found @ Directive { kind, text, line } in directives {
        let flaw = |problem: String, help: &str| Flaw::new(*line, problem, help);
        if matches!(kind, Kind::Timeout | Kind::Points) {
            if given.contains(kind) {
                return Err(flaw(format!("`{}` is given twice", kind.spelling()), "keep one"));
            }
            given.push(*kind);
        }
        let bad = |help| flaw(format!("`{}` cannot be `{}`", kind.spelling(), shortened(text.trim_ascii())), help);
        match kind {
            Kind::Timeout => {
                let help = "give a number of seconds above 0, or a time such as 500ms or 1m";
                case.timeout = Some(found.timeout().ok_or_else(|| bad(help))?);
            }
            Kind::Points => {
                Arc::make_mut(&mut case.identity).points =
                    Some(found.points().ok_or_else(|| bad("give a number from 0 up, such as 2.5"))?);
            }
            _ => {}
        }
    }
    Ok(())
}

/// The directives less those whose conditions say that they do not apply here.
fn in_force<'a>(directives: Vec<Directive<'a>>, convention: &Convention) -> Result<Vec<Directive<'a>>, Flaw> {
    let holds = |found: &Directive| condition::holds(found, convention.features.as_deref());
    let is_skipped = directives.iter().any(|found| found.kind == Kind::Skip);
    let mut kept = Vec::new();
    for found in directives {
        let applies = match found.kind {
            Kind::KnownFailure | Kind::Requires | Kind::Unsupported if is_skipped => false,
            Kind::KnownFailure => holds(&found)? != Some(false),
            Kind::Requires => holds(&found)? == Some(false),
            Kind::Unsupported => holds(&found)? == Some(true),
            _ => true,
        };
        kept.extend(applies.then_some(found));
    }
    Ok(kept)
}

/// Why the directive keeps its test from running, if it does.
fn why_skipped(directive: &Directive) -> Option<String> {
    match directive.kind {
        Kind::Skip => Some(remark(directive)).filter(|why| !why.is_empty()).or(Some("the test says SKIP".into())),
        Kind::Requires => Some(format!("it requires {}", remark(directive))),
        Kind::Unsupported => Some(format!("it is unsupported on {}", remark(directive))),
        _ => None,
    }
}

/// The words after a directive such as `SKIP`.
fn remark(directive: &Directive) -> String {
    shortened(directive.text).trim_start_matches([':', '-', ' ', '\t']).trim_end().into()
}

fn words((line, text): (usize, &[u8])) -> Result<Vec<String>, Flaw> {
    let words = std::str::from_utf8(text).ok().filter(|text| !text.contains('\0')).and_then(shlex::split);
    words.ok_or_else(|| {
        Flaw::new(line, "its arguments cannot be split into words", "close each quote, and save the test as UTF-8")
    })
}

/// The expected output, where it is stated, and the lines of the test that give it.
type Expected = (Payload, Origin, Vec<usize>);

fn checked_output(
    test: &Path,
    checks: &[&Directive],
    files: &[&Directive],
    comment: &str,
    is_draft: bool,
) -> Result<Expected, Flaw> {
    let origin = match files.first() {
        Some(file) => Origin::File { name: payload_name(file) },
        None if checks.is_empty() => Origin::Unstated { comment: comment.into() },
        None => Origin::CheckLines { comment: comment.into() },
    };
    Ok((
        payload(test, checks, files, is_draft)?,
        origin,
        checks.iter().chain(files).map(|directive| directive.line).collect(),
    ))
}

fn stated_output(test: &Path, source: &[u8], stdout: &Stated, is_draft: bool) -> Result<Expected, Flaw> {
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
                _ if path == test => {
                    Err(Flaw::new(1, "it is an expected output whose test is missing", "add the test, or remove this"))
                }
                Some(output) => Ok((output, Origin::File { name }, Vec::new())),
                None if is_draft => Ok((Payload::File(path), Origin::File { name }, Vec::new())),
                None => Err(Flaw::new(
                    1,
                    format!("its expected output, `{name}`, is missing"),
                    "add it, make it with `gantlet bless`, or `exclude` this file",
                )),
            }
        }
    }
}

pub fn payload_name(directive: &Directive) -> String {
    // What is cut is still too long to be any file's name.
    cut_to(LONGEST_PATH, directive.text.trim_ascii()).trim().into()
}

fn payload(test: &Path, inline: &[&Directive], files: &[&Directive], may_lack: bool) -> Result<Payload, Flaw> {
    let Some(file) = files.first() else {
        let lines: Vec<_> = inline.iter().map(|directive| directive.text).collect();
        return Ok(Payload::Inline(lines.join(&b'\n').into()));
    };
    let spelling = file.kind.spelling();
    if let Some(other) = inline.first().or(files.get(1)) {
        let (first, second) = if other.line < file.line { (other, file) } else { (file, other) };
        let problem = format!(
            "`{}` conflicts with the `{}` on line {}",
            second.kind.spelling(),
            first.kind.spelling(),
            first.line
        );
        return Err(Flaw::new(
            second.line,
            problem,
            "a test gives its lines inline or names one file; remove the other",
        ));
    }
    let name = payload_name(file);
    if name.is_empty() {
        return Err(Flaw::new(file.line, format!("`{spelling}` names no file"), "put the file's name after the colon"));
    }
    let path = test.with_file_name(&name);
    match Blob::open(&path) {
        Ok(_) => Ok(Payload::File(path)),
        Err(error) if may_lack && error.kind() == std::io::ErrorKind::NotFound && !path.is_symlink() => {
            Ok(Payload::File(path))
        }
        Err(error) => {
            let help = if name.contains('\\') {
                "separate folders with `/`"
            } else {
                "the path starts from the test's folder; check its spelling, and that .gitignore does not hide the file"
            };
            Err(Flaw::new(
                file.line,
                format!("cannot read `{}`, which `{spelling}` names: {}", shortened(name.as_bytes()), cause(&error)),
                help,
            ))
        }
    }
}
