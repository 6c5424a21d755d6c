//! From the share of each package that each team passes, to defence, offence and coherence.

use num::{One, Zero};

use super::exact::{Fraction, sum, whole};
use super::policy::Points;

#[cfg_attr(feature = "python", pyo3::pyclass(frozen, get_all, from_py_object, module = "gantlet._core"))]
#[derive(Clone)]
pub struct Entrant {
    pub competes: bool,
    pub package: Option<usize>,
    /// Its share of each package, or None if no test there counts.
    pub rates: Vec<Option<Fraction>>,
}

/// A team's points in the tournament.
#[cfg_attr(feature = "python", pyo3::pyclass(frozen, get_all, module = "gantlet._core"))]
#[derive(Clone, Default)]
pub struct Standing {
    pub defence: Fraction,
    pub offence: Fraction,
    pub coherence: Fraction,
    pub points: Fraction,
    pub competitive: Fraction,
    pub is_coherent: bool,
}

impl Entrant {
    pub fn rate(&self, package: Option<usize>) -> Option<&Fraction> {
        self.rates[package?].as_ref()
    }
}

/// One for each entrant. One that does not compete earns no points, and no rival earns any from it.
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
