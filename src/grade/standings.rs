//! From the share of each package that each team passes, to defence, offence and coherence.

use num::{One, Zero};
use serde::Serialize;

use super::exact::{Fraction, as_text, sum, whole};
use super::policy::Points;

pub struct Entrant {
    pub competes: bool,
    pub package: Option<usize>,
    /// For each package; None where no test counts.
    pub rates: Vec<Option<Fraction>>,
}

#[derive(Clone, Default, Serialize)]
pub struct Standing {
    #[serde(serialize_with = "as_text")]
    pub defence: Fraction,
    #[serde(serialize_with = "as_text")]
    pub offence: Fraction,
    #[serde(serialize_with = "as_text")]
    pub coherence: Fraction,
    #[serde(serialize_with = "as_text")]
    pub points: Fraction,
    #[serde(serialize_with = "as_text")]
    pub competitive: Fraction,
    pub is_coherent: bool,
}

impl Entrant {
    pub fn rate(&self, package: Option<usize>) -> Option<&Fraction> {
        self.rates[package?].as_ref()
    }
}

/// One for each entrant. Whoever does not compete earns nothing, and gives nothing.
pub fn standings(entrants: &[Entrant], points: &Points) -> Vec<Standing> {
    let standing = |team: &Entrant| {
        let rivals = entrants.iter().filter(|rival| rival.competes && !std::ptr::eq(*rival, team));
        let defence = sum(rivals.clone().filter_map(|rival| team.rate(rival.package))) * &points.defence;
        let attacked = rivals.filter_map(|rival| rival.rate(team.package));
        let offence = (whole(attacked.clone().count()) - sum(attacked)) * &points.offence;
        let is_coherent = team.rate(team.package).is_some_and(One::is_one);
        let coherence = if is_coherent { points.coherence.clone() } else { Fraction::zero() };
        let points = sum([&defence, &offence, &coherence]);
        Standing { defence, offence, coherence, points, is_coherent, competitive: Fraction::zero() }
    };
    let mut all: Vec<_> =
        entrants.iter().map(|team| if team.competes { standing(team) } else { Standing::default() }).collect();
    if let Some(best) = all.iter().map(|one| one.points.clone()).max().filter(|best| !best.is_zero()) {
        all.iter_mut().for_each(|one| one.competitive = &one.points / &best);
    }
    all
}
