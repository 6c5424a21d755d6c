//! The selected cases of every target.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::listing::{Lister, Running};
use super::select::{self, Selection};
use super::{Built, Plan};
use crate::discover::binaries::Builder;
use crate::discover::kept_programs::KeptPrograms;
use crate::discover::{broken, files, in_parallel, overrides, test_file, units, vectors, workers};
use crate::model::{Body, Case, Identity, JudgedOutput, Options, Origin, Outcome, Project, Reason, Source, Target};
use crate::schedule::{Observer, Session};
use crate::util::problem::{Problem, RunError};

impl Plan {
    /// The cases that `options` select, read, in the order of their targets.
    pub fn gather(
        &self,
        options: &Options,
        session: &Session,
        observer: Observer,
        warnings: &mut Vec<Problem>,
    ) -> Result<(Vec<Case>, Built), RunError> {
        let (Self { project, confinement, digests, .. }, rules) = (self, &options.rules);
        let mut selection = Selection::new(project, options)?;
        let (mut cases, mut programs, mut wholes, mut empty) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let is_for_each = |target: usize| self.running(&project.targets[target]) == Running::ForEachExecutable;
        for target in in_scope(project, options) {
            let own = &project.targets[target];
            match &own.source {
                Source::Files(source) => {
                    let found = files::find(project, target, source, options.debug_package.as_deref(), warnings)?;
                    if found.is_empty() && project.targets.len() > 1 && options.debug_package.is_none() {
                        let why = format!("there are no tests in {}", source.folder.display());
                        empty.push(broken(project, target, Outcome::from(Reason::Listing(why))));
                    }
                    cases.extend(found);
                }
                _ if rules.only_files => {}
                _ if self.running(own) == Running::Never => warnings.extend(rules.is_contest.then(|| left_out(own))),
                Source::Command(_) if rules.times_processes => {}
                Source::Binary(_) | Source::Workers { .. } if rules.times_processes && is_for_each(target) => {}
                Source::Command(tests) => wholes.push(units::whole(project, target, tests)),
                Source::Workers { files, command } => {
                    let found = workers::find(project, target, files, command);
                    let is_listed =
                        (is_for_each(target) || !own.overrides.is_empty()) && !found.iter().any(Case::is_broken);
                    if is_listed { &mut wholes } else { &mut cases }.extend(found);
                }
                Source::Vectors(source) => cases.extend(vectors::find(project, target, source)),
                Source::Binary(binary) => programs.push((target, &**binary)),
            }
        }
        cases.append(&mut empty);
        // A test's id must not depend on which other targets are in the run.
        let found = cases.len();
        cases.extend(out_of_scope(project, options));
        tell_apart(&mut cases, project);
        cases.truncate(found);
        selection.place(&cases);
        cases.retain(|case| !case.is_broken() || selection.may_reach(case.target));
        if rules.avoids_programs && options.selectors.is_none() && !cases.is_empty() {
            programs.clear();
            wholes.clear();
        }
        programs.retain(|(target, _)| selection.may_reach(*target));
        let confine = |target, store: Option<&_>, builds| Some(confinement.as_ref()?.of_target(target, store, builds));
        let reads = rules.is_repeated.then(Vec::new);
        let in_copy = |target, call: &_, timeout| {
            self.job_of(target, &self.setup_for(target, self.reference()), &[("", call, timeout)], false)
        };
        // A watch learns what to watch from what the builds read.
        let is_kept = (options.resume || options.out.is_some()) && !rules.has_no_journal && !rules.is_repeated;
        let (engine, resumes, began, states) = (&self.engine, options.resume, self.began, Default::default());
        let kept = KeptPrograms { project, digests, engine, resumes, began, states };
        let (settings, kept) = (self.settings, is_kept.then_some(&kept));
        let mut builder =
            Builder { project, settings, confine: &confine, in_copy: None, session, observer, reads, kept };
        let (of_each, programs) = programs.into_iter().partition(|(target, _)| is_for_each(*target));
        let (listed, folder) = builder.find(programs)?;
        builder.in_copy = Some((&in_copy, self.built_in_copy()));
        cases.extend(listed.into_iter().chain(builder.find(of_each)?.0));
        wholes.retain(|whole| selection.may_reach(whole.target));
        let mut lister = Lister { plan: self, session, observer, reads: builder.reads.unwrap_or_default() };
        cases.extend(lister.cases(wholes)?);
        if project.targets.len() > 1 {
            cases.sort_by_key(|case| case.target);
        }
        for cases in cases.chunk_by(|a, b| a.target == b.target).filter(|_| rules.is_contest && !rules.times_processes)
        {
            if project.targets[cases[0].target].files().is_none() && is_for_each(cases[0].target) {
                lister.check_gradable(cases)?;
            }
        }
        self.check_overrides(&cases, options)?;
        selection.apply(&mut cases, warnings)?;
        self.mode.choose(&mut cases, self);
        if rules.verifies {
            // Hash the tests before reading them, so that an edit between the two is noticed.
            in_parallel(&mut cases, |case| {
                let path = case.identity.path.as_ref();
                _ = test_file::fits(path).then(|| digests.of_file(path));
            });
        }
        test_file::read_all(&mut cases, project, rules.authors, rules.is_untrusted || confinement.is_some());
        cases.iter_mut().for_each(|case| overrides::apply(case, project, rules.authors));
        warnings.extend(cases.chunk_by(|a, b| a.target == b.target).filter_map(|cases| uncompared(cases, project)));
        select::once_read(&mut cases, project, options)?;
        Ok((cases, Built { folder, reads: lister.reads }))
    }

    /// An override that matches nothing is a mistake, but only a target's whole list can show that.
    fn check_overrides(&self, cases: &[Case], options: &Options) -> Result<(), RunError> {
        // An autograder lists the cases of a student's program, which may lack some.
        let is_a_students = options.rules.gives_marks && !options.rules.is_contest && !options.rules.verifies;
        let incomplete = self.incomplete.lock().unwrap();
        let is_whole = |cases: &&[Case]| {
            let is_a_students = is_a_students && !cases[0].is_file();
            options.debug_package.is_none() && !is_a_students && !incomplete.contains(&cases[0].target)
        };
        let targets = cases.chunk_by(|a, b| a.target == b.target).filter(is_whole);
        let problems: Vec<_> = targets.flat_map(|cases| overrides::check(cases, &self.project)).collect();
        if problems.is_empty() { Ok(()) } else { Err(RunError::Config(problems)) }
    }
}

/// Among tests that state their output, one that states none may be meant to print nothing.
fn uncompared(cases: &[Case], project: &Project) -> Option<Problem> {
    let target = &project.targets[cases[0].target];
    (target.files()?.convention.judged_output == JudgedOutput::Stated { is_explicit: false }).then_some(())?;
    let mut tests =
        cases.iter().filter_map(|case| if let Body::File(test) = &case.body { Some((case, test)) } else { None });
    tests.clone().find(|(_, test)| test.states_output())?;
    let (case, _) = tests.find(|(_, test)| matches!(test.expectation.origin, Origin::Unstated { .. }))?;
    let message = format!("a test that states no output, such as `{}`, may print anything", case.identity.id);
    let help = r#"under `expect`, set stdout = "compare" if it must print nothing, or else stdout = "if-stated""#;
    Some(Problem { place: target.place.clone(), ..Problem::warning("uncompared-output", message, help) })
}

fn left_out(target: &Target) -> Problem {
    let message =
        format!("the target `{}` is not graded, because it has no points and does not use `$EXE`", target.name);
    let help = "to run it on each submission, give the targets `points`";
    Problem { place: target.place.clone(), ..Problem::warning("ungraded-target", message, help) }
}

/// A debug package belongs to the targets of files that hold it, or else to the first.
fn in_scope(project: &Project, options: &Options) -> Vec<usize> {
    let Some(only) = &options.debug_package else { return (0..project.targets.len()).collect() };
    let only = only.canonicalize().unwrap_or_default();
    let folders =
        project.targets.iter().enumerate().filter_map(|(index, target)| Some((index, &target.files()?.folder)));
    let holding =
        folders.clone().filter(|(_, folder)| folder.canonicalize().is_ok_and(|folder| only.starts_with(folder)));
    let holding: Vec<_> = holding.map(|(index, _)| index).collect();
    if holding.is_empty() { folders.map(|(index, _)| index).take(1).collect() } else { holding }
}

/// The test files of the targets that a debug package leaves out.
fn out_of_scope(project: &Project, options: &Options) -> Vec<Case> {
    let scope = in_scope(project, options);
    let others = project.targets.iter().enumerate().filter(|(index, _)| !scope.contains(index));
    let find =
        |(index, target): (usize, &Target)| files::find(project, index, target.files()?, None, &mut Vec::new()).ok();
    others.filter_map(find).flatten().collect()
}

/// Files of two targets that would share an id, or a suite, get their targets' labels before it.
fn tell_apart(cases: &mut [Case], project: &Project) {
    if project.targets.iter().filter_map(|target| target.files()).count() < 2 {
        return;
    }
    let parts: [fn(&mut Identity) -> &mut String; 2] = [|case| &mut case.id, |case| &mut case.suite];
    for part in parts {
        let mut owners: HashMap<String, HashSet<usize>> = HashMap::new();
        for case in cases.iter_mut() {
            owners.entry(part(Arc::make_mut(&mut case.identity)).clone()).or_default().insert(case.target);
        }
        for case in cases.iter_mut() {
            let name = part(Arc::make_mut(&mut case.identity));
            if owners[name].len() > 1 {
                name.insert_str(0, &format!("{}/", project.label(&project.targets[case.target])));
            }
        }
    }
}
