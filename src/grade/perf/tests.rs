use proptest::collection::vec;
use proptest::prelude::*;

use super::*;

fn entry(times: &[f64]) -> Entry {
    let samples = times.iter().map(|time| Sample { duration_ms: *time, cpu_ms: None, peak_memory: None }).collect();
    let (marker, steps) =
        if times.is_empty() { (Marker::Fail, vec![]) } else { (Marker::Pass, vec![("".into(), samples)]) };
    Entry { marker, timeout_ms: Some(2000.0), steps }
}

/// A time of 0 stands for a wrong answer.
fn timings(names: &[&str], rows: &[(&str, Vec<f64>)]) -> Timings {
    let entrant = |name: &&str| Entrant { name: name.to_string(), is_executable: true, is_solution: *name == "ref" };
    let program = |(at, (toolchain, times)): (usize, &(&str, Vec<f64>))| Program {
        case: Arc::new(Identity { id: at.to_string(), ..Identity::default() }),
        toolchain: Some(toolchain.to_string()),
        entries: times
            .iter()
            .map(|time| entry(Some(*time).filter(|time| *time > 0.0).as_slice()))
            .enumerate()
            .collect(),
    };
    let programs = rows.iter().enumerate().map(program).collect();
    Timings { entrants: names.iter().map(entrant).collect(), programs, is_whole: true }
}

fn scores(timings: &Timings, rules: &Rules) -> Vec<f64> {
    timings.scores(rules).unwrap().teams.into_values().collect()
}

#[test]
fn a_wrong_answer_earns_nothing_unless_it_is_charged_the_timeout() {
    let timings = timings(&["a", "b"], &[("", vec![1800.0, 0.0])]);
    assert_eq!(scores(&timings, &Rules::default()), [1.0, 0.0]);
    assert_eq!(scores(&timings, &Rules { charge_timeout: true, ..Rules::default() }), [1.0, 0.9]);
}

#[test]
fn the_solution_sets_no_pace_and_its_failures_count_for_nobody() {
    let timings = timings(&["ref", "a", "b"], &[("", vec![1.0, 2.0, 8.0]), ("", vec![0.0, 0.0, 1.0])]);
    assert_eq!(scores(&timings, &Rules::default()), [1.0, 0.25]);
    assert_eq!(scores(&timings, &Rules { solution_competes: true, ..Rules::default() }), [1.0, 0.5, 0.125]);
    assert_eq!(timings.scores(&Rules::default()).unwrap().shares[1], Err("the solution fails it".into()));
}

#[test]
fn toolchains_weigh_alike_and_tests_as_the_rules_say() {
    let timings = timings(&["a", "b"], &[("x", vec![1.0, 0.0]), ("x", vec![1.0, 2.0]), ("y", vec![1.0, 1.0])]);
    assert_eq!(scores(&timings, &Rules::default()), [1.0, 0.625]);
    let weigh =
        |program: &Program| [Ok(1.0), Ok(3.0), Err("unfair".into())][program.case.id.parse::<usize>().unwrap()].clone();
    assert_eq!(scores(&timings, &Rules { weigh: Some(&weigh), ..Rules::default() }), [1.0, 0.375]);
}

#[test]
fn a_job_without_a_verdict_leaves_no_scores() {
    for marker in [Some(Marker::Error), Some(Marker::Cancelled), None] {
        let mut timings = timings(&["a", "b"], &[("", vec![1.0])]);
        timings.programs[0].entries.extend(marker.map(|marker| (1, Entry { marker, ..entry(&[]) })));
        assert!(timings.scores(&Rules::default()).err().unwrap().message.ends_with("such as 0 for b"));
    }
}

proptest! {
    #![proptest_config(crate::util::testing::config())]

    #[test]
    fn the_order_of_teams_and_tests_changes_no_score(
        times in vec(vec(prop_oneof![1 => Just(0.0), 4 => 0.1..100.0], 4), 1..7),
        turn in 0..7_usize,
    ) {
        let mut rows: Vec<_> = ["x", "y"].into_iter().cycle().zip(times).collect();
        let before = scores(&timings(&["a", "b", "c", "d"], &rows), &Rules::default());
        rows.iter_mut().for_each(|(_, times)| times.reverse());
        let mut after = timings(&["z", "y", "x", "w"], &rows);
        after.programs.reverse();
        after.programs.rotate_left(turn % rows.len());
        assert!(scores(&after, &Rules::default()).iter().rev().eq(&before));
        assert!(before.iter().all(|score| (0.0..=1.0).contains(score)));
    }
}

/// The bounds are those of the test's exact distribution.
#[test]
fn a_difference_is_noise_until_few_enough_runs_overlap() {
    for (repeats, most_overlaps) in [(1, None), (3, None), (4, Some(0)), (5, Some(2)), (6, Some(5))] {
        let quick: Vec<_> = (0..repeats).map(f64::from).collect();
        for overlaps in 0..=repeats {
            let mut slow = vec![100.0; quick.len()];
            slow[0] = f64::from(repeats - overlaps) - 0.5;
            let is_noise = most_overlaps.is_none_or(|most| overlaps > most);
            assert_eq!(entry(&slow).is_within_noise_of(&entry(&quick)), is_noise, "{overlaps} of {repeats}");
            assert_eq!(entry(&quick).is_within_noise_of(&entry(&slow)), is_noise);
        }
    }
}

#[test]
fn a_test_that_needs_no_executable_counts_for_nobody() {
    let mut timings = timings(&["a", "b", "unit"], &[("", vec![1.0, 2.0]), ("", vec![])]);
    timings.entrants[2].is_executable = false;
    timings.programs[1].entries.insert(2, entry(&[1.0]));
    assert_eq!(scores(&timings, &Rules::default()), [1.0, 0.5]);
}

#[test]
fn a_bare_table_gives_each_team_the_mean_of_its_shares() {
    assert_eq!(of_table(&[vec![1.0, 2.0], vec![8.0, 2.0]]), [0.625, 0.75]);
}
