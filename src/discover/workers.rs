//! Files that each get one process, which reports its own tests.

use std::sync::Arc;

use super::{broken, named_case, walk};
use crate::model::{
    Body, Call, Case, FileGlob, Judging, Outcome, Project, Reason, ResultsFormat, Template, Variable, Word, fill_all,
};

pub fn find(project: &Project, target: usize, files: &[FileGlob], command: &[Template]) -> Vec<Case> {
    let shared = &project.targets[target].shared;
    let case = |path: std::path::PathBuf| {
        let (file, executable) = (Word::path(&path), Word::executable());
        let results = shared.results.map(ResultsFormat::file);
        let words = fill_all(command, &[], |variable| match variable {
            Variable::Exe => Some(&executable),
            Variable::Results => results.as_ref(),
            _ => Some(&file),
        });
        let step = shared.results.map_or("worker", ResultsFormat::name);
        let call = Call::new(step, words, shared, project, Judging::Events { only: Vec::new() });
        let name = path.strip_prefix(&project.root).unwrap_or(&path).to_string_lossy();
        let mut case =
            named_case(project, target, Some(name.trim_start_matches('/')), shared, Body::Call(Box::new(call)));
        let identity = Arc::make_mut(&mut case.identity);
        (identity.suite, identity.path) = (identity.id.clone(), path.to_string_lossy().into_owned());
        Case { line: 1, ..case }
    };
    match walk::matching(files) {
        Ok(paths) => paths.into_iter().map(case).collect(),
        Err(why) => vec![broken(project, target, Outcome::from(Reason::Listing(why)))],
    }
}
