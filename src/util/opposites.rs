//! Names that look alike and mean the opposite, such as `include` and `exclude`. A hint must not offer one for the other.

use strsim::{damerau_levenshtein as edits, normalized_damerau_levenshtein as likeness};

/// A name that holds one of these says the opposite of a name that holds none.
const NEGATIONS: [&str; 14] = [
    "no", "non", "not", "dont", "never", "without", "disable", "exclude", "except", "skip", "ignore", "hide", "deny",
    "omit",
];
const PREFIXES: [&str; 7] = ["no", "non", "not", "un", "in", "dis", "de"];
/// The words in one row exclude one another.
const CONTRASTS: [&[&str]; 20] = [
    &["include", "exclude"],
    &["accept", "reject"],
    &["min", "max"],
    &["minimum", "maximum"],
    &["stdin", "stdout", "stderr"],
    &["input", "output"],
    &["in", "out"],
    &["read", "write"],
    &["pass", "fail"],
    &["passed", "failed"],
    &["passes", "failures"],
    &["fast", "slow"],
    &["on", "off"],
    &["before", "after"],
    &["early", "late"],
    &["earlier", "later"],
    &["first", "last"],
    &["defence", "offence"],
    &["compile", "runtime"],
    &["expected", "actual"],
];

pub fn are_opposites(typed: &str, known: &str) -> bool {
    let (typed, known) = (words(typed), words(known));
    let (whole_typed, whole_known) = (typed.concat(), known.concat());
    if edits(&whole_typed, &whole_known) <= 1 {
        return false;
    }
    let is_negative = |name: &[String]| name.iter().any(|word| spelt(word, &NEGATIONS).is_some());
    let contrasts = |row: &&[&'static str]| {
        let found = |name: &[String]| name.iter().find_map(|word| spelt(word, row));
        found(&typed).zip(found(&known)).is_some_and(|(one, other)| one != other)
    };
    let is_negated = |one: &String, other: &String| negates(one, other) || negates(other, one);
    // In `no-shuffle`, and in `noshuffle`.
    is_negative(&typed) != is_negative(&known)
        || is_negated(&whole_typed, &whole_known)
        || typed.iter().any(|one| known.iter().any(|other| is_negated(one, other)))
        || CONTRASTS.iter().any(contrasts)
}

/// In lower case, whether they were joined as in `fail-fast`, `fail_fast` or `failFast`.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut follows_lower_case) = (String::new(), false);
    for letter in name.chars() {
        spaced.extend((follows_lower_case && letter.is_uppercase()).then_some(' '));
        spaced.extend(letter.to_lowercase());
        follows_lower_case = letter.is_lowercase();
    }
    spaced.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).map(String::from).collect()
}

/// The one of `choices` that `word` is. A longer one may have a typo or another ending.
fn spelt(word: &str, choices: &[&'static str]) -> Option<&'static str> {
    let is_close = |choice: &&str| word == *choice || choice.len() > 3 && likeness(word, choice) >= 0.7;
    choices.iter().copied().filter(is_close).min_by_key(|choice| edits(word, choice))
}

/// Whether `long` is `short`, give or take a typo, after a prefix such as `un`.
fn negates(long: &str, short: &str) -> bool {
    let is_rest = |rest: &str| edits(rest, short) <= usize::from(short.len() > 4) && edits(long, short) > 1;
    PREFIXES.iter().any(|prefix| long.strip_prefix(prefix).is_some_and(is_rest))
}

#[cfg(test)]
mod tests {
    use crate::util::text::{guess, nearest};

    #[test]
    fn a_name_that_looks_alike_is_not_offered_if_it_means_the_opposite() {
        for (typed, known) in [
            ("include", "exclude"),
            ("inclde", "exclude"),
            ("include-labels", "exclude-label"),
            ("no-color", "color"),
            ("no-colour", "color"),
            ("noshuffle", "shuffle"),
            ("no-fail-fast", "fast-fail"),
            ("unbless", "bless"),
            ("supported", "unsupported"),
            ("allow_confined", "allow_unconfined"),
            ("disallowError", "allowError"),
            ("maximum_tests", "minimum_tests"),
            ("max-tests", "min-tests"),
            ("passed", "failed"),
            ("should_pass", "should_fail"),
            ("hide_hidden", "show_hidden"),
            ("stdin", "stdout"),
            ("input_limit", "output_limit"),
            ("deny-host", "allow-host"),
            ("defense", "offence"),
        ] {
            assert_eq!(guess(typed, [known]), None, "{typed}");
        }
        assert_eq!(nearest("include", ["exclude"]), Some("exclude"));
    }

    #[test]
    fn a_typo_in_such_a_name_is_still_recognised() {
        let known = ["include", "exclude", "exclude-label", "ignore_case", "stdin_file", "stdout_file", "offence"];
        for (typed, meant) in [
            ("exlude", "exclude"),
            ("inclde", "include"),
            ("excluded", "exclude"),
            ("exclud-labels", "exclude-label"),
            ("IgnoreCase", "ignore_case"),
            ("stdot_fle", "stdout_file"),
            ("offense", "offence"),
        ] {
            assert_eq!(guess(typed, known), Some(meant), "{typed}");
        }
    }
}
