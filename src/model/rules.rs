//! The ways in which a mode can make a run differ from a regular one without code of its own.

use super::{Project, Word};

/// The default is a regular run.
#[derive(Debug, Clone, Default)]
pub struct ModeRules {
    /// The mode that the run file names, if not `regular`.
    pub name: Option<&'static str>,
    /// The programs are other people's, so the sandbox is on unless it is turned off.
    pub is_untrusted: bool,
    /// Its results become marks, so it refuses to run programs unconfined.
    pub gives_marks: bool,
    pub authors: Authors,
    /// A team whose program is missing fails its jobs, and does not stop the run.
    pub is_contest: bool,
    pub solution_first: bool,
    /// A faulty build runs only if it is asked for by name.
    pub leaves_out_faulty: bool,
    /// Only test files run.
    pub only_files: bool,
    /// It times each test's own processes, so targets that run in a copy of a submission are left out.
    pub times_processes: bool,
    /// Test programs are built only if a selector may mean them, or there is nothing else.
    pub avoids_programs: bool,
    /// The run file has the hashes of its tests and programs.
    pub hashes: bool,
    /// The run file says which of its tests are near copies.
    pub finds_copies: bool,
    /// Before the run ends, some of its jobs run again, and its files are checked for changes.
    pub verifies: bool,
    /// A test may be retried or repeated. No mark, time or blessing may rest on that, so a mode must ask for it.
    pub allows_reruns: bool,
    pub has_no_journal: bool,
    /// It leaves no record for `--failed`.
    pub forgets_failures: bool,
    /// A regular run cannot show that its failures are fixed, so it also records them under this suffix.
    pub failure_suffix: Option<&'static str>,
    /// Its times say little of how long the jobs take in a regular run.
    pub forgets_timings: bool,
    /// It will be repeated when a file changes. So it notes all that is read, and a cancelled job keeps its record.
    pub is_repeated: bool,
    /// The words that it adds to jobs' commands, which the sandbox must let them use.
    pub tools: Vec<Word>,
    /// Those tools keep a shadow of a program's memory.
    pub doubles_memory: bool,
}

/// Who wrote the tests. A test by someone else cannot give itself points or a longer timeout.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Authors {
    #[default]
    Owner,
    /// Teams wrote the packages that are named for them.
    Teams,
    /// Where the solution has a package, only that one is the owner's.
    Anyone,
    /// The same, but every team is among the executables, so a package with another name may be the owner's.
    WholeClass,
}

impl Authors {
    pub fn trust(self, package: &str, project: &Project) -> bool {
        let is_a_teams = || project.without_faulty().count() > 1 && project.teams().any(|team| team.name == package);
        let is_named = || project.executables.iter().any(|executable| executable.name == package);
        let has_own_package = || {
            let mut folders = project.targets.iter().filter_map(|target| Some(&target.files()?.folder));
            folders.any(|folder| project.solution.as_ref().is_none_or(|name| folder.join(name).is_dir()))
        };
        let may_have_points = project.policy.is_some() || project.targets.iter().any(|target| target.section.is_some());
        match self {
            _ if project.solution.as_deref() == Some(package) => true,
            Self::Owner => true,
            Self::Teams => !is_a_teams(),
            Self::Anyone => !is_named() && !has_own_package(),
            Self::WholeClass => !is_named() && (may_have_points || !has_own_package()),
        }
    }
}

impl ModeRules {
    /// For any run of a class's submissions that leads to marks.
    pub fn of_a_class() -> Self {
        Self { is_untrusted: true, gives_marks: true, authors: Authors::Anyone, ..Self::default() }
    }
}
