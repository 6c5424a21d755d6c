//! What a config says about some of a target's tests, over what they say themselves.

use super::Seconds;
use crate::util::problem::Place;

#[derive(Debug)]
pub struct Override {
    pub pattern: String,
    pub glob: Option<globset::GlobMatcher>,
    pub place: Place,
    pub title: Option<String>,
    pub hint: Option<String>,
    pub points: Option<f64>,
    pub labels: Vec<String>,
    pub timeout: Option<Seconds>,
    pub arguments: Option<Vec<String>>,
}
