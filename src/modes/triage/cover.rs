//! The smallest set of tests that catches every bug.

use std::collections::BTreeSet;

/// After this many steps, the best set so far is given.
const MOST_STEPS: usize = 100_000;

/// `needs` has, for each thing to catch, the tests that catch it. Returns the set, and whether none is smaller.
pub fn smallest(mut needs: Vec<BTreeSet<usize>>) -> (Vec<usize>, bool) {
    needs.retain(|need| !need.is_empty());
    needs.sort_by_key(|need| (need.len(), need.clone()));
    needs.dedup();
    let (mut best, mut steps) = (None, 0);
    search(&needs.iter().collect::<Vec<_>>(), &mut Vec::new(), &mut best, &mut steps);
    let mut best = best.unwrap_or_default();
    best.sort();
    (best, steps <= MOST_STEPS)
}

/// Branches on the need with the fewest tests. The most useful test goes first, so the first set found is a good one.
fn search(needs: &[&BTreeSet<usize>], chosen: &mut Vec<usize>, best: &mut Option<Vec<usize>>, steps: &mut usize) {
    let Some(hardest) = needs.first() else { return *best = Some(chosen.clone()) };
    let mut tests: Vec<_> = hardest.iter().collect();
    tests.sort_by_cached_key(|test| needs.iter().filter(|need| !need.contains(test)).count());
    for test in tests {
        if best.as_ref().is_some_and(|best| chosen.len() + 1 >= best.len() || *steps > MOST_STEPS) {
            return;
        }
        *steps += needs.len().div_ceil(20);
        chosen.push(*test);
        search(&needs.iter().copied().filter(|need| !need.contains(test)).collect::<Vec<_>>(), chosen, best, steps);
        chosen.pop();
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::util::testing::config())]

        #[test]
        fn it_catches_all_and_no_set_is_smaller(needs in prop::collection::vec(prop::collection::btree_set(0..8usize, 1..4), 0..10)) {
            let catches_all = |has: &dyn Fn(&usize) -> bool| needs.iter().all(|need| need.iter().any(has));
            let least = (0..256u32).filter(|set| catches_all(&|test| set >> test & 1 == 1)).map(u32::count_ones).min();
            let (found, is_least) = smallest(needs.clone());
            prop_assert!(is_least && catches_all(&|test| found.contains(test)));
            prop_assert_eq!(Some(found.len() as u32), least);
        }
    }
}
