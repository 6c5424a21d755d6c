//! Choosing the cases that selectors, `--package` and `--label` ask for, less those that are excluded.
//!
//! A selector is an id, a folder of ids, a path, a target's name or a glob. One that matches nothing is an error.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};

use super::{Plan, known};
use crate::discover::named_case;
use crate::model::{Body, Case, Identity, Judging, Options, Project, Reason, Report, Shared, Source, bounded_glob};
use crate::util::files::LONGEST_PATH;
use crate::util::problem::{Problem, RunError};
use crate::util::text::{nearest, suggest};

pub struct Selection<'a> {
    project: &'a Project,
    options: &'a Options,
    selectors: &'a [String],
    /// Ids and absolute paths, each with the selectors that mean it. A lookup keeps thousands of selectors cheap.
    places: HashMap<String, Vec<usize>>,
    /// Each prefix of a selector that may be an event worker's file, with the selector's index and the rest of it.
    starts: HashMap<String, Vec<(usize, &'a str)>>,
    globs: Vec<(usize, GlobMatcher)>,
    package: Option<GlobMatcher>,
    /// The selectors that are known to mean files.
    placed: HashSet<usize>,
}

fn glob(pattern: &str, ignore_case: bool) -> Result<GlobMatcher, String> {
    Ok(bounded_glob(GlobBuilder::new(pattern).case_insensitive(ignore_case))?.compile_matcher())
}

/// `text`, and each start of it that ends before a separator.
pub(super) fn with_ancestors(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.match_indices('/').map(|(at, _)| &text[..at]).chain([text])
}

/// The part of the selection that needs the tests to have been read.
pub fn once_read(cases: &mut Vec<Case>, _: &Project, options: &Options) -> Result<(), RunError> {
    by_labels(cases, &options.labels)?;
    let is_unwanted = |label: &String| options.exclude_labels.contains(label);
    let is_excluded = |case: &Case| !case.is_broken() && case.identity.labels.iter().any(is_unwanted);
    let excluded: Vec<_> = cases.iter().map(is_excluded).collect();
    leave_out(cases, excluded)
}

fn all_excluded() -> Problem {
    Problem::error("all-excluded", "every selected test is excluded", "exclude fewer tests, or select more")
}

/// Refuses to leave no test.
fn leave_out(cases: &mut Vec<Case>, excluded: Vec<bool>) -> Result<(), RunError> {
    if !cases.is_empty() && excluded.iter().all(|it| *it) {
        return Err(RunError::NothingSelected(vec![all_excluded()]));
    }
    let mut excluded = excluded.into_iter();
    cases.retain(|_| excluded.next() == Some(false));
    Ok(())
}

/// A case's id with its target's label before it, and then as it would be if no other file had the same.
pub(super) fn spellings<'c>(case: &'c Case, project: &Project) -> (String, &'c str) {
    let (id, label) = (&case.identity.id, project.label(&project.targets[case.target]));
    if label.is_empty() || !case.is_file() {
        return (id.clone(), id);
    }
    let plain = id.strip_prefix(&label).and_then(|rest| rest.strip_prefix('/')).unwrap_or(id);
    (format!("{label}/{plain}"), plain)
}

impl Plan {
    /// An event worker runs all of its tests, so those that are excluded can only be left out of its report.
    pub fn without_excluded(&self, case: &Case, mut report: Report) -> Report {
        let Report::Parts { parts, fatal } = &mut report else { return report };
        if !case.has_parts() || self.options.exclude.is_empty() {
            return report;
        }
        let excluded = Selection::of(&self.project, &self.options, &self.options.exclude);
        let names: Vec<_> = excluded.reaching_into(case).map(|(_, name)| name.trim_end_matches('/')).collect();
        let globs: Vec<_> = names.iter().filter_map(|name| glob(name, false).ok()).collect();
        parts.retain(|(name, _)| {
            !with_ancestors(name).any(|start| names.contains(&start)) && !globs.iter().any(|glob| glob.is_match(name))
        });
        if parts.is_empty() && fatal.is_none() {
            Reason::Skipped("all of its tests are excluded".into()).into()
        } else {
            report
        }
    }
}

impl<'a> Selection<'a> {
    pub fn new(project: &'a Project, options: &'a Options) -> Result<Self, Problem> {
        options.check_reruns()?;
        let package = options.package.as_deref().filter(|pattern| !pattern.is_empty()).map(|pattern| {
            glob(pattern.trim_end_matches('/'), true).map_err(|error| {
                Problem::error(
                    "bad-value",
                    format!("`{pattern}` is not a valid glob: {error}"),
                    "close each bracket, or put a backslash before it",
                )
            })
        });
        let selectors = options.selectors.as_deref().unwrap_or_default();
        Ok(Self { package: package.transpose()?, ..Self::of(project, options, selectors) })
    }

    fn of(project: &'a Project, options: &'a Options, selectors: &'a [String]) -> Self {
        let (places, starts, globs, package, placed) = Default::default();
        let mut selection = Self { project, options, selectors, places, starts, globs, package, placed };
        selectors.iter().enumerate().for_each(|(index, selector)| selection.add(index, selector));
        selection.places.remove("");
        selection
    }

    /// The absolute paths and the ids that `selector` may spell.
    fn meanings(&self, selector: &str) -> Vec<String> {
        let path = Path::new(selector);
        let absolute = std::path::absolute(path).unwrap_or_default();
        // A test that is itself a link is known by the link's name.
        let beside = || Some(absolute.parent()?.canonicalize().ok()?.join(absolute.file_name()?));
        let paths = [path.canonicalize().ok(), beside(), Some(absolute.clone())].into_iter().flatten();
        let ids = [selector.to_owned(), format!("{}:{selector}", self.project.package)];
        paths.map(|path| path.to_string_lossy().into_owned()).chain(ids).collect()
    }

    fn add(&mut self, index: usize, selector: &'a str) {
        for place in self.meanings(selector) {
            self.places.entry(place.trim_end_matches('/').into()).or_default().push(index);
            self.places.entry(place).or_default().push(index);
        }
        let has_workers = self.project.targets.iter().any(|target| matches!(target.source, Source::Workers { .. }));
        for (at, _) in
            selector.trim_end_matches('/').match_indices('/').take_while(|(at, _)| has_workers && *at <= LONGEST_PATH)
        {
            for start in self.meanings(&selector[..at]) {
                self.starts.entry(start).or_default().push((index, &selector[at + 1..]));
            }
        }
        if selector.contains(['*', '?', '[', '{']) {
            let absolute = std::path::absolute(selector).unwrap_or_default();
            let patterns = [selector, &absolute.to_string_lossy()].map(|pattern| glob(pattern, false));
            self.globs.extend(patterns.into_iter().flatten().map(|matcher| (index, matcher)));
        }
    }

    /// The selectors that name a case, or a folder or target that holds it.
    fn naming(&self, case: &Case) -> Vec<usize> {
        let (identity, (in_full, plain)) = (&case.identity, spellings(case, self.project));
        let places = [&in_full, plain, &identity.path].into_iter().flat_map(with_ancestors);
        places.chain([identity.name.as_str()]).filter_map(|place| self.places.get(place)).flatten().copied().collect()
    }

    /// The selectors that match the whole of a case.
    fn matching(&self, case: &Case) -> Vec<usize> {
        let (Identity { name, path, .. }, (in_full, plain)) = (&*case.identity, spellings(case, self.project));
        let short = in_full.strip_prefix(&self.project.package).and_then(|rest| rest.strip_prefix(':'));
        let by_glob = self.globs.iter().filter(|(index, glob)| {
            // A path is tried only by a pattern that is one too, and a target's name only by one that starts with it.
            let names_target = || self.addressed(&self.selectors[*index]).any(|target| target == case.target);
            glob.is_match(if glob.glob().glob().starts_with('/') { path } else { plain })
                || glob.is_match(name)
                || ([&in_full, short.unwrap_or(plain)].iter().any(|id| glob.is_match(id)) && names_target())
        });
        self.naming(case).into_iter().chain(by_glob.map(|(index, _)| *index)).collect()
    }

    /// The selectors that name tests inside an event worker's file, each with the name that it gives.
    fn reaching_into(&self, case: &Case) -> impl Iterator<Item = (usize, &'a str)> {
        let places = [&case.identity.id, &case.identity.path].into_iter().filter(|_| case.has_parts());
        places.filter_map(|place| self.starts.get(place)).flatten().copied()
    }

    /// The selectors that mean a case, or a part of it.
    fn meaning(&self, case: &Case) -> Vec<usize> {
        self.matching(case).into_iter().chain(self.reaching_into(case).map(|(index, _)| index)).collect()
    }

    /// Notes which selectors mean these cases, which were found without running anything.
    pub fn place(&mut self, cases: &[Case]) {
        if !self.selectors.is_empty() {
            let inside = cases.iter().flat_map(|case| self.reaching_into(case)).map(|(index, _)| index);
            self.placed = cases.iter().flat_map(|case| self.naming(case)).chain(inside).collect();
        }
    }

    /// The targets that a selector starts with.
    fn addressed(&self, selector: &str) -> impl Iterator<Item = usize> {
        let first = selector.split('/').next().unwrap_or_default();
        let is_meant = move |target| first == self.project.label(target) || first == target.name;
        self.project
            .targets
            .iter()
            .enumerate()
            .filter(move |(_, target)| !target.name.is_empty() && is_meant(target))
            .map(|(index, _)| index)
    }

    fn may_mean(&self, index: usize, target: usize) -> bool {
        let addressed: Vec<_> = self.addressed(&self.selectors[index]).collect();
        addressed.contains(&target) || (addressed.is_empty() && !self.placed.contains(&index))
    }

    /// Whether a target may have a selected case. One that cannot is neither built nor listed.
    pub fn may_reach(&self, target: usize) -> bool {
        let whole = named_case(self.project, target, None, &Shared::default(), Body::Unread(Default::default()));
        let is_meant =
            || !self.naming(&whole).is_empty() || (0..self.selectors.len()).any(|index| self.may_mean(index, target));
        let is_excluded = !self.excluded().naming(&whole).is_empty();
        (self.options.selectors.is_none() || is_meant()) && self.in_package(&whole.identity) && !is_excluded
    }

    fn excluded(&self) -> Self {
        Self::of(self.project, self.options, &self.options.exclude)
    }

    /// The pattern may match the subpackage's whole path, as in dragon-runner, or any run of folders in its name.
    fn in_package(&self, case: &Identity) -> bool {
        self.package.as_ref().is_none_or(|glob| {
            let starts = std::iter::once(0).chain(case.suite.match_indices(['/', ':']).map(|(at, _)| at + 1));
            let mut runs = starts.flat_map(|start| with_ancestors(&case.suite[start..])).chain([case.package.as_str()]);
            runs.any(|run| glob.is_match(run))
                || Path::new(&case.path).parent().is_some_and(|folder| glob.is_match(folder))
        })
    }

    fn admits(&self, case: &Case) -> bool {
        let is_selected = self.options.selectors.is_none() || !self.meaning(case).is_empty();
        case.is_broken() || (is_selected && self.in_package(&case.identity))
    }

    /// A printed id means that one test, whatever characters it holds.
    fn prefer_ids(&mut self, cases: &[Case]) {
        if !self.globs.is_empty() {
            let ids: HashSet<_> = cases.iter().map(|case| &case.identity.id).collect();
            let is_id = |selector: &String| {
                ids.contains(selector) || ids.contains(&format!("{}:{selector}", self.project.package))
            };
            self.globs.retain(|(index, _)| !is_id(&self.selectors[*index]));
        }
    }

    /// Keeps the selected cases. Refuses an empty selection, and any selector that matches nothing.
    pub fn apply(&mut self, cases: &mut Vec<Case>, warnings: &mut Vec<Problem>) -> Result<(), RunError> {
        known::mark(cases, self.project, self.options, warnings);
        let mut excluded = self.excluded();
        self.prefer_ids(cases);
        excluded.prefer_ids(cases);
        // An exclusion that matches nothing hides no test, and one command line may serve many commits.
        let are_all_found = self.options.selectors.is_none() && self.options.debug_package.is_none();
        let idle = excluded.unmatched(cases).into_iter().filter(|problem| {
            let names_target = |word: &str| excluded.addressed(word).any(|target| !self.may_reach(target));
            are_all_found && !problem.unknown.as_ref().is_some_and(|unknown| names_target(&unknown.word))
        });
        warnings.extend(idle.map(|it| Problem { message: format!("--exclude: {}", it.message), ..it.into_warning() }));
        let problems = self.unmatched(cases);
        if !cases.iter().any(|case| self.admits(case)) {
            return Err(RunError::NothingSelected([&warnings[..], &self.why_empty(cases, problems)].concat()));
        }
        if !problems.is_empty() {
            return Err(RunError::Config(problems));
        }
        cases.retain(|case| self.admits(case));
        if !excluded.selectors.is_empty() {
            let are_excluded =
                cases.iter().map(|case| !case.is_broken() && !excluded.matching(case).is_empty()).collect();
            leave_out(cases, are_excluded)?;
        }
        for case in cases.iter_mut().filter(|case| case.has_parts() && self.matching(case).is_empty()) {
            let only: BTreeSet<_> = self.reaching_into(case).map(|(_, name)| name.to_owned()).collect();
            if let Body::Call(call) = &mut case.body {
                call.judging = Judging::Events { only: only.into_iter().collect() };
            }
        }
        Ok(())
    }

    fn unmatched(&self, cases: &[Case]) -> Vec<Problem> {
        const EXPLAINED: usize = 10;
        let mut unmatched: BTreeSet<_> = (0..self.selectors.len()).collect();
        for case in cases.iter().take_while(|_| !self.selectors.is_empty()) {
            for index in self.meaning(case) {
                unmatched.remove(&index);
            }
            if case.is_broken() {
                unmatched.retain(|index| !self.may_mean(*index, case.target));
            }
        }
        let labels: Vec<_> = self.project.targets.iter().map(|target| self.project.label(target)).collect();
        let problem = |index: usize| {
            let names = cases.iter().flat_map(|Case { identity: case, .. }| [&case.id, &case.suite, &case.name]);
            let names = names.chain(&labels).map(String::as_str);
            let short = names.clone().filter_map(|name| name.strip_prefix(&self.project.package)?.strip_prefix(':'));
            let selector = &self.selectors[index];
            let near = nearest(selector, names.chain(short));
            no_match(format!("no test matches `{selector}`"), near).about(selector, near.is_some())
        };
        unmatched.into_iter().take(EXPLAINED).map(problem).collect()
    }

    fn why_empty(&self, cases: &[Case], unmatched: Vec<Problem>) -> Vec<Problem> {
        let folder = self.project.targets.iter().find_map(|target| Some(target.files()?.folder.as_path()));
        let problem = if let (true, Some(folder)) = (cases.is_empty(), self.options.debug_package.as_deref().or(folder))
        {
            let help = "add a test, or check the config's folder of tests; dot-files, `*.out` files, \
             `*.ins` files and files that the config excludes are not tests";
            Problem::error("no-tests", format!("there are no tests in {}", folder.display()), help)
        } else if !unmatched.is_empty() {
            return unmatched;
        } else if cases.is_empty() && !self.options.exclude.is_empty() {
            all_excluded()
        } else if let Some(pattern) = &self.options.package {
            let near = nearest(pattern, cases.iter().flat_map(|case| case.identity.suite.split('/')))
                .filter(|near| near != pattern);
            no_match(format!("no selected test is in a package that matches `{pattern}`"), near)
        } else {
            Problem::error("no-match", "the list of tests to run is empty", "name a test, or give no list")
        };
        vec![problem]
    }
}

/// Keeps the cases that have any of `wanted`. Refuses a label that none has, unless a broken target may have it.
fn by_labels(cases: &mut Vec<Case>, wanted: &[String]) -> Result<(), RunError> {
    if wanted.is_empty() {
        return Ok(());
    }
    let known: BTreeSet<_> = cases.iter().flat_map(|case| &case.identity.labels).map(String::as_str).collect();
    let unknown = wanted.iter().filter(|label| !known.contains(label.as_str()) && !cases.iter().any(Case::is_broken));
    let problem = |label: &String| {
        Problem::error(
            "no-match",
            format!("no selected test has the label `{label}`"),
            suggest(label, known.iter().copied()),
        )
    };
    let problems: Vec<_> = unknown.map(problem).collect();
    cases.retain(|case| case.is_broken() || case.identity.labels.iter().any(|label| wanted.contains(label)));
    match (cases.is_empty(), problems.is_empty()) {
        (true, _) => Err(RunError::NothingSelected(problems)),
        (false, false) => Err(RunError::Config(problems)),
        (false, true) => Ok(()),
    }
}

fn no_match(message: String, near: Option<&str>) -> Problem {
    let help = near.map_or("`gantlet list` prints every test".into(), |near| format!("did you mean `{near}`?"));
    Problem::error("no-match", message, help)
}
