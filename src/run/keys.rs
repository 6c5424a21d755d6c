//! All that is known to decide a job before it runs, and the hash of that, which is its key in the journal.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};

use crate::model::{Job, Judging, Method, Planned, Word};
use crate::plan::Plan;
use crate::util::digest::{Hash, Hasher, add};
use crate::util::files::real_path;
use crate::util::text::json;
use crate::vector::linked_folders;

impl Plan {
    /// Each file and folder that a job is known to read, with its hash. A folder in a command is not looked into.
    pub fn ingredients(&self, Planned { setup, case, .. }: &Planned, job: &Job) -> Vec<(String, Option<Hash>)> {
        let mut words: Vec<_> = job.commands.iter().flat_map(|command| &command.words).collect();
        let (others, linked) = (other_words(job), case.vector().map(linked_folders).unwrap_or_default());
        words.extend(&others);
        let named = words.into_iter().filter_map(Word::as_path).filter(|path| **path != *case.identity.path);
        let of_executable = setup.source.iter().flat_map(|source| source.runtime.iter().chain(source.own_inputs()));
        let declared =
            of_executable.chain(&self.project.inputs).chain(&job.given.links).chain(&linked).map(|path| path.as_path());
        let copied = job.given.submission.iter().flat_map(|submission| submission.files()).map(PathBuf::as_path);
        let files = named.chain(copied).map(|path| (path, self.digests.of_file(path)));
        let trees = case.inputs().chain(declared).map(|path| (path, self.digests.of_tree(path)));
        files.chain(trees).map(|(path, hash)| (path.to_string_lossy().into_owned(), hash)).collect()
    }

    /// The tests and programs that have changed since the plan was made.
    pub fn changes(&self) -> BTreeSet<PathBuf> {
        // The config is read only once. A folder that holds it, or the run's own files, is bound to change.
        let own: Vec<_> = self.project.file.iter().chain(&self.project.extended).chain(&self.options.out).collect();
        let is_shared = |path: &Path| self.project.sandbox.write.iter().any(|shared| path.starts_with(shared));
        let mut changed = self.digests.changes();
        changed.retain(|path| !own.iter().any(|own| own.starts_with(path)) && !is_shared(path));
        changed
    }

    /// The job's key in the journal, and the files that went into it. Any change to the job or those files changes it.
    pub fn key(&self, planned: &Planned, job: &Job) -> (Hash, Vec<PathBuf>) {
        let mut hasher = Hasher::new();
        add(&mut hasher, env!("CARGO_PKG_VERSION").as_bytes());
        let mut plain = job.clone();
        (plain.collect.folder, plain.given.cwd) = (false, job.given.cwd.as_deref().map(real_path));
        let mut text = json(&plain);
        if let Some(folder) = self.built.folder() {
            // What was built has a new folder in each run.
            text = text.replace(&*folder.to_string_lossy(), "");
        }
        add(&mut hasher, text.as_bytes());
        for program in job.commands.iter().filter_map(|command| command.words.first()?.as_path()) {
            hasher.update(&[access(program, Access::EXEC_OK).is_ok().into()]);
        }
        let ingredients = self.ingredients(planned, job);
        for hash in ingredients.iter().map(|(_, hash)| hash).chain([&self.digests.of_file(&self.engine)]) {
            add(&mut hasher, hash.as_ref().map_or(&[], |hash| hash.as_bytes()));
        }
        (hasher.finalize(), ingredients.into_iter().filter_map(|(path, hash)| hash.map(|_| path.into())).collect())
    }
}

/// The fixed words of the commands that are not the job's own steps.
pub(super) fn other_words(job: &Job) -> Vec<Word> {
    let words: Vec<_> = match &job.judging {
        Judging::Output { expectation, .. } => match &expectation.comparison.method {
            Method::Checker(checker) => checker.words.iter().collect(),
            _ => Vec::new(),
        },
        Judging::Vector(job) => {
            job.helpers.materializers.iter().flat_map(|(_, words)| words).chain(&job.helpers.prepare).collect()
        }
        _ => Vec::new(),
    };
    words.into_iter().filter_map(|word| word.as_text().map(Word::new)).collect()
}
