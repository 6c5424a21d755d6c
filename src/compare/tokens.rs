//! Comparison by tokens: white space only separates, and numbers may differ within a tolerance.

use super::exact::count_newlines;
use crate::model::Tokens;
use crate::text::shortened;

pub struct Difference {
    /// The line of the actual output.
    pub line: u64,
    pub what: String,
}

fn split(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| matches!(byte, b' ' | b'\t'..=b'\r')).filter(|token| !token.is_empty())
}

/// A decimal number. `inf` and `nan` are words, since any tolerance of them would hide a fault.
fn number(token: &[u8]) -> Option<f64> {
    std::str::from_utf8(token).ok()?.parse().ok().filter(|number: &f64| number.is_finite())
}

impl Tokens {
    fn within_tolerance(&self, wanted: &[u8], got: &[u8]) -> Option<bool> {
        self.absolute.or(self.relative)?;
        let (wanted, got) = (number(wanted)?, number(got)?);
        let allowed = self.absolute.unwrap_or(0.0).max(self.relative.unwrap_or(0.0) * wanted.abs());
        // Decimals are not exact in binary: 1.1 is within 0.1 of 1, though the subtraction gives a little more.
        let rounding = (wanted.abs().max(got.abs()) * f64::EPSILON).min(allowed * 1e-3);
        Some((wanted - got).abs() <= allowed + rounding)
    }

    pub fn first_difference(&self, expected: &[u8], actual: &[u8]) -> Option<Difference> {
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
                    let tolerance = match self.within_tolerance(wanted, got) {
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
                    format!("the output goes on with `{}` after all that the test expects", shortened(got))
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
