use pyo3::prelude::*;

use super::Tournament;
use crate::bindings::plan::Mode;

/// `class_record` is the JSON text to store in the run file.
#[pyfunction]
#[pyo3(signature = (*, verifies, class_record = None))]
pub fn tournament_mode(verifies: bool, class_record: Option<&str>) -> Mode {
    Mode::of(Tournament { verifies, class: class_record.map(|text| text.parse().expect("our own code wrote it")) })
}
