//! What `perf` measured of one job.

use serde::{Deserialize, Deserializer, Serialize};

use super::Seconds;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    /// The limit of each step.
    pub timeout: Seconds,
    /// For each step that ran, but for a checker, a sample from each repeat. Empty unless every run was right.
    #[serde(deserialize_with = "sampled")]
    pub steps: Vec<Vec<Sample>>,
}

/// Refuses negative times, since one in an edited run file would count as the fastest.
fn sampled<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Vec<Sample>>, D::Error> {
    let steps = Vec::<Vec<Sample>>::deserialize(deserializer)?;
    if steps.iter().any(|samples| samples.is_empty() || samples.iter().any(|sample| sample.duration_ms < 0.0)) {
        return Err(serde::de::Error::custom("a step has no times, or one below zero"));
    }
    Ok(steps)
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub duration_ms: f64,
    pub cpu_ms: Option<f64>,
    pub peak_memory: Option<u64>,
}

#[cfg_attr(feature = "python", pyo3::pyclass(frozen, get_all, module = "gantlet._core"))]
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Spread {
    pub median: f64,
    pub least: f64,
    pub most: f64,
}

impl Spread {
    /// None if there are no values.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut values: Vec<_> = values.into_iter().collect();
        values.sort_by(f64::total_cmp);
        let (least, most, count) = (*values.first()?, *values.last()?, values.len());
        Some(Self { median: values[(count - 1) / 2].midpoint(values[count / 2]), least, most })
    }

    /// Of the wall time, the CPU time and the peak memory.
    pub fn of_samples(samples: &[Sample]) -> [Option<Self>; 3] {
        [
            Self::of(samples.iter().map(|sample| sample.duration_ms)),
            Self::of(samples.iter().filter_map(|sample| sample.cpu_ms)),
            Self::of(samples.iter().filter_map(|sample| Some(sample.peak_memory? as f64))),
        ]
    }
}
