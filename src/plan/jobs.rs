//! A planned job made concrete for a worker.

use std::path::Path;

use super::Plan;
use super::place::Place;
use crate::discover::overrides;
use crate::model::{
    Body, Checker, Command, FileTest, Given, Job, Judging, LIBRARY_PATH, PRELOAD, Piece, Planned, Product, Reason,
    Report, Setup, Stdin, Step, Variable, Word, fill_all,
};
use crate::util::files::real_path;

impl Plan {
    /// The job to run, or its report if there is nothing to run.
    pub fn job(&self, planned: &Planned) -> Result<Job, Report> {
        self.adapted(self.answered(self.plain_job(planned)?, planned)?, planned)
    }

    pub(super) fn adapted(&self, job: Job, planned: &Planned) -> Result<Job, Report> {
        self.mode.adapt(job, planned).map_err(|problem| Reason::Harness(problem.message).into())
    }

    /// As `job`, for planned jobs that share one.
    pub fn job_for_all(&self, jobs: &[Planned]) -> Result<Job, Report> {
        self.adapted(self.shared_job(jobs)?, &jobs[0])
    }

    /// Whether the jobs after one that ended so are no longer wanted.
    pub fn stops_at(&self, report: &Report) -> bool {
        self.options.fail_fast && report.is_failure()
    }

    /// The job before a reference has answered it, and before the mode has changed it.
    pub fn plain_job(&self, planned: &Planned) -> Result<Job, Report> {
        let mut job = match &planned.case.body {
            _ if planned.is_shared() => return self.shared_job(std::slice::from_ref(planned)),
            Body::Part(..) => unreachable!("it is shared"),
            Body::Call(call) if planned.setup.source.is_some() => return self.vector_job(planned, call),
            Body::File(test) => match &planned.setup.absence {
                Some(reason) => return Err(reason.clone().into()),
                None => self.file_job(planned, test).map_err(|why| Report::from(Reason::Harness(why)))?,
            },
            Body::Call(call) => Job::of_call((**call).clone(), planned.case.timeout, self.settings),
            Body::Settled(outcome) | Body::Invalid(outcome) | Body::Broken(outcome) => {
                return Err(Report::One(outcome.clone()));
            }
            Body::Unread(_) => return Err(Report::from(Reason::Harness("the test was not read".into()))),
        };
        job.sandbox = self.confinement.as_ref().map(|confinement| confinement.of_planned(planned, self.built.folder()));
        job.collect.folder = self.options.keep;
        Ok(job)
    }

    /// A vector that runs for one executable.
    fn vector_job(&self, Planned { setup, case, .. }: &Planned, call: &crate::model::Call) -> Result<Job, Report> {
        if let Some(reason) = &setup.absence {
            return Err(reason.clone().into());
        }
        let mut call = call.clone();
        for executable in setup.source.iter() {
            call.words = call.words.iter().map(|word| self.for_executable(word, executable)).collect();
        }
        call.env.splice(..0, setup.env.iter().cloned());
        let mut job = Job::of_call(call, case.timeout, self.settings);
        job.sandbox = self.confinement.as_ref().map(|it| it.of_submission(case.target, setup, &job, true));
        job.collect.folder = self.options.keep;
        Ok(job)
    }

    /// Whether the bundle's results become its own marks. An autograder's one program may have the solution's name.
    fn is_marked(&self, setup: &Setup) -> bool {
        let rules = &self.options.rules;
        let is_solution = self.project.solution.is_some() && setup.bundle.executable == self.project.solution;
        rules.gives_marks && !(is_solution && (rules.is_contest || rules.verifies))
    }

    fn file_job(&self, planned @ Planned { setup, case, .. }: &Planned, test: &FileTest) -> Result<Job, String> {
        let file = Word::new(&case.identity.path);
        let path = Path::new(&case.identity.path);
        let place = self.place(planned, test)?;
        let is_fed_itself =
            place.copy.is_some() && test.stdin.file().is_some_and(|it| real_path(it) == real_path(path));
        let target = &self.project.targets[case.target];
        let toolchain = target.files().map_or(&setup.toolchain, |files| files.form_of(&setup.toolchain));
        let mut commands = commands(setup, &toolchain.steps, &place, &test.arguments);
        if let Some(last) = commands.last_mut().filter(|last| matches!(last.product, Product::Stdout)) {
            last.merges_stderr = test.expectation.merges_stderr;
        }
        let has_checker = matches!(test.expectation.comparison.method, crate::model::Method::Checker(_));
        let points = case.identity.points.filter(|_| has_checker);
        let mut expectation = Box::new(crate::model::Expectation { points, ..test.expectation.clone() });
        expectation.skip.iter_mut().for_each(|skip| skip.is_refused = self.is_marked(setup));
        let judging = Judging::Output {
            expectation,
            error_match: self.settings.error_match.unwrap_or_default(),
            error_names: self.project.error_names.clone(),
            // The program could have made its own copy a link to anything.
            test: if test.posted.is_some() { Checker::file(&case.identity.name) } else { file },
        };
        let given = Given {
            env: [&setup.env[..], &target.shared.env, &overrides::env(case, &self.project, self.options.rules.authors)]
                .concat(),
            links: toolchain.links.clone(),
            stdin: if is_fed_itself { place.text() } else { test.stdin.clone() },
            cwd: place.cwd.clone(),
            test_copy: place.copy.clone(),
            posted: test.posted.clone(),
            submission: None,
        };
        let job = Job { given, ..Job::new(commands, judging, case.timeout, self.settings) };
        Ok(self.with_script(job, planned, test, &place))
    }
}

fn commands(setup: &Setup, steps: &[Step], place: &Place, arguments: &[String]) -> Vec<Command> {
    let set = |wanted| setup.env.iter().find(|(name, _)| name == wanted).map(|(_, value)| Word::new(value));
    let (preload, library_path) = (set(PRELOAD), set(LIBRARY_PATH));
    let (mut commands, mut input) = (Vec::new(), place.file.clone());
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
            other => place.value_of(other),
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
            stdin: match index {
                _ if step.reads_input => Stdin::Given,
                _ if !step.is_piped => Stdin::Empty,
                0 => Stdin::Own(place.text()),
                _ => Stdin::Product,
            },
            merges_stderr: false,
            allow_error: step.allow_error,
            under_test: !matches!(step.program.0[..], [Piece::Text(_)]),
            valgrind: None,
            timeout: None,
        });
    }
    commands
}
