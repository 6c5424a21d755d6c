//! Packages as wholes: their names, and how many different tests each holds.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::{Problems, Test};
use crate::discover::{copies, files, overrides, test_file};
use crate::model::{Authors, Case, Project, Requirements};
use crate::plan::hash_tests;
use crate::util::digest::Digests;
use crate::util::problem::Problem;
use crate::util::text::{count, nearest};

/// Names that a course's template leaves to be changed, as `plain` gives them.
const PLACEHOLDERS: [&str; 7] = ["ccid", "yourccid", "teamid", "yourteamid", "teamname", "yourteam", "yourname"];

/// The test files to check, each read: the team's own, if it is named and has any.
pub fn tests<'a>(
    project: &'a Project,
    required: &Requirements,
    problems: &mut Problems,
) -> Result<Vec<Test<'a>>, Problem> {
    let (mut tests, digests) = (Vec::new(), Digests::default());
    for (at, files) in project.targets.iter().enumerate().filter_map(|(at, target)| Some((at, target.files()?))) {
        // Asked for by its path, the folder gives the files that are in no package too.
        let mut cases = files::find(project, at, files, Some(&files.folder), &mut Vec::new())?;
        let has_packages = files.needs_packages
            || required.team.is_some()
            || cases.iter().filter_map(folder_of).any(|name| is_executable(project, name));
        test_file::read_all(&mut cases, project, Authors::Owner, false);
        overrides::check(&cases, project).into_iter().for_each(|problem| _ = problems.add(problem));
        cases.iter_mut().for_each(|case| overrides::apply(case, project, Authors::Owner));
        hash_tests(&mut cases, &digests);
        let before = tests.len();
        for case in cases {
            let package = folder_of(&case).filter(|_| has_packages).map(String::from);
            let test = Test::new(case, files, package);
            if test.package.is_some() || !(files.needs_packages || required.team.is_some()) {
                tests.push(test);
            } else if test.has_directives {
                let message = format!("`{}` is in no package, so it will not be graded", test.case.identity.name);
                let help = format!("move it into your package, a folder in {}", problems.name(&files.folder));
                problems.add_at(test.path(), 1, Problem::error("no-package", message, help));
            }
        }
        if tests.len() == before {
            let message = format!("there are no tests in {}", problems.name(&files.folder));
            problems.add(Problem::error("too-few-tests", message, "add some, or correct the config's path to them"));
        }
    }
    let names: BTreeSet<_> = tests.iter().filter_map(|test| test.package.as_deref()).collect();
    match required.team.as_deref() {
        Some(team) if names.contains(team) => tests.retain(|test| test.package.as_deref() == Some(team)),
        Some(team) => _ = problems.add(no_package_for(team, &names, project)),
        None => names
            .iter()
            .filter_map(|name| misnamed(name, &names, project))
            .for_each(|problem| _ = problems.add(problem)),
    }
    Ok(tests)
}

fn folder_of(case: &Case) -> Option<&str> {
    Some(case.identity.id.split_once('/')?.0)
}

fn is_executable(project: &Project, name: &str) -> bool {
    project.executables.iter().any(|executable| executable.name == name)
}

fn plain(name: &str) -> String {
    name.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "")
}

fn no_package_for(team: &str, names: &BTreeSet<&str>, project: &Project) -> Problem {
    let others: Vec<_> = names.iter().copied().filter(|name| Some(*name) != project.solution.as_deref()).collect();
    let help = match nearest(team, others.iter().copied()).or((others.len() == 1).then(|| others[0])) {
        Some(near) => format!("if `{near}` is yours, rename that folder to `{team}`"),
        None => format!("put your tests in a folder named `{team}`, directly in the test folder"),
    };
    Problem::error("package-name", format!("no package is named `{team}`"), help)
}

/// A tournament gives a package to the executable with exactly its name. Other projects name them as they like.
fn misnamed(name: &str, names: &BTreeSet<&str>, project: &Project) -> Option<Problem> {
    let mut unserved = project.executables.iter().map(|team| team.name.as_str()).filter(|team| !names.contains(team));
    let (message, help) = if PLACEHOLDERS.contains(&plain(name).as_str()) || name.contains(['<', '>']) {
        (format!("the package `{name}` still has a template's name"), "rename the folder for your id or team".into())
    } else {
        let team = unserved.find(|team| plain(team) == plain(name) && !is_executable(project, name))?;
        let message =
            format!("the package `{name}` is not named exactly as the executable `{team}`, so it belongs to no team");
        (message, format!("rename the folder to `{team}`"))
    };
    Some(Problem::error("package-name", message, help))
}

/// Call it last, once the tests that would be lost are known.
pub fn check_amounts(project: &Project, tests: &[Test], required: &Requirements, problems: &mut Problems) {
    let (mut firsts, mut packages) = (HashMap::new(), BTreeMap::<_, (HashSet<_>, HashSet<_>)>::new());
    let mut originals = BTreeMap::<_, Vec<_>>::new();
    for test in tests {
        let (all, usable) = packages.entry(test.package.as_deref()).or_default();
        all.insert(test.path());
        if !test.counts {
            continue;
        }
        let first: &Test = firsts.entry((test.case.target, &test.package, &test.case.identity.hash)).or_insert(test);
        let copy = || {
            let message = format!("this test is the same as {}, byte for byte", problems.name(first.path()));
            Problem::error("duplicate-test", message, "remove it, or make it test something else")
        };
        if !(first.path() != test.path()).then(copy).is_some_and(|copy| problems.add_at(test.path(), 1, copy)) {
            usable.insert(test.path());
            originals.entry((test.case.target, &test.package)).or_default().push(&test.case);
        }
    }
    // Near copies are a guess, so they still count.
    for group in originals.into_values().flat_map(|cases| copies::near_copies(cases, project)) {
        let first = problems.name(group[0].identity.path.as_ref());
        let message = match group.len() - 2 {
            0 => format!("this test is a near copy of {first}"),
            more => format!("this test and {more} more are near copies of {first}"),
        };
        let help = "they differ in little but names and values; keep those whose values test something else";
        problems.add_at(group[1].identity.path.as_ref(), 1, Problem::warning("duplicate-test", message, help));
    }
    let minimum = required.minimum_tests.unwrap_or(0);
    for (name, (all, usable)) in packages {
        let is_solutions = name.is_some() && name == project.solution.as_deref() && name != required.team.as_deref();
        if usable.len() < minimum && !is_solutions {
            let whose = name.map_or("the project".into(), |name| format!("the package `{name}`"));
            let message =
                format!("{whose} has {} of the {} that it needs", usable.len(), count(minimum as u64, "test"));
            let help = match all.len() - usable.len() {
                0 => format!("add {} more", minimum - usable.len()),
                lost => {
                    format!(
                        "add more, or fix the {lost} that do not count because they are skipped, \
                         invalid, ignored or repeated"
                    )
                }
            };
            problems.add(Problem::error("too-few-tests", message, help));
        }
    }
}
