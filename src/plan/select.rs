//! Which cases were asked for.

use std::collections::HashMap;
use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};

use super::Options;
use crate::diagnostic::{Diagnostic, Refusal};
use crate::model::{Identity, Project};
use crate::text::nearest;

pub struct Selection<'a> {
    options: &'a Options,
    /// Ids and absolute paths, each with the selectors that mean it. A lookup keeps thousands of selectors cheap.
    places: HashMap<String, Vec<usize>>,
    globs: Vec<(usize, GlobMatcher)>,
    package: Option<GlobMatcher>,
}

fn glob(pattern: &str, ignore_case: bool) -> Result<GlobMatcher, globset::Error> {
    Ok(GlobBuilder::new(pattern).case_insensitive(ignore_case).build()?.compile_matcher())
}

/// `text`, and each start of it that ends before a separator.
fn with_ancestors(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices('/').map(|(at, _)| &text[..at]).chain([text])
}

impl<'a> Selection<'a> {
    pub fn new(options: &'a Options) -> Result<Self, Diagnostic> {
        let package = options.package.as_deref().filter(|pattern| !pattern.is_empty()).map(|pattern| {
            glob(pattern.trim_end_matches('/'), true).map_err(|error| {
                Diagnostic::error(
                    "bad-value",
                    format!("`{pattern}` is no glob: {}", error.kind()),
                    "close or escape it",
                )
            })
        });
        let mut selection = Self { options, places: HashMap::new(), globs: Vec::new(), package: package.transpose()? };
        for (index, selector) in options.selectors.iter().flatten().enumerate() {
            let path = Path::new(selector);
            // A test that is itself a link is known by the link's name.
            let beside = std::path::absolute(path)
                .ok()
                .and_then(|path| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?)));
            let paths = [path.canonicalize().ok(), beside, std::path::absolute(path).ok()].into_iter().flatten();
            for place in paths.map(|path| path.to_string_lossy().into_owned()).chain([selector.clone()]) {
                selection.places.entry(place.trim_end_matches('/').into()).or_default().push(index);
            }
            if selector.contains(['*', '?', '[', '{']) {
                let from_here = std::path::absolute(path).unwrap_or_default();
                let patterns = [selector.as_str(), &from_here.to_string_lossy()].map(|pattern| glob(pattern, false));
                selection.globs.extend(patterns.into_iter().flatten().map(|matcher| (index, matcher)));
            }
        }
        selection.places.remove("");
        Ok(selection)
    }

    /// The selectors that match a case.
    fn matching(&self, case: &Identity) -> impl Iterator<Item = usize> {
        let places = with_ancestors(&case.id).chain(with_ancestors(&case.path)).chain([case.name.as_str()]);
        let by_glob = self.globs.iter().filter(|(_, glob)| {
            // An id is tried whole, and a path only by a pattern that is one too.
            let whole = if glob.glob().glob().starts_with('/') { &case.path } else { &case.id };
            glob.is_match(whole) || glob.is_match(&case.name)
        });
        places.filter_map(|place| self.places.get(place)).flatten().copied().chain(by_glob.map(|(index, _)| *index))
    }

    /// The pattern may match the subpackage's whole path, as in dragon-runner, or any run of folders in its name.
    fn in_package(&self, case: &Identity) -> bool {
        self.package.as_ref().is_none_or(|glob| {
            let starts = std::iter::once(0).chain(case.suite.match_indices('/').map(|(at, _)| at + 1));
            let mut runs = starts.flat_map(|start| with_ancestors(&case.suite[start..]));
            runs.any(|run| glob.is_match(run))
                || Path::new(&case.path).parent().is_some_and(|folder| glob.is_match(folder))
        })
    }

    pub fn admits(&self, case: &Identity) -> bool {
        (self.options.selectors.is_none() || self.matching(case).next().is_some()) && self.in_package(case)
    }

    /// Refuses an empty selection, and any selector that matches nothing, even beside one that does.
    pub fn check<'c>(
        &self,
        cases: impl Iterator<Item = &'c Identity> + Clone,
        project: &Project,
        warnings: &[Diagnostic],
    ) -> Result<(), Refusal> {
        const EXPLAINED: usize = 10;
        let selectors = self.options.selectors.as_deref().unwrap_or_default();
        let mut matched = vec![false; selectors.len()];
        if !matched.is_empty() {
            cases.clone().flat_map(|case| self.matching(case)).for_each(|index| matched[index] = true);
        }
        let unmatched = selectors.iter().zip(matched).filter(|(_, matched)| !matched);
        let mut problems: Vec<_> = (unmatched.take(EXPLAINED))
            .map(|(selector, _)| {
                let names = cases.clone().flat_map(|case| [case.id.as_str(), &case.suite, &case.name]);
                no_match(format!("no test matches `{selector}`"), nearest(selector, names))
            })
            .collect();
        if cases.clone().any(|case| self.admits(case)) {
            return if problems.is_empty() { Ok(()) } else { Err(Refusal::Config(problems)) };
        }
        if cases.clone().next().is_none() {
            let folders = project.targets.iter().map(|target| target.folder.as_path());
            let folders: Vec<_> = self.options.debug_package.as_deref().map_or(folders.collect(), |only| vec![only]);
            let folders: Vec<_> = folders.iter().map(|folder| folder.display().to_string()).collect();
            let help = "a test is any file in a package's folder, other than dot-files, `*.out` and `*.ins`";
            problems =
                vec![Diagnostic::error("no-tests", format!("there are no tests in {}", folders.join(", ")), help)];
        } else if self.options.selectors.as_ref().is_some_and(Vec::is_empty) {
            problems.push(Diagnostic::error(
                "no-match",
                "the list of tests to run is empty",
                "name a test, or give no list",
            ));
        } else if let Some(pattern) = self.options.package.as_ref().filter(|_| problems.is_empty()) {
            let near = nearest(pattern, cases.flat_map(|case| case.suite.split('/'))).filter(|near| near != pattern);
            problems.push(no_match(format!("no selected test is in a package that matches `{pattern}`"), near));
        }
        Err(Refusal::NothingSelected([warnings, &problems].concat()))
    }
}

fn no_match(message: String, near: Option<&str>) -> Diagnostic {
    let help = near.map_or("`gantlet list` prints every test".into(), |near| format!("did you mean `{near}`?"));
    Diagnostic::error("no-match", message, help)
}
