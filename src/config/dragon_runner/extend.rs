//! A JSON config that runs another config's toolchains with other executables, and perhaps on other tests.

use super::{Dialect, format, unknown_keys};
use crate::config::paths;
use crate::config::reader::Field;
use crate::model::{Project, Source, Toolchain};

const KEYS: [&str; 9] =
    ["extends", "testDir", "testedExecutablePaths", "runtimes", "reasons", "checkouts", "hide", "provided", "cases"];

pub fn extend(mut project: Project, top: Field) -> Option<Project> {
    let table = top.table(&KEYS, "key", unknown_keys::matters_beside_extends)?;
    let is_run = project.toolchains.iter().any(Toolchain::runs_executable);
    let mut own = format::executables(&table, is_run, Dialect::Gantlet);
    for checkout in table.named("checkouts") {
        let of_team = own.iter_mut().filter(|executable| executable.name == checkout.key);
        of_team.for_each(|executable| executable.checkout = paths::folder(checkout, "checkout"));
    }
    project.sandbox.hide.extend(table.get("hide").into_iter().flat_map(Field::items).filter_map(paths::path));
    let mut kept = std::mem::take(&mut project.executables);
    kept.retain(|it| !project.is_team(&it.name) && own.iter().all(|own| own.name != it.name));
    project.executables = kept;
    project.executables.extend(own);
    for reason in table.named("reasons") {
        let named = project.executables.iter_mut().find(|executable| executable.name == reason.key);
        if let (Some(problem), Some(text)) = (named.and_then(|named| named.path_problem.as_mut()), reason.text()) {
            problem.message = text.into();
        }
    }

    // The other kinds of targets need a submission to run in.
    project
        .targets
        .retain(|target| target.files().is_some() || table.get("reasons").or(table.get("checkouts")).is_some());
    for target in table.named("provided") {
        let files = target.entries().unwrap_or_default().into_iter();
        let files = files.filter_map(|file| Some((paths::under(&file.reader.root, file.text()?), file.key.into())));
        project.provided_by_target.insert(target.key.into(), files.collect());
    }
    let known = table.named("cases").into_iter().filter_map(|keys| Some((keys.key.into(), keys.texts()?)));
    project.known_cases.extend(known);
    if let Some(folder) = table.get("testDir").and_then(|field| paths::folder(field, "test folder")) {
        for target in &mut project.targets {
            if let Source::Files(files) = &mut target.source {
                project.sandbox.hide.push(std::mem::replace(&mut files.folder, folder.clone()));
            }
        }
    }
    Some(Project { class: None, is_prepared: table.get("reasons").is_some(), ..project })
}
