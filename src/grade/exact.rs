//! Exact fractions, so that no mark depends on rounding or on the order of a sum.

use num::{BigInt, BigRational, Integer, One, Zero};
use serde::{Deserialize, Serialize};

pub type Fraction = BigRational;

/// A fraction that JSON holds as text, such as "299/300".
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Text(pub Fraction);

impl From<Text> for String {
    fn from(text: Text) -> Self {
        text.0.to_string()
    }
}

impl TryFrom<String> for Text {
    type Error = num::rational::ParseRatioError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse().map(Self)
    }
}

/// As `Text`, for a field.
pub fn as_text<S: serde::Serializer>(number: &Fraction, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(number)
}

pub fn whole(number: impl Into<BigInt>) -> Fraction {
    Fraction::from_integer(number.into())
}

/// The number as it was typed: 0.1 is a tenth. None unless it is finite.
pub fn decimal(number: f64) -> Option<Fraction> {
    let text = number.to_string();
    let (units, places) = text.split_once('.').unwrap_or((&text, ""));
    Some(Fraction::new(format!("{units}{places}").parse().ok()?, BigInt::from(10).pow(places.len() as u32)))
}

/// Reducing only once makes a sum over hundreds of teams many times quicker.
pub fn sum<'a>(terms: impl IntoIterator<Item = &'a Fraction>) -> Fraction {
    let (mut above, mut below) = (BigInt::zero(), BigInt::one());
    for term in terms {
        let missing = term.denom() / (&below % term.denom()).gcd(term.denom());
        below *= &missing;
        above = above * missing + term.numer() * (&below / term.denom());
    }
    Fraction::new(above, below)
}

pub fn mean(terms: &[Fraction]) -> Option<Fraction> {
    match terms {
        [] => None,
        [only] => Some(only.clone()),
        _ => Some(sum(terms) / whole(terms.len())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_decimal_is_what_was_typed() {
        let read = [0.1, -2.5, 30.0, 1e-7, f64::NAN, f64::INFINITY].map(|number| Some(decimal(number)?.to_string()));
        let wanted = [Some("1/10"), Some("-5/2"), Some("30"), Some("1/10000000"), None, None];
        assert_eq!(read.each_ref().map(Option::as_deref), wanted);
    }

    proptest::proptest! {
        #![proptest_config(crate::util::testing::config())]

        #[test]
        fn the_quick_sum_is_the_plain_one(terms in proptest::collection::vec((-50..50, 1..300), 0..20)) {
            let terms: Vec<_> = terms.into_iter().map(|(above, below)| whole(above) / whole(below)).collect();
            assert_eq!(sum(&terms), terms.iter().sum());
        }
    }
}
