//! Scoring dragon-runner's tables, which hold only each team's share of each package.

use serde::{Deserialize, Serialize};

use super::exact::{Text, mean};
use super::policy::Policy;
use super::standings::{Entrant, Standing, standings};

#[derive(Deserialize)]
pub struct Row {
    package: Option<usize>,
    /// For each package, its share in each table that has tests of it.
    shares: Vec<Vec<Text>>,
}

#[derive(Serialize)]
pub struct Scored {
    rates: Vec<Option<Text>>,
    #[serde(flatten)]
    standing: Standing,
}

pub fn score(rows: Vec<Row>, policy: &Policy) -> Vec<Scored> {
    let rate = |shares: Vec<Text>| mean(&shares.into_iter().map(|share| share.0).collect::<Vec<_>>());
    let entrant =
        |Row { package, shares }| Entrant { competes: true, package, rates: shares.into_iter().map(rate).collect() };
    let entrants: Vec<_> = rows.into_iter().map(entrant).collect();
    let scored = |(standing, entrant): (Standing, Entrant)| Scored {
        rates: entrant.rates.into_iter().map(|rate| rate.map(Text)).collect(),
        standing,
    };
    standings(&entrants, &policy.points).into_iter().zip(entrants).map(scored).collect()
}
