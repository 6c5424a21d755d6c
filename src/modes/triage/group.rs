//! Finding the bug behind each failure of one program, with as little shrinking as will do.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::oracle::{Oracle, Subject, Verdict};
use super::reduce::{Syntax, first};
use super::shrink::{Obstacle, Shrinker};
use super::symptom::{Failure, Symptom};
use super::test::Program;
use super::workaround::{Suite, Workaround, features, is_alike};
use super::{Failed, Progress};
use crate::model::TestResult;

/// How many new bugs are looked for in one test.
const MOST_IN_A_TEST: usize = 3;

pub struct Bug {
    /// The failure that its example was cut from.
    pub origin: usize,
    /// Why there is no smaller example than that failure's own test.
    pub example: Result<Program, Obstacle>,
    pub failure: Failure,
    pub workarounds: Vec<Workaround>,
    /// The example's result for each of its holders, once the search has ended.
    pub results: Vec<Arc<TestResult>>,
    /// More than one test has shrunk to it.
    is_confirmed: bool,
    /// The example as each program that has the bug would run it.
    pub holders: Vec<Arc<Subject>>,
}

impl Bug {
    fn is_held_by(&self, bundle: &str) -> bool {
        self.holders.iter().any(|holder| holder.setup.bundle.bundle == bundle)
    }
}

pub struct Grouper<'a> {
    pub oracle: &'a Oracle,
    pub syntax: &'a Syntax,
    pub failed: &'a [Failed],
    pub progress: &'a Mutex<Progress>,
    pub deadline: Instant,
    pub bugs: Vec<Bug>,
    /// For each failure, the bugs that its test shows. The first explains it best.
    pub causes: Vec<Vec<usize>>,
}

/// A test with the workarounds of these bugs applied, and how the program then does on it.
struct Patched {
    program: Program,
    bugs: Vec<usize>,
    verdict: Verdict,
}

impl Grouper<'_> {
    /// `pending` are the failures of one program, in the order in which to study them.
    pub fn group(&mut self, mut pending: &[usize], suite: &Suite) {
        self.adopt_known_bugs(pending);
        while !pending.is_empty() {
            let explained = Mutex::new(Vec::new());
            let is_unexplained = |at: &usize| {
                let causes = self.explain(pending[*at], suite);
                causes.map(|causes| explained.lock().unwrap().push((*at, causes))).is_none()
            };
            let next = first(0..pending.len(), self.oracle.threads, is_unexplained).unwrap_or(pending.len());
            for (at, causes) in explained.into_inner().unwrap().into_iter().filter(|(at, _)| *at < next) {
                self.causes[pending[at]] = causes;
            }
            if let Some(&failed) = pending.get(next) {
                self.causes[failed] = self.investigate(failed, suite, pending.len() - next == 1);
            }
            let done = pending.len().min(next + 1);
            self.progress.lock().unwrap().explained += done;
            pending = &pending[done..];
        }
    }

    /// Tries the examples of the bugs that other programs showed on the same tests.
    fn adopt_known_bugs(&mut self, own: &[usize]) {
        let Some(subject) = own.iter().find_map(|at| self.failed[*at].subject.as_ref()) else { return };
        let ids: std::collections::HashSet<_> = own.iter().map(|at| &self.failed[*at].result.identity.id).collect();
        let shared =
            self.failed.iter().zip(&self.causes).filter(|(failed, _)| ids.contains(&failed.result.identity.id));
        let known: std::collections::BTreeSet<_> = shared.flat_map(|(_, causes)| causes).copied().collect();
        let mut different = Vec::new();
        for bug in known.into_iter().take_while(|_| !self.oracle.is_stopped()) {
            match self.try_example(bug, subject) {
                Some((holder, failure)) if is_shared(&failure, &self.bugs[bug].failure) => {
                    self.bugs[bug].holders.push(holder)
                }
                Some((holder, failure)) if !self.bugs[bug].workarounds.is_empty() => {
                    different.push((bug, holder, failure))
                }
                _ => {}
            }
        }
        // It fails the same example in its own way, which is a bug of its own that needs no shrinking.
        for (bug, holder, failure) in different {
            let Bug { origin, example, workarounds, .. } = &self.bugs[bug];
            if !self.bugs.iter().any(|other| other.example == *example && other.is_held_by(&holder.setup.bundle.bundle))
            {
                let (origin, example, workarounds) = (*origin, example.clone(), workarounds.clone());
                self.bugs.push(Bug {
                    is_confirmed: false,
                    results: Vec::new(),
                    origin,
                    example,
                    failure,
                    workarounds,
                    holders: vec![holder],
                });
            }
        }
    }

    /// How another program fails a bug's example. One that fails it even with the workaround has some other bug.
    fn try_example(&self, bug: usize, like: &Subject) -> Option<(Arc<Subject>, Failure)> {
        let Bug { example, holders, workarounds, .. } = &self.bugs[bug];
        let (example, test) = (example.as_ref().ok()?, holders.first()?.test.clone());
        let files = self.oracle.plan.project.targets[test.case.target].files()?;
        files.runs_under(&like.setup.toolchain.name).then_some(())?;
        let subject = self.oracle.subject(test, &like.setup.bundle.bundle, like.seconds)?;
        let failure = self.oracle.verdict(&subject, example).failure()?;
        (workarounds.is_empty() || self.is_cured(bug, &subject, example)).then(|| (Arc::new(subject), failure))
    }

    fn is_cured(&self, bug: usize, subject: &Subject, program: &Program) -> bool {
        self.patched(subject, program, &[bug]).is_some_and(|patched| patched.verdict == Verdict::Passes)
    }

    fn held_by(&self, subject: &Subject) -> Vec<usize> {
        (0..self.bugs.len()).filter(|bug| self.bugs[*bug].is_held_by(&subject.setup.bundle.bundle)).collect()
    }

    /// None if no workaround of these bugs applies.
    fn patched(&self, subject: &Subject, program: &Program, bugs: &[usize]) -> Option<Patched> {
        let (mut program, mut applied) = (program.clone(), Vec::new());
        for bug in bugs {
            for workaround in &self.bugs[*bug].workarounds {
                let is_valid = |changed: &Program| self.oracle.answer(subject, changed).is_some();
                if let Some(changed) = workaround.applied(&program).into_iter().find(is_valid) {
                    program = changed;
                    applied.push(*bug);
                }
            }
        }
        applied.dedup();
        (!applied.is_empty()).then(|| Patched {
            verdict: self.oracle.verdict(subject, &program),
            program,
            bugs: applied,
        })
    }

    /// Whether the bug's workaround takes the test past the point where it failed.
    fn helps(&self, bug: usize, subject: &Subject, failure: &Failure) -> bool {
        match self.patched(subject, &subject.test.program, &[bug]).map(|patched| patched.verdict) {
            Some(Verdict::Passes) => true,
            Some(Verdict::Fails(now)) => now.progress > failure.progress || now.symptom != failure.symptom,
            _ => false,
        }
    }

    /// The known bugs that account for a failure. None if they do not.
    fn explain(&self, failed: usize, suite: &Suite) -> Option<Vec<usize>> {
        let Failed { failure, subject, .. } = &self.failed[failed];
        let subject = subject.as_ref()?;
        let known = self.held_by(subject);
        // One stack is one bug. A bug with no workaround takes the tests that have its symptom and its features, once a
        // second test has shrunk to it. A wrong output is too common a symptom for that, unless nothing passes.
        let is_enough = |bug: &&usize| {
            let Bug { failure: its, workarounds, example, is_confirmed, .. } = &self.bugs[**bug];
            let has_features = |it: &Program| features(&it.source).is_subset(&features(&subject.test.program.source));
            let is_telling = !its.symptom.is_wrong_output()
                || (suite.passing.is_empty() && example.as_ref().is_ok_and(|it| it.token_count() <= 4));
            let is_like =
                || *is_confirmed && workarounds.is_empty() && is_telling && example.as_ref().is_ok_and(has_features);
            its.symptom == failure.symptom && (!its.symptom.stack.is_empty() || is_like())
        };
        if let Some(bug) = known.iter().find(is_enough) {
            return Some(vec![*bug]);
        }
        let program = &subject.test.program;
        let all = (!self.oracle.is_stopped()).then(|| self.patched(subject, program, &known))??;
        (all.verdict == Verdict::Passes).then_some(())?;
        let is_needed = |bug: &usize| {
            let others: Vec<_> = all.bugs.iter().copied().filter(|other| other != bug).collect();
            self.patched(subject, program, &others).is_none_or(|patched| patched.verdict != Verdict::Passes)
        };
        let mut needed: Vec<_> = all.bugs.iter().copied().filter(is_needed).collect();
        if needed.len() > 1 {
            needed.sort_by_cached_key(|bug| !self.helps(*bug, subject, failure));
        }
        // If any one of several workarounds will do, only shrinking can tell which bug it is.
        (!needed.is_empty()).then_some(needed)
    }

    /// Shrinks what the known bugs leave unexplained.
    fn investigate(&mut self, failed: usize, suite: &Suite, is_last: bool) -> Vec<usize> {
        let Failed { failure, subject, .. } = &self.failed[failed];
        let Some(subject) = subject else { return vec![self.by_symptom(failed, self.failed[failed].obstacle())] };
        let (own, mut found) = (&subject.test.program, Vec::new());
        for round in 0..MOST_IN_A_TEST {
            // A lone failure gets an example even with no time left, if only its own program.
            if self.oracle.is_stopped() && (round > 0 || self.failed.len() > 1) {
                break;
            }
            let patched =
                self.patched(subject, own, &self.held_by(subject)).filter(|it| matches!(it.verdict, Verdict::Fails(_)));
            // A program that fails the workarounds too may fail everything here, as when the sandbox hides its files.
            let is_repeated =
                self.oracle.verdict(subject, own).failure().is_some_and(|it| it.symptom == failure.symptom);
            let patched = patched.filter(|_| is_repeated);
            let from_patched =
                patched.as_ref().and_then(|patched| self.shrink(subject, &patched.program, None, is_last).ok());
            let (example, its) =
                match from_patched.map_or_else(|| self.shrink(subject, own, Some(failure), is_last), Ok) {
                    Ok(shrunk) => shrunk,
                    Err(_) if self.oracle.is_interrupted() || !found.is_empty() => break,
                    Err(obstacle) => return vec![self.by_symptom(failed, obstacle)],
                };
            let (bug, is_new) = self.file(failed, subject, example, its, suite);
            found = patched.map_or(Vec::new(), |patched| patched.bugs);
            found.retain(|known| *known != bug && self.helps(*known, subject, failure));
            found.push(bug);
            if let Some(causes) = is_new.then(|| self.explain(failed, suite)).flatten() {
                return causes;
            }
            if !is_new || self.patched(subject, own, &[bug]).is_none() {
                break;
            }
        }
        if found.is_empty() { vec![self.by_symptom(failed, Obstacle::OutOfTime)] } else { found }
    }

    fn shrink(
        &self,
        subject: &Subject,
        program: &Program,
        seen: Option<&Failure>,
        is_last: bool,
    ) -> Result<(Program, Failure), Obstacle> {
        let show = |program: &Program| self.progress.lock().unwrap().tokens = program.token_count();
        let shrinker = Shrinker::new(self.oracle, subject, program, seen, &show)?;
        // One slow failure must leave time for the others.
        let (now, share) = (Instant::now(), if is_last { 1 } else { 3 });
        self.oracle.set_deadline(Some(now + self.deadline.saturating_duration_since(now) / share));
        let example = shrinker.shrink(self.syntax);
        self.progress.lock().unwrap().is_cut_short |= self.oracle.is_stopped();
        self.oracle.set_deadline(Some(self.deadline));
        let failure = self.oracle.verdict(subject, &example).failure().ok_or(Obstacle::NotRepeated)?;
        Ok((example, failure))
    }

    /// The bug that an example shows, and whether anything new was learnt of it.
    fn file(
        &mut self,
        failed: usize,
        subject: &Arc<Subject>,
        example: Program,
        failure: Failure,
        suite: &Suite,
    ) -> (usize, bool) {
        let has_features = |bug: &Bug| bug.example.as_ref().is_ok_and(|its| is_alike(its, &example));
        for bug in (0..self.bugs.len()).filter(|bug| has_features(&self.bugs[*bug])).collect::<Vec<_>>() {
            if !self.bugs[bug].is_held_by(&subject.setup.bundle.bundle) {
                let holder = self.try_example(bug, subject).filter(|(_, its)| is_shared(its, &self.bugs[bug].failure));
                self.bugs[bug].holders.extend(holder.map(|(holder, _)| holder));
            }
        }
        let workaround = suite.workaround(self.oracle, subject, &example);
        let is_same = |at: &usize| {
            let bug = &self.bugs[*at];
            let cures_it = |workaround: &Workaround| {
                let (Ok(its), Some(holder)) =
                    (&bug.example, bug.holders.iter().find(|it| it.setup.bundle == subject.setup.bundle))
                else {
                    return false;
                };
                workaround.applied(its).iter().any(|changed| self.oracle.verdict(holder, changed) == Verdict::Passes)
            };
            (has_features(bug) && bug.failure.symptom.is_like(&failure.symptom))
                || (self.is_cured(*at, subject, &example) && workaround.as_ref().is_none_or(cures_it))
        };
        let Some(same) = self.held_by(subject).into_iter().find(is_same) else {
            let (workarounds, holders) = (Vec::from_iter(workaround), vec![subject.clone()]);
            self.bugs.push(Bug {
                is_confirmed: false,
                results: Vec::new(),
                origin: failed,
                example: Ok(example),
                failure,
                workarounds,
                holders,
            });
            return (self.bugs.len() - 1, true);
        };
        let bug = &mut self.bugs[same];
        let unknown = workaround.filter(|workaround| !bug.workarounds.contains(workaround));
        let is_new = unknown.is_some();
        bug.workarounds.extend(unknown);
        bug.is_confirmed = true;
        let is_as_visible = self.failed[failed].is_hidden <= self.failed[bug.origin].is_hidden;
        if is_as_visible
            && bug.holders.len() == 1
            && bug.example.as_ref().is_ok_and(|its| example.token_count() < its.token_count())
        {
            (bug.origin, bug.example, bug.failure, bug.holders) = (failed, Ok(example), failure, vec![subject.clone()]);
        }
        (same, is_new)
    }

    /// The group of the failures that only look alike.
    fn by_symptom(&mut self, failed: usize, obstacle: Obstacle) -> usize {
        let Failed { failure, result, .. } = &self.failed[failed];
        let looks_alike = |symptom: &Symptom, origin: usize| {
            *symptom == failure.symptom && self.failed[origin].result.bundle.executable == result.bundle.executable
        };
        let known = self
            .bugs
            .iter()
            .position(|bug| bug.example == Err(obstacle) && looks_alike(&bug.failure.symptom, bug.origin));
        known.unwrap_or_else(|| {
            let (workarounds, holders) = Default::default();
            self.bugs.push(Bug {
                is_confirmed: false,
                results: Vec::new(),
                origin: failed,
                example: Err(obstacle),
                failure: failure.clone(),
                workarounds,
                holders,
            });
            self.bugs.len() - 1
        })
    }
}

/// Two programs share a bug if they fail its example in the same way, with the same output.
fn is_shared(one: &Failure, other: &Failure) -> bool {
    one.symptom.is_like(&other.symptom) && one.output == other.output
}
