//! Reading a test file: whether it can run, and its labels, points and timeout.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::boundary::Boundary;
use super::directives::{self, Directive, Kind};
use super::script::Read;
use super::{LineProblem, condition, expectation, script, stated, walk};
use crate::model::{
    Authors, Body, Case, Convention, FileTest, Files, Identity, Outcome, Project, Reason, Size, Source, Stated,
};
use crate::util::blob::Blob;
use crate::util::text::{cause, shortened};

const LARGEST: Size = Size(64 << 20);

/// Reads each case that is an unread file. If `is_confined`, one that reaches out of its package is invalid.
pub fn read_all(cases: &mut [Case], project: &Project, authors: Authors, is_confined: bool) {
    super::in_parallel(cases, |case| read(case, project, authors, is_confined));
}

/// The test without its answers, or why it can no longer be read.
pub fn blanked(path: &Path, convention: &Convention) -> Result<Vec<u8>, String> {
    source(path).map(|source| script::without_answers(&source, convention)).map_err(|problem| problem.message)
}

fn read(case: &mut Case, project: &Project, authors: Authors, is_confined: bool) {
    let (Body::Unread(path), Source::Files(files)) = (&mut case.body, &project.targets[case.target].source) else {
        return;
    };
    let path = std::mem::take(path);
    let is_trusted = authors.trust(&case.identity.package, project);
    let boundary = if is_confined { Boundary::around(&path, &case.identity.suite, files) } else { Boundary::NONE };
    let reading = Reading { convention: &files.convention, is_trusted, boundary, is_draft: false };
    let parsed = reading.admit(&path).and_then(|()| parse(case, &path, &source(&path)?, &reading));
    if let Err(LineProblem { line, message, help }) = parsed {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        settle(case, line, Reason::Invalid { place: Some((name.into(), line)), problem: message, help });
    }
}

fn unread(case: &Case) -> Case {
    Case { identity: case.identity.clone(), body: Body::Unread(case.identity.path.clone().into()), ..*case }
}

pub fn read_again(case: &Case, project: &Project, is_confined: bool) -> Case {
    let mut case = unread(case);
    read(&mut case, project, Authors::Owner, is_confined);
    case
}

/// The case as it would be with this source. The file for its expected output need not exist yet.
pub fn draft(case: &Case, source: &[u8], files: &Files, is_confined: bool) -> Option<Case> {
    let (mut draft, path) = (unread(case), Path::new(&case.identity.path));
    let boundary = if is_confined { Boundary::around(path, &case.identity.suite, files) } else { Boundary::NONE };
    let reading = Reading { convention: &files.convention, is_trusted: true, boundary, is_draft: true };
    reading.admit(path).and_then(|()| parse(&mut draft, path, source, &reading)).ok().map(|()| draft)
}

/// The files that a test names, even one that is skipped or invalid, each with whether it holds an expected output.
pub fn named_files(path: &Path, convention: &Convention) -> Vec<(PathBuf, bool)> {
    let source = source(path).unwrap_or_default();
    let named = directives::of(&source, convention).into_iter().filter(|found| found.kind.is_file());
    let named = named.map(|found| (found.file(path), found.kind == Kind::CheckFile));
    let streams = [(&convention.stdout, true), (&convention.stderr, true), (&convention.stdin, false)];
    let siblings = streams.into_iter().filter_map(|(stream, is_expected)| match stream {
        Some(Stated::Sibling(template)) => Some((stated::sibling(path, template), is_expected)),
        _ => None,
    });
    let written = convention.files.iter().map(|(_, template)| (stated::sibling(path, template), true));
    named.chain(siblings).chain(written).collect()
}

fn settle(case: &mut Case, line: usize, reason: Reason) {
    (case.line, case.body) = (line, Body::Settled(Box::new(Outcome::from(reason))));
}

/// Whether the file is within the size limit for a test. A larger one is invalid, and nothing should read it.
pub fn fits(path: &Path) -> bool {
    !path.metadata().is_ok_and(|facts| facts.len() > LARGEST.0)
}

pub fn source(path: &Path) -> Result<Vec<u8>, LineProblem> {
    if path.to_str().is_none() {
        return Err(LineProblem::new(1, "its path is not UTF-8", "rename the file"));
    }
    let unreadable = |error| match path.read_dir() {
        Ok(_) => walk::too_far(),
        Err(_) => {
            LineProblem::new(1, format!("cannot read it: {}", cause(&error)), "make it a readable file, or remove it")
        }
    };
    let file = Blob::open(path).map_err(unreadable)?;
    if file.size() > LARGEST.0 {
        return Err(LineProblem::new(
            1,
            format!("it is over {LARGEST}, the limit for a test"),
            "move its data to a separate file, and name that with `INPUT_FILE:` or `CHECK_FILE:`",
        ));
    }
    let bytes = file.read_all().map_err(unreadable)?.into_owned();
    check_encoding(&bytes).map(|()| bytes)
}

pub(super) fn check_encoding(source: &[u8]) -> Result<(), LineProblem> {
    if encoding_rs::Encoding::for_bom(source).is_some_and(|(encoding, _)| encoding != encoding_rs::UTF_8) {
        return Err(LineProblem::new(1, "it is saved as UTF-16", "save it as UTF-8"));
    }
    Ok(())
}

struct Reading<'a> {
    convention: &'a Convention,
    /// It is not a team's test in a run that gives marks.
    is_trusted: bool,
    boundary: Boundary,
    /// The file for its expected output need not be there yet.
    is_draft: bool,
}

impl Reading<'_> {
    fn admit(&self, path: &Path) -> Result<(), LineProblem> {
        self.boundary.check(path, 1, || "it is a link, and what it leads to".into())
    }
}

fn parse(case: &mut Case, path: &Path, source: &[u8], reading: &Reading) -> Result<(), LineProblem> {
    let Reading { convention, is_trusted, ref boundary, is_draft } = *reading;
    if !convention.format.is_plain() {
        // Its commands could tell one program from another by name, and its checkers run outside the sandbox.
        let not_allowed = |line| {
            let help = "only the instructor's tests can run commands of their own";
            Err(LineProblem::new(line, "a team's test cannot say what to run", help))
        };
        // Reading them can take long too.
        if convention.format.is_script() && !is_trusted {
            return not_allowed(1);
        }
        boundary.check_payloads(path, &[], convention)?;
        match script::read(path, source, convention, is_draft)? {
            Read::Skipped(line, why) => settle(case, line, Reason::Skipped(why)),
            Read::Test(line, test) if test.script.is_some() && !is_trusted => return not_allowed(line),
            Read::Test(line, mut test) => {
                test.expectation.known_failure.take_if(|_| !is_trusted);
                accept(case, line, test);
            }
        }
        return Ok(());
    }
    let mut directives = directives::of(source, convention);
    // A team could use these to stall the run or to move marks. SKIP is allowed, since it is like deleting the test.
    // A name or a hint would put its words in a rival's feedback, as if they were the instructor's.
    let is_owners = |kind| matches!(kind, Kind::Timeout | Kind::KnownFailure | Kind::Points | Kind::Name | Kind::Hint);
    directives.retain(|found| is_trusted || !is_owners(found.kind));
    read_title_and_hint(case, &directives);
    // Labels are read first, so that an invalid test still has them, and `--label` does not hide it.
    add_labels(case, &directives.iter().filter(|found| found.kind == Kind::Labels).collect::<Vec<_>>(), is_trusted);
    read_points_and_timeout(case, &directives)?;
    let directives = in_force(directives, convention)?;
    if let Some((line, why)) = directives.iter().find_map(|found| Some((found.line, why_skipped(found)?))) {
        settle(case, line, Reason::Skipped(why));
        return Ok(());
    }
    boundary.check_payloads(path, &directives, convention)?;
    let test = expectation::read(path, source, &directives, convention, is_draft)?;
    accept(case, test.expected_lines.first().copied().unwrap_or(1), Box::new(test));
    Ok(())
}

fn accept(case: &mut Case, line: usize, test: Box<FileTest>) {
    if test.expectation.known_failure.is_some() {
        Arc::make_mut(&mut case.identity).known_failure = true;
    }
    (case.line, case.body) = (line, Body::File(test));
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

/// The first `NAME` counts, and each `HINT` adds a line.
fn read_title_and_hint(case: &mut Case, directives: &[Directive]) {
    const LONGEST_HINT: usize = 4000;
    let texts = |kind| {
        let texts = directives.iter().filter(move |found| found.kind == kind).map(|found| found.text.trim_ascii());
        texts.filter(|text| !text.is_empty())
    };
    let (title, hint) = (texts(Kind::Name).next(), texts(Kind::Hint).collect::<Vec<_>>().join(&b'\n'));
    if title.is_some() || !hint.is_empty() {
        let identity = Arc::make_mut(&mut case.identity);
        identity.title = title.map(shortened);
        identity.hint = (!hint.is_empty()).then(|| crate::util::text::cut_to(LONGEST_HINT, &hint));
    }
}

fn read_points_and_timeout(case: &mut Case, directives: &[Directive]) -> Result<(), LineProblem> {
    let mut given = Vec::new();
    for found @ Directive { kind, text, line } in directives {
        if matches!(kind, Kind::Timeout | Kind::Points) {
            if given.contains(kind) {
                return Err(LineProblem::new(*line, format!("`{}` is given twice", kind.spelling()), "keep one"));
            }
            given.push(*kind);
        }
        let bad = |help| {
            LineProblem::new(*line, format!("`{}` cannot be `{}`", kind.spelling(), shortened(text.trim_ascii())), help)
        };
        match kind {
            Kind::Timeout => {
                let help = "give a number of seconds above 0, or a time such as 500ms or 1m";
                case.timeout = Some(found.timeout().ok_or_else(|| bad(help))?);
            }
            Kind::Points => {
                Arc::make_mut(&mut case.identity).points =
                    Some(found.points().ok_or_else(|| bad("give a number that is 0 or more, such as 2.5"))?);
            }
            _ => {}
        }
    }
    Ok(())
}

/// Removes the directives whose conditions do not apply on this machine.
fn in_force<'a>(directives: Vec<Directive<'a>>, convention: &Convention) -> Result<Vec<Directive<'a>>, LineProblem> {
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
        Kind::Skip => Some(directive.remark()).filter(|why| !why.is_empty()).or(Some("the test says SKIP".into())),
        Kind::Requires => Some(format!("it requires {}", directive.remark())),
        Kind::Unsupported => Some(format!("it is unsupported on {}", directive.remark())),
        _ => None,
    }
}
