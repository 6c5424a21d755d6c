//! How a tournament's plan differs: no team can refuse it, and the solution goes first.

use super::Options;
use crate::model::{Executable, Mode, Project, Reason};
use crate::util::problem::Problem;

/// The solution's verdicts show early whether the rest are worth running.
pub fn order(executables: &mut [Executable], project: &Project, problems: &mut Vec<Problem>) {
    executables.sort_by_key(|executable| Some(&executable.name) != project.solution.as_ref());
    if executables.is_empty() {
        let help = "list each team's program under [executables]";
        problems.push(Problem::error("missing-key", "a tournament needs executables, and the config has none", help));
    }
}

/// Why each of a team's jobs fails, if its program or its runtime is not there to be run.
pub fn absence(executable: &Executable, project: &Project, options: &Options) -> Option<Reason> {
    // Someone who times one program would rather be told that it is missing.
    let is_contest = options.mode == Mode::Tournament || (options.mode == Mode::Perf && project.executables.len() > 1);
    let is_team = is_contest && Some(&executable.name) != project.solution.as_ref();
    let problem = executable.path_problem.as_ref().or(executable.runtime_problem.as_ref()).filter(|_| is_team)?;
    Some(Reason::NoProgram(problem.message.clone()))
}

/// The words that leave jobs out, other than a shard. Nothing in the results would show that any are missing.
pub fn selection(project: &Project, options: &Options) -> Vec<String> {
    if options.mode != Mode::Tournament {
        return Vec::new();
    }
    let mut words = options.selectors.clone().unwrap_or_default();
    words.extend(options.package.iter().map(|glob| format!("--package={glob}")));
    words.extend(options.debug_package.iter().map(|path| format!("--debug-package={}", path.display())));
    words.extend(options.labels.iter().map(|label| format!("--label={label}")));
    words.extend(options.failed.then(|| "--failed".into()));
    if project.toolchains.iter().any(|toolchain| !options.toolchains.contains(&toolchain.name)) {
        words.extend(options.toolchains.iter().map(|name| format!("--toolchain={name}")));
    }
    let chosen = options.executables.iter().map(|(name, _)| name);
    if project.executables.iter().any(|executable| !chosen.clone().any(|name| *name == executable.name)) {
        words.extend(chosen.map(|name| format!("--executable={name}")));
    }
    words
}
