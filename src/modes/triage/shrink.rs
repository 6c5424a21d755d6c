//! Shrinking one failure, without sliding into another bug or into undefined behaviour.

use std::sync::Mutex;

use super::oracle::{Oracle, Run, Subject, Verdict};
use super::reduce::{Goal, Reducer, Syntax};
use super::symptom::Failure;
use super::test::Program;

/// How often the solution runs again on a candidate that would be taken, and on the result.
const REPEATS: usize = 1;
const FINAL_REPEATS: usize = 5;

/// Why a failure cannot be shrunk.
#[derive(Debug, Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Obstacle {
    NoSolution,
    /// The solution itself is the program that fails.
    IsSolution,
    SolutionRejects,
    SolutionVaries,
    /// The program gives what the solution gives.
    SolutionAgrees,
    /// The config's `validity` steps reject the test itself.
    Invalid,
    NotRepeated,
    /// The program fails only some of the time.
    Unsteady,
    NotAFile,
    NotStarted,
    OutOfTime,
}

pub struct Shrinker<'a> {
    oracle: &'a Oracle,
    subject: &'a Subject,
    failure: Failure,
    /// The config's `validity` steps apply. They cannot for a test that expects an error.
    checks_validity: bool,
    /// Every program that was taken, the smallest last.
    taken: Mutex<Vec<Program>>,
    on_progress: &'a (dyn Fn(&Program) + Sync),
}

/// One half of the program, while the other stays as it is.
struct Half<'a> {
    shrinker: &'a Shrinker<'a>,
    rest: Program,
    is_source: bool,
    /// The same lines must differ, or the same message must come.
    keeps_detail: bool,
}

impl Half<'_> {
    fn program(&self, text: &[u8]) -> Program {
        match self.is_source {
            true => Program { source: text.into(), stdin: self.rest.stdin.clone() },
            false => Program { source: self.rest.source.clone(), stdin: text.into() },
        }
    }
}

impl Goal for Half<'_> {
    fn holds(&self, text: &[u8]) -> bool {
        self.shrinker.accepts(&self.program(text), self.keeps_detail)
    }

    fn took(&self, text: &[u8]) {
        let program = self.program(text);
        (self.shrinker.on_progress)(&program);
        self.shrinker.taken.lock().unwrap().push(program);
    }

    fn is_stopped(&self) -> bool {
        self.shrinker.oracle.is_stopped()
    }
}

impl<'a> Shrinker<'a> {
    /// `seen` is how the program failed in the run, if it is the test's own.
    pub fn new(
        oracle: &'a Oracle,
        subject: &'a Subject,
        program: &Program,
        seen: Option<&Failure>,
        on_progress: &'a (dyn Fn(&Program) + Sync),
    ) -> Result<Self, Obstacle> {
        let is_crash = seen.is_some_and(|seen| seen.symptom.is_crash());
        let answer = match &subject.solution {
            Some(_) => Some(oracle.answer(subject, program).ok_or(Obstacle::SolutionRejects)?),
            None if is_crash => None,
            None if subject.setup.bundle.executable.is_some()
                && subject.setup.bundle.executable == oracle.plan.project.solution =>
            {
                return Err(Obstacle::IsSolution);
            }
            None => return Err(Obstacle::NoSolution),
        };
        let outcome = oracle.judge(subject, program, Run::default()).ok_or(Obstacle::SolutionRejects)?;
        let failure = match (Verdict::of(&outcome, subject), seen) {
            (Verdict::Fails(failure), _) if seen.is_none_or(|seen| seen.symptom == failure.symptom) => failure,
            (Verdict::Passes, Some(seen)) if seen.symptom.is_wrong_output() => {
                let is_as_before = seen.output == blake3::hash(outcome.actual.bytes());
                return Err(if is_as_before { Obstacle::SolutionAgrees } else { Obstacle::Unsteady });
            }
            _ => return Err(Obstacle::NotRepeated),
        };
        let expects_error = answer.is_some_and(|answer| answer.error.is_some())
            || subject
                .test
                .file()
                .expectation
                .end
                .as_ref()
                .is_some_and(|end| !end.exit.admits(crate::model::Ending::Status(0)));
        let taken = Mutex::new(vec![program.clone()]);
        let shrinker = Self { oracle, subject, failure, checks_validity: !expects_error, taken, on_progress };
        match () {
            _ if !shrinker.is_steady(program, 2 * REPEATS) => Err(Obstacle::SolutionVaries),
            _ if !shrinker.fails_again(program, FINAL_REPEATS, false) => Err(Obstacle::Unsteady),
            _ if shrinker.checks_validity && !oracle.is_valid(subject, program) => Err(Obstacle::Invalid),
            _ => Ok(shrinker),
        }
    }

    /// The smallest program that it finds before the oracle stops.
    pub fn shrink(&self, syntax: &Syntax) -> Program {
        let files = self.oracle.plan.project.targets[self.subject.test.case.target].files();
        let marker = files.map_or("", |files| &files.convention.comment);
        // While the very same lines differ, the bug is the same. That removes most of what could hold another.
        self.reduce(true, true, Some(syntax), |reducer| {
            reducer.delete_comments(marker);
            reducer.cut_statements();
        });
        loop {
            self.reduce(true, false, Some(syntax), |reducer| reducer.finish());
            let before = self.best();
            if !before.stdin.is_empty() {
                self.reduce(false, false, None, |reducer| {
                    reducer.offer(Vec::new());
                    reducer.finish();
                });
            }
            if self.best() == before {
                return self.confirmed();
            }
        }
    }

    fn best(&self) -> Program {
        self.taken.lock().unwrap().last().expect("it starts with one").clone()
    }

    fn reduce(&self, is_source: bool, keeps_detail: bool, syntax: Option<&Syntax>, passes: impl FnOnce(&mut Reducer)) {
        let rest = self.best();
        let text = if is_source { rest.source.clone() } else { rest.stdin.clone() };
        let goal = &Half { shrinker: self, rest, is_source, keeps_detail };
        passes(&mut Reducer { text, goal, threads: self.oracle.threads, syntax });
    }

    /// Candidates had short timeouts and few repeats. This goes back through them until one stands a longer look.
    fn confirmed(&self) -> Program {
        let taken = self.taken.lock().unwrap();
        let stands = |program: &&Program| {
            (self.is_steady(program, FINAL_REPEATS) && self.fails_again(program, FINAL_REPEATS, true))
                || self.oracle.is_interrupted()
        };
        let steps_back = std::iter::successors(Some(1), |back| Some(back * 2)).take_while(|back| *back < taken.len());
        steps_back.map(|back| &taken[taken.len() - back]).find(stands).unwrap_or(&taken[0]).clone()
    }

    /// A hang is tried only once, since each try takes a whole timeout.
    fn fails_again(&self, program: &Program, repeats: usize, is_patient: bool) -> bool {
        let again = || self.oracle.judge(self.subject, program, Run { is_patient, env: None });
        let is_same = |verdict: Verdict| verdict.failure().is_some_and(|again| again.symptom == self.failure.symptom);
        let repeats = if self.failure.symptom.is_hang() { 1 } else { repeats };
        (0..repeats).all(|_| again().is_some_and(|outcome| is_same(Verdict::of(&outcome, self.subject))))
    }

    fn is_steady(&self, program: &Program, repeats: usize) -> bool {
        let Self { oracle, subject, .. } = self;
        let Some(answer) = oracle.answer(subject, program) else { return subject.solution.is_none() };
        let again = || oracle.ask_solution(subject, program, oracle.first_answer(subject));
        (0..repeats).all(|_| again().is_some_and(|again| again.outputs == answer.outputs))
    }

    fn accepts(&self, program: &Program, keeps_detail: bool) -> bool {
        let Self { oracle, subject, failure, .. } = self;
        let first = oracle.first_answer(subject);
        if first
            .is_some_and(|first| first.error.is_none() && subject.seconds.is_some_and(|own| 3.0 * own < first.seconds))
            && !self.ends_alike(program)
        {
            return false;
        }
        if let Some(first) = first {
            // A compiler's new warning often means that the candidate's behaviour is undefined.
            let is_as_quiet = |now: &[bool]| first.is_silent.iter().zip(now).all(|(was, is)| !was || *is);
            if !oracle.answer(subject, program).is_some_and(|answer| is_as_quiet(&answer.is_silent)) {
                return false;
            }
        }
        let is_same = |now: Failure| now.symptom == failure.symptom && (!keeps_detail || now.detail == failure.detail);
        oracle.verdict(subject, program).failure().is_some_and(is_same)
            && self.is_steady(program, REPEATS)
            && (!self.checks_validity || oracle.is_valid(subject, program))
    }

    /// Whether the program ends as it must in order to fail in the same way. This spares runs of a slow solution.
    fn ends_alike(&self, program: &Program) -> bool {
        let outcome = self.oracle.run_program(self.subject, program, &[], Run::default());
        match Verdict::of(&outcome, self.subject) {
            Verdict::Fails(now) if self.failure.symptom.is_wrong_output() => now.symptom.is_wrong_output(),
            Verdict::Fails(now) => now.symptom == self.failure.symptom,
            // A checker may break, since it is given no answer.
            Verdict::Passes | Verdict::Invalid => self.failure.symptom.is_wrong_output(),
        }
    }
}
