//! Test programs that an earlier run built, so that `--resume` need not build them again.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::model::{Job, Project, Reads};
use crate::state::answers::{Answer, Shelf, States, add_variables};
use crate::util::digest::{Digests, Hasher, add, contents};
use crate::util::text::json;

const COMPILERS: [&str; 8] = ["cc", "c++", "gcc", "g++", "clang", "clang++", "tcc", "rustc"];
const LARGEST: u64 = 64 << 20;

pub struct KeptPrograms<'a> {
    pub project: &'a Project,
    pub digests: &'a Digests,
    /// The file that holds our own code.
    pub engine: &'a Path,
    /// Whether to use those that are there, as well as to keep new ones.
    pub resumes: bool,
    pub began: SystemTime,
    pub states: States,
}

/// Any other command may also write a file that the tests need, and nothing would show that it had gone.
fn leaves_nothing_else(job: &Job, folder: &Path) -> bool {
    let program = Path::new(job.commands[0].words[0].text()).file_name().unwrap_or_default().to_string_lossy();
    let name = program.trim_end_matches(|it: char| it.is_ascii_digit() || ".-".contains(it));
    let is_compiler = name.rsplit('-').next().is_some_and(|name| COMPILERS.contains(&name));
    is_compiler || job.sandbox.as_ref().is_some_and(|profile| profile.write.iter().all(|path| path == folder))
}

impl KeptPrograms<'_> {
    /// The place for what this build makes, if that can be kept.
    pub fn shelf(&self, job: &Job, program: &Path) -> Option<Shelf<'_>> {
        let folder = program.parent().filter(|folder| leaves_nothing_else(job, folder))?;
        let mut hasher = Hasher::new();
        // The folder is new in each run.
        add(&mut hasher, json(job).replace(&*folder.to_string_lossy(), "").as_bytes());
        let named = job.commands[0].words.iter().filter_map(|word| word.as_path()).filter(|it| !it.starts_with(folder));
        let files = named.chain([self.engine]).map(|path| self.digests.of_file(path));
        for hash in files.chain(self.project.inputs.iter().map(|path| self.digests.of_tree(path))) {
            add(&mut hasher, hash.as_ref().map_or(&[], |hash| hash.as_bytes()));
        }
        add_variables(&mut hasher, job.sandbox.as_deref());
        let name = format!("{} {}", program.file_name()?.display(), job.sandbox.is_some());
        Shelf::new(self.project, &name, hasher.finalize(), &self.states)
    }

    /// Whether the program is now there.
    pub fn restore(&self, shelf: &Shelf, program: &Path) -> bool {
        let write = |Answer { output, .. }| {
            let written = OpenOptions::new().write(true).create_new(true).mode(0o755).open(program);
            written.and_then(|mut file| file.write_all(&output.0)).inspect_err(|_| _ = fs::remove_file(program)).is_ok()
        };
        self.resumes && shelf.recall().is_some_and(write)
    }

    /// Keeps a program that works in any folder. `programs` are all that the builds were to make.
    pub fn keep(&self, shelf: &Shelf, program: &Path, programs: &[PathBuf], reads: &Reads) -> Option<()> {
        let (Reads::All(found), folder) = (reads, program.parent()?) else { return None };
        let is_alone = contents(folder).all(|path| programs.contains(&path) || path.is_dir());
        let facts = program.symlink_metadata().ok()?;
        let is_plain = facts.is_file() && facts.len() <= LARGEST && facts.permissions().mode() & 0o100 != 0;
        let content = (is_alone && is_plain).then(|| fs::read(program).ok())??;
        if memchr::memmem::find(&content, folder.file_name()?.as_encoded_bytes()).is_none() {
            let found: Vec<_> = found.iter().filter(|(path, _)| !path.starts_with(folder)).cloned().collect();
            shelf.keep(&Answer { status: 0, output: content.into() }, &found, self.began);
        }
        Some(())
    }
}
