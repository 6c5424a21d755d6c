//! The rules by which verdicts become marks.

use std::path::PathBuf;

use globset::{GlobBuilder, GlobMatcher};

use super::exact::Fraction;
pub use crate::config::keys::Part;
use crate::model::bounded_glob;
use crate::util::problem::{Place, Problem};

/// A test's points are counted in millionths, so that a million results add up as integers.
pub const POINT: u64 = 1_000_000;

pub fn in_millionths(points: f64) -> u64 {
    (points * POINT as f64).round() as u64
}

pub fn in_points(millionths: u64) -> f64 {
    millionths as f64 / POINT as f64
}

#[derive(Clone, Default)]
pub struct Policy {
    /// A built-in policy's name, or a file's.
    pub name: String,
    /// What it was read from, which may be a whole config. A built-in one has none.
    pub text: Option<String>,
    pub points: Points,
    pub solution_competes: bool,
    pub weights: Vec<Placed<(Part, Fraction)>>,
    /// If the class lacks a part, a built-in weight for it is dropped, but the policy's own weight is an error.
    pub has_own_weights: bool,
    pub manual: Vec<ManualPart>,
    pub minimum_tests: usize,
    /// Each with its reason.
    pub exclusions: Vec<(TestPattern, String)>,
    pub test_points: Vec<(TestPattern, u64)>,
    /// Late work is refused unless the policy has a `late` table of its own, because nobody has chosen a penalty.
    pub has_late_table: bool,
    pub has_late_rules: bool,
    pub late_file: Option<PathBuf>,
    pub late_hours: Vec<Placed<(String, Fraction)>>,
    pub late_rules: Vec<LateRule>,
    pub slip_days: Option<u32>,
    /// The folders of the gradings in which slip days may have been spent.
    pub earlier: Vec<PathBuf>,
    pub overrides: Vec<Override>,
    pub perf_run: Option<Placed<PathBuf>>,
    pub charges_timeout: bool,
    pub anonymise: bool,
    /// None unless it is stated, since the default depends on the class.
    pub shows_bugs: Option<bool>,
    pub shows_hidden: bool,
    pub states_withholding: bool,
    pub withholds_solution_tests: bool,
    pub withheld: Vec<TestPattern>,
    pub warnings: Vec<Problem>,
}

impl Policy {
    pub fn overrides_of<'a>(&'a self, team: &'a str) -> impl DoubleEndedIterator<Item = &'a Override> + Clone {
        self.overrides.iter().filter(move |one| one.team.value == team)
    }

    /// The weight that the policy itself gives the part.
    pub fn own_weight(&self, part: Part) -> Option<&Fraction> {
        let weight = self.weights.iter().find(|weight| self.has_own_weights && weight.value.0 == part)?;
        Some(&weight.value.1)
    }

    pub fn weighs_teams_tests(&self) -> bool {
        self.weights
            .iter()
            .any(|weight| matches!(weight.value.0, Part::Competitive | Part::Coherence | Part::FaultsCaught))
    }
}

/// A part of the mark that is given by hand.
#[derive(Clone)]
pub struct ManualPart {
    pub name: String,
    pub file: PathBuf,
    pub points: Fraction,
    pub is_bonus: bool,
}

/// What a whole package is worth.
#[derive(Clone, Default)]
pub struct Points {
    pub defence: Fraction,
    pub offence: Fraction,
    pub coherence: Fraction,
}

/// A value with its place in the policy, for an error that is found only when a run is graded.
#[derive(Clone)]
pub struct Placed<T> {
    pub value: T,
    pub place: Place,
}

/// An id, a folder of ids, or a glob over either.
#[derive(Clone)]
pub struct TestPattern {
    pub typed: String,
    /// None if it is carried over from an earlier grading, and so need match nothing.
    pub place: Option<Place>,
    glob: Option<GlobMatcher>,
}

impl TestPattern {
    /// Text that is not a valid glob may still be an id, since a student can name a file anything.
    pub fn new(typed: &str, place: Option<Place>) -> Self {
        let typed = typed.trim_start_matches("./").trim_end_matches('/');
        let glob =
            typed.contains(['*', '?', '[', '{']).then(|| bounded_glob(GlobBuilder::new(typed).literal_separator(true)));
        Self { typed: typed.into(), place, glob: glob.and_then(Result::ok).map(|glob| glob.compile_matcher()) }
    }

    /// A test that is in no package also goes by its id in a class, which starts with `prefix`.
    pub fn matches(&self, prefix: &str, id: &str) -> bool {
        self.covers(id) || (!prefix.is_empty() && self.covers(&format!("{prefix}{id}")))
    }

    fn covers(&self, id: &str) -> bool {
        let mut folders = id.match_indices('/').map(|(end, _)| &id[..end]).chain([id]);
        folders.any(|path| path == self.typed || self.glob.as_ref().is_some_and(|glob| glob.is_match(path)))
    }
}

/// What work loses once it is more than `after` hours late.
#[derive(Clone)]
pub struct LateRule {
    pub after: Fraction,
    pub forfeit: bool,
    pub deduct: Option<Fraction>,
    /// The deduction is made for each period of this many hours that has begun.
    pub every: Option<Fraction>,
    pub cap: Option<Fraction>,
}

#[derive(Clone)]
pub struct Override {
    pub team: Placed<String>,
    pub reason: String,
    pub forfeit: Option<bool>,
    /// By the name of a part or a section.
    pub shares: Vec<Placed<(String, Fraction)>>,
    pub adjust: Option<Fraction>,
    pub mark: Option<Fraction>,
}

impl Override {
    /// Whether it replaces the measured share of this part.
    pub fn gives(&self, part: &str) -> bool {
        self.mark.is_some() || self.shares.iter().any(|share| share.value.0 == part)
    }
}
