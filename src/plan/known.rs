//! Which tests a target's `known_failures` lists, and their verdicts.
//!
//! The list is applied to reports, after the journal. So an edit to it changes no job, and `--resume` still obeys it.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use super::Plan;
use super::select::{spellings, with_ancestors};
use crate::judge::as_known_failure;
use crate::model::{
    Case, Cause, KnownFailure, KnownFailures, Marker, Options, Outcome, Planned, Project, Reason, Report,
};
use crate::util::problem::Problem;
use crate::util::text::nearest;

/// A case's id, with and without its target's label, and its path from the config's folder.
///
/// A file's bare name is not among them, since it would also excuse a namesake in another folder.
fn names(case: &Case, project: &Project) -> Vec<String> {
    let (in_full, plain) = spellings(case, project);
    let label = project.label(&project.targets[case.target]);
    let short = in_full.strip_prefix(&project.package).and_then(|rest| rest.strip_prefix(':'));
    let within = in_full.strip_prefix(&label).and_then(|rest| rest.strip_prefix('/'));
    let path = Path::new(&case.identity.path).strip_prefix(&project.root).ok().and_then(Path::to_str);
    let path = path.filter(|_| case.is_file() || case.has_parts());
    [Some(plain), Some(&in_full), short, within, path].into_iter().flatten().map(String::from).collect()
}

/// The entries that mean a test with these names: first those that name it or a folder of it, and then the globs.
fn meaning(list: &KnownFailures, names: &[String]) -> Vec<usize> {
    let named = names.iter().flat_map(|name| with_ancestors(name)).filter_map(|name| list.by_text.get(name)).rev();
    let matched = names.iter().flat_map(|name| list.globs.matches(name)).map(|glob| list.of_glob[glob]);
    named.copied().chain(matched).collect()
}

/// Marks the listed cases, and warns of each entry that means none. `cases` are all that were found.
pub fn mark(cases: &mut Vec<Case>, project: &Project, options: &Options, warnings: &mut Vec<Problem>) {
    let lists: Vec<_> = project.targets.iter().filter_map(|target| Some(&target.upkeep.known.as_ref()?.file)).collect();
    if lists.is_empty() {
        return;
    }
    cases.retain(|case| !lists.iter().any(|file| **file == *case.identity.path));
    // Targets may share a file. An entry is then stale only if it is so in each of them.
    let (mut used, mut seen) = (HashSet::new(), HashSet::new());
    for cases in cases.chunk_by_mut(|a, b| a.target == b.target) {
        let target = cases[0].target;
        let Some(list) = &project.targets[target].upkeep.known else { continue };
        seen.extend((!cases.iter().any(Case::is_broken) && options.debug_package.is_none()).then_some(target));
        let all: Vec<_> = cases.iter().map(|case| names(case, project)).collect();
        // An id means that one test, whatever characters it holds.
        let ids: HashSet<_> = all.iter().flatten().filter_map(|name| list.by_text.get(name)).collect();
        for (case, names) in cases.iter_mut().zip(&all).filter(|(case, _)| !case.is_broken()) {
            let mut entries = meaning(list, names);
            let is_named = |at: &usize| names.contains(&list.entries[*at].pattern);
            entries.retain(|at| !ids.contains(at) || is_named(at));
            let is_trusted = || !case.is_file() || options.rules.authors.trust(&case.identity.package, project);
            if !entries.is_empty() && is_trusted() {
                Arc::make_mut(&mut case.identity).known_failure = true;
            }
            if case.has_parts() {
                // Only running an event worker shows which tests it has.
                let is_inside = |it: &str| with_ancestors(it).any(|start| names.iter().any(|name| name == start));
                let inside = (0..list.entries.len()).filter(|at| is_inside(&list.entries[*at].pattern));
                entries.extend(inside.chain(list.of_glob.iter().copied()));
            }
            used.extend(entries.into_iter().map(|at| (&list.file, at)));
        }
    }
    let known = project.targets.iter().enumerate().filter_map(|(at, target)| Some((at, target.upkeep.known.as_ref()?)));
    let mut done: HashSet<_> = known.clone().filter(|(at, _)| !seen.contains(at)).map(|it| &it.1.file).collect();
    for (_, list) in known.filter(|(_, list)| done.insert(&list.file)) {
        const MOST: usize = 20;
        let stale = list.entries.iter().filter(|entry| !used.contains(&(&list.file, list.by_text[&entry.pattern])));
        warnings.extend(stale.take(MOST).map(|entry| stale_entry(entry, cases)));
    }
}

fn stale_entry(KnownFailure { pattern, place, .. }: &KnownFailure, cases: &[Case]) -> Problem {
    let near = nearest(pattern, cases.iter().map(|case| case.identity.id.as_str()));
    let help = near.map_or("remove the line, if its test is gone".into(), |near| format!("did you mean `{near}`?"));
    Problem::warning("no-match", format!("the known failure `{pattern}` matches no test"), help).at(place.clone())
}

impl Plan {
    /// The entry that lists a case, or this test of an event worker.
    pub fn listing_of(&self, case: &Case, part: Option<&str>) -> Option<&KnownFailure> {
        let list = self.project.targets[case.target].upkeep.known.as_ref();
        let list = list.filter(|_| case.identity.known_failure || part.is_some())?;
        let mut names = names(case, &self.project);
        let of_part = part.iter().flat_map(|part| names.iter().map(move |name| format!("{name}/{part}")));
        names.extend(of_part.collect::<Vec<_>>());
        meaning(list, &names).first().map(|at| &list.entries[*at])
    }

    /// Turns round the verdicts of the listed tests. `jobs` are those that the report is for.
    pub fn excuse(&self, jobs: &[Planned], report: &mut Report) {
        match report {
            Report::One(outcome) if jobs.len() == 1 => self.excuse_one(&jobs[0].case, None, outcome),
            Report::Parts { parts, .. } if jobs[0].case.has_parts() => {
                parts.iter_mut().for_each(|(name, outcome)| self.excuse_one(&jobs[0].case, Some(name), outcome));
            }
            Report::Parts { parts, .. } if parts.len() == jobs.len() => {
                jobs.iter().zip(parts).for_each(|(job, (_, outcome))| self.excuse_one(&job.case, None, outcome));
            }
            _ => {}
        }
    }

    fn excuse_one(&self, case: &Case, part: Option<&str>, outcome: &mut Outcome) {
        let Some(KnownFailure { pattern, why, line, place }) = self.listing_of(case, part) else { return };
        *outcome = as_known_failure(std::mem::replace(outcome, Reason::Cancelled.into()), why);
        let place = format!("{}:{line}", place.source.name);
        if outcome.cause() == Some(Cause::UnexpectedPass) {
            outcome.why.advice = Some(format!("if the bug is fixed, remove or narrow `{pattern}` at {place}"));
        } else if outcome.marker == Marker::Timeout {
            outcome.why.advice = Some(format!(
                "it is listed at {place}, but a hang always fails; fix it, or leave the test out with --exclude"
            ));
        }
    }
}
