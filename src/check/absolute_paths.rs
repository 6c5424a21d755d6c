//! Absolute paths that hold only on the author's machine.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::Problems;
use super::git::top_of;
use crate::config;
use crate::discover::directives::{Directive, Kind};
use crate::model::{Convention, Project};
use crate::util::files::{real_path, relative};
use crate::util::problem::Problem;

/// Where a path may start in a word of a command.
static START: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"(?:^-[A-Za-z]|^|[\s=:,@'"])(/|[A-Z]:[\\/])"#).unwrap());
/// A path under one of these belongs to one person or one computer.
const PERSONAL: [&str; 7] = ["/home/", "/Users/", "/root/", "/mnt/", "/media/", "/Volumes/", "/opt/homebrew/"];
/// Every machine has these, so a path under one is portable even if the project or the home folder is there.
const COMMON: [&str; 4] = ["/", "/tmp", "/usr", "/opt"];

/// Patterns and a program's own arguments are not paths that we use, and sandbox settings are meant for one machine.
fn is_left_out(key: &str) -> bool {
    ["sandbox", "cases", "redact", "when"].contains(&key) || key.ends_with("_line") || key.ends_with("_pattern")
}

fn is_under(path: &str, folder: &Path) -> bool {
    folder.is_absolute()
        && !COMMON.iter().any(|common| folder == Path::new(common))
        && Path::new(path).starts_with(folder)
}

pub fn in_config(project: &Project, problems: &mut Problems) -> Result<(), Problem> {
    const MOST: usize = 100;
    let Some(file) = &project.file else { return Ok(()) };
    let top = top_of(&project.root).unwrap_or(&project.root);
    let home = std::env::var_os("HOME").map(PathBuf::from).unwrap_or_default();
    let help_for = |path: &str| {
        if is_under(path, top) {
            let relative = relative(path.as_ref(), &project.root);
            Some(format!("write `{}`, which starts from the config's folder", relative.display()))
        } else if is_under(path, &home)
            || PERSONAL.iter().any(|start| path.starts_with(start))
            || !path.starts_with('/')
        {
            Some("give a relative path, a program's bare name, or a path that starts with a `$VARIABLE`".into())
        } else {
            None
        }
    };
    let texts = config::texts(file.strip_prefix(&problems.here).unwrap_or(file), is_left_out)?;
    let found = texts.into_iter().filter_map(|(text, place)| {
        let mut paths = START.captures_iter(&text).filter_map(|start| Some(&text[start.get(1)?.start()..]));
        let help = paths.find_map(help_for)?;
        Some(Problem::error("absolute-path", "this path works only on this machine", help).at(place))
    });
    found.take(MOST).for_each(|problem| _ = problems.add(problem));
    Ok(())
}

pub fn in_test<'a>(
    project: &'a Project,
    test: &'a Path,
    directives: &'a [Directive],
    convention: &'a Convention,
) -> impl Iterator<Item = (usize, Problem)> {
    let folder = test.parent().unwrap_or(test);
    let absolute = |message: &str, help: &str| Problem::error("absolute-path", message, help);
    let root = format!("{}/", project.root.display());
    let is_distinctive = is_under(&root, &project.root);
    let in_directives = directives.iter().filter(|found| found.kind.has_effect(convention)).filter_map(move |found| {
        let (name, text) = (found.file_name(), String::from_utf8_lossy(found.text));
        let problem = if found.kind.is_file() && name.starts_with('/') {
            let help = format!("write `{}`", relative(&real_path(name.as_ref()), &real_path(folder)).display());
            absolute("this path works only on this machine", &help)
        } else if matches!(found.kind, Kind::Check | Kind::Input | Kind::Arguments)
            && is_distinctive
            && text.contains(&root)
        {
            absolute("this line holds the project's path on this machine", "leave the path out of what the test states")
        } else {
            return None;
        };
        Some((found.line, problem))
    });
    let named = directives.iter().filter(|found| found.kind.is_file());
    let files = named.map(move |found| (found.line, found.file(test)));
    let links = std::iter::once((1, test.to_path_buf())).chain(files).filter_map(move |(line, path)| {
        let target = path.read_link().ok().filter(|target| target.is_absolute())?;
        let message = format!("`{}` is a link to {}", path.file_name()?.display(), target.display());
        Some((line, absolute(&message, "put a copy in its place, or link with a relative path")))
    });
    in_directives.chain(links)
}
