//! A run's verdicts by team, toolchain and test. Each axis is sorted by name, so the run's own order has no effect.

use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use crate::model::{Bundle, Identity, Marker, TestResult, Unsteady};
use crate::run::{Run, stored};
use crate::util::problem::Problem;

const MOST_JOBS: usize = 100_000_000;

pub struct Package {
    pub name: String,
    pub tests: Range<usize>,
    /// The team with exactly its name.
    pub owner: Option<usize>,
    pub is_solutions: bool,
}

/// A job, by its place on each axis.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spot {
    pub team: usize,
    pub toolchain: usize,
    pub test: usize,
}

pub struct Board {
    /// Every executable, the solution among them.
    pub teams: Vec<String>,
    pub solution: Option<usize>,
    pub toolchains: Vec<String>,
    pub packages: Vec<Package>,
    pub tests: Vec<Arc<Identity>>,
    /// By toolchain and test: a target may keep its tests to some toolchains.
    is_run: Vec<bool>,
    /// Each job's marker, and its place among the run's verdicts.
    jobs: Vec<Option<(Marker, u32)>>,
    /// The jobs that passed only some of their runs: how many, out of how many.
    pub unsteady: BTreeMap<Spot, (u32, u32)>,
    /// What a class would put before each id, where the tests are not laid out as a class's.
    pub prefix: String,
}

/// How a run's results are placed on a board.
pub struct Layout<'a> {
    /// A bundle's team and toolchain, if it is on the board.
    pub pairing: fn(&Bundle) -> Option<(&str, &str)>,
    /// A test's package, if it is on the board.
    pub package: &'a dyn Fn(&Identity) -> Option<&str>,
    /// Teams that must be there even without a result.
    pub planned: Vec<&'a str>,
    /// The solution's name as a team, and as a package.
    pub solution: Option<&'a str>,
    pub solutions_package: Option<&'a str>,
}

/// As dragon-runner sorts its tables.
fn caseless(name: &str) -> (String, &str) {
    (name.to_lowercase(), name)
}

fn sorted<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    names.map(caseless).collect::<BTreeSet<_>>().into_iter().map(|(_, name)| name.into()).collect()
}

fn places<'a>(names: impl Iterator<Item = &'a String>) -> HashMap<&'a str, usize> {
    names.map(String::as_str).zip(0..).collect()
}

fn pairing(bundle: &Bundle) -> Option<(&str, &str)> {
    bundle.executable.as_deref().zip(bundle.toolchain.as_deref())
}

impl Board {
    pub fn of(run: &Run) -> Result<Self, Problem> {
        // A run that breaks off has no verdict of its last teams, and they must not go unnoticed.
        let planned = run.header.provenance.iter().flat_map(|made| made.executables.keys()).map(String::as_str);
        let (planned, solution) = (planned.collect(), run.header.solution.as_deref());
        let package: &dyn Fn(&Identity) -> Option<&str> = &|test| Some(&test.package);
        Self::laid_out(run, Layout { pairing, package, planned, solution, solutions_package: solution })
    }

    pub fn laid_out(run: &Run, layout: Layout) -> Result<Self, Problem> {
        let Layout { pairing, package, planned, solution, solutions_package } = layout;
        let bundles = run.verdicts.chunk_by(|a, b| Arc::ptr_eq(&a.bundle, &b.bundle));
        let pairs: Vec<_> = bundles.clone().filter_map(|verdicts| pairing(&verdicts[0].bundle)).collect();
        let teams = sorted(pairs.iter().map(|pair| pair.0).chain(planned));
        let toolchains = sorted(pairs.iter().map(|pair| pair.1));
        let team_at = places(teams.iter());

        let mut by_id = HashMap::new();
        for verdict in run.verdicts.iter().filter(|verdict| pairing(&verdict.bundle).is_some()) {
            by_id.entry(&verdict.case.id).or_insert(&verdict.case);
        }
        let mut by_package = BTreeMap::<_, Vec<_>>::new();
        for (name, test) in by_id.into_values().filter_map(|test| Some((package(test)?, test))) {
            by_package.entry(caseless(name)).or_default().push(test.clone());
        }
        let (mut packages, mut tests) = (Vec::new(), Vec::new());
        for ((_, name), mut own) in by_package {
            own.sort_by(|a, b| a.id.cmp(&b.id));
            packages.push(Package {
                name: name.into(),
                tests: tests.len()..tests.len() + own.len(),
                owner: team_at.get(name).copied(),
                is_solutions: solutions_package == Some(name),
            });
            tests.extend(own);
        }

        let of_a_team = toolchains.len().saturating_mul(tests.len());
        if teams.len().saturating_mul(of_a_team) > MOST_JOBS {
            let message = format!("this class makes over {MOST_JOBS} jobs, the limit for grading");
            return Err(Problem::error("too-large", message, "grade it a section at a time"));
        }
        let (mut is_run, mut jobs) = (vec![false; of_a_team], vec![None; teams.len() * of_a_team]);
        let (toolchain_at, test_at) = (places(toolchains.iter()), places(tests.iter().map(|test| &test.id)));
        let mut numbers = 0..;
        for verdicts in bundles {
            let at = pairing(&verdicts[0].bundle).map(|(team, toolchain)| (team_at[team], toolchain_at[toolchain]));
            for (verdict, number) in verdicts.iter().zip(&mut numbers) {
                let Some(((team, toolchain), test)) = at.zip(test_at.get(&*verdict.case.id)) else { continue };
                let column = toolchain * tests.len() + test;
                is_run[column] = true;
                if jobs[team * of_a_team + column].replace((verdict.marker, number)).is_some() {
                    let message =
                        format!("the run has two results of {} in {}", verdict.case.id, verdict.bundle.bundle);
                    return Err(Problem::error("bad-run-file", message, "grade the run of one tournament"));
                }
            }
        }
        let solution = solution.and_then(|name| team_at.get(name).copied());
        let placed = |Unsteady { executable, toolchain, id, passes, runs }: &Unsteady| {
            let bundle = Bundle {
                executable: Some(executable.clone()),
                toolchain: Some(toolchain.clone()),
                ..Bundle::default()
            };
            let (team, toolchain) = pairing(&bundle)?;
            let spot = Spot {
                team: *team_at.get(team)?,
                toolchain: *toolchain_at.get(toolchain)?,
                test: *test_at.get(&**id)?,
            };
            Some((spot, (*passes, *runs)))
        };
        let unsteady = run.closing.iter().flat_map(|closing| &closing.unsteady).filter_map(placed).collect();
        Ok(Self { teams, solution, toolchains, packages, tests, is_run, jobs, unsteady, prefix: String::new() })
    }

    pub fn team(&self, name: &str) -> Option<usize> {
        self.teams.iter().position(|team| team == name)
    }

    pub fn package_of(&self, test: usize) -> &Package {
        &self.packages[self.packages.partition_point(|package| package.tests.end <= test)]
    }

    /// A team's jobs for those of `tests` that run under the toolchain.
    pub fn spots(&self, team: usize, toolchain: usize, tests: Range<usize>) -> impl Iterator<Item = Spot> + Clone {
        let tests = tests.filter(move |test| self.is_run[toolchain * self.tests.len() + test]);
        tests.map(move |test| Spot { team, toolchain, test })
    }

    /// As `spots`, under every toolchain.
    pub fn all_spots(&self, team: usize, tests: Range<usize>) -> impl Iterator<Item = Spot> + Clone {
        (0..self.toolchains.len()).flat_map(move |toolchain| self.spots(team, toolchain, tests.clone()))
    }

    /// How many toolchains the test runs under.
    pub fn toolchains_of(&self, test: usize) -> usize {
        self.all_spots(0, test..test + 1).count()
    }

    fn job(&self, Spot { team, toolchain, test }: Spot) -> Option<(Marker, u32)> {
        self.jobs[(team * self.toolchains.len() + toolchain) * self.tests.len() + test]
    }

    /// A job that the run lacks counts as cancelled.
    pub fn marker(&self, spot: Spot) -> Marker {
        self.job(spot).map_or(Marker::Cancelled, |(marker, _)| marker)
    }

    pub fn passes(&self, spot: Spot) -> bool {
        matches!(self.marker(spot), Marker::Pass | Marker::ErrorPass)
    }

    /// Whether its result says anything of the program.
    pub fn is_judged(&self, spot: Spot) -> bool {
        !matches!(self.marker(spot), Marker::Error | Marker::Cancelled)
    }

    /// Its place among the run's verdicts.
    pub fn place(&self, spot: Spot) -> Option<usize> {
        self.job(spot).map(|(_, number)| number as usize)
    }

    pub fn result(&self, run: &Run, spot: Spot) -> Result<Option<Arc<TestResult>>, Problem> {
        let read = self.job(spot).map(|(_, number)| run.result(&run.verdicts[number as usize]));
        read.transpose().map_err(|error| stored::unreadable("the run", &error))
    }

    /// At most `most` of these jobs, taken from each cell of the matrix in turn, and how many there are in all.
    pub fn fairly(&self, spots: impl Iterator<Item = Spot>, most: usize) -> (Vec<Spot>, usize) {
        let (mut cell, mut turn, mut total) = (None, 0, 0);
        let mut best = BinaryHeap::new();
        for spot in spots {
            let own = Some((spot.team, spot.toolchain, self.package_of(spot.test).tests.start));
            (turn, cell, total) = (if own == cell { turn + 1 } else { 0 }, own, total + 1);
            if best.len() < most {
                best.push((turn, spot));
            } else if let Some(mut worst) = best.peek_mut().filter(|worst| (turn, spot) < **worst) {
                *worst = (turn, spot);
            }
        }
        (best.into_sorted_vec().into_iter().map(|(_, spot)| spot).collect(), total)
    }
}
