//! The selected cases of every target.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::select::{self, Selection};
use super::{Confinement, Options};
use crate::discover::{binaries, broken, files, in_parallel, test_file, vectors, workers};
use crate::model::{Case, Identity, Mode, Outcome, Project, Reads, Reason, Settings, Source, Target};
use crate::util::digest::Digests;
use crate::util::problem::{Problem, RunError};
use crate::worker::{Errands, Worker};

pub struct Gathered {
    /// In the order of their targets.
    pub cases: Vec<Case>,
    /// The worker that keeps what was built for them.
    pub store: Option<Worker>,
    /// For a watch: what the builds and listings read.
    pub reads: Vec<Reads>,
}

pub fn selected(
    project: &Project,
    options: &Options,
    settings: Settings,
    confinement: Option<&Confinement>,
    digests: &Digests,
    errands: &Errands,
    warnings: &mut Vec<Problem>,
) -> Result<Gathered, RunError> {
    let mut selection = Selection::new(project, options)?;
    let (mut cases, mut programs, mut empty) = (Vec::new(), Vec::new(), Vec::new());
    for target in in_scope(project, options) {
        match &project.targets[target].source {
            Source::Files(source) => {
                let found = files::find(project, target, source, options.debug_package.as_deref(), warnings)?;
                if found.is_empty() && project.targets.len() > 1 && options.debug_package.is_none() {
                    let why = format!("there are no tests in {}", source.folder.display());
                    empty.push(broken(project, target, Outcome::from(&Reason::Listing(why))));
                }
                cases.extend(found);
            }
            // They use no team's executable.
            _ if options.mode == Mode::Tournament || options.verify => {}
            Source::Workers { files, command } => cases.extend(workers::find(project, target, files, command)),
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
    // A test program has no expected output to bless, so it is built only if it may be what was asked for.
    if options.mode == Mode::Bless && options.selectors.is_none() && !cases.is_empty() {
        programs.clear();
    }
    programs.retain(|(target, _)| selection.may_reach(*target));
    let confine = |target, store: Option<&_>, builds| Some(confinement?.of_target(target, store, builds));
    let mut reads = Vec::new();
    let (listed, store) =
        binaries::find(project, programs, settings, &confine, errands, options.watch.then_some(&mut reads))?;
    cases.extend(listed);
    if project.targets.len() > 1 {
        cases.sort_by_key(|case| case.target);
    }
    selection.apply(&mut cases, warnings)?;
    if options.mode == Mode::Perf && options.selectors.is_none() && options.package.is_none() {
        drop_teams_tests(&mut cases, project);
    }
    if options.verify {
        // Before they are read, so that no edit can come unnoticed between the reading and the first hash.
        in_parallel(&mut cases, |case| {
            let path = case.identity.path.as_ref();
            _ = test_file::fits(path).then(|| digests.of_file(path));
        });
    }
    test_file::read_all(&mut cases, project, options.mode, options.is_grading() || confinement.is_some());
    select::by_labels(&mut cases, &options.labels)?;
    Ok(Gathered { cases, store, reads })
}

/// They count in no perf score, so timing them would only take long.
fn drop_teams_tests(cases: &mut Vec<Case>, project: &Project) {
    let teams: HashSet<_> = project.teams().map(|team| &team.name).collect();
    let is_instructors = |case: &Case| !teams.contains(&case.identity.package);
    if project.is_class() && cases.iter().any(is_instructors) {
        cases.retain(is_instructors);
    }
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
