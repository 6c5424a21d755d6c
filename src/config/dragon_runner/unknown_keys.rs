//! Real JSON configs hold unrelated keys, so an unknown key is an error only if it may be a misspelling that matters.

use crate::config::reader::{is_comment, letters};

/// The optional keys, at any level, that affect a verdict or a mark. A misspelt required key is reported as missing.
const IMPORTANT: [&str; 18] = [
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

/// Whether an unknown key at the top level may have been meant to change a verdict.
pub fn matters(key: &str) -> bool {
    !is_comment(key) && IMPORTANT.iter().any(|known| resembles(key, known))
}

/// All of a step's keys affect its verdict, except its name and `usesRuntime`.
pub fn matters_in_step(key: &str) -> bool {
    let is_harmless = ["name", "stepName", "usesRuntime"].iter().any(|harmless| resembles(key, harmless));
    matters(key) || !(is_comment(key) || is_harmless)
}

/// `testDir` is optional in a config that extends another.
pub fn matters_beside_extends(key: &str) -> bool {
    matters(key) || (!is_comment(key) && resembles(key, "testDir"))
}
