//! Finds the parts of an installation, such as a JDK or a virtual environment.
//!
//! Other files in the same folder could be answers or credentials, so only known names and layouts count as parts.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;
use walkdir::os::unix::MetadataExt;

use crate::util::files::{entries, folded, real_path};

const PROGRAMS: [&str; 3] = ["bin", "sbin", "shims"];
const LIBRARIES: [&str; 4] = ["lib", "lib32", "lib64", "libexec"];
const OTHERS: [&str; 12] = [
    "conf",
    "etc",
    "include",
    "jmods",
    "jre",
    "opt",
    "plugins",
    "pyenv.d",
    VENV_CONFIG,
    "share",
    "version",
    "versions",
];
/// A release may keep its standard library in these. In any other folder they could hold a solution.
const SOURCES: [&str; 4] = ["VERSION", "pkg", "release", "src"];
/// The file in which a virtual environment names the installation that it was made from.
const VENV_CONFIG: &str = "pyvenv.cfg";

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// The top of the installation whose programs are in this folder.
pub fn top(folder: &Path) -> &Path {
    folder.parent().filter(|_| PROGRAMS.contains(&name(folder))).unwrap_or(folder)
}

pub fn parts(top: &Path, with_sources: bool) -> Vec<PathBuf> {
    let with_sources = with_sources && is_a_release(top);
    let is_a_part = |path: &PathBuf| {
        let name = name(path);
        // A cross compiler keeps its libraries in a folder named for its target, such as `arm-none-eabi`.
        let is_a_target = || name.matches('-').count() >= 2 && path.join("bin").is_dir();
        let is_known = PROGRAMS.contains(&name) || OTHERS.contains(&name) || with_sources && SOURCES.contains(&name);
        // `~/.local/share` is where programs keep a user's data.
        (is_known || holds_code(path) || is_a_target()) && !path.ends_with(".local/share")
    };
    entries(top).unwrap_or_default().into_iter().filter(is_a_part).collect()
}

/// Whether this is a folder of libraries or of versions. A plain folder of programs has neither beside it.
pub fn holds_code(part: &Path) -> bool {
    LIBRARIES.contains(&name(part)) || !name(part).starts_with('.') && holds_versions(part, 2)
}

/// Whether it holds only versions, at most `depth` folders down, as in `sdk/8.0.100` and `shared/Runtime/8.0.1`.
fn holds_versions(folder: &Path, depth: usize) -> bool {
    let mut inner = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).peekable();
    let is_one = |path: PathBuf| {
        path.is_dir() && (is_a_version(name(&path), 3) || depth > 1 && holds_versions(&path, depth - 1))
    };
    inner.peek().is_some() && inner.all(is_one)
}

/// Whether the text starts with at least this many numbers, as `1.2.3` starts with three.
fn is_a_version(text: &str, numbers: usize) -> bool {
    let pieces = text.strip_prefix('v').unwrap_or(text).split(['.', '-', '_', '+']);
    text.contains('.') && pieces.take_while(|piece| piece.parse::<u32>().is_ok()).count() >= numbers
}

/// Whether this is a published release: it states its version, and is not a Git checkout.
fn is_a_release(top: &Path) -> bool {
    let is_named_so = name(top).split('-').any(|piece| is_a_version(piece, 2));
    (is_named_so || top.join("VERSION").is_file()) && !top.join(".git").exists()
}

/// The public data in `/var/lib` that a package in `/usr/lib` links to, such as its index of libraries.
pub fn indexes(packages: &Path, states: &Path) -> Vec<PathBuf> {
    let is_public = |top: &PathBuf| {
        let mut all = WalkDir::new(top).into_iter().map(|entry| entry.ok()?.metadata().ok());
        all.all(|facts| facts.is_some_and(|facts| facts.file_type().is_symlink() || facts.mode() & 0o006 == 0o004))
    };
    let linked = |state: PathBuf| {
        let links =
            entries(&packages.join(name(&state))).unwrap_or_default().into_iter().filter(|path| path.is_symlink());
        links.map(|link| real_path(&link)).filter(move |real| real.parent() == Some(&state))
    };
    entries(states).unwrap_or_default().into_iter().flat_map(linked).filter(is_public).collect()
}

/// The folder of programs that a virtual environment was made from. An environment of copies has no link to it.
pub fn base(top: &Path) -> Option<PathBuf> {
    let settings = std::fs::read_to_string(top.join(VENV_CONFIG)).ok()?;
    let (_, folder) = settings.lines().filter_map(|line| line.split_once('=')).find(|(key, _)| key.trim() == "home")?;
    Some(folded(folder.trim().as_ref())).filter(|folder| folder.is_absolute())
}

/// The library that pip installed together with this program. The package's `RECORD` file lists both.
pub fn installed_with(program: &Path) -> Vec<PathBuf> {
    let Some(folder) = program.parent().filter(|folder| name(folder) == "bin") else { return Vec::new() };
    let libraries = entries(&top(folder).join("lib")).unwrap_or_default().into_iter();
    let of_packages = libraries.flat_map(|library| ["site-packages", "dist-packages"].map(|name| library.join(name)));
    let parts_of = |packages: &Path, package: PathBuf| {
        let record = std::fs::read_to_string(package.join("RECORD")).unwrap_or_default();
        let files: Vec<_> = record.lines().filter_map(|line| line.split(',').next()).map(Path::new).collect();
        let is_its = files.iter().any(|file| file.ends_with(name(program)) && folded(&packages.join(file)) == program);
        // All single-file packages share `__pycache__`, so take only the file in it.
        let part =
            |file: &&Path| file.iter().take(1 + usize::from(file.starts_with("__pycache__"))).collect::<PathBuf>();
        let inside = files.iter().filter(|file| is_its && file.is_relative() && !file.starts_with(".."));
        inside.map(|file| real_path(&packages.join(part(file)))).collect::<BTreeSet<_>>()
    };
    let all_in = |packages: PathBuf| {
        let described =
            entries(&packages).unwrap_or_default().into_iter().filter(|path| name(path).ends_with(".dist-info"));
        described.flat_map(|package| parts_of(&packages, package)).collect::<Vec<_>>()
    };
    of_packages.flat_map(all_in).collect()
}

#[cfg(test)]
mod tests {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn an_index_is_public_throughout_and_linked_from_its_own_package() {
        let folder = tempfile::tempdir().unwrap();
        let top = real_path(folder.path());
        fs::create_dir_all(top.join("packages/lang")).unwrap();
        for (index, mode) in [("lang/index", 0o644), ("lang/keys", 0o600), ("other/data", 0o644)] {
            let index = top.join("states").join(index);
            fs::create_dir_all(&index).unwrap();
            fs::set_permissions(&index, Permissions::from_mode(0o755)).unwrap();
            fs::write(index.join("file"), "").unwrap();
            fs::set_permissions(index.join("file"), Permissions::from_mode(mode)).unwrap();
            symlink(&index, top.join("packages/lang").join(name(&index))).unwrap();
        }
        assert_eq!(indexes(&top.join("packages"), &top.join("states")), [top.join("states/lang/index")]);
    }
}
