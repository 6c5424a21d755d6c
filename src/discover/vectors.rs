//! The vectors of a target.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{broken, named_case};
use crate::model::{
    Body, Call, Case, Judging, Outcome, Project, Reason, Shared, Variable, Vector, VectorJob, Vectors, Word, fill_all,
};
use crate::vector::{self, SUBJECT, name_of};

pub fn find(project: &Project, target: usize, source: &Vectors) -> Vec<Case> {
    let case = |folder: PathBuf| {
        let (labels, line, call) = match vector::load(&folder, &source.root, &[]) {
            Ok(vector) => (vector.tags.clone(), 1, call(project, target, source, &folder, vector)),
            Err(fault) => (fault.tags, fault.line, Err(fault.reason)),
        };
        let shared = project.targets[target].shared.with(&Shared { labels, ..Shared::default() });
        let body = call.map_or_else(|why| Body::Invalid(Box::new(why.into())), |call| Body::Call(Box::new(call)));
        let mut case = named_case(project, target, Some(&name_of(&folder)), &shared, body);
        Arc::make_mut(&mut case.identity).path = vector::place_of(&folder);
        Case { line, ..case }
    };
    match vector::find(&source.root) {
        Ok(folders) => folders.into_iter().map(case).collect(),
        Err(problem) => vec![broken(project, target, Outcome::from(Reason::Listing(problem.message)))],
    }
}

fn call(project: &Project, target: usize, source: &Vectors, folder: &Path, vector: Vector) -> Result<Call, Reason> {
    let uses = |variable| source.command.iter().any(|word| word.uses(variable));
    let arguments = match vector.config.get("args").filter(|_| uses(Variable::Arguments)) {
        None => Vec::new(),
        Some(given) => serde_json::from_value::<Vec<String>>(given.clone())
            .ok()
            .filter(|words| !words.concat().contains('\0'))
            .ok_or_else(|| Reason::Invalid {
                place: None,
                problem: "`args` under [config] cannot be the command's `$ARGS`".into(),
                help: r#"give a list of texts, such as args = ["--brief"]"#.into(),
            })?,
    };
    let (name, config) = (Word::new(name_of(folder)), Word::in_scratch(VectorJob::CONFIG));
    let executable = Word::executable();
    let words = fill_all(&source.command, &arguments, |variable| match variable {
        Variable::Name => Some(&name),
        Variable::Exe => Some(&executable),
        _ => Some(&config),
    });
    let job = VectorJob { vector, helpers: source.helpers.clone(), reads_config: uses(Variable::Config) };
    Ok(Call::new(SUBJECT, words, &project.targets[target].shared, project, Judging::Vector(Box::new(job))))
}
