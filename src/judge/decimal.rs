//! Decimal numbers of any length, compared exactly, in a time that grows only with their length.

/// A number's digits as they were printed.
#[derive(Clone, Copy)]
pub struct Decimal<'a> {
    sign: i128,
    whole: &'a [u8],
    fraction: &'a [u8],
    /// The power of ten that its last digit counts.
    lowest: i128,
}

const ONE: Decimal = Decimal { sign: 1, whole: b"1", fraction: b"", lowest: 0 };

/// A factor, and the number that it multiplies.
type Term<'a> = (i128, Decimal<'a>);

impl<'a> Decimal<'a> {
    /// `inf` and `nan` are words, since any tolerance of them would hide a fault.
    pub fn parse(token: &'a [u8]) -> Option<Self> {
        let cut = |text: &'a [u8], marks: &[u8]| match text.iter().position(|byte| marks.contains(byte)) {
            Some(at) => (&text[..at], Some(&text[at + 1..])),
            None => (text, None),
        };
        let (sign, unsigned) = match token {
            [b'-', rest @ ..] => (-1, rest),
            [b'+', rest @ ..] | rest => (1, rest),
        };
        let (digits, exponent) = cut(unsigned, b"eE");
        let exponent: i64 = exponent.map_or(Some(0), |text| std::str::from_utf8(text).ok()?.parse().ok())?;
        let (whole, fraction) = cut(digits, b".");
        let fraction = fraction.unwrap_or_default();
        let is_number = whole.len() + fraction.len() > 0 && whole.iter().chain(fraction).all(u8::is_ascii_digit);
        is_number.then_some(Self { sign, whole, fraction, lowest: i128::from(exponent) - fraction.len() as i128 })
    }

    /// Whether `other` differs from it by at most `amount`.
    pub fn is_within(self, other: Self, amount: Tolerance) -> bool {
        self.differs_by_at_most(other, amount.times(ONE))
    }

    /// Whether `other` differs from it by at most this share of it.
    pub fn is_within_share(self, other: Self, share: Tolerance) -> bool {
        self.differs_by_at_most(other, share.times(self))
    }

    fn differs_by_at_most(self, other: Self, allowed: Term) -> bool {
        [1, -1].into_iter().all(|side| !is_negative([allowed, (side, self), (-side, other)]))
    }

    fn highest(self) -> i128 {
        self.lowest + (self.whole.len() + self.fraction.len()) as i128 - 1
    }

    /// With the number's sign.
    fn digit(self, power: i128) -> i128 {
        let at = usize::try_from(self.highest() - power).ok();
        let digit = at.and_then(|at| self.whole.get(at).or_else(|| self.fraction.get(at - self.whole.len())));
        digit.map_or(0, |digit| self.sign * i128::from(digit - b'0'))
    }
}

/// Adds from the highest digit down, and stops once the lower ones cannot change the sign. Big integers would take
/// hours over a token of some megabytes, and all memory over `1e99999999999`.
fn is_negative(terms: [Term; 3]) -> bool {
    let decisive: i128 = terms.iter().map(|(factor, _)| factor.abs()).sum();
    let (mut sum, mut power) = (0i128, i128::MAX);
    while sum.abs() < decisive {
        let unread = terms.iter().filter(|(_, number)| number.lowest < power);
        let Some(next) = unread.map(|(_, number)| number.highest().min(power - 1)).max() else { break };
        power = if sum == 0 { next } else { power - 1 };
        sum = sum * 10 + terms.iter().map(|(factor, number)| factor * number.digit(power)).sum::<i128>();
    }
    sum < 0
}

/// A config's number as it was typed: 0.1 is a tenth.
#[derive(Clone, Copy)]
pub struct Tolerance {
    digits: i128,
    exponent: i128,
}

impl Tolerance {
    /// None unless it is finite.
    pub fn new(amount: f64) -> Option<Self> {
        let text = format!("{amount:e}");
        let number = Decimal::parse(text.as_bytes())?;
        let digits = (number.lowest..=number.highest()).rev().fold(0, |sum, power| sum * 10 + number.digit(power));
        Some(Self { digits, exponent: number.lowest })
    }

    /// Without the number's sign.
    fn times(self, number: Decimal) -> Term {
        (self.digits, Decimal { sign: 1, lowest: number.lowest + self.exponent, ..number })
    }
}

#[cfg(test)]
mod tests {
    use num::{BigRational, Signed};

    use super::*;

    #[test]
    fn it_reads_what_a_float_does_but_for_words() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..5000 {
            let text: String =
                (0..random.usize(..6)).map(|_| random.choice(b"01.eE+-").map(|it| *it as char).unwrap()).collect();
            assert_eq!(Decimal::parse(text.as_bytes()).is_some(), text.parse::<f64>().is_ok(), "{text}");
        }
    }

    #[test]
    fn it_agrees_with_fractions() {
        let mut random = fastrand::Rng::with_seed(6);
        let mut number = |signs: &[i32]| {
            let (digits, exponent) = (random.i32(0..25) * random.choice(signs).unwrap(), random.i32(-2..2));
            let exact = BigRational::from_integer(digits.into()) * BigRational::from_integer(10.into()).pow(exponent);
            let plain = format!("{digits}e{exponent}");
            (if random.bool() { format!("{:.3}", plain.parse::<f64>().unwrap()) } else { plain }, exact)
        };
        for _ in 0..5000 {
            let ((wanted, a), (got, b), (amount, allowed)) = (number(&[1, 1, -1]), number(&[1, 1, -1]), number(&[1]));
            let [x, y] = [&wanted, &got].map(|text| Decimal::parse(text.as_bytes()).unwrap());
            let (tolerance, apart) = (Tolerance::new(amount.parse().unwrap()).unwrap(), (&a - b).abs());
            assert_eq!(x.is_within(y, tolerance), apart <= allowed, "{wanted} {got} {amount}");
            assert_eq!(x.is_within_share(y, tolerance), apart <= allowed * a.abs(), "{wanted} {got} {amount}");
        }
    }
}
