//! A loaded config.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{ClassTable, Requirements, SandboxConfig, Target, Template, Variable};
use crate::util::problem::{Problem, Source};
use crate::util::text::suggest;

#[derive(Debug, Default)]
pub struct Project {
    /// None for a config that was given as data.
    pub file: Option<PathBuf>,
    /// The configs that it extends, the nearest first.
    pub extended: Vec<PathBuf>,
    /// The folder that relative paths start from.
    pub root: PathBuf,
    /// What the ids of its targets start with.
    pub package: String,
    pub executables: Vec<Executable>,
    pub solution: Option<String>,
    /// The names of the instructor's faulty builds, which are there to measure tests.
    pub faulty: BTreeSet<String>,
    pub toolchains: Vec<Toolchain>,
    pub targets: Vec<Target>,
    /// Steps that must accept each smaller test that shrinking tries.
    pub validity: Option<Toolchain>,
    /// Files and folders that every job depends on, though no command names them.
    pub inputs: Vec<PathBuf>,
    pub settings: Settings,
    pub error_names: ErrorNames,
    pub sandbox: SandboxConfig,
    pub requirements: Requirements,
    pub class: Option<ClassTable>,
    /// The instructor's files and folders, each with its place in a submission.
    pub provided: Vec<(PathBuf, PathBuf)>,
    /// What these targets get in place of `provided`, so that a hidden target's files reach no other.
    pub provided_by_target: BTreeMap<String, Vec<(PathBuf, PathBuf)>>,
    /// The keys of the cases that a process reported for a solution that is not here, by that process's id.
    pub known_cases: BTreeMap<String, Vec<String>>,
    /// The config that has a `policy` table, and its folder. The table is read only to grade.
    pub policy: Option<(Arc<Source>, PathBuf)>,
    /// Its executables are the submissions of a class that was prepared.
    pub is_prepared: bool,
    pub warnings: Vec<Problem>,
}

impl Project {
    /// The programs that it lacks. These stop only a run that needs them.
    pub fn unready(&self) -> impl Iterator<Item = &Problem> {
        let executables = self.executables.iter().flat_map(|exe| [&exe.path_problem, &exe.runtime_problem]);
        let forms = self.toolchains.iter().flat_map(|toolchain| self.forms_of(toolchain));
        executables.flatten().chain(forms.flat_map(|toolchain| &toolchain.problems))
    }

    /// The toolchain as each target that uses it runs it.
    pub fn forms_of<'a>(&'a self, toolchain: &'a Toolchain) -> Vec<&'a Toolchain> {
        let is_user = |target: &&Target| {
            let mut chosen = target.overrides.iter().flat_map(|it| it.toolchains.iter().flatten());
            target.files().is_some_and(|files| files.runs_under(&toolchain.name))
                || chosen.any(|it| *it == toolchain.name)
        };
        let users = self.targets.iter().filter(is_user).filter_map(Target::files);
        let mut forms: Vec<_> = users.map(|files| files.form_of(toolchain)).collect();
        forms.sort_by_key(|form| std::ptr::from_ref(*form));
        forms.dedup_by(|a, b| std::ptr::eq(*a, *b));
        if forms.is_empty() { vec![toolchain] } else { forms }
    }

    /// What is laid over the copy of a submission that this target runs in.
    pub fn provided_to(&self, target: &Target) -> &[(PathBuf, PathBuf)] {
        self.provided_by_target.get(&target.name).unwrap_or(&self.provided)
    }

    /// The folder that holds the executable as a submission would. `bin/calc` lies one folder down in it.
    pub fn folder_of<'a>(&self, executable: &'a Executable) -> &'a std::path::Path {
        let path = executable.path.as_path();
        let asked = self.class.iter().filter_map(|class| class.executable.as_deref()).map(std::path::Path::new);
        let taken = self.executables.iter().filter_map(|team| team.path.strip_prefix(team.checkout.as_ref()?).ok());
        let place = asked.chain(taken).next().filter(|place| path.ends_with(place));
        path.ancestors().nth(place.map_or(1, |place| place.iter().count().max(1))).unwrap_or(path)
    }

    /// Whether an executable of this name is not the solution, a faulty build or a reference.
    pub fn is_team(&self, name: &str) -> bool {
        self.solution.as_deref() != Some(name) && !self.faulty.contains(name) && !self.is_only_reference(name)
    }

    /// Whether it gives a target its answers, and is not the solution too.
    pub fn is_only_reference(&self, name: &str) -> bool {
        let mut conventions = self.targets.iter().filter_map(|target| Some(&target.files()?.convention));
        self.solution.as_deref() != Some(name) && conventions.any(|it| it.reference.as_deref() == Some(name))
    }

    /// The solution and the teams.
    pub fn without_faulty(&self) -> impl Iterator<Item = &Executable> {
        self.executables.iter().filter(|it| !self.faulty.contains(&it.name) && !self.is_only_reference(&it.name))
    }

    pub fn teams(&self) -> impl Iterator<Item = &Executable> {
        self.executables.iter().filter(|executable| self.is_team(&executable.name))
    }

    /// Whether its executables are a class's, and not one person's program beside the solution.
    pub fn is_class(&self) -> bool {
        self.is_prepared || self.teams().count() > 1
    }

    /// `package:target`, or nothing for a target without a name.
    pub fn label(&self, target: &Target) -> String {
        if target.name.is_empty() { String::new() } else { format!("{}:{}", self.package, target.name) }
    }
}

/// What both a config and its caller may set.
#[derive(Debug, Clone, Copy, Default)]
pub struct Settings {
    pub timeout: Option<Seconds>,
    pub output_limit: Option<Size>,
    pub error_match: Option<ErrorMatch>,
}

impl Settings {
    pub fn or(self, fallback: Self) -> Self {
        Self {
            timeout: self.timeout.or(fallback.timeout),
            output_limit: self.output_limit.or(fallback.output_limit),
            error_match: self.error_match.or(fallback.error_match),
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Executable {
    pub name: String,
    pub path: PathBuf,
    pub runtime: Option<PathBuf>,
    /// The submission that it was built in, which its sandboxed jobs may read.
    pub checkout: Option<PathBuf>,
    pub inputs: Vec<PathBuf>,
    /// Why the path or the runtime cannot be used. These stop only a run that needs them.
    pub path_problem: Option<Problem>,
    pub runtime_problem: Option<Problem>,
}

impl Executable {
    /// What it may read besides its program and its runtime.
    pub fn own_inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.inputs.iter().chain(&self.checkout)
    }
}

#[derive(Debug, Clone, Default)]
pub struct Toolchain {
    pub name: String,
    pub steps: Vec<Step>,
    /// Files and folders beside the config that an argument may mean; each job's folder links to them.
    pub links: Vec<PathBuf>,
    /// Programs that are missing here. These stop only a run that needs them.
    pub problems: Vec<Problem>,
}

impl Toolchain {
    /// Whether a step starts the executable under test, rather than passing it to another program.
    pub fn runs_executable(&self) -> bool {
        self.steps.iter().any(|step| step.program.uses(Variable::Exe))
    }

    pub fn uses(&self, variable: Variable) -> bool {
        self.steps.iter().flat_map(|step| step.arguments.iter().chain([&step.program])).any(|word| word.uses(variable))
    }
}

#[derive(Debug, Clone)]
pub struct Step {
    pub name: String,
    pub program: Template,
    pub arguments: Vec<Template>,
    /// The file that it writes in the scratch folder. Without one, its output is its stdout.
    pub output: Option<String>,
    pub allow_error: bool,
    pub reads_input: bool,
    /// Its stdin is its `$INPUT`.
    pub is_piped: bool,
    pub typed: Typed,
}

/// A step as the config spells it, with no variable filled in.
#[derive(Debug, Clone)]
pub struct Typed {
    pub program: String,
    pub arguments: Vec<String>,
    pub output: Option<String>,
    pub uses_runtime: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, strum::EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive, parse_err_ty = Problem, parse_err_fn = unknown_rule)]
pub enum ErrorMatch {
    Name,
    #[default]
    NameAndLine,
    Course,
    Exact,
}

impl ErrorMatch {
    pub const NAMES: [&str; 4] = ["name", "name-and-line", "course", "exact"];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

fn unknown_rule(name: &str) -> Problem {
    Problem::error("bad-value", format!("`{name}` is not a rule for matching errors"), suggest(name, ErrorMatch::NAMES))
}

/// Error names that need no line number.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ErrorNames {
    pub runtime: Vec<String>,
    pub lineless: Vec<String>,
}

impl Default for ErrorNames {
    fn default() -> Self {
        let runtime = ["SizeError", "IndexError", "MathError", "StrideError"];
        Self { runtime: runtime.map(String::from).into(), lineless: vec!["MainError".into()] }
    }
}

/// A time limit.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Seconds(f64);

impl Seconds {
    pub const FOR_A_BUILD: Self = Self(600.0);
    /// A framework or a JVM may take seconds to start.
    pub const FOR_UNIT_TESTS: Self = Self(10.0);
    pub const MOST: f64 = 1e6;

    pub fn new(seconds: f64) -> Result<Self, Problem> {
        if seconds > 0.0 && seconds <= Self::MOST {
            return Ok(Self(seconds));
        }
        let help = format!("give a number of seconds above 0 and at most {}", Self::MOST);
        Err(Problem::error("bad-value", format!("a timeout cannot be {seconds}"), help))
    }

    pub fn get(self) -> f64 {
        self.0
    }
}

impl FromStr for Seconds {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let with_unit = || Some(humantime::parse_duration(text).ok()?.as_secs_f64());
        Self::new(text.trim().parse().ok().or_else(with_unit).ok_or_else(|| {
            let help = "give a number of seconds, or a time such as 500ms, 2s or 1m";
            Problem::error("bad-value", format!("`{text}` is not a length of time"), help)
        })?)
    }
}

impl Default for Seconds {
    fn default() -> Self {
        Self(2.0)
    }
}

/// A limit in bytes.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize)]
pub struct Size(pub u64);

impl Default for Size {
    fn default() -> Self {
        Self(32 << 20)
    }
}

impl FromStr for Size {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let number = text.trim_end_matches(char::is_alphabetic);
        let unit = match text[number.len()..].to_lowercase().as_str() {
            "" | "b" => 1,
            "k" | "kb" | "kib" => 1 << 10,
            "m" | "mb" | "mib" => 1 << 20,
            "g" | "gb" | "gib" => 1 << 30,
            _ => 0,
        };
        match number.trim().parse::<f64>().map(|number| number * f64::from(unit)) {
            Ok(bytes) if (1.0..1e15).contains(&bytes) => Ok(Self(bytes as u64)),
            _ => Err(Problem::error(
                "bad-value",
                format!("`{text}` is not a size"),
                "give a number of bytes above 0, or a size such as 500K, 64M or 1G",
            )),
        }
    }
}

impl std::fmt::Display for Size {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match [(30, "GiB"), (20, "MiB"), (10, "KiB")].into_iter().find(|(bits, _)| self.0.trailing_zeros() >= *bits) {
            Some((bits, unit)) => write!(out, "{} {unit}", self.0 >> bits),
            None => write!(out, "{} bytes", self.0),
        }
    }
}
