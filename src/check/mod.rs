//! What would cost a test's author marks, found without running anything.

mod git;
mod machine;
mod packages;
mod spelling;
mod strays;
mod test;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::discover::{vectors, walk, workers};
use crate::model::{Body, Case, Program, Project, Requirements, Source};
use crate::util::problem::{Place, Problem, Source as Text};
use crate::util::text::{lines, shortened, visible};
use test::Test;

pub struct Checked {
    /// Errors, and warnings of what may only be missing here and now.
    pub findings: Vec<Problem>,
    pub tests: usize,
}

pub struct Findings {
    found: Vec<Problem>,
    ignored: Vec<String>,
    here: PathBuf,
}

impl Findings {
    /// Says whether it was wanted.
    fn add(&mut self, finding: Problem) -> bool {
        let is_wanted = !self.ignored.contains(&finding.code);
        self.found.extend(is_wanted.then_some(finding));
        is_wanted
    }

    /// As `add`, for a finding on a line of a file. Only that line is kept, since a test may be large, or not text.
    fn add_at(&mut self, path: &Path, line: usize, finding: Problem) -> bool {
        let source = crate::discover::test_file::source(path).unwrap_or_default();
        let typed = lines(&source).nth(line - 1).filter(|typed| !typed.contains(&0)).unwrap_or_default();
        let shown = visible(shortened(typed).replace('\t', "    ").as_bytes());
        let span = line - 1 + shown.len() - shown.trim_start().len()..line - 1 + shown.len();
        let text = format!("{}{shown}\n", "\n".repeat(line - 1));
        self.add(finding.at(Place { source: Arc::new(Text { name: self.name(path), text }), span }))
    }

    fn name(&self, path: &Path) -> String {
        let under = path.strip_prefix(&self.here).unwrap_or(path).as_os_str();
        if under.is_empty() { ".".into() } else { visible(under.as_encoded_bytes()) }
    }
}

pub fn check(project: &Project, asked: Requirements) -> Result<Checked, Problem> {
    let required = asked.or(&project.requirements);
    let here = std::env::current_dir().unwrap_or_default();
    let mut findings = Findings { found: project.warnings.clone(), ignored: required.ignore.clone(), here };
    // A program that is not built yet costs nothing, but a blank in the course's template does.
    let weighed = |problem: &Problem| Problem { is_warning: problem.code != "placeholder", ..problem.clone() };
    findings.found.extend(project.unready().map(weighed));
    machine::in_config(project, &mut findings)?;

    let mut tests = packages::tests(project, &required, &mut findings)?;
    strays::remove(&mut tests, &mut findings);
    for test in &mut tests {
        test.check(project, required.team.is_some(), &mut findings);
    }
    let others = other_cases(project, &mut findings);
    git::check(project, &mut tests, &others, &mut findings);
    packages::check_amounts(project, &tests, &required, &mut findings);

    // Two targets may share a folder.
    let (mut findings, mut seen) = (findings.found, HashSet::new());
    findings.retain(|finding| {
        let place = finding.place.as_ref().map(|place| (place.source.name.clone(), place.span.start));
        seen.insert((place, finding.message.clone()))
    });
    let files: HashSet<_> = tests.iter().map(Test::path).collect();
    Ok(Checked { findings, tests: files.len() + others.len() })
}

/// Vectors and event workers' files. A test program would have to be built and run to name its cases.
fn other_cases(project: &Project, findings: &mut Findings) -> Vec<Case> {
    let mut cases = Vec::new();
    for (at, target) in project.targets.iter().enumerate() {
        match &target.source {
            Source::Files(_) => {}
            Source::Vectors(source) => cases.extend(vectors::find(project, at, source)),
            Source::Workers { files, command } => cases.extend(workers::find(project, at, files, command)),
            Source::Binary(binary) => {
                if let Program::Built { sources, .. } = &binary.program
                    && let Err(why) = walk::matching(sources)
                {
                    let finding = Problem::error("invalid-test", why, "correct the target's `sources`");
                    findings.add_at(project.file.as_ref().unwrap_or(&project.root), target.line, finding);
                }
            }
        }
    }
    for case in &cases {
        if let Body::Invalid(outcome) | Body::Broken(outcome) = &case.body {
            let help = outcome.help.as_deref().unwrap_or("correct the target, or add its files");
            let finding = Problem::error("invalid-test", &outcome.reason, help);
            findings.add_at(case.identity.path.as_ref(), case.line, finding);
        }
    }
    cases.retain(|case| !case.is_broken());
    cases
}
