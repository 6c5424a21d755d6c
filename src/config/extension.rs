//! A JSON config that runs other executables, and perhaps other tests, under the rules of the config that it extends.

use super::reader::{Field, Reader};
use super::tree::Node;
use super::{dragon_runner, paths, sandbox};
use crate::diagnostic::{Diagnostic, Refusal};
use crate::model::{Project, Source, Toolchain};

const KEYS: [&str; 7] = ["extends", "testDir", "testedExecutablePaths", "runtimes", "reasons", "checkouts", "hide"];

pub fn lower(reader: &Reader, tree: &Node, extends: Field, may_extend: bool) -> Result<Project, Refusal> {
    if !may_extend {
        let message = "a config that is extended cannot extend another";
        extends.report_key(Diagnostic::error("bad-value", message, "extend the one that has the toolchains"));
    }
    let path = extends.text().filter(|_| may_extend).and_then(|typed| extends.checked(paths::expanded(typed)));
    let (Some(path), Some(table)) = (path, reader.top(tree).table(&KEYS)) else { return Ok(Project::default()) };
    let mut project = super::read(&paths::under(&reader.root, path), false)?;
    project.warnings.drain(..).for_each(|warning| reader.report(warning));

    let mut own = dragon_runner::executables(&table, project.toolchains.iter().any(Toolchain::runs_executable));
    for checkout in table.get("checkouts").and_then(Field::entries).unwrap_or_default() {
        let of_team = own.iter_mut().filter(|executable| executable.name == checkout.key);
        of_team.for_each(|executable| executable.checkout = paths::folder(checkout, "checkout"));
    }
    project.sandbox.hide.extend(sandbox::hidden(&table).into_iter().chain(project.file.clone()));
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
    Ok(Project { extended: project.file.clone(), ..project })
}
