//! What would cost a test's author marks, found without running anything.

mod absolute_paths;
mod git;
mod packages;
mod spelling;
mod strays;
mod test;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::discover::{vectors, walk, workers};
use crate::model::{Body, Case, Program, Project, Requirements, Source, Words};
use crate::util::problem::{Place, Problem, Source as Text};
use crate::util::text::{lines, shortened, visible};
use test::Test;

pub struct Problems {
    found: Vec<Problem>,
    ignored: Vec<String>,
    here: PathBuf,
}

impl Problems {
    /// False if its code is one to ignore.
    fn add(&mut self, problem: Problem) -> bool {
        let is_wanted = !self.ignored.contains(&problem.code);
        self.found.extend(is_wanted.then_some(problem));
        is_wanted
    }

    /// As `add`, for a problem on a line of a file. Only that line is kept, since a test may be large, or not text.
    fn add_at(&mut self, path: &Path, line: usize, problem: Problem) -> bool {
        let source = crate::discover::test_file::source(path).unwrap_or_default();
        let typed = lines(&source).nth(line - 1).filter(|typed| !typed.contains(&0)).unwrap_or_default();
        let shown = visible(shortened(typed).replace('\t', "    ").as_bytes());
        let span = line - 1 + shown.len() - shown.trim_start().len()..line - 1 + shown.len();
        let text = format!("{}{shown}\n", "\n".repeat(line - 1));
        self.add(problem.at(Place { source: Arc::new(Text { name: self.name(path), text }), span }))
    }

    fn name(&self, path: &Path) -> String {
        let under = path.strip_prefix(&self.here).unwrap_or(path).as_os_str();
        if under.is_empty() { ".".into() } else { visible(under.as_encoded_bytes()) }
    }
}

/// The problems, and how many tests were looked at. A warning is a guess, or is about something that may be missing
/// only on this machine, or only for now.
pub fn check(project: &Project, asked: Requirements) -> Result<(Vec<Problem>, usize), Problem> {
    let required = asked.or(&project.requirements);
    let here = std::env::current_dir().unwrap_or_default();
    let mut problems = Problems { found: project.warnings.clone(), ignored: required.ignore.clone(), here };
    // A program that is not built yet costs no marks, but a placeholder left from the course's template does.
    let weighed = |problem: &Problem| Problem { is_warning: problem.code != "placeholder", ..problem.clone() };
    problems.found.extend(project.unready().map(weighed));
    absolute_paths::in_config(project, &mut problems)?;

    let mut tests = packages::tests(project, &required, &mut problems)?;
    strays::remove(&mut tests, &mut problems);
    for test in &mut tests {
        test.check(project, required.team.is_some(), &mut problems);
    }
    let others = other_cases(project, &mut problems);
    git::check(project, &mut tests, &others, &mut problems);
    packages::check_amounts(project, &tests, &required, &mut problems);

    // Two targets may share a folder.
    let (mut problems, mut seen) = (problems.found, HashSet::new());
    problems.retain(|problem| {
        let place = problem.place.as_ref().map(|place| (place.source.name.clone(), place.span.start));
        seen.insert((place, problem.message.clone()))
    });
    let files: HashSet<_> = tests.iter().map(Test::path).collect();
    Ok((problems, files.len() + others.len()))
}

/// Vectors and event workers' files. A test program would have to be built and run to name its cases.
fn other_cases(project: &Project, problems: &mut Problems) -> Vec<Case> {
    let mut cases = Vec::new();
    for (at, target) in project.targets.iter().enumerate() {
        match &target.source {
            Source::Files(_) | Source::Command(_) => {}
            Source::Vectors(source) => cases.extend(vectors::find(project, at, source)),
            Source::Workers { files, command } => cases.extend(workers::find(project, at, files, command)),
            Source::Binary(binary) => {
                if let Program::Built { sources, .. } = &binary.program
                    && let Err(why) = walk::matching(sources)
                {
                    let problem = Problem::error("invalid-test", why, "correct the target's `sources`");
                    problems.add_at(project.file.as_ref().unwrap_or(&project.root), target.line, problem);
                }
            }
        }
    }
    for case in &cases {
        if let Body::Invalid(outcome) | Body::Broken(outcome) = &case.body {
            let Words { reason, help, .. } = outcome.words();
            let help = help.as_deref().unwrap_or("correct the target, or add its files");
            problems.add_at(case.identity.path.as_ref(), case.line, Problem::error("invalid-test", reason, help));
        }
    }
    cases.retain(|case| !case.is_broken());
    cases
}
