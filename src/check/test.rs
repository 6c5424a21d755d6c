//! One test file: whether it can be used, and whether it says what its author meant.

use std::path::{Path, PathBuf};

use super::{Findings, machine, spelling};
use crate::discover::directives::{self, Directive, Kind};
use crate::discover::fence::Fence;
use crate::discover::test_file::{payload_name, source};
use crate::model::{Body, Case, Files, Marker, Project};
use crate::util::problem::Problem;
use crate::util::text::nearest;

/// In one file, and in all. Past these, more findings or guesses help nobody, and each costs a pass over the file.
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
        let named = directives.iter().filter(|found| found.kind.is_file() && found.kind.is_heeded(convention));
        let payloads = named.take(MOST_IN_A_FILE).map(|found| (path.with_file_name(payload_name(found)), found.line));
        let (payloads, counts) = (payloads.collect(), matches!(case.body, Body::File(_)));
        Self { has_directives: !directives.is_empty(), payloads, counts, case, files, package }
    }

    pub fn path(&self) -> &Path {
        self.case.identity.path.as_ref()
    }

    pub fn check(&mut self, project: &Project, is_submitted: bool, findings: &mut Findings) {
        let (path, convention) = (self.path(), &self.files.convention);
        let source = source(path).unwrap_or_default();
        let directives = directives::of(&source, convention);
        let mut found: Vec<_> = spelling::slips(&source, &directives, convention).take(MOST_IN_A_FILE).collect();
        if is_submitted && self.package != project.solution {
            found.extend(directives.iter().filter_map(unheeded).take(MOST_IN_A_FILE));
        }
        let is_skipped = matches!(&self.case.body, Body::Settled(outcome) if outcome.marker == Marker::Skip);
        let outside = self.outside(&directives).filter(|_| !is_skipped);
        let unusable = outside.or_else(|| self.invalid(findings));
        let absolute = machine::in_test(project, path, &directives, convention).take(MOST_IN_A_FILE);
        found.extend(absolute.filter(|(line, _)| unusable.as_ref().is_none_or(|(other, _)| other != line)));
        found.sort_by_key(|(line, _)| *line);
        let is_lost = unusable.is_some_and(|(line, finding)| findings.add_at(path, line, finding));
        for (line, finding) in found {
            findings.add_at(path, line, finding);
        }
        self.counts &= !is_lost;
    }

    /// By the rule that makes it invalid when it is graded.
    fn outside(&self, directives: &[Directive]) -> Option<(usize, Problem)> {
        let (path, files) = (self.path(), self.files);
        let fence = if self.package.is_some() {
            Fence::around(path, &self.case.identity.suite, files)
        } else {
            Fence::at(&files.folder)
        };
        let checked = fence.check(path, 1, || "this test is a link, and what it leads to".into());
        let flaw = checked.and_then(|()| fence.check_payloads(path, directives, &files.convention)).err()?;
        Some((flaw.line, Problem::error("outside-package", flaw.problem, flaw.help)))
    }

    fn invalid(&self, findings: &Findings) -> Option<(usize, Problem)> {
        let (Body::Settled(outcome), line) = (&self.case.body, self.case.line) else { return None };
        let help = outcome.help.as_deref().filter(|_| outcome.marker == Marker::Invalid)?;
        let problem = outcome.reason.split_once(&format!(":{line}: ")).map_or(&*outcome.reason, |(_, rest)| rest);
        let finding = match self.payloads.iter().find(|(path, at)| *at == line && !path.exists()) {
            Some((path, _)) if problem.starts_with("cannot read") => {
                let near = (findings.found.len() < MOST_GUESSES).then(|| near_name(path, self.path())).flatten();
                let guess = near.map(|name| format!("did you mean `{name}`?"));
                Problem::error("missing-payload", problem, guess.as_deref().unwrap_or(help))
            }
            _ => Problem::error("invalid-test", format!("this test is invalid: {problem}"), help),
        };
        Some((line, finding))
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

fn unheeded(directive: &Directive) -> Option<(usize, Problem)> {
    let help = match directive.kind {
        Kind::Timeout => "remove it, and make the test quick enough for the course's limit",
        Kind::KnownFailure => "remove it; the test counts if the solution passes it",
        Kind::Points => "remove it; each of a team's tests has the same weight",
        _ => return None,
    };
    let message = format!("a tournament does not heed `{}` in a team's test", directive.kind.spelling());
    Some((directive.line, Problem::error("unheeded-directive", message, help)))
}
