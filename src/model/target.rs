//! A source of tests, as a config declares it.

use std::path::PathBuf;

use globset::GlobSet;
use serde::{Deserialize, Serialize};

use super::{Convention, Listing, Override, Pattern, Proof, Seconds, Template, Toolchain, UnitTests, Upkeep, Vectors};
use crate::util::problem::Place;

pub type Env = Vec<(String, String)>;

#[derive(Debug)]
pub struct Target {
    /// Empty for the one target of a JSON config.
    pub name: String,
    pub line: usize,
    pub shared: Shared,
    pub source: Source,
    pub section: Option<Section>,
    pub overrides: Vec<Override>,
    pub upkeep: Upkeep,
    /// Where the config names it.
    pub place: Option<Place>,
}

/// A target that is worth points, which its tests share.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Section {
    pub name: String,
    pub points: f64,
    /// Its points add to a mark, and not to what the mark is out of.
    #[serde(default)]
    pub is_bonus: bool,
    /// It earns nothing unless every test passes.
    #[serde(default)]
    pub is_all_or_nothing: bool,
}

impl Target {
    pub fn files(&self) -> Option<&Files> {
        if let Source::Files(files) = &self.source { Some(files) } else { None }
    }
}

/// What a target passes on to its cases, and each may add to.
#[derive(Debug, Clone, Default)]
pub struct Shared {
    pub timeout: Option<Seconds>,
    pub env: Env,
    pub labels: Vec<String>,
    pub cwd: Option<PathBuf>,
    /// What a worker's files write in place of events.
    pub results: Option<super::ResultsFormat>,
}

impl Shared {
    pub fn with(&self, inner: &Self) -> Self {
        let new_labels = inner.labels.iter().filter(|label| !self.labels.contains(label));
        Self {
            timeout: inner.timeout.or(self.timeout),
            env: [&self.env[..], &inner.env].concat(),
            labels: self.labels.iter().chain(new_labels).cloned().collect(),
            cwd: inner.cwd.clone().or_else(|| self.cwd.clone()),
            results: self.results,
        }
    }
}

#[derive(Debug)]
pub enum Source {
    Files(Box<Files>),
    Binary(Box<Binary>),
    /// One process a file, which reports its own tests.
    Workers {
        files: Vec<FileGlob>,
        command: Vec<Template>,
    },
    Vectors(Box<Vectors>),
    Command(Box<UnitTests>),
}

#[derive(Debug, Default)]
pub struct Files {
    pub folder: PathBuf,
    /// As in dragon-runner, files directly in the folder do not run.
    pub needs_packages: bool,
    pub include: Option<GlobSet>,
    pub exclude: GlobSet,
    /// A file with a line that matches is a helper of the tests, and is none itself.
    pub exclude_if: Option<Pattern>,
    /// Each test's steps run in the folder that holds it.
    pub runs_beside_test: bool,
    /// Empty for all of them.
    pub toolchains: Vec<String>,
    /// The toolchains with the variables of the target's `env` filled in, if it has any.
    pub own_forms: Vec<Toolchain>,
    pub convention: Convention,
}

impl Files {
    pub fn runs_under(&self, toolchain: &str) -> bool {
        self.toolchains.is_empty() || self.toolchains.iter().any(|name| name == toolchain)
    }

    pub fn form_of<'a>(&'a self, toolchain: &'a Toolchain) -> &'a Toolchain {
        self.own_forms.iter().find(|form| form.name == toolchain.name).unwrap_or(toolchain)
    }
}

/// Files named as a shell would: `folder` is the part before any wildcard.
#[derive(Debug, Clone)]
pub struct FileGlob {
    pub typed: String,
    pub folder: PathBuf,
    pub rest: Option<globset::GlobMatcher>,
}

impl FileGlob {
    /// How many levels under `folder` a match may lie.
    pub fn depth(&self) -> usize {
        let pattern = self.rest.as_ref().map(|rest| rest.glob().glob());
        pattern.map_or(0, |pattern| if pattern.contains("**") { usize::MAX } else { pattern.split('/').count() })
    }
}

#[derive(Debug)]
pub struct Binary {
    pub program: Program,
    /// Put before the program, for the listing and for each case.
    pub runner: Vec<String>,
    pub cases: Cases,
}

#[derive(Debug)]
pub enum Program {
    Ready(String),
    Built { sources: Vec<FileGlob>, command: Vec<Template>, timeout: Seconds },
}

#[derive(Debug)]
pub enum Cases {
    /// The program alone is the one test.
    Bare,
    Declared(Vec<DeclaredCase>),
    Listed(Box<Harness>),
}

#[derive(Debug)]
pub struct DeclaredCase {
    pub name: String,
    pub line: usize,
    pub arguments: Vec<String>,
    pub should_fail: bool,
    pub shared: Shared,
}

#[derive(Debug)]
pub struct Harness {
    pub list: Vec<String>,
    pub listing: Listing,
    pub run: Vec<Template>,
    /// Characters of a name that get a backslash.
    pub escape: String,
    pub proof: Proof,
    pub shared: Shared,
}
