//! What is left of an output without its times, its other numbers and the order of its lines.
//!
//! Two runs that did the same thing have the same shape. A count of 0 differs from any other, because that is how most
//! test frameworks say that they ran nothing.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};

/// An absolute path, a duration, or a word with a digit in it.
static VARYING: LazyLock<Regex> = LazyLock::new(|| {
    let duration = r"[0-9.]+ *(?:[nuµm]?s|[mu]?secs?|[a-z]*seconds?)(?-u:\b)";
    Regex::new(&format!(r"(?-u:\B)/[^ ]+|{duration}|[A-Za-z_]*[0-9](?:[0-9A-Za-z_]|[-.:,][0-9])*")).unwrap()
});

/// The sum of its lines' hashes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Shape(u64);

impl Shape {
    pub fn with(self, lines: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self(lines.into_iter().map(|line| of_line(line.as_ref())).fold(self.0, u64::wrapping_add))
    }
}

fn of_line(line: &str) -> u64 {
    // Padding follows the width of what varies.
    let line = line.split_whitespace().collect::<Vec<_>>().join(" ");
    let steady = VARYING.replace_all(&line, |found: &Captures| if &found[0] == "0" { "0" } else { "#" });
    blake3::hash(steady.as_bytes()).as_bytes().first_chunk().map_or(0, |start| u64::from_le_bytes(*start))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn are_alike(a: &str, b: &str) -> bool {
        Shape::default().with(a.lines()) == Shape::default().with(b.lines())
    }

    #[test]
    fn what_varies_from_run_to_run_does_not_count() {
        assert!(are_alike("took 0 ms", "took  12 ms") && are_alike("in 0s", "in 0.01s") && are_alike("a\nb", "b\na"));
        assert!(are_alike("pid 7 at 0xff 9:59:00", "pid 81 at 0x1a 10:00:01") && are_alike("in /tmp/ab", "in /tmp/c"));
    }

    #[test]
    fn words_and_a_count_of_nothing_do() {
        assert!(!are_alike("0 passed; 2 skipped", "1 passed; 1 skipped") && !are_alike("ran:0", "ran:1"));
        assert!(!are_alike("0/0", "1/1") && !are_alike("", "ok") && !are_alike("0 specs", "1 specs"));
    }
}
