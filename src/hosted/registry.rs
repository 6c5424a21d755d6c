//! A subject that is a function, and what goes with it.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::model::Vector;
use crate::vector::Output;

/// Any error of a subject, a materializer or `prepare`. It makes that vector an `ERROR`.
pub type Error = Box<dyn std::error::Error + Send + Sync>;

/// Gets the temporary `snapshot-a` and `snapshot-b`, once they are built and before the subject runs.
pub type Prepare<'a> = &'a (dyn Fn(&Path, &Path) -> Result<(), Error> + Sync);

type Subject<'a> = Box<dyn FnMut(&Input) -> Result<Output, Error> + 'a>;
type Materializer<'a> = Box<dyn FnMut(&Path, &Path) -> Result<(), Error> + 'a>;
/// It gives what it found wrong, if anything.
pub(crate) type Assertion<'a> = Box<dyn FnMut(&Input, &Output, &Value) -> Result<Option<String>, Error> + 'a>;

/// What a subject works on: a temporary copy of one vector.
#[derive(Debug)]
pub struct Input {
    pub(super) name: String,
    pub(super) folder: PathBuf,
    pub(super) config: Value,
}

impl Input {
    /// The name of the vector's folder.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The temporary folder. It holds every input, and takes any files that the subject makes.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// `snapshot-a` in the temporary folder.
    pub fn snapshot_a(&self) -> PathBuf {
        self.folder.join(Vector::PAIR[0])
    }

    /// `snapshot-b` in the temporary folder.
    pub fn snapshot_b(&self) -> PathBuf {
        self.folder.join(Vector::PAIR[1])
    }

    /// The manifest's `[config]` over the root's. It is always an object.
    pub fn config(&self) -> &Value {
        &self.config
    }
}

/// The subject under test, with any more materializers and assertions.
#[must_use]
pub struct Registry<'a> {
    pub(super) subject: Subject<'a>,
    pub(super) materializers: BTreeMap<String, Materializer<'a>>,
    pub(crate) assertions: BTreeMap<String, Assertion<'a>>,
    pub(crate) bless: Option<bool>,
}

impl<'a> Registry<'a> {
    /// A failure that a vector may expect is an [`Output`] with an exit code. An `Err` or a panic is an `ERROR`.
    pub fn new<O: Into<Output>>(mut subject: impl FnMut(&Input) -> Result<O, Error> + 'a) -> Self {
        let subject: Subject = Box::new(move |input| subject(input).map(Into::into));
        Self { subject, materializers: BTreeMap::new(), assertions: BTreeMap::new(), bless: None }
    }

    /// Builds each folder whose name ends in `suffix`, such as `.sqlite.d`.
    ///
    /// `build` gets the folder, and the file to make: the same path without `.d`. The folder is then removed.
    pub fn materializer(mut self, suffix: &str, build: impl FnMut(&Path, &Path) -> Result<(), Error> + 'a) -> Self {
        self.materializers.insert(suffix.into(), Box::new(build));
        self
    }

    /// Lets a manifest use the key `name` under `[expected]`.
    ///
    /// `check` gets that key's value last. Its `Err` says what is wrong, and fails the vector.
    pub fn assertion(
        mut self,
        name: &str,
        mut check: impl FnMut(&Input, &Output, &Value) -> Result<(), String> + 'a,
    ) -> Self {
        let check: Assertion = Box::new(move |input, output, expected| Ok(check(input, output, expected).err()));
        self.assertions.insert(name.into(), check);
        self
    }

    /// Whether to write the snapshots that are missing or differ. By default, only when `GANTLET_BLESS` is `1`.
    pub fn bless(self, bless: bool) -> Self {
        Self { bless: Some(bless), ..self }
    }
}

impl fmt::Debug for Registry<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Registry")
            .field("materializers", &self.materializers.keys())
            .field("assertions", &self.assertions.keys())
            .finish_non_exhaustive()
    }
}
