//! Hashing what a run is made from.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::Plan;
use crate::discover::{in_parallel, test_file};
use crate::model::{Case, ExecutableHashes, Provenance, Rules, Shard};
use crate::util::digest::{Digests, Hasher, add, short};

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
}
