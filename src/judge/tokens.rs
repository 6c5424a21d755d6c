//! Comparison by tokens: white space only separates them, and numbers may differ within a tolerance.

use super::decimal::{Decimal, Tolerance};
use super::exact::count_newlines;
use crate::model::Tokens;
use crate::util::text::shortened;

pub struct Difference {
    /// The line of the actual output.
    pub line: u64,
    pub what: String,
}

fn split(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| matches!(byte, b' ' | b'\t'..=b'\r')).filter(|token| !token.is_empty())
}

impl Tokens {
    pub fn first_difference(&self, expected: &[u8], actual: &[u8]) -> Option<Difference> {
        let [absolute, relative] = [self.absolute, self.relative].map(|amount| amount.and_then(Tolerance::new));
        let within_tolerance = |wanted, got| {
            absolute.or(relative)?;
            let (wanted, got) = (Decimal::parse(wanted)?, Decimal::parse(got)?);
            Some(
                absolute.is_some_and(|amount| wanted.is_within(got, amount))
                    || relative.is_some_and(|share| wanted.is_within_share(got, share)),
            )
        };
        let (mut wanted_tokens, mut got_tokens) = (split(expected), split(actual));
        for index in 1.. {
            let (wanted, got) = (wanted_tokens.next(), got_tokens.next());
            let what = match (wanted, got) {
                (None, None) => break,
                (Some(wanted), Some(got))
                    if wanted == got || (self.ignore_case && wanted.eq_ignore_ascii_case(got)) =>
                {
                    continue;
                }
                (Some(wanted), Some(got)) => {
                    let tolerance = match within_tolerance(wanted, got) {
                        Some(true) => continue,
                        Some(false) => ", and that is outside the tolerance",
                        None => "",
                    };
                    format!(
                        "token {index} is `{}`, but the test expects `{}`{tolerance}",
                        shortened(got),
                        shortened(wanted)
                    )
                }
                (Some(wanted), None) => format!("the output stops before token {index}, `{}`", shortened(wanted)),
                (None, Some(got)) => {
                    format!("the output has an extra `{}` after everything that the test expects", shortened(got))
                }
            };
            let before = got.map_or(actual.len(), |token| token.as_ptr().addr() - actual.as_ptr().addr());
            let line = count_newlines(&actual[..before]) + 1;
            return Some(Difference { line, what: format!("on line {line}, {what}") });
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agree(rule: &Tokens, expected: &str, actual: &str) -> bool {
        rule.first_difference(expected.as_bytes(), actual.as_bytes()).is_none()
    }

    #[test]
    fn only_white_space_is_free_by_default() {
        let rule = Tokens::default();
        assert!(agree(&rule, "a 1\n", "\r\n a\t\x0b1"));
        for actual in ["A 1", "a 1.0", "a1", "a", "a 1 1", ""] {
            assert!(!agree(&rule, "a 1\n", actual), "{actual}");
        }
    }

    #[test]
    fn numbers_too_long_for_a_float_are_compared_exactly() {
        let absolute = Tokens { absolute: Some(1e-6), ..Tokens::default() };
        assert!(!agree(&absolute, "1000000000000000001", "1000000000000000060"));
        assert!(!agree(&absolute, "100000000000000.000001", "100000000000000.000003"));
        assert!(agree(&absolute, "1000000000000000001", "1000000000000000000.999999"));
        assert!(agree(&absolute, "0 1e99999999999", "1e-99999999999 10e99999999998"));
        assert!(!agree(&absolute, "1e-6", "-1e-99999999999"));
        let relative = Tokens { relative: Some(1e-20), ..Tokens::default() };
        assert!(agree(&relative, "100000000000000000000", "100000000000000000001"));
        assert!(!agree(&relative, "100000000000000000000", "100000000000000000002"));
        let vast = "7".repeat(200_000);
        let (one, other) = (format!("{vast}1"), format!("{vast}2"));
        assert!(agree(&relative, &one, &other) && !agree(&absolute, &one, &other));
    }

    #[test]
    fn a_tolerance_keeps_the_sign_and_takes_only_finite_numbers() {
        let absolute = Tokens { absolute: Some(0.1), ..Tokens::default() };
        assert!(agree(&absolute, "1 1 inf", "1.1 9e-1 inf"));
        for (expected, actual) in [
            ("1", "-1"),
            ("1", "1.1001"),
            ("1", "nan"),
            ("inf", "1e999"),
            ("1", "0x1"),
            ("1e15", "1000000000000000.25"),
        ] {
            assert!(!agree(&absolute, expected, actual), "{actual}");
        }
        let relative = Tokens { relative: Some(0.01), ..Tokens::default() };
        assert!(
            agree(&relative, "-1000", "-1009") && !agree(&relative, "0", "0.001") && !agree(&relative, "-1000", "1000")
        );
    }
}
