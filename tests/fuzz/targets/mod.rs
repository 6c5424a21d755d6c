//! The fuzz targets for the core's parsers. They are compiled as a part of the crate, so that they reach its modules.
//!
//! A target panics on a fault. It starts no process, and writes only in the working directory, which is a scratch folder.

mod configs;
mod outputs;
mod runs;
mod test_files;

use std::path::Path;
use std::sync::LazyLock;

use crate::util::problem::{Problem, RunError};

pub fn run(input: &[u8]) {
    static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| match std::env::var("FUZZ_TARGET").as_deref() {
        Ok("lit") => test_files::lit,
        Ok("cram") => test_files::cram,
        Ok("directives") => test_files::directives,
        Ok("patterns") => outputs::patterns,
        Ok("reports") => outputs::reports,
        Ok("toml") => configs::toml,
        Ok("json") => configs::json,
        Ok("selectors") => configs::selectors,
        Ok("runs") => runs::runs,
        other => panic!("there is no target {other:?}"),
    });
    TARGET(input)
}

/// The parts of an input that stands for several files. The byte 1E ends each but the last.
fn parts<const N: usize>(input: &[u8]) -> [&[u8]; N] {
    let mut parts = input.splitn(N, |byte| *byte == 0x1e);
    std::array::from_fn(|_| parts.next().unwrap_or_default())
}

fn write(path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
    let path = path.as_ref();
    std::fs::write(path, &content)
        .or_else(|_| std::fs::create_dir_all(path.parent().unwrap()).and_then(|()| std::fs::write(path, &content)))
        .unwrap();
}

/// The same text as Windows saves it, if it has Unix's line ends and no byte order mark.
fn as_on_windows(text: &[u8]) -> Option<Vec<u8>> {
    let is_plain = !text.contains(&b'\r') && encoding_rs::Encoding::for_bom(text).is_none();
    let lines: Vec<_> = text.split(|byte| *byte == b'\n').collect();
    is_plain.then(|| [&b"\xef\xbb\xbf"[..], &lines.join(&b"\r\n"[..])].concat())
}

/// Each problem says what is wrong and how to mend it, in text that a terminal will not act on.
fn assert_clear(problems: &[Problem]) {
    for problem in problems.iter().take(5) {
        let shown = problem.to_string();
        assert!(!problem.message.is_empty() && !problem.help.is_empty(), "{shown}");
        assert!(!shown.contains(['\0', '\x1b', '\u{9b}', '\u{202e}']), "{shown:?}");
    }
}

fn unless_refused<T>(result: Result<T, impl Into<RunError>>) -> Option<T> {
    let check = |error| match error {
        RunError::Config(problems) | RunError::NothingSelected(problems) if !problems.is_empty() => {
            assert_clear(&problems)
        }
        other => panic!("it is refused for no reason: {other:?}"),
    };
    result.map_err(|error| check(error.into())).ok()
}
