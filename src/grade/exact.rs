//! Exact fractions, so that no mark depends on rounding or on the order of a sum.

use num::{BigInt, BigRational, Integer, One, Zero};

pub type Fraction = BigRational;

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
    (!terms.is_empty()).then(|| sum(terms) / whole(terms.len()))
}

#[cfg(test)]
mod tests;
