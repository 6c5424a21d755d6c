//! A test that a client of `serve` sent. Only its directives for streams and arguments have any effect.

use std::path::Path;
use std::sync::LazyLock;

use super::LineProblem;
use super::directives::{self, Kind};
use super::{blank, expectation, test_file};
use crate::model::{Convention, FileTest, Origin, Pattern, Payload, Stated};
use crate::util::problem::Problem;
use crate::util::text::shortened;

/// A stream that is not empty takes the place of the one that the source states.
pub struct Posted {
    pub source: Vec<u8>,
    pub stdin: Vec<u8>,
    pub expected: Vec<u8>,
}

pub fn read(posted: Posted, convention: &Convention) -> Result<FileTest, Problem> {
    let invalid = |message, help| Problem::error("invalid-test", message, help);
    let test = parse(posted, convention)
        .map_err(|problem| invalid(format!("line {}: {}", problem.line, problem.message), problem.help))?;
    match test.arguments.iter().find(|word| word.contains('/')) {
        Some(word) => {
            let message = format!("the argument `{}` could name a file", shortened(word.as_bytes()));
            Err(invalid(message, "give arguments without `/`".into()))
        }
        None => Ok(test),
    }
}

/// Whether each test is its own stdin.
pub fn feeds_itself(convention: &Convention) -> bool {
    matches!(&convention.stdin, Some(Stated::Sibling(template)) if template == "{name}")
}

fn parse(Posted { source, stdin, expected }: Posted, convention: &Convention) -> Result<FileTest, LineProblem> {
    test_file::check_encoding(&source)?;
    let mut directives = directives::of(&source, convention);
    for found in directives.iter().filter(|_| convention.stdout.is_none()) {
        let stream = match found.kind {
            Kind::CheckFile if expected.is_empty() => "expected output",
            Kind::InputFile if stdin.is_empty() && convention.stdin.is_none() => "input",
            _ => continue,
        };
        let message = format!("`{}` names a file, which a posted test cannot do", found.kind.spelling());
        return Err(LineProblem::new(found.line, message, format!("remove the line, or give the {stream} itself")));
    }
    // With no directive or convention left that leads to a file, the test needs no path.
    directives.retain(|found| matches!(found.kind, Kind::Check | Kind::Input | Kind::Arguments));
    let mut test = expectation::read(Path::new(""), &source, &directives, &without_siblings(convention), false)?;
    if feeds_itself(convention) {
        test.stdin = Payload::Inline(blank::without_answers(&source, convention).into());
    } else if !stdin.is_empty() {
        test.stdin = Payload::Inline(stdin.into());
    }
    if !expected.is_empty() {
        test.expectation.state(Payload::Inline(expected.into()), Origin::File { name: "the expected output".into() });
        test.expected_lines.clear();
    }
    Ok(FileTest { posted: Some(source.into()), ..test })
}

/// A posted test has no files beside it, so each such stream gets a pattern that matches no line, and is empty.
/// It has no reference either, since a client may not be allowed to see what that prints.
fn without_siblings(convention: &Convention) -> Convention {
    static NO_LINE: LazyLock<Pattern> = LazyLock::new(|| r"[^\s\S]".parse().expect("it is a valid pattern"));
    let mut convention = Convention { files: Vec::new(), reference: None, ..convention.clone() };
    for stated in [&mut convention.stdin, &mut convention.stdout, &mut convention.stderr].into_iter().flatten() {
        if let Stated::Sibling(_) = stated {
            *stated = Stated::Lines(NO_LINE.clone());
        }
    }
    convention
}
