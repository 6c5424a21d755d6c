//! Hashing what a run is made from, and all that decides each job.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::fs::{Access, access};

use super::{Plan, Planned};
use crate::discover::{in_parallel, test_file};
use crate::model::{Case, ExecutableHashes, Job, Judging, Method, Provenance, Rules, Shard, Word};
use crate::util::digest::{Digests, Hash, Hasher, add, short};
use crate::util::files::real_path;
use crate::util::text::json;
use crate::vector::linked_folders;

/// Names and places are left out, so that a copy of a test has its hash.
pub fn hash_tests(cases: &mut [Case], digests: &Digests) {
    in_parallel(cases, |case| {
        let is_read = !case.is_file() || test_file::fits(case.identity.path.as_ref());
        let hashes: Vec<_> = case.inputs().filter(|_| is_read).filter_map(|path| digests.of_tree(path)).collect();
        let whole = hashes.into_iter().reduce(|a, b| blake3::hash(&[*a.as_bytes(), *b.as_bytes()].concat()));
        Arc::make_mut(&mut case.identity).hash = whole.map(short);
    });
}

impl Plan {
    /// Call it before the jobs are narrowed to a shard.
    pub(super) fn take_provenance(&self) -> Provenance {
        let hash = |path: &Path| self.digests.of_tree(path).map(short);
        let (mut jobs, mut executables) = (Hasher::new(), BTreeMap::new());
        for bundle in self.jobs.chunk_by(|a, b| Arc::ptr_eq(&a.setup, &b.setup)) {
            add(&mut jobs, bundle[0].setup.bundle.bundle.as_bytes());
            for test in bundle.iter().map(|job| &job.case.identity) {
                add(&mut jobs, test.id.as_bytes());
                add(&mut jobs, test.hash.as_deref().unwrap_or_default().as_bytes());
            }
            if let Some(executable) = &bundle[0].setup.source {
                executables.entry(executable.name.clone()).or_insert_with(|| ExecutableHashes {
                    program: self.digests.of_file(&executable.path).map(short),
                    runtime: executable.runtime.as_deref().and_then(hash),
                    inputs: executable.own_inputs().map(|path| hash(path)).collect(),
                });
            }
        }
        Provenance {
            config: self.project.file.as_deref().and_then(hash),
            rules: Rules {
                timeout: self.settings.timeout.unwrap_or_default(),
                output_limit: self.settings.output_limit.unwrap_or_default(),
                error_match: self.settings.error_match.unwrap_or_default(),
                error_names: self.project.error_names.clone(),
            },
            executables,
            jobs: short(jobs.finalize()),
            shard: self.options.shard.map(|shard| Shard { jobs: self.jobs.len(), ..shard }),
        }
    }

    /// Each file and folder that a job is known to read, with its hash. A folder in a command is not looked into.
    pub fn ingredients(&self, Planned { setup, case, .. }: &Planned, job: &Job) -> Vec<(String, Option<Hash>)> {
        let mut words: Vec<_> = job.commands.iter().flat_map(|command| &command.words).collect();
        let (others, linked) = (other_words(job), case.vector().map(linked_folders).unwrap_or_default());
        words.extend(&others);
        let named = words.into_iter().filter_map(Word::as_path).filter(|path| **path != *case.identity.path);
        let of_executable = setup.source.iter().flat_map(|source| source.runtime.iter().chain(source.own_inputs()));
        let declared =
            of_executable.chain(&self.project.inputs).chain(&job.links).chain(&linked).map(|path| path.as_path());
        let files = named.map(|path| (path, self.digests.of_file(path)));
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

    /// The same for two jobs only if all that is known of them before they run is. It comes with their ingredients.
    pub fn key(&self, planned: &Planned, job: &Job) -> (Hash, Vec<PathBuf>) {
        let mut hasher = Hasher::new();
        add(&mut hasher, env!("CARGO_PKG_VERSION").as_bytes());
        let mut text = json(&Job { keep: false, cwd: job.cwd.as_deref().map(real_path), ..job.clone() });
        if let Some(store) = &self.store {
            // What was built has a new folder in each run.
            text = text.replace(&*store.home().to_string_lossy(), "");
        }
        add(&mut hasher, text.as_bytes());
        for program in job.commands.iter().filter_map(|command| command.words.first()?.as_path()) {
            hasher.update(&[access(program, Access::EXEC_OK).is_ok().into()]);
        }
        let ingredients = self.ingredients(planned, job);
        for hash in ingredients.iter().map(|(_, hash)| hash).chain([&self.digests.of_file(&self.options.engine)]) {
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
