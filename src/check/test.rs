//! One test file: whether it can be used, and whether it says what its author meant.

use std::path::{Path, PathBuf};

use super::{Problems, absolute_paths, spelling};
use crate::discover::boundary::Boundary;
use crate::discover::directives::{self, Directive, Kind};
use crate::discover::test_file::source;
use crate::model::{Body, Case, Files, Marker, Project, Reason};
use crate::util::problem::Problem;
use crate::util::text::nearest;

/// More problems or guesses than these help nobody, and each one costs a pass over a file or a folder.
const MOST_IN_A_FILE: usize = 10;
const MOST_GUESSES: usize = 100;

pub struct Test<'a> {
    pub case: Case,
    pub files: &'a Files,
    /// None if the target's whole folder is the package.
    pub package: Option<String>,
    pub has_directives: bool,
    /// The files that its directives name, each with the line.
    pub payloads: Vec<(PathBuf, usize)>,
    /// Whether a marker would get it, and run it.
    pub counts: bool,
}

impl<'a> Test<'a> {
    /// `case` has been read.
    pub fn new(case: Case, files: &'a Files, package: Option<String>) -> Self {
        let (path, convention) = (Path::new(&case.identity.path), &files.convention);
        let source = source(path).unwrap_or_default();
        let directives = directives::of(&source, convention);
        let named = directives.iter().filter(|found| found.kind.is_file() && found.kind.has_effect(convention));
        let payloads = named.take(MOST_IN_A_FILE).map(|found| (found.file(path), found.line));
        let (payloads, counts) = (payloads.collect(), matches!(case.body, Body::File(_)));
        Self { has_directives: !directives.is_empty(), payloads, counts, case, files, package }
    }

    pub fn path(&self) -> &Path {
        self.case.identity.path.as_ref()
    }

    pub fn check(&mut self, project: &Project, is_submitted: bool, problems: &mut Problems) {
        let (path, convention) = (self.path(), &self.files.convention);
        let source = source(path).unwrap_or_default();
        let directives = directives::of(&source, convention);
        let mut found: Vec<_> = spelling::problems(&source, &directives, convention).take(MOST_IN_A_FILE).collect();
        if is_submitted && self.package != project.solution {
            found.extend(directives.iter().filter_map(ignored_in_tournament).take(MOST_IN_A_FILE));
        }
        let is_skipped = matches!(&self.case.body, Body::Settled(outcome) if outcome.marker == Marker::Skip);
        let outside = self.outside(&directives).filter(|_| !is_skipped);
        let unusable = outside.or_else(|| self.invalid(&directives, problems)).or_else(|| self.bad_pattern());
        let absolute = absolute_paths::in_test(project, path, &directives, convention).take(MOST_IN_A_FILE);
        found.extend(absolute.filter(|(line, _)| unusable.as_ref().is_none_or(|(other, _)| other != line)));
        found.sort_by_key(|(line, _)| *line);
        let is_lost = unusable.is_some_and(|(line, problem)| problems.add_at(path, line, problem));
        for (line, problem) in found {
            problems.add_at(path, line, problem);
        }
        self.counts &= !is_lost;
    }

    /// A test that reaches outside its package will be invalid when it is graded.
    fn outside(&self, directives: &[Directive]) -> Option<(usize, Problem)> {
        let (path, files) = (self.path(), self.files);
        let boundary = if self.package.is_some() {
            Boundary::around(path, &self.case.identity.suite, files)
        } else {
            Boundary::at(&files.folder)
        };
        let checked = boundary.check(path, 1, || "this test is a link, and what it leads to".into());
        let problem = checked.and_then(|()| boundary.check_payloads(path, directives, &files.convention)).err()?;
        Some((problem.line, Problem::error("outside-package", problem.message, problem.help)))
    }

    /// A run finds this only when it compares the output.
    fn bad_pattern(&self) -> Option<(usize, Problem)> {
        let Body::File(test) = &self.case.body else { return None };
        let patterns = test.expectation.comparison.patterns.as_ref()?;
        let expected = crate::util::blob::Blob::of(&test.expectation.output).ok()?;
        let why = crate::judge::patterns::Expected::new(&expected.read_all().ok()?, patterns).err()?;
        let help = "to match a special character literally, put a backslash before it";
        Some((self.case.line, Problem::error("invalid-test", format!("this test is invalid: {why}"), help)))
    }

    fn invalid(&self, directives: &[Directive], problems: &Problems) -> Option<(usize, Problem)> {
        let (Body::Settled(outcome), line) = (&self.case.body, self.case.line) else { return None };
        let Some(Reason::Invalid { problem: message, help, .. }) = &outcome.why.reason else { return None };
        // Two directives for one stream make a test invalid before any file is looked for.
        let is_in_conflict =
            |own: &Directive| directives.iter().any(|other| other.line != line && other.kind.overlaps(own.kind));
        let has_conflict = directives.iter().filter(|own| own.line == line).any(is_in_conflict);
        let problem = match self.payloads.iter().find(|(path, at)| *at == line && !path.exists()) {
            Some((path, _)) if !has_conflict => {
                let near = (problems.found.len() < MOST_GUESSES).then(|| near_name(path, self.path())).flatten();
                let guess = near.map(|name| format!("did you mean `{name}`?"));
                Problem::error("missing-payload", message, guess.as_deref().unwrap_or(help))
            }
            _ => Problem::error("invalid-test", format!("this test is invalid: {message}"), help),
        };
        Some((line, problem))
    }
}

/// A payload beside the missing one whose name differs little, as in its letter case.
fn near_name(missing: &Path, test: &Path) -> Option<String> {
    let (wanted, entries) = (missing.file_name()?.to_str()?, missing.parent()?.read_dir().ok()?);
    let names = entries.flatten().filter(|entry| entry.path() != test && entry.path().is_file());
    let names: Vec<_> = names.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    let is_close = |name: &&str| strsim::damerau_levenshtein(&name.to_lowercase(), &wanted.to_lowercase()) <= 2;
    nearest(wanted, names.iter().map(String::as_str)).filter(is_close).map(String::from)
}

fn ignored_in_tournament(directive: &Directive) -> Option<(usize, Problem)> {
    let help = match directive.kind {
        Kind::Timeout => "remove it, and make the test quick enough for the course's limit",
        Kind::KnownFailure => "remove it; the test counts if the solution passes it",
        Kind::Points => "remove it; each of a team's tests has the same weight",
        _ => return None,
    };
    let message = format!("grading ignores `{}` in a team's test", directive.kind.spelling());
    Some((directive.line, Problem::error("unheeded-directive", message, help)))
}
