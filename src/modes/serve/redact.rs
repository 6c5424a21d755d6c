//! Keeping the server's paths out of what a client sees. The verdict is reached before, on the real bytes.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use regex::bytes::{NoExpand, Regex, RegexBuilder};

use crate::judge::exact::common_prefix;
use crate::model::{Excerpt, Identity, Outcome, Profile, Project, SYSTEM, StepRecord, TestResult, Words};
use crate::process::scratch;
use crate::util::files::real_path;

const IN_ITS_PLACE: &[u8] = b"...";
/// Every machine has these folders, so they need no redaction.
const EVERYWHERE: [&str; 11] =
    ["/", "/dev", "/dev/shm", "/home", "/mnt", "/opt", "/proc", "/srv", "/tmp", "/var", "/var/tmp"];
/// What marks the end of a quotation that was cut short.
const CUT: &str = "[…]";

pub struct Redactor {
    folders: Regex,
    longest: usize,
}

/// The folders that a job could learn of, and all those above them.
fn known_folders(project: &Project, profiles: &[Arc<Profile>]) -> BTreeSet<PathBuf> {
    let mut paths = vec![project.root.clone(), project.sandbox.root.clone(), scratch::base()];
    paths.extend(std::env::home_dir());
    paths.extend(profiles.iter().flat_map(|profile| profile.read.iter().chain(&profile.hide)).cloned());
    let is_passed = |name: &str| name == "LD_LIBRARY_PATH" || profiles.iter().any(|profile| profile.passes_on(name));
    let passed = std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_passed)).map(|(_, value)| value);
    let set = project.targets.iter().flat_map(|target| &target.shared.env).map(|(_, value)| value.into());
    for value in passed.chain(set) {
        paths.extend(std::env::split_paths(&value).filter(|path| path.is_absolute()));
    }
    paths.extend(paths.iter().map(|path| real_path(path)).collect::<Vec<_>>());
    let system_of = |path: &Path| SYSTEM.map(Path::new).into_iter().find(|folder| path.starts_with(folder));
    // A project under `/usr` is no part of the system.
    let is_ours = |path: &Path| {
        path.starts_with(&project.root) && system_of(&project.root).is_some_and(|folder| folder != project.root)
    };
    let is_private =
        |path: &&Path| !EVERYWHERE.map(Path::new).contains(path) && (system_of(path).is_none() || is_ours(path));
    // For a file, redact only its folder, so that its name is still shown.
    let folders =
        paths.iter().map(|path| path.parent().filter(|folder| path.is_file() && is_private(folder)).unwrap_or(path));
    folders.flat_map(Path::ancestors).filter(is_private).map(|folder| folder.components().collect()).collect()
}

impl Redactor {
    pub fn over(project: &Project, profiles: &[Arc<Profile>]) -> Self {
        Self::new(&known_folders(project, profiles), &scratch::base())
    }

    fn new(folders: &BTreeSet<PathBuf>, scratch_base: &Path) -> Self {
        const LONGEST_SCRATCH: usize = 64;
        let mut folders: Vec<_> = folders.iter().filter_map(|folder| folder.to_str()).collect();
        folders.sort_by_key(|folder| Reverse(folder.len()));
        let whole = |folder: &&str| {
            // `/task` is not in `net/task`, nor in `/tasking`.
            let before = if folder[1..].contains('/') { "" } else { r"(?-u:\B)" };
            let after = if folder.ends_with(|last: char| last.is_ascii_alphanumeric()) { r"(?-u:\b)" } else { "" };
            format!("{before}{}{after}", regex::escape(folder))
        };
        let bases = [scratch_base.into(), real_path(scratch_base)].map(|base| base.join("").display().to_string());
        let scratches = bases.iter().map(|base| regex::escape(base) + scratch::PATTERN);
        let pattern = scratches.chain(folders.iter().map(whole)).collect::<Vec<_>>().join("|");
        Self {
            folders: RegexBuilder::new(&pattern).size_limit(usize::MAX).build().expect("each folder is escaped"),
            longest: folders.first().map_or(0, |folder| folder.len()) + LONGEST_SCRATCH,
        }
    }

    /// Also drops any end that was cut, since it may hold half of a path, which the pattern would not match.
    fn bytes(&self, bytes: &[u8], cut_before: bool, cut_after: bool) -> (Vec<u8>, usize) {
        let mut shown = self.folders.replace_all(bytes, NoExpand(IN_ITS_PLACE)).into_owned();
        let whole_length = shown.len();
        let last_part = whole_length.saturating_sub(self.longest);
        if let Some(slash) = memchr::memchr(b'/', &shown[last_part..]).filter(|_| cut_after) {
            shown.truncate(last_part + slash);
        }
        if cut_before {
            let first_part = shown.len().min(self.longest);
            shown.drain(..memchr::memchr(b'\n', &shown[..first_part]).map_or(first_part, |newline| newline + 1));
        }
        (shown, whole_length)
    }

    pub fn text(&self, text: &str) -> String {
        let pieces: Vec<_> = text.split(CUT).collect();
        let shown = pieces
            .iter()
            .enumerate()
            .map(|(index, piece)| self.bytes(piece.as_bytes(), false, index + 1 < pieces.len()).0);
        shown.map(|piece| String::from_utf8_lossy(&piece).into_owned()).collect::<Vec<_>>().join(CUT)
    }

    fn excerpt(&self, excerpt: &Excerpt, cut_before: bool) -> Excerpt {
        let (shown, whole_length) = self.bytes(excerpt.bytes(), cut_before, !excerpt.reaches_end());
        let size = excerpt.size + whole_length as u64 - excerpt.bytes().len() as u64;
        let offset = if cut_before { size - shown.len() as u64 } else { excerpt.offset };
        Excerpt { size, offset, content: shown.into() }
    }

    fn step(&self, step: &StepRecord) -> StepRecord {
        StepRecord {
            // Its words may hold the values of the server's variables.
            command: Vec::new(),
            stdout: self.excerpt(&step.stdout, false),
            stderr: self.excerpt(&step.stderr, false),
            stderr_tail: step.stderr_tail.as_ref().map(|tail| self.excerpt(tail, true)),
            ..step.clone()
        }
    }

    /// A result as its client may see it, with only the first `steps`, since any after those is the checker.
    pub fn result(&self, result: &TestResult, steps: usize) -> TestResult {
        let TestResult { identity, outcome, .. } = result;
        // Up to their first difference, both are the client's own text.
        let (expected, actual) = (self.excerpt(&outcome.expected, false), self.excerpt(&outcome.actual, false));
        let shared = common_prefix(expected.bytes(), actual.bytes());
        let is_unseen =
            outcome.first_difference.is_some() && shared == expected.bytes().len().max(actual.bytes().len());
        let help = match is_unseen {
            true => Some("the two differ in a path on the server, which is shown as `...`".into()),
            false => outcome.why.help_for_student().map(|help| self.text(help)),
        };
        let outcome = Outcome {
            why: Words { cause: outcome.why.cause, reason: self.text(&outcome.why.reason), help, circumstance: None },
            steps: outcome.steps.iter().take(steps).map(|step| self.step(step)).collect(),
            expected,
            actual,
            first_difference: outcome.first_difference.filter(|_| !is_unseen),
            duration_ms: outcome.duration_ms,
            ..Outcome::new(outcome.marker).in_words()
        };
        let identity = Arc::new(Identity { path: identity.name.clone(), ..(**identity).clone() });
        TestResult { identity, outcome, bundle: result.bundle.clone(), ..*result }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PRIVATE: &str = "/home/marker/my course";

    fn redactor() -> Redactor {
        Redactor::new(&["/home/marker", PRIVATE, "/task"].map(PathBuf::from).into(), "/dev/shm".as_ref())
    }

    #[test]
    fn each_folder_goes_and_other_text_stays() {
        let text =
            "/dev/shm/gantlet-0123456789abcdef/job/.test/a.c:1 -L/home/marker/my course/lib '/home/marker/x' /task";
        assert_eq!(redactor().text(text), ".../a.c:1 -L.../lib '.../x' ...");
        let plain = "/usr/bin/cc 1/2 net/task /tasking /home/markers /dev/shm";
        assert_eq!(redactor().text(plain), plain);
    }

    #[test]
    fn no_cut_leaves_part_of_a_path() {
        let (redactor, text) = (redactor(), format!("{PRIVATE}/1 ").repeat(20));
        let has_a_letter = |shown: &[u8]| shown.iter().any(u8::is_ascii_lowercase);
        for at in 1..text.len() {
            let part = |offset, part: &str| Excerpt {
                size: text.len() as u64,
                offset,
                content: part.as_bytes().to_vec().into(),
            };
            let (head, tail) =
                (redactor.excerpt(&part(0, &text[..at]), false), redactor.excerpt(&part(at as u64, &text[at..]), true));
            assert!(!has_a_letter(head.bytes()) && !head.reaches_end(), "{at}");
            assert!(!has_a_letter(tail.bytes()) && tail.reaches_end(), "{at}");
            assert!(!has_a_letter(redactor.text(&format!("{}{CUT}", &text[..at])).as_bytes()), "{at}");
        }
    }
}
