//! From a team's shares to its mark: weights, then lateness, then overrides.

use std::collections::BTreeMap;

use num::{ToPrimitive, Zero};
use serde::Serialize;

use super::exact::{Fraction, Text, as_text, sum, whole};
use super::policy::{Override, Part, Policy};
use super::standings::Standing;

#[derive(Serialize)]
pub struct Grade {
    pub team: String,
    #[serde(flatten)]
    pub standing: Standing,
    /// Those of the parts that this class has, after any override.
    pub shares: BTreeMap<Part, Text>,
    #[serde(serialize_with = "as_text")]
    pub late_hours: Fraction,
    /// Why it is out of the tournament.
    pub forfeit: Option<String>,
    /// The mark by the weights alone.
    #[serde(serialize_with = "as_text")]
    pub weighted: Fraction,
    pub changes: Vec<Change>,
    #[serde(serialize_with = "as_text")]
    pub mark: Fraction,
    /// How many of its jobs that count have no verdict, and so are taken as failed.
    pub unjudged: usize,
    pub tally: Tally,
    /// The least and the most of its marks as every unsteady job of the class fails or passes, if those differ.
    pub range: Option<(Text, Text)>,
}

/// A team's jobs that count.
#[derive(Default, Serialize)]
pub struct Tally {
    pub all: usize,
    pub passed: usize,
    pub timeouts: usize,
    pub unsteady: usize,
}

#[derive(Serialize)]
pub struct Change {
    /// A part's name, or `mark`.
    what: &'static str,
    from: Text,
    to: Text,
    why: String,
}

fn shown(number: &Fraction) -> f64 {
    number.to_f64().unwrap_or_default()
}

pub fn overrides<'a>(policy: &'a Policy, team: &'a str) -> impl DoubleEndedIterator<Item = &'a Override> + Clone {
    policy.overrides.iter().filter(move |one| one.team.value == team)
}

pub fn forfeit(policy: &Policy, team: &str, late_hours: &Fraction) -> Option<String> {
    if let Some(last) = overrides(policy, team).rfind(|one| one.forfeit.is_some()) {
        return (last.forfeit == Some(true)).then(|| last.reason.clone());
    }
    let is_late = policy.late_rules.iter().any(|rule| rule.forfeit && *late_hours > rule.after);
    is_late.then(|| format!("{} h late", shown(late_hours)))
}

impl Grade {
    /// Fills in the mark. `weights` are not empty, and each has a share.
    pub fn marked(mut self, policy: &Policy, weights: &BTreeMap<Part, Text>) -> Self {
        let team = self.team.clone();
        for Override { shares, reason, .. } in overrides(policy, &team) {
            for (part, share) in shares.iter().map(|share| &share.value) {
                let to = Text(share.clone());
                let from = self.shares.insert(*part, to.clone()).unwrap_or_default();
                self.changes.push(Change { what: part.name(), from, to, why: reason.clone() });
            }
        }
        let earned: Vec<_> = weights.iter().map(|(part, weight)| &weight.0 * &self.shares[part].0).collect();
        self.weighted = whole(100) * sum(&earned) / sum(weights.values().map(|weight| &weight.0));
        self.mark = self.weighted.clone();
        self.penalise(policy);
        for Override { adjust, mark, reason, .. } in overrides(policy, &team) {
            if let Some(to) = mark.clone().or_else(|| Some(&self.mark + adjust.as_ref()?)) {
                self.change_mark(to, reason.clone());
            }
        }
        self
    }

    /// Deductions come before caps, in whatever order the rules are written.
    fn penalise(&mut self, policy: &Policy) {
        let hours = self.late_hours.clone();
        let broken = policy.late_rules.iter().filter(|rule| hours > rule.after);
        for rule in broken.clone() {
            let Some(deduct) = &rule.deduct else { continue };
            let times = rule.every.as_ref().map_or(whole(1), |every| ((&hours - &rule.after) / every).ceil());
            let each = rule.every.as_ref().map(|every| format!(" for each {} h", shown(every))).unwrap_or_default();
            let why = format!("{} h late: {} off{each} after {} h", shown(&hours), shown(deduct), shown(&rule.after));
            self.change_mark(&self.mark - deduct * times, why);
        }
        for rule in broken {
            if let Some(cap) = rule.cap.as_ref().filter(|cap| self.mark > **cap) {
                let why = format!("{} h late: at most {} after {} h", shown(&hours), shown(cap), shown(&rule.after));
                self.change_mark(cap.clone(), why);
            }
        }
    }

    fn change_mark(&mut self, to: Fraction, why: String) {
        let to = to.clamp(Fraction::zero(), whole(100));
        let from = std::mem::replace(&mut self.mark, to.clone());
        self.changes.push(Change { what: "mark", from: Text(from), to: Text(to), why });
    }
}
