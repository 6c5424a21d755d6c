//! Misspelt directives. Comments also hold ordinary prose, so an unclear case is not reported.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::discover::directives::{Directive, Kind};
use crate::model::Convention;
use crate::util::problem::Problem;
use crate::util::text::lines;

const SPELT: [Kind; 9] = [
    Kind::Check,
    Kind::CheckFile,
    Kind::Input,
    Kind::InputFile,
    Kind::Timeout,
    Kind::Labels,
    Kind::Points,
    Kind::Arguments,
    Kind::KnownFailure,
];
/// What other tools call them.
const FOREIGN: [(&str, Kind); 7] = [
    ("CHECKNEXT", Kind::Check),
    ("CHECKEMPTY", Kind::Check),
    ("EXPECT", Kind::Check),
    ("EXPECTED", Kind::Check),
    ("OUTPUT", Kind::Check),
    ("OUTPUTFILE", Kind::CheckFile),
    ("STDIN", Kind::Input),
];

/// A comment's first word, what stands for its colon, and the rest.
static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?s-u)^[\W&&[:ascii:]]*([A-Za-z]+(?:[-_][A-Za-z]+| (?i:file)\b)?)([ \t]*(?::|;|\xef\xbc\x9a))?(.*)";
    Regex::new(pattern).unwrap()
});
/// A directive alone on its line, behind another language's comment marker or none.
static UNMARKED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)^[-\s/\\*#;%!(]*((?:CHECK|INPUT)(?:_FILE)?:)").unwrap());

pub fn problems<'a>(
    source: &'a [u8],
    directives: &[Directive],
    convention: &'a Convention,
) -> impl Iterator<Item = (usize, Problem)> + use<'a> {
    let taken: HashSet<_> = directives.iter().map(|found| found.line).collect();
    let stated: Vec<_> =
        SPELT.into_iter().filter(|kind| directives.iter().any(|found| found.kind.overlaps(*kind))).collect();
    let (marker, numbered) = (convention.comment.as_str(), (1..).zip(lines(source)));
    numbered.filter(move |(number, _)| !taken.contains(number)).filter_map(move |(number, line)| {
        let (kind, message) = unmarked(line, marker)
            .or_else(|| misspelt(&line[memchr::memmem::find(line, marker.as_bytes())? + marker.len()..], &stated))?;
        let help = format!("write `{marker}{}`; if this is only a remark, reword it", kind.spelling());
        kind.has_effect(convention).then(|| (number, Problem::error("misspelt-directive", message, help)))
    })
}

fn unmarked(line: &[u8], marker: &str) -> Option<(Kind, String)> {
    let word = &UNMARKED.captures(line)?[1];
    let kind = SPELT.into_iter().find(|kind| kind.spelling().as_bytes() == word)?;
    Some((kind, format!("`{}` has no effect, since it is not in a `{marker}` comment", kind.spelling())))
}

/// `stated` are the kinds for which the test has a real directive, and so is less likely to have meant one here.
fn misspelt(comment: &[u8], stated: &[Kind]) -> Option<(Kind, String)> {
    let parts = OPENING.captures(comment)?;
    let (word, colon, rest) = (std::str::from_utf8(&parts[1]).ok()?, parts.get(2), &parts[3]);
    let letters = word.replace(['-', '_', ' '], "").to_uppercase();
    let (kind, likeness) = meant(&letters)?;
    let is_uppercase = !word.contains(|letter: char| letter.is_lowercase());
    let is_spaced = rest.first().is_some_and(u8::is_ascii_whitespace) && !rest.trim_ascii().is_empty();
    let has_words = rest.iter().any(u8::is_ascii_alphabetic);
    let (is_exact, is_alone) = (likeness == Likeness::Same, !stated.contains(&kind));
    let is_misspelt = match (kind, colon.is_some()) {
        (Kind::KnownFailure, _) => is_exact && !is_uppercase && (colon.is_some() || !has_words),
        (Kind::CheckFile | Kind::InputFile, has_colon) if is_uppercase || word.contains(['_', '-']) => {
            has_colon || (is_exact && rest.contains(&b'.'))
        }
        (_, false) => is_uppercase && is_exact && (!has_words || (is_alone && kind == Kind::Check)),
        _ if likeness == Likeness::Foreign => is_uppercase && (is_alone || letters.starts_with("CHECK")),
        _ if is_uppercase => true,
        // `Input::new` is code.
        _ if rest.starts_with(b":") => false,
        (Kind::Timeout | Kind::Points, _) => is_exact && !has_words && !rest.trim_ascii().is_empty(),
        (Kind::Labels | Kind::Arguments, _) => false,
        // `// Inputs:` heads a list, and `// Check: the loop ends` is a remark.
        _ if !is_exact => !is_spaced && !rest.is_empty(),
        _ => !is_spaced || (is_alone && (kind != Kind::Input || !has_words)),
    };
    let typed = format!("{word}{}", String::from_utf8_lossy(colon.map_or(&[], |colon| colon.as_bytes())));
    is_misspelt.then(|| (kind, format!("`{typed}` is not a directive, so this line has no effect")))
}

#[derive(PartialEq)]
enum Likeness {
    Same,
    Near,
    Foreign,
}

fn meant(letters: &str) -> Option<(Kind, Likeness)> {
    const LONGEST: usize = 12;
    let distance = |kind: &Kind| strsim::damerau_levenshtein(letters, &kind.spelling().replace(['_', ':'], ""));
    if letters.len() > LONGEST {
        return None;
    }
    let foreign = FOREIGN.iter().find(|(word, _)| *word == letters).map(|(_, kind)| (*kind, Likeness::Foreign));
    foreign.or_else(|| match SPELT.into_iter().map(|kind| (kind, distance(&kind))).min_by_key(|(_, edits)| *edits)? {
        (kind, 0) => Some((kind, Likeness::Same)),
        (kind, 1) => Some((kind, Likeness::Near)),
        _ => None,
    })
}
