//! Telling a JSON config's misspelt keys from the unrelated ones that real configs hold.

use super::reader::Field;

/// The optional keys that bear on a verdict or a mark, at any level. A slip in a required one leaves it missing.
const WEIGHTY: [&str; 18] = [
    "allowError",
    "args",
    "arguments",
    "checkouts",
    "env",
    "errorMatch",
    "hide",
    "inputs",
    "linelessErrors",
    "output",
    "outputLimit",
    "runtimeErrors",
    "runtimes",
    "sandbox",
    "solutionExecutable",
    "stdin",
    "timeout",
    "usesInStr",
];

fn letters(key: &str) -> String {
    key.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).take(100).collect()
}

/// Whether `typed` may have been meant as `known`: misspelt, cut short or added to.
pub fn resembles(typed: &str, known: &str) -> bool {
    const LIKELY: f64 = 0.65;
    let (typed, known) = (letters(typed), letters(known));
    let starts = |whole: &str, part: &str| part.len() >= 3 && whole.starts_with(part);
    // The distance is slow to find, and a key of twice the length is too far.
    let may_be_near = typed.chars().count() < 2 * known.len();
    starts(&known, &typed)
        || (known.len() > 4 && starts(&typed, &known))
        || (may_be_near && strsim::normalized_damerau_levenshtein(&typed, &known) >= LIKELY)
}

pub fn is_remark(key: &str) -> bool {
    key.starts_with(['_', '/', '#', '$'])
        || ["comment", "note", "description"].iter().any(|word| letters(key).contains(word))
}

/// Whether a key that is not one of `known` here could have been meant to change a verdict.
pub fn is_weighty(entry: Field, known: &[&str]) -> bool {
    // All of a step's keys bear on its verdict, but for these.
    let is_of_step = known.contains(&"usesRuntime")
        && !["name", "stepName", "usesRuntime"].iter().any(|harmless| resembles(entry.key, harmless));
    // In a config that extends another, this is optional.
    let folder = known.contains(&"extends").then_some(&"testDir");
    !is_remark(entry.key) && (is_of_step || WEIGHTY.iter().chain(folder).any(|known| resembles(entry.key, known)))
}
