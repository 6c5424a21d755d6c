//! From the outputs that a test gave to the edits that make it expect them.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use super::change::{Change, Edit, Objection};
use super::forms::{self, Layout};
use crate::discover::{stated, test_file};
use crate::model::{Body, Case, Files, Format, Method, Payload, Recorded, Stated, Stream};
use crate::util::files::real_path;
use crate::util::store::Store;
use crate::util::text::{cause, has_windows_line_ends, json, lines, without_bom};

/// Files, and what to put in each.
type Writes = Vec<(PathBuf, Vec<u8>)>;

impl Change {
    /// Adds the edits that make a test expect these outputs. `file` is the test and its target, unless it is a vector.
    pub fn draft(&mut self, outputs: Recorded, file: Option<(&Case, &Files)>, store: &Store) -> Result<(), Objection> {
        for (stream, hash) in &outputs {
            for (file, content) in self.writes(stream, store.get(hash)?, file)? {
                let before = self.as_seen(&file)?.map(|before| store.put(&before)).transpose()?;
                self.edits.push(Edit { path: real_path(&file), before, after: store.put(&content)? });
            }
        }
        self.outputs = outputs;
        let paths: std::collections::HashSet<_> = self.edits.iter().map(|edit| &edit.path).collect();
        match paths.len() == self.edits.len() {
            true => Ok(()),
            false => Err(Objection::new("two of its outputs are kept in one file", "give each a file of its own")),
        }
    }

    fn writes(&mut self, stream: &Stream, output: Vec<u8>, file: Option<(&Case, &Files)>) -> Result<Writes, Objection> {
        if let Stream::Snapshot(file) = stream {
            return Ok(vec![(file.clone(), output)]);
        }
        let (case, files) = file.expect("a vector has only snapshots");
        let path = Path::new(&case.identity.path);
        let source = self.as_seen(path)?.ok_or_else(|| Objection::stale(path))?;
        let writes = expecting(case, files, &source, stream, output)?;
        let rewritten = writes.iter().find(|(file, _)| file == path);
        self.moves_lines |= rewritten.is_some_and(|(_, new)| lines(new).count() != lines(&source).count());
        Ok(writes)
    }

    /// A file's content, which must be what it was when the test ran. None if it is not there.
    fn as_seen(&self, path: &Path) -> Result<Option<Vec<u8>>, Objection> {
        let unreadable = |error| Objection::new(format!("cannot read {}: {}", path.display(), cause(&error)), "");
        let content = path.is_file().then(|| fs::read(path)).transpose().map_err(unreadable)?;
        let then = self.seen.iter().find(|(seen, _)| seen == path).and_then(|(_, hash)| *hash);
        if content.as_deref().map(blake3::hash) == then { Ok(content) } else { Err(Objection::stale(path)) }
    }
}

/// What to write so that a test with this source expects this output.
pub fn expecting(
    case: &Case,
    files: &Files,
    source: &[u8],
    stream: &Stream,
    output: Vec<u8>,
) -> Result<Writes, Objection> {
    let path = Path::new(&case.identity.path);
    match (stream, &files.convention.stderr) {
        // The output is the whole transcript.
        _ if matches!(files.convention.format, Format::Cram { .. }) => {
            Ok(vec![(path.into(), saved_like(source, output))])
        }
        (Stream::Stderr, Some(Stated::Sibling(name))) => Ok(vec![(stated::sibling(path, name), output)]),
        (Stream::Stderr, _) => {
            Err(Objection::new("only its own `OUT:` line names a file for its stderr", "write that file yourself"))
        }
        _ => Drafter { case, path, source, files, is_error: *stream == Stream::Error }.writes(output),
    }
}

/// The text with the line ends and the byte order mark that `source` has.
fn saved_like(source: &[u8], text: Vec<u8>) -> Vec<u8> {
    let mark = &source[..source.len() - without_bom(source).len()];
    let end: &[u8] = if has_windows_line_ends(source) { b"\r\n" } else { b"\n" };
    [mark, &text.split(|byte| *byte == b'\n').collect::<Vec<_>>().join(end)].concat()
}

struct Drafter<'a> {
    case: &'a Case,
    path: &'a Path,
    source: &'a [u8],
    files: &'a Files,
    is_error: bool,
}

impl Drafter<'_> {
    fn writes(&self, mut output: Vec<u8>) -> Result<Writes, Objection> {
        let (before, expected) = self.read(self.source).ok_or_else(|| Objection::stale(self.path))?;
        if let Payload::File(file) = expected {
            return Ok(vec![(file, output)]);
        }
        let says = |source: &[u8], output: Payload| self.read(source) == Some((before.clone(), output));
        let comment = self.files.convention.comment.as_str();
        if let Some(Stated::Lines(pattern)) = &self.files.convention.stdout {
            // Where only tokens count, the newline that each expected line has is harmless.
            if matches!(self.files.convention.comparison.method, Method::Tokens(_))
                && output.last().is_some_and(|last| *last != b'\n')
            {
                output.push(b'\n');
            }
            let refused = |why: &str| {
                let help = "write its expected lines yourself, or give the target a `stdout_file`";
                Objection::new(format!("`stdout_line` cannot state its output: {why}"), help)
            };
            let Layout { source, .. } =
                forms::pattern_lines(self.source, comment, pattern, &output).map_err(refused)?;
            return match says(&source, Payload::Inline(output.into())) {
                true => Ok(vec![(self.path.into(), source)]),
                false => Err(refused("the new lines would be read back as something else")),
            };
        }
        let inline = self.true_to_lines(&output, |output| forms::check_lines(self.source, comment, output));
        if let Some((source, _)) =
            inline.filter(|(source, output)| says(source, Payload::Inline(output.clone().into())))
        {
            return Ok(vec![(self.path.into(), source)]);
        }
        let (name, file) = self.free_payload();
        let named = self.true_to_lines(&output, |_| forms::check_file(self.source, comment, &name));
        match named.filter(|(source, _)| says(source, Payload::File(file.clone()))) {
            Some((source, output)) => Ok(vec![(file, output), (self.path.into(), source)]),
            None => Err(Objection::new(
                format!("its output needs a file, and a `CHECK_FILE:{name}` line would be read back as something else"),
                "add a `CHECK_FILE:` line with a plain name yourself, and bless again",
            )),
        }
    }

    /// By the real parser: all that the test says but its expected output, and that output.
    fn read(&self, source: &[u8]) -> Option<(String, Payload)> {
        let Case { identity, timeout, body: Body::File(test), .. } =
            test_file::draft(self.case, source, self.files, false)?
        else {
            return None;
        };
        let expectation = test.expectation;
        let rest = (identity, timeout, test.stdin, test.arguments, expectation.end, expectation.known_failure);
        Some((json(&rest), expectation.output))
    }

    /// The new source and the output, in which an error's line is the one that it has in that source.
    fn true_to_lines(&self, output: &[u8], lay_out: impl Fn(&[u8]) -> Option<Layout>) -> Option<(Vec<u8>, Vec<u8>)> {
        static LINE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i-u)(\bon\s+line\s+)(\d+)").unwrap());
        let layout = lay_out(output)?;
        if !self.is_error {
            return Some((layout.source, output.into()));
        }
        let output = LINE.replace_all(output, |found: &Captures| {
            let old = String::from_utf8_lossy(&found[2]).parse().ok();
            match old.and_then(|old| layout.line_of(old)).filter(|new| Some(*new) != old) {
                Some(new) => [&found[1], new.to_string().as_bytes()].concat(),
                None => found[0].to_vec(),
            }
        });
        Some((lay_out(&output)?.source, output.into_owned()))
    }

    /// A file that ends in `.out` is no test. With the test's whole name in it, no other test chooses the same.
    fn free_payload(&self) -> (String, PathBuf) {
        let own = crate::vector::name_of(self.path);
        let names = std::iter::once(format!("{own}.out")).chain((2..).map(|number| format!("{own}-{number}.out")));
        let mut files = names.map(|name| (name.clone(), self.path.with_file_name(name)));
        files.find(|(_, file)| file.symlink_metadata().is_err()).expect("the names never end")
    }
}
