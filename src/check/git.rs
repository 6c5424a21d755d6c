//! Files that are here, and that a clone of the repository would lack.
//!
//! Git runs programs that a repository's config names, even to read its index. So it is given an empty repository of
//! ours, which links to the real one's index and list of exclusions. The user's own settings still count.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsStr;
use std::io::{self, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Problems, Test};
use crate::discover::walk;
use crate::model::{Case, Project};
use crate::util::files::real_path;
use crate::util::problem::Problem;
use crate::util::text::{cause, shortened};

enum GitStatus {
    Tracked,
    Untracked,
    /// With the place of the rule, and its pattern.
    Ignored(String, String),
}

/// The top of the work tree that holds `folder`.
pub fn top_of(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

/// Resolves links in the file's folders but not the file itself, because git tracks a link and does not follow it.
fn as_git_has_it(path: &Path) -> PathBuf {
    path.parent().map(real_path).unwrap_or_default().join(path.file_name().unwrap_or_default())
}

pub fn check(project: &Project, tests: &mut [Test], others: &[Case], problems: &mut Problems) {
    // The test's own file comes first. A vector is a folder.
    let files_of = |case: &Case| -> Vec<_> {
        let inputs = case.inputs().flat_map(|input| walk::visible(input, usize::MAX, false).files);
        std::iter::once(case.identity.path.clone().into()).chain(inputs).map(|path| as_git_has_it(&path)).collect()
    };
    let files: Vec<_> = tests.iter().map(|test| &test.case).chain(others).map(files_of).collect();
    let config = project.file.as_deref().map(as_git_has_it);
    let statuses = statuses(files.iter().flatten().chain(&config), problems);
    // If git ignores the config too, as in a build folder, the project is not handed in through this repository.
    let is_ignored = |file: &PathBuf| matches!(statuses.get(file), Some(GitStatus::Ignored(..)));
    let apart = config.as_ref().filter(|file| is_ignored(file)).and_then(|file| top_of(file));

    for (at, files) in files.iter().enumerate().filter(|(_, files)| apart.is_none() || top_of(&files[0]) != apart) {
        let (own, mut seen) = (&files[0], HashSet::new());
        for file in files.iter().filter(|file| seen.insert(*file) && (*file == own || !is_ignored(own))) {
            let name = problems.name(file);
            let problem = match (statuses.get(file), statuses.get(own)) {
                (Some(GitStatus::Ignored(place, pattern)), _) => {
                    let message = format!("git ignores {name}, by `{pattern}` at {place}, so a clone will lack it");
                    Problem::error("git-ignored", message, format!("change that rule, or run `git add -f` on {name}"))
                }
                (Some(GitStatus::Untracked), Some(GitStatus::Tracked)) => {
                    let message = format!("git has this test but not {name}, so a clone will lack it");
                    Problem::error("git-untracked", message, format!("run `git add` on {name}"))
                }
                _ => continue,
            };
            let Some(test) = tests.get_mut(at) else {
                problems.add_at(own, 1, problem);
                continue;
            };
            let line = test.payloads.iter().find(|(path, _)| as_git_has_it(path) == *file).map_or(1, |(_, line)| *line);
            test.counts &= !problems.add_at(test.path(), line, problem);
        }
    }
}

/// The status of each file that lies in a repository. The nearest repository is asked, which may be a submodule.
fn statuses<'a>(files: impl Iterator<Item = &'a PathBuf>, problems: &mut Problems) -> HashMap<PathBuf, GitStatus> {
    let (mut tops, mut by_top) = (HashMap::new(), BTreeMap::<_, Vec<_>>::new());
    for (file, folder) in files.filter_map(|file| Some((file, file.parent()?))) {
        if let Some(top) = *tops.entry(folder).or_insert_with(|| top_of(folder)) {
            by_top.entry(top).or_default().extend(file.strip_prefix(top).ok());
        }
    }
    let mut statuses = HashMap::new();
    for (top, files) in by_top {
        match ask(top, &files, problems) {
            Ok(answers) => statuses.extend(answers),
            Err(error) => {
                let message = format!("cannot ask git what it ignores in {}: {}", top.display(), cause(&error));
                let help = "make sure that `git status` works there, and check again";
                problems.add(Problem::warning("git-ignored", message, help));
            }
        }
    }
    statuses
}

fn ask(top: &Path, files: &[&Path], problems: &Problems) -> io::Result<Vec<(PathBuf, GitStatus)>> {
    let ours = empty_repository(top)?;
    let within = || {
        let mut command = git(top);
        command.env("GIT_DIR", ours.path()).env("GIT_WORK_TREE", top).args(["-c", "core.fsmonitor="]);
        command
    };
    let listed = output(within().args(["ls-files", "-z"]))?;
    let tracked: HashSet<_> = listed.split(|byte| *byte == 0).map(OsStr::from_bytes).collect();
    let (tracked, untracked): (Vec<&Path>, Vec<&Path>) =
        files.iter().partition(|file| tracked.contains(file.as_os_str()));

    let mut asked = tempfile::tempfile()?;
    // A name that starts with a colon would be read as a pattern's options.
    let names = untracked.iter().flat_map(|file| [b"./", file.as_os_str().as_bytes(), b"\0"].concat());
    asked.write_all(&names.collect::<Vec<_>>()).and_then(|()| asked.rewind())?;
    let flags = ["check-ignore", "--no-index", "--verbose", "--non-matching", "--stdin", "-z"];
    let reply = output(within().args(flags).stdin(asked))?;
    let fields: Vec<_> = reply.split(|byte| *byte == 0).map(String::from_utf8_lossy).collect();
    let status = |[source, line, pattern, _]: &[std::borrow::Cow<str>; 4]| {
        let source = Path::new(&**source);
        let source =
            top.join(source.strip_prefix(ours.path()).map_or(source.into(), |own| Path::new(".git").join(own)));
        match pattern.chars().next() {
            None | Some('!') => GitStatus::Untracked,
            _ => GitStatus::Ignored(format!("{}:{line}", problems.name(&source)), pattern.to_string()),
        }
    };
    let answers = untracked.iter().zip(fields.as_chunks().0).map(|(file, fields)| (top.join(file), status(fields)));
    Ok(answers.chain(tracked.iter().map(|file| (top.join(file), GitStatus::Tracked))).collect())
}

/// `rev-parse` and `config` only read settings, and start nothing.
fn empty_repository(top: &Path) -> io::Result<tempfile::TempDir> {
    let line = |words: &[&str]| {
        output(git(top).args(words)).map(|line| OsStr::from_bytes(line.strip_suffix(b"\n").unwrap_or(&line)).to_owned())
    };
    let own = top.join(line(&["rev-parse", "--git-dir"])?);
    let common = top.join(line(&["rev-parse", "--git-common-dir"])?);
    let ours = tempfile::Builder::new().prefix("gantlet-git-").tempdir()?;
    let format = line(&["rev-parse", "--show-object-format"])?;
    output(git(ours.path()).args(["init", "--quiet", "--bare", "--template="]).env("GIT_DEFAULT_HASH", format))?;
    for key in ["core.excludesFile", "core.ignoreCase"] {
        let value = line(&["config", "--get", key])?;
        if !value.is_empty() {
            output(git(ours.path()).args(["config", "--file", "config", key]).arg(value))?;
        }
    }
    // A split index has more files, and a sparse one needs its trees.
    std::fs::write(ours.path().join("objects/info/alternates"), common.join("objects").as_os_str().as_bytes())?;
    let is_index = |name: &OsStr| name == "index" || name.as_bytes().starts_with(b"sharedindex.");
    let indexes = own.read_dir()?.flatten().filter(|entry| is_index(&entry.file_name())).map(|entry| entry.path());
    for path in indexes.chain([common.join("info")]) {
        std::os::unix::fs::symlink(&path, ours.path().join(path.file_name().unwrap_or_default()))?;
    }
    Ok(ours)
}

/// In a hook, these variables would point git at the repository that runs it.
fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"] {
        command.env_remove(name);
    }
    command.current_dir(folder);
    command
}

/// Status 1 is how git says that it found nothing.
fn output(command: &mut Command) -> io::Result<Vec<u8>> {
    let done = command.output().map_err(|error| io::Error::other(format!("git does not start: {}", cause(&error))))?;
    match done.status.code() {
        Some(0 | 1) => Ok(done.stdout),
        _ => Err(io::Error::other(shortened(crate::util::text::lines(&done.stderr).next().unwrap_or_default()))),
    }
}
