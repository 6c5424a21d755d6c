//! A run's verdicts by team, toolchain and test. Each axis is sorted by name, so the run's own order has no effect.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use super::exact::{Fraction, decimal};
use super::policy::Policy;
use crate::model::{Bundle, Header, Identity, Marker, TestResult, Unsteady};
use crate::run::{Run, Verdict, stored};
use crate::util::problem::Problem;

const MOST_JOBS: usize = 100_000_000;
/// It stands for the toolchain of the targets that have none.
const NO_TOOLCHAIN: &str = "";

pub struct Package {
    pub name: String,
    pub tests: Range<usize>,
    /// The team with exactly its name.
    pub owner: Option<usize>,
    /// It holds the instructor's tests.
    pub is_solutions: bool,
}

/// A job, by its place on each axis.
#[cfg_attr(feature = "python", pyo3::pyclass(frozen, get_all, eq, hash, module = "gantlet._core"))]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobIndex {
    pub team: usize,
    pub toolchain: usize,
    pub test: usize,
}

#[cfg_attr(feature = "python", pyo3::pyclass(frozen, get_all, module = "gantlet._core"))]
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub total: usize,
    pub passed: usize,
    pub timeouts: usize,
    /// The jobs that have no verdict. They are taken as failed.
    pub unjudged: usize,
    pub unsteady: usize,
}

pub struct Matrix {
    /// Every executable, the solution and the faulty builds among them.
    pub teams: Vec<String>,
    pub solution: Option<usize>,
    pub faulty: Vec<usize>,
    pub toolchains: Vec<String>,
    pub packages: Vec<Package>,
    pub tests: Vec<Arc<Identity>>,
    /// By toolchain and test: a target may keep its tests to some toolchains.
    is_run: Vec<bool>,
    /// Each job's marker, and its place among the run's verdicts.
    verdicts: Vec<Option<(Marker, u32)>>,
    /// The share of its points that a checker gave a failure.
    credits: HashMap<JobIndex, Fraction>,
    /// The jobs that passed only some of their runs: how many, out of how many.
    pub unsteady: BTreeMap<JobIndex, (u32, u32)>,
    /// If the tests are not in packages, the prefix that each id would have in a class. A policy may use either form.
    pub prefix: String,
}

/// How a run's results are placed in a matrix.
pub struct Layout<'a, 'f> {
    /// A bundle's team and toolchain, if it is in the matrix.
    pub pairing: fn(&Bundle) -> Option<(&str, &str)>,
    /// A test's package, if it is in the matrix.
    pub package: &'f dyn Fn(&'a Verdict) -> Option<&'a str>,
    /// Teams that must be there even without a result.
    pub planned: Vec<&'a str>,
    /// The solution's name as a team, and as a package.
    pub solution: Option<&'a str>,
    pub solutions_package: Option<&'a str>,
}

/// The sort key for names. It gives the order that dragon-runner has in its tables.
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
    Some((bundle.executable.as_deref()?, bundle.toolchain.as_deref().unwrap_or(NO_TOOLCHAIN)))
}

/// Whether the mark is made of points. Every test that is not a team's is then the instructor's.
pub fn is_by_points(run: &Run, policy: &Policy) -> bool {
    !run.header.sections.is_empty() || !policy.manual.is_empty()
}

/// What a class would put before each id. It is empty if the solution has a package already.
pub fn prefix_of(header: &Header, has_package: bool) -> String {
    header.solution.iter().filter(|_| !has_package).map(|name| format!("{name}/")).collect()
}

impl Matrix {
    pub fn of(run: &Run, policy: &Policy) -> Result<Self, Problem> {
        let header = &run.header;
        let files = || run.verdicts.iter().filter(|verdict| verdict.bundle.toolchain.is_some());
        let has_package = files().any(|verdict| Some(&verdict.case.package) == header.solution.as_ref());
        // A prepared class names each team's package itself. Elsewhere, a folder may be a team's with a wrong name.
        let is_prepared = header.class.as_ref().is_some_and(|class| class["submissions"].get(0).is_some());
        let is_plain = !has_package && (is_prepared || files().all(|verdict| !verdict.case.id.contains('/')));
        let mut matrix = Self::gathered(run, is_plain || is_by_points(run, policy))?;
        matrix.prefix = prefix_of(header, has_package);
        Ok(matrix)
    }

    /// The solution's package gets each test that has no toolchain and, if `takes_unowned`, each that is no team's.
    pub fn gathered<'a>(run: &'a Run, takes_unowned: bool) -> Result<Self, Problem> {
        // The planned teams are added because a run that stopped early has no verdicts for its last teams.
        let planned = run.header.provenance.iter().flat_map(|made| made.executables.keys()).map(String::as_str);
        let (planned, solution): (Vec<_>, _) = (planned.collect(), run.header.solution.as_deref());
        let bundles = run.verdicts.chunk_by(|a, b| Arc::ptr_eq(&a.bundle, &b.bundle));
        let ran = bundles.filter_map(|verdicts| verdicts[0].bundle.executable.as_deref());
        // A team that `--executable` left out still owns its tests.
        let rows = run.header.class.iter().filter_map(|class| class["submissions"].as_array()).flatten();
        let enrolled = rows.filter_map(|row| row["team"].as_str());
        let teams: HashSet<_> = ran.chain(planned.iter().copied()).chain(enrolled).collect();
        let own = solution.unwrap_or_default();
        let is_own = |Verdict { case, bundle, .. }: &Verdict| {
            let is_teams = || teams.contains(&*case.package) && case.id.contains('/');
            bundle.toolchain.is_none() || (takes_unowned && !is_teams())
        };
        let package = &|verdict: &'a Verdict| Some(if is_own(verdict) { own } else { &*verdict.case.package });
        Self::laid_out(run, Layout { pairing, package, planned, solution, solutions_package: Some(own) })
    }

    pub fn laid_out<'a>(run: &'a Run, layout: Layout<'a, '_>) -> Result<Self, Problem> {
        let Layout { pairing, package, planned, solution, solutions_package } = layout;
        let bundles = run.verdicts.chunk_by(|a, b| Arc::ptr_eq(&a.bundle, &b.bundle));
        let pairs: Vec<_> = bundles.clone().filter_map(|verdicts| pairing(&verdicts[0].bundle)).collect();
        let teams = sorted(pairs.iter().map(|pair| pair.0).chain(planned));
        let toolchains = sorted(pairs.iter().map(|pair| pair.1));
        let team_at = places(teams.iter());
        let faulty: Vec<_> = (0..teams.len()).filter(|at| run.header.faulty.contains(&teams[*at])).collect();

        // Two sections may run one file under different toolchains. It is then a test of each.
        let key = |verdict: &'a Verdict| {
            let section = verdict.case.section.as_deref().filter(|_| package(verdict) == solutions_package);
            (verdict.case.id.as_str(), section)
        };
        let mut by_id = HashMap::new();
        for verdict in run.verdicts.iter().filter(|verdict| pairing(&verdict.bundle).is_some()) {
            by_id.entry(key(verdict)).or_insert(verdict);
        }
        let mut by_package = BTreeMap::<_, Vec<_>>::new();
        for (name, verdict) in by_id.into_values().filter_map(|verdict| Some((package(verdict)?, verdict))) {
            by_package.entry(caseless(name)).or_default().push(verdict);
        }
        let mut test_at = HashMap::new();
        let (mut packages, mut tests) = (Vec::new(), Vec::new());
        for ((_, name), mut own) in by_package {
            own.sort_by_key(|verdict| key(verdict));
            test_at.extend(own.iter().map(|verdict| key(verdict)).zip(tests.len()..));
            packages.push(Package {
                name: name.into(),
                tests: tests.len()..tests.len() + own.len(),
                owner: team_at.get(name).copied().filter(|owner| !faulty.contains(owner)),
                is_solutions: solutions_package == Some(name),
            });
            tests.extend(own.iter().map(|verdict| verdict.case.clone()));
        }

        let of_a_team = toolchains.len().saturating_mul(tests.len());
        if teams.len().saturating_mul(of_a_team) > MOST_JOBS {
            let message = format!("this class makes over {MOST_JOBS} jobs, the limit for grading");
            return Err(Problem::error("too-large", message, "grade it a section at a time"));
        }
        let (mut is_run, mut placed) = (vec![false; of_a_team], vec![None; teams.len() * of_a_team]);
        let toolchain_at = places(toolchains.iter());
        let (mut numbers, mut credits) = (0.., HashMap::new());
        for verdicts in bundles {
            let at = pairing(&verdicts[0].bundle).map(|(team, toolchain)| (team_at[team], toolchain_at[toolchain]));
            for (verdict, number) in verdicts.iter().zip(&mut numbers) {
                let Some(((team, toolchain), test)) = at.zip(test_at.get(&key(verdict))) else { continue };
                let column = toolchain * tests.len() + test;
                is_run[column] = true;
                if let Some(score) = verdict.score.filter(|score| (0.0..1.0).contains(score)).and_then(decimal) {
                    credits.insert(JobIndex { team, toolchain, test: *test }, score);
                }
                if placed[team * of_a_team + column].replace((verdict.marker, number)).is_some() {
                    let message =
                        format!("the run has two results of {} in {}", verdict.case.id, verdict.bundle.bundle);
                    return Err(Problem::error("bad-run-file", message, "grade the run of one tournament"));
                }
            }
        }
        let solution = solution.and_then(|name| team_at.get(name).copied());
        let locate = |Unsteady { executable, toolchain, id, passes, runs }: &Unsteady| {
            let bundle = Bundle {
                executable: Some(executable.clone()),
                toolchain: Some(toolchain.clone()),
                ..Bundle::default()
            };
            let (team, toolchain) = pairing(&bundle)?;
            let (team, toolchain) = (*team_at.get(team)?, *toolchain_at.get(toolchain)?);
            let sections = run.header.sections.iter().map(|section| Some(section.name.as_str())).chain([None]);
            let mut found = sections.filter_map(|section| test_at.get(&(id.as_str(), section)).copied());
            let job = JobIndex { team, toolchain, test: found.find(|test| is_run[toolchain * tests.len() + test])? };
            Some((job, (*passes, *runs)))
        };
        let unsteady = run.closing.iter().flat_map(|closing| &closing.unsteady).filter_map(locate).collect();
        Ok(Self {
            teams,
            solution,
            faulty,
            toolchains,
            packages,
            tests,
            is_run,
            verdicts: placed,
            credits,
            unsteady,
            prefix: String::new(),
        })
    }

    pub fn team(&self, name: &str) -> Option<usize> {
        self.teams.iter().position(|team| team == name)
    }

    /// Whether the executable is neither the solution nor a faulty build.
    pub fn is_team(&self, team: usize) -> bool {
        Some(team) != self.solution && !self.faulty.contains(&team)
    }

    /// Whether some team has a package of tests.
    pub fn has_teams_tests(&self) -> bool {
        self.packages.iter().any(|package| package.owner.is_some_and(|team| self.is_team(team)))
    }

    /// Whether the test is a file that goes through a toolchain.
    pub fn has_toolchain(&self, test: usize) -> bool {
        self.all_jobs(0, test..test + 1).any(|job| self.toolchains[job.toolchain] != NO_TOOLCHAIN)
    }

    pub fn package_of(&self, test: usize) -> &Package {
        &self.packages[self.packages.partition_point(|package| package.tests.end <= test)]
    }

    /// A team's jobs for those of `tests` that run under the toolchain.
    pub fn jobs(&self, team: usize, toolchain: usize, tests: Range<usize>) -> impl Iterator<Item = JobIndex> + Clone {
        let tests = tests.filter(move |test| self.is_run[toolchain * self.tests.len() + test]);
        tests.map(move |test| JobIndex { team, toolchain, test })
    }

    /// As `jobs`, under every toolchain.
    pub fn all_jobs(&self, team: usize, tests: Range<usize>) -> impl Iterator<Item = JobIndex> + Clone {
        (0..self.toolchains.len()).flat_map(move |toolchain| self.jobs(team, toolchain, tests.clone()))
    }

    fn verdict(&self, JobIndex { team, toolchain, test }: JobIndex) -> Option<(Marker, u32)> {
        self.verdicts[(team * self.toolchains.len() + toolchain) * self.tests.len() + test]
    }

    /// A job that the run lacks counts as cancelled.
    pub fn marker(&self, job: JobIndex) -> Marker {
        self.verdict(job).map_or(Marker::Cancelled, |(marker, _)| marker)
    }

    pub fn passes(&self, job: JobIndex) -> bool {
        matches!(self.marker(job), Marker::Pass | Marker::ErrorPass)
    }

    /// The share of its points that a job earns although it fails.
    pub fn credit(&self, job: JobIndex) -> Option<&Fraction> {
        self.credits.get(&job)
    }

    /// False after a harness error or a cancellation, which say nothing about the program.
    pub fn is_judged(&self, job: JobIndex) -> bool {
        !matches!(self.marker(job), Marker::Error | Marker::Cancelled)
    }

    /// Its place among the run's verdicts.
    pub fn position(&self, job: JobIndex) -> Option<usize> {
        self.verdict(job).map(|(_, number)| number as usize)
    }

    pub fn result(&self, run: &Run, job: JobIndex) -> Result<Option<Arc<TestResult>>, Problem> {
        let read = self.verdict(job).map(|(_, number)| run.result(&run.verdicts[number as usize]));
        read.transpose().map_err(|error| stored::unreadable("the run", &error))
    }

    pub fn tally(&self, jobs: impl Iterator<Item = JobIndex>) -> Tally {
        let mut tally = Tally::default();
        for job in jobs {
            tally.total += 1;
            tally.passed += usize::from(self.passes(job));
            tally.timeouts += usize::from(self.marker(job) == Marker::Timeout);
            tally.unjudged += usize::from(!self.is_judged(job));
            tally.unsteady += usize::from(self.unsteady.contains_key(&job));
        }
        tally
    }

    /// Whether the test was found to be invalid, for any team.
    pub fn is_invalid(&self, test: usize) -> bool {
        let mut jobs = (0..self.teams.len()).flat_map(|team| self.all_jobs(team, test..test + 1));
        jobs.any(|job| self.marker(job) == Marker::Invalid)
    }
}
