//! What one test file says.

use std::path::Path;

use super::directives::{self, Directive, Kind};
use crate::blob::Blob;
use crate::model::{Body, FileTest, Origin, Payload, Reason, Size};
use crate::text::cause;

const LARGEST: Size = Size(64 << 20);

/// What is wrong with a test, and on which line.
struct Flaw {
    line: usize,
    problem: String,
    help: String,
}

impl Flaw {
    fn new(line: usize, problem: impl Into<String>, help: impl Into<String>) -> Self {
        Self { line, problem: problem.into(), help: help.into() }
    }
}

/// The case's body, and the line that stands for it.
pub fn read(path: &Path, comment: &str) -> (Body, usize) {
    parse(path, comment).unwrap_or_else(|Flaw { line, problem, help }| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        (Body::Settled(Reason::Invalid { problem: format!("{name}:{line}: {problem}"), help }), line)
    })
}

fn source(path: &Path) -> Result<Vec<u8>, Flaw> {
    if path.to_str().is_none() {
        return Err(Flaw::new(1, "its path is not UTF-8", "rename the file"));
    }
    let unreadable =
        |error| Flaw::new(1, format!("cannot read it: {}", cause(&error)), "make it a readable file, or remove it");
    let file = Blob::open(path).map_err(unreadable)?;
    if file.size() > LARGEST.0 {
        return Err(Flaw::new(
            1,
            format!("it is over {LARGEST}, the limit for a test"),
            "move its data to a payload file",
        ));
    }
    let bytes = file.read_all().map_err(unreadable)?.into_owned();
    if encoding_rs::Encoding::for_bom(&bytes).is_some_and(|(encoding, _)| encoding != encoding_rs::UTF_8) {
        return Err(Flaw::new(1, "it is saved as UTF-16", "save it as UTF-8"));
    }
    Ok(bytes)
}

fn parse(path: &Path, comment: &str) -> Result<(Body, usize), Flaw> {
    let source = source(path)?;
    let directives = directives::scan(&source, comment);
    let all = |kind| directives.iter().filter(|directive| directive.kind == kind).collect::<Vec<_>>();
    if let Some(skip) = all(Kind::Skip).first() {
        let why = String::from_utf8_lossy(skip.text.strip_prefix(b":").unwrap_or(skip.text).trim_ascii());
        let why = if why.is_empty() { "the test says SKIP".into() } else { why.into_owned() };
        return Ok((Body::Settled(Reason::Skipped(why)), skip.line));
    }
    let (checks, check_files) = (all(Kind::Check), all(Kind::CheckFile));
    let origin = match check_files.first() {
        Some(file) => Origin::File { name: payload_name(file) },
        None if checks.is_empty() => Origin::Unstated { comment: comment.into() },
        None => Origin::CheckLines { comment: comment.into() },
    };
    let test = FileTest {
        stdin: payload(path, &all(Kind::Input), &all(Kind::InputFile))?,
        expected: payload(path, &checks, &check_files)?,
        origin,
        expected_lines: checks.iter().chain(&check_files).map(|directive| directive.line).collect(),
    };
    let line = test.expected_lines.first().copied().unwrap_or(1);
    Ok((Body::File(test), line))
}

fn payload_name(directive: &Directive) -> String {
    String::from_utf8_lossy(directive.text.trim_ascii()).into_owned()
}

fn payload(test: &Path, inline: &[&Directive], files: &[&Directive]) -> Result<Payload, Flaw> {
    let Some(file) = files.first() else {
        let lines: Vec<_> = inline.iter().map(|directive| directive.text).collect();
        return Ok(Payload::Inline(lines.join(&b'\n').into()));
    };
    let spelling = file.kind.spelling();
    if let Some(other) = inline.first().or(files.get(1)) {
        let (first, second) = if other.line < file.line { (other, file) } else { (file, other) };
        let problem = format!(
            "`{}` conflicts with the `{}` on line {}",
            second.kind.spelling(),
            first.kind.spelling(),
            first.line
        );
        return Err(Flaw::new(
            second.line,
            problem,
            "a test gives its lines inline or names one file; remove the other",
        ));
    }
    let name = payload_name(file);
    if name.is_empty() {
        return Err(Flaw::new(file.line, format!("`{spelling}` names no file"), "put the file's name after the colon"));
    }
    let path = test.with_file_name(&name);
    match Blob::open(&path) {
        Ok(_) => Ok(Payload::File(path)),
        Err(error) => {
            let help = if name.contains('\\') {
                "separate folders with `/`"
            } else {
                "the path starts from the test's folder; check its spelling, and that .gitignore does not hide the file"
            };
            Err(Flaw::new(
                file.line,
                format!("cannot read `{name}`, which `{spelling}` names: {}", cause(&error)),
                help,
            ))
        }
    }
}
