//! The tests that clients may see, answers and all.

use std::path::Path;

use super::{Service, files_of};
use crate::discover::posted::feeds_itself;
use crate::model::{Body, Case, Options, Payload};
use crate::schedule::Session;
use crate::util::blob::Blob;
use crate::util::problem::{Problem, RunError};
use crate::util::text::cause;

#[cfg_attr(feature = "python", pyo3::pyclass(frozen, get_all, module = "gantlet._core"))]
pub struct PublishedTest {
    id: String,
    target: String,
    source: Vec<u8>,
    stdin: Vec<u8>,
    expected: Vec<u8>,
    /// If a file gives either of those, a client must post it beside the source.
    has_stdin_file: bool,
    has_expected_file: bool,
}

impl Service {
    /// The tests that `selector` means, and a warning for each that is left out.
    pub fn publish(
        &self,
        selector: String,
        largest: u64,
        session: &Session,
    ) -> Result<(Vec<PublishedTest>, Vec<Problem>), RunError> {
        let options = Options { selectors: Some(vec![selector]), ..self.plan.options.clone() };
        let (cases, _) = self.plan.gather(&options, session, &|_| true, &mut Vec::new())?;
        let (mut tests, mut warnings) = (Vec::new(), Vec::new());
        for case in cases.iter().filter(|case| !case.is_broken()) {
            match self.read(case, largest) {
                Ok(test) => tests.push(test),
                Err(why) => {
                    let message = format!("`{}` is not published: {why}", case.identity.id);
                    warnings.push(Problem::warning("no-effect", message, "fix the test, or leave it out of --publish"));
                }
            }
        }
        Ok((tests, warnings))
    }

    fn read(&self, case: &Case, largest: u64) -> Result<PublishedTest, String> {
        let test = match &case.body {
            Body::File(test) => test,
            Body::Settled(outcome) => return Err(outcome.words().reason),
            _ => return Err("it is not a test file".into()),
        };
        let mut bytes_left = largest;
        let mut content = |payload: &Payload| {
            let blob = Blob::of(payload).map_err(|error| cause(&error))?;
            bytes_left = bytes_left.checked_sub(blob.size()).ok_or("it is too large to be posted")?;
            Ok::<_, String>((blob.read_all().map_err(|error| cause(&error))?.into_owned(), payload.file().is_some()))
        };
        let (source, _) = content(&Payload::File(Path::new(&case.identity.path).into()))?;
        let is_own_input = feeds_itself(&files_of(&self.plan.project, case.target).convention);
        let (stdin, has_stdin_file) = if is_own_input { (source.clone(), false) } else { content(&test.stdin)? };
        let (expected, has_expected_file) = content(&test.expectation.output)?;
        let (id, target) = (case.identity.id.clone(), self.plan.project.targets[case.target].name.clone());
        Ok(PublishedTest { id, target, source, stdin, expected, has_stdin_file, has_expected_file })
    }
}
