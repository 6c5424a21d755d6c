//! Comparing a subject's outputs with `expected-output`.

use std::io::{self, ErrorKind};
use std::path::Path;

use super::find::lack;
use super::output::TemporaryPaths;
use super::{Judged, Output, SUBJECT, Setting};
use crate::judge::{exact, explain};
use crate::model::{Excerpt, Marker, Origin, Outcome, Reason, Stream, Vector};
use crate::util::blob::Blob;
use crate::util::text::cause;

pub(super) fn compare(
    vector: &Vector,
    output: &Output,
    setting: &Setting,
    paths: &TemporaryPaths,
) -> Result<Judged, Reason> {
    let help = format!("if the output is right, accept it with {}", setting.switch);
    let (mut first, mut others, mut drifted) = (None, Vec::new(), Vec::new());
    for name in &vector.snapshots {
        let actual = match name.as_str() {
            "stdout" => output.stdout.clone(),
            "stderr" => output.stderr.clone(),
            name => paths.hidden_in(&made(name, setting, &paths.real)?),
        };
        let (file, shown) = (vector.snapshot_file(name), format!("{}/{name}.snap", Vector::EXPECTED));
        let actual = Blob::Held(actual);
        let unreadable = |error| lack(format!("cannot read `{shown}`: {}", cause(&error)), "make it a readable file");
        let Some(outcome) = difference(&file, &shown, &actual, &help).map_err(unreadable)? else { continue };
        match first {
            None => first = Some(outcome),
            Some(_) => others.push(format!("`{name}`")),
        }
        drifted.push((Stream::Snapshot(file), actual.read_all().map_err(unreadable)?.into_owned()));
    }
    let mut outcome = first.unwrap_or(Outcome::new(Marker::Pass));
    if !others.is_empty() {
        outcome.why.remarks.push(format!("no snapshot matches {} either", others.join(" or ")));
    }
    Ok(Judged { outcome, drifted })
}

/// A file that the subject wrote. No link may lead out of its folder.
fn made(name: &str, setting: &Setting, folder: &Path) -> Result<Vec<u8>, Reason> {
    let lacking = |detail: String| Reason::NoOutputFile { step: SUBJECT.into(), name: name.into(), detail };
    let unreadable = |error: io::Error| match error.kind() {
        ErrorKind::NotFound => lacking(String::new()),
        _ => lacking(format!(": {}", cause(&error))),
    };
    let path = folder.join(name).canonicalize().map_err(unreadable)?;
    if !path.starts_with(folder) {
        return Err(lacking(": it links to a file outside the temporary folder".into()));
    }
    let file = Blob::open_untrusted(&path).map_err(unreadable)?;
    if file.size() > setting.file_limit.0 {
        return Err(Reason::OutputLimit {
            step: SUBJECT.into(),
            place: format!("`{name}`"),
            limit: setting.file_limit,
        });
    }
    Ok(file.read_all().map_err(unreadable)?.into_owned())
}

fn difference(file: &Path, shown: &str, actual: &Blob, help: &str) -> io::Result<Option<Outcome>> {
    let Some(expected) = Blob::open_if_present(file)? else {
        let reason = Reason::NoSnapshot { what: format!("`{shown}` is missing"), help: help.into() };
        return Ok(Some(Outcome { actual: actual.head(Excerpt::OF_RESULT)?, ..reason.into() }));
    };
    let Some(at) = exact::first_difference(&expected, actual)? else { return Ok(None) };
    let (expected, actual) = exact::excerpts(&expected, actual, Some(at))?;
    let how = explain::mismatch(&expected, &actual, at, &Origin::File { name: shown.into() });
    let reason = Reason::Mismatch { what: format!("against `{shown}`, {how}"), help: Some(help.into()) };
    Ok(Some(Outcome { expected, actual, first_difference: Some(at), ..reason.into() }))
}
