//! Running candidates: the solution says what each should give, and the program is judged against that.

use std::collections::HashMap;
use std::hash::{Hash as _, Hasher};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};
use std::time::{Duration, Instant};

use regex::bytes::Regex;

use super::symptom::Failure;
use super::test::{Program, Test};
use crate::model::{
    Body, Case, Cause, Commands, Env, Exit, Expectation, FileTest, Job, Judging, ModeRules, Options, Origin, Outcome,
    PRELOAD, Payload, Planned, Profile, Reason, Recorded, Recording, Report, Seconds, Setup, Size, Stream, Words,
};
use crate::plan::Plan;
use crate::process::scratch;
use crate::schedule::{Pool, Session, TempFolder};
use crate::util::files::entries;
use crate::util::problem::RunError;
use crate::util::store::Store;

/// A candidate may take this many times as long as its test did. Many candidates loop for ever.
const SLOWDOWN: f64 = 10.0;
const LEAST_SECONDS: f64 = 0.1;
/// An instrumented program writes its counts in the scratch folder, and not over the user's own.
const NO_COVERAGE: [(&str, &str); 4] = [
    ("GCOV_PREFIX", "."),
    ("GCOV_PREFIX_STRIP", "99"),
    ("GCOV_ERROR_FILE", "/dev/null"),
    ("LLVM_PROFILE_FILE", "/dev/null"),
];

/// What the solution gave.
#[derive(Debug, Clone)]
pub struct Answer {
    pub outputs: Recorded,
    /// The error that it reported, without numbers.
    pub error: Option<Vec<u8>>,
    pub status: Option<i32>,
    /// For each step, whether it wrote nothing to stderr.
    pub is_silent: Vec<bool>,
    pub size: u64,
    pub seconds: f64,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Verdict {
    /// The solution does not take it as it takes the test, so it shows nothing.
    Invalid,
    Passes,
    Fails(Failure),
}

/// One test with one executable and toolchain.
pub struct Subject {
    pub test: Arc<Test>,
    pub setup: Arc<Setup>,
    pub solution: Option<Arc<Setup>>,
    /// The time of its slowest step, unless it hung.
    pub seconds: Option<f64>,
    neighbours: OnceLock<Vec<PathBuf>>,
    answer: OnceLock<Option<Answer>>,
}

/// How one run differs from the usual.
#[derive(Clone, Copy, Default)]
pub struct Run<'a> {
    /// It has the test's own timeout.
    pub is_patient: bool,
    /// More variables. With them, it may write in the oracle's folder for coverage.
    pub env: Option<&'a Env>,
}

pub struct Oracle {
    pub plan: Plan,
    pub threads: usize,
    runs: AtomicUsize,
    pub store: Store,
    pub coverage: PathBuf,
    /// A worker builds its sandbox again whenever the profile changes, so the solution has workers of its own.
    sessions: [Session; 2],
    /// The programs are other people's, and may read only what their own run could.
    is_strict: bool,
    is_interrupted: AtomicBool,
    deadline: Mutex<Option<Instant>>,
    answers: Mutex<HashMap<u64, Option<Answer>>>,
    verdicts: Mutex<HashMap<u64, Verdict>>,
    _folders: [TempFolder; 2],
}

pub fn slowest_step<W>(outcome: &Outcome<W>) -> f64 {
    outcome.steps.iter().map(|step| step.duration_ms / 1000.0).fold(0.0, f64::max)
}

fn key(setup: &Setup, subject: &Subject, program: &Program) -> u64 {
    let mut hasher = std::hash::DefaultHasher::new();
    (&setup.bundle.bundle, subject.test.context.as_bytes(), program).hash(&mut hasher);
    hasher.finish()
}

impl Oracle {
    /// `tested` is the plan of the run whose failures are studied.
    pub fn new(tested: &Plan, pools: [Arc<Pool>; 2]) -> Result<Self, RunError> {
        let (project, mut options) = (&tested.project, Options { resume: false, out: None, ..tested.options.clone() });
        let lacks =
            |name: &&String| !options.executables.is_empty() && options.executables.iter().all(|it| it.0 != **name);
        let solution = project.solution.as_ref().filter(lacks).map(|name| (name.clone(), None));
        options.executables.extend(solution);
        // A candidate is a program that nobody wrote or read, so it is sandboxed even where its test was not.
        let rules = ModeRules { is_untrusted: true, is_contest: true, ..ModeRules::default() };
        let plan = Plan::without_jobs(project.clone(), options, Arc::new(rules), &pools[0])?;
        let (outputs, coverage) =
            (pools[0].temp_folder("keep the outputs")?, pools[0].temp_folder("keep the coverage")?);
        let threads = plan.options.slots();
        let (runs, is_interrupted, deadline, answers, verdicts) = Default::default();
        Ok(Self {
            store: Store(outputs.path().into()),
            coverage: coverage.path().into(),
            sessions: pools.map(|pool| Session::new(pool, threads)),
            is_strict: tested.confinement.is_some() || project.is_prepared,
            _folders: [outputs, coverage],
            plan,
            threads,
            runs,
            is_interrupted,
            deadline,
            answers,
            verdicts,
        })
    }

    pub fn subject(&self, test: Arc<Test>, bundle: &str, seconds: Option<f64>) -> Option<Subject> {
        // A transcript's candidates are mangled shell commands, which only a whole sandbox makes harmless.
        let is_transcript = test.case.script().is_some_and(|script| matches!(script.commands, Commands::Cram(_)));
        (!is_transcript || self.plan.confinement.as_ref()?.protection.layers.fit_for_marks()).then_some(())?;
        let setup = self.plan.setups.iter().find(|setup| setup.bundle.bundle == bundle)?.clone();
        let is_solution = |other: &&Arc<Setup>| {
            other.bundle.executable.is_some()
                && other.bundle.executable == self.plan.project.solution
                && other.bundle.toolchain == setup.bundle.toolchain
                && other.bundle != setup.bundle
                && other.problems.is_empty()
        };
        // A test is judged against what gave it its answer.
        let solution = match self.plan.reference_of(test.case.target).filter(|_| test.file().expectation.is_awaited()) {
            Some(reference) => Some(Arc::new(self.plan.setup(Some(reference), &setup.toolchain)))
                .filter(|other| other.bundle != setup.bundle && other.problems.is_empty()),
            None => self.plan.setups.iter().find(is_solution).cloned(),
        };
        Some(Subject { test, setup, solution, seconds, neighbours: OnceLock::new(), answer: OnceLock::new() })
    }

    pub fn run_count(&self) -> usize {
        self.runs.load(Relaxed)
    }

    pub fn interrupt(&self) {
        self.is_interrupted.store(true, Relaxed);
        self.sessions.iter().for_each(Session::cancel_all);
    }

    pub fn is_interrupted(&self) -> bool {
        self.is_interrupted.load(Relaxed)
    }

    /// Lets runs be made again after an interrupt, so that the best result so far can be shown.
    pub fn resume(&self) {
        self.is_interrupted.store(false, Relaxed);
    }

    pub fn set_deadline(&self, deadline: Option<Instant>) {
        *self.deadline.lock().unwrap() = deadline;
    }

    pub fn is_stopped(&self) -> bool {
        self.is_interrupted() || self.deadline.lock().unwrap().is_some_and(|deadline| Instant::now() > deadline)
    }

    /// What the solution gives for the test itself.
    pub fn first_answer<'a>(&self, subject: &'a Subject) -> Option<&'a Answer> {
        let ask = || self.cached_answer(subject, &subject.test.program, None);
        subject.answer.get_or_init(ask).as_ref()
    }

    /// None unless the solution ends as it does on the test itself.
    pub fn answer(&self, subject: &Subject, program: &Program) -> Option<Answer> {
        let first = self.first_answer(subject)?;
        self.cached_answer(subject, program, Some(first)).filter(|answer| {
            answer.error == first.error
                && (answer.status == first.status || !subject.test.file().expectation.is_awaited())
        })
    }

    fn cached_answer(&self, subject: &Subject, program: &Program, first: Option<&Answer>) -> Option<Answer> {
        let key = key(subject.solution.as_ref()?, subject, program);
        if let Some(known) = self.answers.lock().unwrap().get(&key) {
            return known.clone();
        }
        let answer = self.ask_solution(subject, program, first);
        self.answers.lock().unwrap().extend((!self.is_interrupted()).then(|| (key, answer.clone())));
        answer
    }

    /// Runs the solution afresh. A run is cut short if it takes or prints far more than the `first`.
    pub fn ask_solution(&self, subject: &Subject, program: &Program, first: Option<&Answer>) -> Option<Answer> {
        let mut job = self.job(subject, subject.solution.as_ref()?, program, &[], Run::default()).ok()?;
        if let Judging::Output { expectation, .. } = &mut job.judging
            && subject.test.file().expectation.is_awaited()
        {
            **expectation = subject.test.file().expectation.of_the_reference();
        }
        job.collect.outputs = Some(Recording { store: self.store.0.clone(), lacks_output: true });
        first.into_iter().for_each(|first| limit(&mut job, first.seconds, Some(first.size)));
        let outcome = self.finish(0, job);
        // Each worker has its own scratch folder, so the program could never print the same path.
        static SCRATCH: LazyLock<Regex> = LazyLock::new(|| Regex::new(scratch::PATTERN).unwrap());
        let is_own = |_: &_| outcome.cause() == Some(Cause::ExitStatus) || !SCRATCH.is_match(outcome.actual.bytes());
        let outputs = outcome.why.recorded.clone()?.ok().filter(is_own)?;
        // Nor could it print the solution's path, as a transcript's command may.
        let path = subject.solution.as_ref()?.executable.as_ref().filter(|_| subject.test.case.script().is_some());
        if path.is_some_and(|path| memchr::memmem::find(outcome.actual.bytes(), path.text().as_bytes()).is_some()) {
            return None;
        }
        let error = outputs.iter().find(|(stream, _)| *stream == Stream::Error).map(|(_, hash)| self.store.get(hash));
        let error = error.transpose().ok()?.map(|text| text.into_iter().filter(|it| !it.is_ascii_digit()).collect());
        let is_silent = outcome.steps.iter().map(|step| step.stderr.size == 0).collect();
        let status = outcome.steps.last().and_then(|step| step.exit_status);
        Some(Answer { outputs, error, status, is_silent, size: outcome.actual.size, seconds: slowest_step(&outcome) })
    }

    pub fn verdict(&self, subject: &Subject, program: &Program) -> Verdict {
        let key = key(&subject.setup, subject, program);
        let is_valid = || subject.solution.is_none() || self.answer(subject, program).is_some();
        if let Some(known) = self.verdicts.lock().unwrap().get(&key).cloned() {
            return if is_valid() { known } else { Verdict::Invalid };
        }
        let Some(outcome) = self.judge(subject, program, Run::default()) else { return Verdict::Invalid };
        let verdict = Verdict::of(&outcome, subject);
        self.verdicts.lock().unwrap().extend((!self.is_interrupted()).then(|| (key, verdict.clone())));
        verdict
    }

    /// Runs the program afresh, and judges it against the solution's answer. None if the solution gives none.
    pub fn judge(&self, subject: &Subject, program: &Program, run: Run) -> Option<Outcome<Words>> {
        let answer = if subject.solution.is_some() { self.answer(subject, program)?.outputs } else { Vec::new() };
        Some(self.run_program(subject, program, &answer, run))
    }

    pub fn run_program(
        &self,
        subject: &Subject,
        program: &Program,
        answer: &[(Stream, blake3::Hash)],
        run: Run,
    ) -> Outcome<Words> {
        let outcome = self.job(subject, &subject.setup, program, answer, run).map(|mut job| {
            let first = self.first_answer(subject);
            // A hang that is only slow is found out at the end, when it runs with its whole timeout.
            let of_a_hang = || first.map_or(job.limits.timeout.get() / 8.0 / SLOWDOWN, |first| first.seconds);
            let seconds = subject.seconds.unwrap_or_else(of_a_hang);
            if !run.is_patient {
                limit(&mut job, seconds, None);
            }
            self.finish(1, job)
        });
        outcome.unwrap_or_else(|outcome| *outcome).in_words()
    }

    /// Whether the config's `validity` steps, if it has any, all exit with 0.
    pub fn is_valid(&self, subject: &Subject, program: &Program) -> bool {
        let Some(steps) = &self.plan.project.validity else { return true };
        let executable = subject.solution.as_ref().unwrap_or(&subject.setup).source.as_ref();
        let setup = Arc::new(self.plan.setup(executable, steps));
        self.job(subject, &setup, program, &[], Run::default()).is_ok_and(|mut job| {
            job.judging = Judging::by_status(Exit::default());
            // Its checks may make it much slower than the test.
            job.limits.timeout = Seconds::new(job.limits.timeout.get() * 3.0).unwrap_or(job.limits.timeout);
            let steps = job.commands.len();
            let outcome = self.finish(0, job);
            outcome.steps.iter().filter(|step| step.exit_status == Some(0)).count() == steps
        })
    }

    fn finish(&self, session: usize, job: Job) -> Outcome {
        if self.is_interrupted() {
            return Reason::Cancelled.into();
        }
        self.runs.fetch_add(1, Relaxed);
        let (session, mut report) = (&self.sessions[session], None);
        let ticket = session.submit(Ok(job));
        while report.is_none() {
            report = session.report_of(ticket, Duration::from_millis(50));
            if self.is_interrupted() {
                session.cancel(ticket);
            }
        }
        report.map_or(Reason::Cancelled.into(), |report| *only(report))
    }

    fn job(
        &self,
        subject: &Subject,
        setup: &Arc<Setup>,
        program: &Program,
        answer: &[(Stream, blake3::Hash)],
        run: Run,
    ) -> Result<Job, Box<Outcome>> {
        let (test, file) = (&subject.test, subject.test.file());
        let stated = |is_wanted: fn(&Stream) -> bool| {
            let hash = answer.iter().find(|(stream, _)| is_wanted(stream));
            hash.map_or(Payload::default(), |(_, hash)| Payload::File(self.store.path(hash)))
        };
        let (output, origin) =
            (stated(|it| *it != Stream::Stderr), Origin::File { name: "the solution's output".into() });
        let mut expectation = Expectation { known_failure: None, ..file.expectation.clone() };
        if expectation.is_awaited() {
            let first = subject.answer.get().and_then(Option::as_ref);
            expectation.follow(output, first.and_then(|first| first.status).unwrap_or(0), origin);
        } else {
            (expectation.output, expectation.origin) = (output, origin);
            expectation.drop_patterns();
        }
        if let Some(stderr) = expectation.end.as_mut().and_then(|end| end.stderr_is.as_mut()) {
            *stderr = stated(|it| *it == Stream::Stderr);
        }
        let mut script = file.script.clone();
        if let Some(Commands::Cram(transcript)) = script.as_mut().map(|script| &mut script.commands) {
            let answered = answer.first().and_then(|(_, hash)| self.store.get(hash).ok());
            transcript.text = answered.unwrap_or_else(|| program.source.clone()).into();
        }
        let body = Body::File(Box::new(FileTest {
            // The `validity` steps take the place of a test's own.
            script: script.filter(|_| setup.toolchain.name == subject.setup.toolchain.name),
            retries: None,
            stdin: Payload::Inline(if test.feeds_itself { &program.source } else { &program.stdin }.clone().into()),
            arguments: file.arguments.clone(),
            expectation,
            expected_lines: Vec::new(),
            posted: Some(program.source.clone().into()),
            neighbours: if self.is_strict {
                Vec::new()
            } else {
                subject.neighbours.get_or_init(|| test.neighbours()).clone()
            },
        }));
        let case = Arc::new(Case { identity: test.case.identity.clone(), body, ..*test.case });
        let mut job = self.plan.job(&Planned { setup: setup.clone(), case, position: 0 }).map_err(only)?;
        job.given.env.extend(NO_COVERAGE.map(|(name, value)| (name.into(), value.into())));
        for (name, value) in run.env.into_iter().flatten() {
            let earlier = job.given.env.iter().rfind(|(known, _)| known == name && name == PRELOAD);
            job.given.env.push((name.clone(), earlier.map_or(value.clone(), |(_, first)| format!("{first}:{value}"))));
        }
        if let Some(profile) = job.sandbox.as_mut().map(Arc::make_mut) {
            profile.write.extend(run.env.map(|_| self.coverage.clone()));
            if !self.is_strict {
                self.open_up(profile, setup, &test.case);
            }
        }
        Ok(job)
    }

    /// The user's own programs have nothing to hide from. They see the files and the environment, as their tests did.
    fn open_up(&self, profile: &mut Profile, setup: &Setup, case: &Case) {
        static TOP_FOLDERS: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
            let is_sandboxs_own =
                |path: &PathBuf| ["/dev", "/proc", "/run", "/sys", "/tmp"].map(Path::new).contains(&&**path);
            entries("/".as_ref())
                .unwrap_or_default()
                .into_iter()
                .filter(|path| path.is_dir() && !is_sandboxs_own(path))
                .collect()
        });
        // Of /tmp, they see only the folders that hold the project and the program.
        let own = [&self.plan.project.root, Path::new(&case.identity.path)]
            .into_iter()
            .chain(setup.source.iter().map(|it| &*it.path));
        let in_tmp = own.flat_map(Path::ancestors).filter(|path| {
            path.parent().is_some_and(|above| ["/tmp", "/dev/shm", "/var/tmp"].map(Path::new).contains(&above))
        });
        profile.read.extend(TOP_FOLDERS.iter().cloned().chain(in_tmp.map(PathBuf::from)));
        profile.hide.clear();
        let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        profile.env.extend(names.filter(|name| !["HOME", "TMPDIR", "PWD"].contains(&name.as_str())));
    }
}

impl Verdict {
    pub fn of(outcome: &Outcome<Words>, subject: &Subject) -> Self {
        match outcome.marker.status() {
            crate::model::Status::Pass => Self::Passes,
            crate::model::Status::Fail => Self::Fails(Failure::of(outcome, &subject.test.case.identity.name)),
            _ => Self::Invalid,
        }
    }

    pub fn failure(self) -> Option<Failure> {
        if let Self::Fails(failure) = self { Some(failure) } else { None }
    }
}

fn only(report: Report) -> Box<Outcome> {
    let Report::One(outcome) = report else { unreachable!("a test file has one outcome") };
    outcome
}

fn limit(job: &mut Job, seconds: f64, size: Option<u64>) {
    let short = (seconds * SLOWDOWN).max(LEAST_SECONDS).min(job.limits.timeout.get());
    job.limits.timeout = Seconds::new(short).unwrap_or(job.limits.timeout);
    // The limit also holds for the files of earlier steps, such as a compiled program.
    if let (Some(size), [_]) = (size, &job.commands[..]) {
        job.limits.output = Size(job.limits.output.0.min((4 * size).max(256 << 10)));
    }
}
