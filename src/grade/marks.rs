//! From a team's shares to its mark: weights, then lateness, then overrides.

use std::collections::BTreeMap;

use num::{ToPrimitive, Zero};

use super::class::Lateness;
use super::exact::{Fraction, sum, whole};
use super::matrix::Tally;
use super::policy::{Override, Policy};
use super::standings::Standing;

/// What each part and each section is worth, by its name.
#[derive(Default)]
pub struct Weights {
    pub each: BTreeMap<String, Fraction>,
    /// How much of their sum is a bonus.
    pub bonus: Fraction,
}

impl Weights {
    /// What earns a mark of 100.
    pub fn available(&self) -> Fraction {
        sum(self.each.values()) - &self.bonus
    }
}

#[derive(Clone, Default)]
pub struct Grade {
    pub team: String,
    pub standing: Standing,
    /// Its share of each part and section that this class has, after any override.
    pub shares: BTreeMap<String, Fraction>,
    /// Each share times its weight.
    pub earned: BTreeMap<String, Fraction>,
    /// What the markers wrote, by part.
    pub comments: BTreeMap<String, String>,
    /// The parts that are yet to be marked by hand. If there are any, `mark` is not the team's mark.
    pub lacks: Vec<String>,
    /// For each faulty build, the first of the team's tests that catches it. Empty without `faults_caught`.
    pub catches: Vec<Option<usize>>,
    pub lateness: Lateness,
    /// Why it is out of the tournament.
    pub forfeit: Option<String>,
    /// The mark by the weights alone.
    pub weighted: Fraction,
    pub changes: Vec<MarkChange>,
    pub mark: Fraction,
    /// Its jobs that count.
    pub tally: Tally,
    /// Its lowest and highest marks, were every unsteady job of the class to fail or to pass. None if they are equal.
    pub range: Option<(Fraction, Fraction)>,
}

/// One step from the weighted shares to the final mark.
#[cfg_attr(feature = "python", pyo3::pyclass(frozen, get_all, module = "gantlet._core"))]
#[derive(Clone)]
pub struct MarkChange {
    /// The part whose share it replaces, or None if it changes the mark itself.
    pub part: Option<String>,
    pub before: Fraction,
    pub after: Fraction,
    pub why: String,
}

fn shown(number: &Fraction) -> f64 {
    number.to_f64().unwrap_or_default()
}

pub fn forfeit(policy: &Policy, team: &str, lateness: &Lateness) -> Option<String> {
    if let Some(last) = policy.overrides_of(team).rfind(|one| one.forfeit.is_some()) {
        return (last.forfeit == Some(true)).then(|| last.reason.clone());
    }
    let is_late = policy.late_rules.iter().any(|rule| rule.forfeit && lateness.charged() > rule.after);
    is_late.then(|| lateness.to_string())
}

impl Grade {
    /// Fills in the mark. Some of the `weights` are not a bonus.
    pub fn marked(mut self, policy: &Policy, weights: &Weights) -> Self {
        let team = self.team.clone();
        for Override { shares, reason, .. } in policy.overrides_of(&team) {
            for (part, share) in shares.iter().map(|share| &share.value) {
                let before = self.shares.insert(part.clone(), share.clone()).unwrap_or_default();
                self.changes.push(MarkChange {
                    part: Some(part.clone()),
                    before,
                    after: share.clone(),
                    why: reason.clone(),
                });
            }
        }
        let earned = |(part, weight): (&String, &Fraction)| Some((part.clone(), weight * self.shares.get(part)?));
        self.earned = weights.each.iter().filter_map(earned).collect();
        self.weighted = whole(100) * sum(self.earned.values()) / weights.available();
        let highest = whole(100) * sum(weights.each.values()) / weights.available();
        self.mark = self.weighted.clone();
        self.penalise(policy);
        for Override { adjust, mark, reason, .. } in policy.overrides_of(&team) {
            if let Some(to) = mark.clone().or_else(|| Some(&self.mark + adjust.as_ref()?)) {
                self.change_mark(to.min(highest.clone()), reason.clone());
            }
        }
        self
    }

    /// Deductions come before caps, in whatever order the rules are written.
    fn penalise(&mut self, policy: &Policy) {
        let (hours, late) = (self.lateness.charged(), self.lateness.to_string());
        let applying = policy.late_rules.iter().filter(|rule| hours > rule.after);
        for rule in applying.clone() {
            let Some(deduct) = &rule.deduct else { continue };
            let times = rule.every.as_ref().map_or(whole(1), |every| ((&hours - &rule.after) / every).ceil());
            let each = rule.every.as_ref().map(|every| format!(" for each {} h", shown(every))).unwrap_or_default();
            let why = format!("{late}: {} off{each} after {} h", shown(deduct), shown(&rule.after));
            self.change_mark(&self.mark - deduct * times, why);
        }
        for rule in applying {
            if let Some(cap) = rule.cap.as_ref().filter(|cap| self.mark > **cap) {
                let why = format!("{late}: at most {} after {} h", shown(cap), shown(&rule.after));
                self.change_mark(cap.clone(), why);
            }
        }
    }

    fn change_mark(&mut self, to: Fraction, why: String) {
        let after = to.max(Fraction::zero());
        let before = std::mem::replace(&mut self.mark, after.clone());
        self.changes.push(MarkChange { part: None, before, after, why });
    }
}
