//! One test, as discovery found it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Bytes, Env, Expectation, Judging, Origin, Outcome, Payload, Project, Seconds, Shared, Vector, Word};

/// What names a case wherever it is shown.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub id: String,
    pub name: String,
    pub suite: String,
    pub package: String,
    /// The file that declares it.
    #[serde(deserialize_with = "crate::util::files::stored_path")]
    pub path: String,
    pub labels: Vec<String>,
    /// Its weight in a grade, if the test gives one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub points: Option<f64>,
    /// Its target's name, if that target is worth points.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub section: Option<String>,
    /// What feedback calls it, in place of its id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// What feedback tells a student who fails it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// It says `XFAIL`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub known_failure: bool,
    /// Of the test and its payloads, in a run that has a `Provenance`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hash: Option<String>,
}

impl Identity {
    /// Whether this label keeps a test out of feedback.
    pub(crate) fn hides(label: &str) -> bool {
        label.eq_ignore_ascii_case("hidden")
    }
}

#[derive(Debug)]
pub struct Case {
    pub identity: Arc<Identity>,
    pub line: usize,
    /// Its place in the project's targets.
    pub target: usize,
    /// Its own limit, or its target's.
    pub timeout: Option<Seconds>,
    pub body: Body,
}

#[derive(Debug)]
pub enum Body {
    /// A test file that is not read unless it is selected.
    Unread(PathBuf),
    File(Box<FileTest>),
    Call(Box<Call>),
    /// One of the cases that a process reports.
    Part(Arc<Call>, super::Part),
    /// A test file that is skipped or invalid.
    Settled(Box<Outcome>),
    /// A vector that cannot be used.
    Invalid(Box<Outcome>),
    /// It stands for a target whose cases could not be had, and no filter hides it.
    Broken(Box<Outcome>),
}

#[derive(Debug)]
pub struct FileTest {
    pub stdin: Payload,
    pub arguments: Vec<String>,
    pub expectation: Expectation,
    /// For each line of the expected output, the line of the test that gives it.
    pub expected_lines: Vec<usize>,
    /// The text of a test that is in no file, such as one that a client of `serve` sent.
    pub posted: Option<Bytes>,
    /// The files that such a test must find beside its copy.
    pub neighbours: Vec<PathBuf>,
    /// Its own commands, which take the place of a toolchain's.
    pub script: Option<Box<super::Script>>,
    /// In place of its target's.
    pub retries: Option<super::Retries>,
}

impl FileTest {
    pub fn states_output(&self) -> bool {
        !self.expected_lines.is_empty() || matches!(self.expectation.origin, Origin::File { .. })
    }
}

/// One process, which needs no toolchain.
#[derive(Debug, Clone)]
pub struct Call {
    pub step: String,
    pub words: Vec<Word>,
    /// How many of the last words are a declared case's `args`.
    pub own_arguments: usize,
    pub env: Env,
    pub cwd: PathBuf,
    pub judging: Judging,
}

impl Call {
    pub fn new(step: &str, words: Vec<Word>, shared: &Shared, project: &Project, judging: Judging) -> Self {
        let cwd = shared.cwd.as_ref().unwrap_or(&project.root).clone();
        Self { step: step.into(), words, own_arguments: 0, env: shared.env.clone(), cwd, judging }
    }
}

impl Case {
    pub fn is_file(&self) -> bool {
        matches!(self.body, Body::Unread(_) | Body::File(_) | Body::Settled(_))
    }

    /// A test file's input, and the outputs that it expects.
    fn payloads(&self) -> impl Iterator<Item = &Payload> {
        let test = if let Body::File(test) = &self.body { Some(test) } else { None };
        test.into_iter().flat_map(|test| {
            let stderr = test.expectation.end.as_ref().and_then(|end| end.stderr_is.as_ref());
            [&test.stdin, &test.expectation.output].into_iter().chain(stderr)
        })
    }

    /// The files and folders that make it up. A case that the config declares has none.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        let own = (self.is_file() || self.has_parts()).then(|| Path::new(&self.identity.path));
        // A folder further off, such as one of build products, is no part of a test.
        let is_near = move |path: &&Path| own.and_then(Path::parent).is_some_and(|folder| path.starts_with(folder));
        own.into_iter()
            .chain(self.vector().map(|vector| vector.folder.as_path()))
            .chain(self.payloads().filter_map(Payload::file))
            .chain(self.script().into_iter().flat_map(|script| &script.inputs).map(PathBuf::as_path).filter(is_near))
            .chain(self.expected_files().iter().filter(|file| file.is_stated).map(|file| file.answer.as_path()))
    }

    pub fn script(&self) -> Option<&super::Script> {
        if let Body::File(test) = &self.body { test.script.as_deref() } else { None }
    }

    fn expected_files(&self) -> &[super::ExpectedFile] {
        if let Body::File(test) = &self.body { &test.expectation.files } else { &[] }
    }

    pub fn vector(&self) -> Option<&Vector> {
        let Body::Call(call) = &self.body else { return None };
        if let Judging::Vector(job) = &call.judging { Some(&job.vector) } else { None }
    }

    pub fn posted(&self) -> Option<&[u8]> {
        if let Body::File(test) = &self.body { Some(&test.posted.as_ref()?.0) } else { None }
    }

    pub fn is_broken(&self) -> bool {
        matches!(self.body, Body::Broken(_))
    }

    /// Whether only some of its process's own tests are wanted.
    pub fn is_partial(&self) -> bool {
        matches!(&self.body, Body::Call(call) if matches!(&call.judging, Judging::Events { only } if !only.is_empty()))
    }

    /// Whether its process reports tests of its own.
    pub fn has_parts(&self) -> bool {
        matches!(&self.body, Body::Call(call) if matches!(call.judging, Judging::Events { .. }))
    }
}
