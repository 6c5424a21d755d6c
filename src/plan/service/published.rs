//! The tests that clients may see, answers and all.

use std::path::Path;

use super::{Service, files_of};
use crate::discover::posted::feeds_itself;
use crate::model::{Body, Case, Payload};
use crate::plan::{Options, gather};
use crate::util::blob::Blob;
use crate::util::problem::{Problem, RunError};
use crate::util::text::cause;
use crate::worker::Errands;

pub struct Published {
    pub id: String,
    pub target: String,
    pub source: Vec<u8>,
    /// Each with whether a file gives it, in which case a client must post it beside the source.
    pub stdin: (Vec<u8>, bool),
    pub expected: (Vec<u8>, bool),
}

impl Service {
    /// The tests that `selector` means, and a warning for each that is left out.
    pub fn publish(
        &self,
        selector: String,
        largest: u64,
        errands: &Errands,
    ) -> Result<(Vec<Published>, Vec<Problem>), RunError> {
        let options = Options { selectors: Some(vec![selector]), ..self.options.clone() };
        let gather::Gathered { cases, .. } = gather::selected(
            &self.project,
            &options,
            options.settings,
            Some(&self.confinement),
            &Default::default(),
            errands,
            &mut Vec::new(),
        )?;
        let (mut tests, mut warnings) = (Vec::new(), Vec::new());
        for case in cases.iter().filter(|case| !case.is_broken()) {
            match self.read(case, largest) {
                Ok(test) => tests.push(test),
                Err(why) => {
                    let message = format!("`{}` is not published: {why}", case.identity.id);
                    warnings.push(
                        Problem::error("no-effect", message, "mend the test, or leave it out of --publish")
                            .into_warning(),
                    );
                }
            }
        }
        Ok((tests, warnings))
    }

    fn read(&self, case: &Case, largest: u64) -> Result<Published, String> {
        let test = match &case.body {
            Body::File(test) => test,
            Body::Settled(outcome) => return Err(outcome.reason.clone()),
            _ => return Err("it is no test file".into()),
        };
        let mut room = largest;
        let mut content = |payload: &Payload| {
            let blob = Blob::of(payload).map_err(|error| cause(&error))?;
            room = room.checked_sub(blob.size()).ok_or("it is too large to be posted")?;
            Ok::<_, String>((blob.read_all().map_err(|error| cause(&error))?.into_owned(), payload.file().is_some()))
        };
        let (source, _) = content(&Payload::File(Path::new(&case.identity.path).into()))?;
        let is_own_input = feeds_itself(&files_of(&self.project, case.target).convention);
        Ok(Published {
            id: case.identity.id.clone(),
            target: self.project.targets[case.target].name.clone(),
            stdin: if is_own_input { (source.clone(), false) } else { content(&test.stdin)? },
            expected: content(&test.expectation.output)?,
            source,
        })
    }
}
