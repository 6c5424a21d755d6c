//! A config that takes its toolchains and its rules from another.

use super::reader::{Field, Reader};
use super::tree::Node;
use super::{Reading, class, dragon_runner, keys, native, paths, sandbox};
use crate::model::{Project, Source, Toolchain};
use crate::util::problem::{Problem, RunError};

const JSON_KEYS: [&str; 7] =
    ["extends", "testDir", "testedExecutablePaths", "runtimes", "reasons", "checkouts", "hide"];
const TOML_KEYS: [&str; 8] =
    ["extends", "class", "policy", "solution", "sandbox", "timeout", "output_limit", "error_match"];
/// A prepared class extends an assignment, which extends dragon-runner's config. This also ends a loop.
const DEEPEST: usize = 3;

fn extended(extends: Field, reading: Reading) -> Result<Option<Project>, RunError> {
    if reading.depth == DEEPEST {
        let message = format!("over {DEEPEST} configs extend one another");
        extends.report_key(Problem::error("bad-value", message, "extend the one that has the toolchains"));
        return Ok(None);
    }
    let Some(path) = extends.text().and_then(|typed| extends.checked(paths::expanded(typed))) else { return Ok(None) };
    let mut project =
        super::read(&paths::under(&extends.reader.root, path), Reading { depth: reading.depth + 1, ..reading })?;
    project.warnings.drain(..).for_each(|warning| extends.reader.report(warning));
    project.sandbox.hide.extend(project.file.clone());
    project.extended.splice(..0, project.file.clone());
    Ok(Some(project))
}

/// It adds a class and a policy to a config that cannot hold them.
pub fn lower_toml(reader: &Reader, tree: &Node, extends: Field, reading: Reading) -> Result<Project, RunError> {
    let (Some(mut project), Some(top)) = (extended(extends, reading)?, reader.top(tree).section(&keys::TOP)) else {
        return Ok(Project::default());
    };
    for entry in top.entries.iter().filter(|entry| !TOML_KEYS.contains(&entry.key)) {
        let message = format!("a config with `extends` cannot have `{}`", entry.key);
        entry.report_key(Problem::error("conflicting-declaration", message, "put it in the config that it extends"));
    }
    let solution = top.get("solution").and_then(|field| native::solution(field, &project.executables));
    project.solution = solution.or(project.solution);
    project.settings = top.settings(native::SETTINGS).or(project.settings);
    sandbox::extend(&mut project.sandbox, &top);
    class::lower(&top, &mut project);
    Ok(project)
}

/// It runs other executables, and perhaps other tests.
pub fn lower_json(reader: &Reader, tree: &Node, extends: Field, reading: Reading) -> Result<Project, RunError> {
    let (Some(mut project), Some(table)) = (extended(extends, reading)?, reader.top(tree).table(&JSON_KEYS)) else {
        return Ok(Project::default());
    };
    let mut own = dragon_runner::executables(&table, project.toolchains.iter().any(Toolchain::runs_executable));
    for checkout in table.get("checkouts").and_then(Field::entries).unwrap_or_default() {
        let of_team = own.iter_mut().filter(|executable| executable.name == checkout.key);
        of_team.for_each(|executable| executable.checkout = paths::folder(checkout, "checkout"));
    }
    project.sandbox.hide.extend(sandbox::hidden(&table));
    let is_kept = |name: &String| Some(name) == project.solution.as_ref() && own.iter().all(|own| own.name != *name);
    project.executables.retain(|executable| is_kept(&executable.name));
    project.executables.extend(own);
    for reason in table.get("reasons").and_then(Field::entries).unwrap_or_default() {
        let named = project.executables.iter_mut().find(|executable| executable.name == reason.key);
        if let (Some(problem), Some(text)) = (named.and_then(|named| named.path_problem.as_mut()), reason.text()) {
            problem.message = text.into();
        }
    }

    // Only test files run with an executable.
    project.targets.retain(|target| target.files().is_some());
    if let Some(folder) = table.get("testDir").and_then(|field| paths::folder(field, "test folder")) {
        for target in &mut project.targets {
            if let Source::Files(files) = &mut target.source {
                project.sandbox.hide.push(std::mem::replace(&mut files.folder, folder.clone()));
            }
        }
    }
    Ok(Project { class: None, is_prepared: table.get("reasons").is_some(), ..project })
}
