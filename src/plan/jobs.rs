//! A planned job made concrete for a worker, and its outcome made a result.

use std::path::Path;
use std::sync::Arc;

use super::bundles::Setup;
use super::{Plan, Planned};
use crate::model::{
    Body, Checker, Command, FileTest, Identity, Job, Judging, LIBRARY_PATH, Mode, Outcome, PRELOAD, Payload, Piece,
    Product, Project, Reason, Report, Step, TestResult, Variable, Word, fill_all,
};
use crate::util::files::real_path;
use crate::worker::Work;

impl Work for Plan {
    fn job(&self, index: usize) -> Result<Job, Report> {
        let planned = &self.jobs[index];
        let job = Job { recording: self.recordings.get(index).cloned(), ..self.plain_job(planned)? };
        let Some(memcheck) = &self.options.memcheck else { return Ok(job) };
        memcheck.watch(job, planned).map_err(|problem| Report::from(&Reason::Harness(problem.message)))
    }

    fn slots(&self) -> usize {
        self.options.slots()
    }

    fn stops_at(&self, report: &Report) -> bool {
        // Failures are what a tournament is for.
        self.options.fail_fast && self.options.mode != Mode::Tournament && report.is_failure()
    }
}

impl Plan {
    pub(super) fn plain_job(&self, planned: &Planned) -> Result<Job, Report> {
        let job = match &planned.case.body {
            Body::File(test) => match &planned.setup.absence {
                Some(reason) => return Err(reason.into()),
                None => self.file_job(planned, test).map_err(|why| Report::from(&Reason::Harness(why)))?,
            },
            Body::Call(call) => Job::of_call((**call).clone(), planned.case.timeout, self.settings),
            Body::Settled(outcome) | Body::Invalid(outcome) | Body::Broken(outcome) => {
                return Err(Report::One(outcome.clone()));
            }
            Body::Unread(_) => return Err(Report::from(&Reason::Harness("the test was not read".into()))),
        };
        let store = self.store.as_ref().map(|store| store.home());
        let sandbox = self.confinement.as_ref().map(|confinement| confinement.of_planned(planned, store));
        Ok(Job { sandbox, keep: self.options.keep, measures_memory: self.options.mode == Mode::Perf, ..job })
    }

    fn file_job(&self, planned @ Planned { setup, case, .. }: &Planned, test: &FileTest) -> Result<Job, String> {
        let file = Word::new(&case.identity.path);
        let copy = self.confinement.as_ref().map(|confinement| confinement.copy_of(planned)).transpose()?;
        let input = copy.as_ref().map_or(file.clone(), |copy| Word::in_scratch(&copy.place.to_string_lossy()));
        let is_fed_itself = |input: &Path| real_path(input) == real_path(case.identity.path.as_ref());
        let fed = copy.as_ref().filter(|_| test.stdin.file().is_some_and(is_fed_itself));
        let target = &self.project.targets[case.target];
        let toolchain = target.files().map_or(&setup.toolchain, |files| files.form_of(&setup.toolchain));
        let commands = commands(setup, &toolchain.steps, input, &test.arguments);
        let judging = Judging::Output {
            expectation: Box::new(test.expectation.clone()),
            error_match: self.settings.error_match.unwrap_or_default(),
            error_names: self.project.error_names.clone(),
            // The program could have made its own copy a link to anything.
            test: if test.posted.is_some() { Checker::file(&case.identity.name) } else { file },
        };
        Ok(Job {
            env: [&setup.env[..], &target.shared.env].concat(),
            links: toolchain.links.clone(),
            stdin: fed.map_or_else(|| test.stdin.clone(), |copy| Payload::Inline(copy.content.clone())),
            test_copy: copy,
            posted: test.posted.clone(),
            ..Job::new(commands, judging, case.timeout, self.settings)
        })
    }
}

fn commands(setup: &Setup, steps: &[Step], mut input: Word, arguments: &[String]) -> Vec<Command> {
    let set = |wanted| setup.env.iter().find(|(name, _)| name == wanted).map(|(_, value)| Word::new(value));
    let (preload, library_path) = (set(PRELOAD), set(LIBRARY_PATH));
    let mut commands = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        let output = step.output.as_deref().map(Word::in_scratch);
        let value_of = |variable| match variable {
            Variable::Exe => setup.executable.as_ref(),
            Variable::Input => Some(&input),
            Variable::Output => output.as_ref(),
            Variable::RuntimeFolder => setup.runtime.as_ref().map(|(folder, _)| folder),
            Variable::RuntimeName => setup.runtime.as_ref().map(|(_, name)| name),
            Variable::Preload => preload.as_ref(),
            Variable::LibraryPath => library_path.as_ref(),
            _ => None,
        };
        let words = fill_all(std::iter::once(&step.program).chain(&step.arguments), arguments, value_of);
        input = output.unwrap_or_else(|| Word::in_scratch(&format!("step{}-stdout", index + 1)));
        commands.push(Command {
            name: step.name.clone(),
            words,
            product: match step.output {
                Some(_) => Product::File(input.clone()),
                None if index + 1 < steps.len() => Product::SavedStdout(input.clone()),
                None => Product::Stdout,
            },
            reads_input: step.reads_input,
            allow_error: step.allow_error,
            under_test: !matches!(step.program.0[..], [Piece::Text(_)]),
        });
    }
    commands
}

impl Planned {
    /// Stands for the job in any run, or for the sample that is taken of it after `runs` runs.
    pub fn number(&self, project: &Project, runs: u32) -> u64 {
        let (bundle, id) = self.record_key(project);
        let sample = if runs == 0 { String::new() } else { format!("\0{runs}") };
        let hash = blake3::hash(format!("{bundle}\0{id}{sample}").as_bytes());
        hash.as_bytes().first_chunk().map_or(0, |start| u64::from_le_bytes(*start))
    }

    /// The result of one of the tests that an event worker reported.
    pub fn part(&self, name: String, outcome: Outcome) -> TestResult {
        let whole = &*self.case.identity;
        let identity = Identity { id: format!("{}/{name}", whole.id), name, ..whole.clone() };
        TestResult { identity: Arc::new(identity), ..self.result(outcome) }
    }

    pub fn result(&self, outcome: Outcome) -> TestResult {
        let differing_line = match (&self.case.body, outcome.first_difference) {
            (Body::File(test), Some(at)) => {
                test.expected_lines.get(at.line as usize - 1).or(test.expected_lines.last())
            }
            _ => None,
        };
        TestResult {
            identity: self.case.identity.clone(),
            line: differing_line.copied().unwrap_or(self.case.line),
            bundle: self.setup.bundle.clone(),
            status: outcome.marker.status(),
            position: None,
            outcome,
        }
    }
}
