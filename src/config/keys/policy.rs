//! The keys of a policy.

use super::Kind::*;
use super::{GLOBS, Section, TEXTS};

/// A share from 0 to 1 that a mark may weigh. Each is a key of the weights, and of an override.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    SolutionTests,
    Competitive,
    Coherence,
    Perf,
    FaultsCaught,
}

impl Part {
    pub const ALL: [Self; 5] =
        [Self::SolutionTests, Self::Competitive, Self::Coherence, Self::Perf, Self::FaultsCaught];

    pub const fn name(self) -> &'static str {
        ["solution_tests", "competitive", "coherence", "perf", "faults_caught"][self as usize]
    }
}

pub const POLICY: Section = Section {
    title: "The policy",
    required: &[],
    keys: &[
        (
            "weights",
            Table(&WEIGHTS),
            "How much each part counts in the mark. Normally only their ratios matter. If any target has `points`, \
             each weight is a number of points",
        ),
        (
            "manual",
            Named(&Table(&MANUAL)),
            "A table for each part of the mark that you [mark by hand](policy.md#marks-by-hand)",
        ),
        ("points", Table(&POINTS), "How many points a team earns in the tournament for defence, offence and coherence"),
        (
            "solution_competes",
            Flag,
            "Treat the solution as one more team, which the others compete against and which gets a mark",
        ),
        (
            "minimum_tests",
            Number,
            "If a team has fewer usable tests than this, its package is filled up with tests that every working \
             program passes",
        ),
        (
            "test_points",
            Named(&Number),
            "The points for tests, by id, folder or glob. If two entries match a test, the later one is used",
        ),
        ("exclude", Either(&[Table(&EXCLUSION), List(&Table(&EXCLUSION))]), "Tests to leave out of every team's mark"),
        ("late", Table(&LATE), "The penalties for late work. This table is required if any work is late"),
        (
            "override",
            Either(&[Table(&OVERRIDE), List(&Table(&OVERRIDE))]),
            "Changes that you make to the marks of single teams",
        ),
        ("perf", Table(&PERF), "The timed run that the `perf` part of the mark comes from"),
        ("feedback", Table(&FEEDBACK), "What each team's feedback shows and hides"),
    ],
};

pub const WEIGHTS: Section = Section {
    title: "The weights",
    required: &[],
    keys: &[
        (
            Part::SolutionTests.name(),
            Number,
            "The weight of the share of your tests that a team passes. If there is no `weights` table, it is 50",
        ),
        (
            Part::Competitive.name(),
            Number,
            "The weight of a team's tournament points, divided by the best team's. If there is no `weights` table, \
             it is 20",
        ),
        (Part::Coherence.name(), Number, "The weight of whether a team passes all of its own tests"),
        (Part::Perf.name(), Number, "The weight of a team's score in a `gantlet perf` run"),
        (
            Part::FaultsCaught.name(),
            Number,
            "The weight of the share of your [faulty builds](policy.md#faulty-builds) that a team's tests catch",
        ),
    ],
};

pub const MANUAL: Section = Section {
    title: "A part that is marked by hand",
    required: &["file", "points"],
    keys: &[
        (
            "file",
            Text,
            "A CSV or Excel file with the columns `id`, `points` and `comment`. If a CSV file is missing, gantlet \
             writes one for you to fill in",
        ),
        ("points", Number, "The most points that a team can earn for this part"),
        ("bonus", Flag, "Make this part extra credit: it adds to the points earned, but not to the points available"),
    ],
};

pub const POINTS: Section = Section {
    title: "Tournament points",
    required: &[],
    keys: &[
        (
            "defence",
            Number,
            "The points for passing all of another team's tests. Passing some of them earns that share. The default \
             is 1",
        ),
        (
            "offence",
            Number,
            "The points for each other team that fails all of this team's tests. If it fails some of them, this \
             team earns that share. The default is 1",
        ),
        ("coherence", Number, "The points for passing all of the team's own tests. The default is 1"),
    ],
};

pub const EXCLUSION: Section = Section {
    title: "An exclusion",
    required: &["tests", "reason"],
    keys: &[
        ("tests", GLOBS, "The tests to leave out, as ids, folders of ids or globs"),
        ("reason", Text, "Why these tests are left out"),
    ],
};

pub const LATE: Section = Section {
    title: "Lateness",
    required: &[],
    keys: &[
        ("rules", List(&Table(&LATE_RULE)), "The penalties to apply. Write `[]` for no penalty"),
        (
            "hours",
            Named(&Number),
            "The hours late for each team that you name, in place of the hours from any other source",
        ),
        (
            "file",
            Text,
            "A CSV or Excel file with the columns `team` and `late_hours`, to use in place of the hours that \
             gantlet recorded",
        ),
        ("slip_days", Number, "How many [free late days](policy.md#slip-days) each student has for the whole course"),
        ("earlier", GLOBS, "With `slip_days`: the folders that hold the gradings of the earlier assignments"),
    ],
};

pub const LATE_RULE: Section = Section {
    title: "A late rule",
    required: &["after"],
    keys: &[
        ("after", Number, "The rule applies to work that is more than this many hours late"),
        ("forfeit", Flag, "Take the team out of the tournament. It keeps the other parts of its mark"),
        ("deduct", Number, "How many marks to take off, out of 100"),
        (
            "every",
            Number,
            "Repeat the deduction for each period of this many hours. Part of a period counts as a whole one",
        ),
        ("cap", Number, "The highest mark that the team can get, after all deductions"),
    ],
};

pub const OVERRIDE: Section = Section {
    title: "An override",
    required: &["team", "reason"],
    keys: &[
        ("team", Text, "The name of the team whose mark is changed"),
        ("reason", Text, "Why the mark is changed. The team sees this in its feedback"),
        ("mark", Number, "The mark to give in place of the calculated one"),
        ("adjust", Number, "How many marks to add after any late penalty. A negative number takes marks off"),
        ("forfeit", Flag, "`true` takes the team out of the tournament. `false` keeps it in, however late it is"),
        (
            Part::SolutionTests.name(),
            Number,
            "The team's score for your tests, from 0 to 1, in place of the calculated one",
        ),
        (
            Part::Competitive.name(),
            Number,
            "The team's score for the tournament, from 0 to 1, in place of the calculated one. Other teams' marks \
             do not change",
        ),
        (
            Part::Coherence.name(),
            Number,
            "The team's score for passing its own tests, from 0 to 1, in place of the calculated one",
        ),
        (Part::Perf.name(), Number, "The team's score for speed, from 0 to 1, in place of the calculated one"),
        (
            Part::FaultsCaught.name(),
            Number,
            "The team's score for catching faulty builds, from 0 to 1, in place of the calculated one",
        ),
        (
            "sections",
            Named(&Number),
            "The share of the points, from 0 to 1, to give the team for each section or hand-marked part that you \
             name",
        ),
    ],
};

pub const PERF: Section = Section {
    title: "The perf part",
    required: &["run"],
    keys: &[
        ("run", Text, "The run file that `gantlet perf` wrote, or the folder that holds it"),
        (
            "charge_timeout",
            Flag,
            "Score a wrong answer as if it took the whole time limit. By default, a wrong answer scores 0",
        ),
    ],
};

pub const FEEDBACK: Section = Section {
    title: "Feedback",
    required: &[],
    keys: &[
        ("anonymise", Flag, "Hide which classmates wrote each test. The default is `true`"),
        (
            "bugs",
            Flag,
            "Start each team's feedback with a list of its [bugs](triage.md), each with a small example. The \
             default is `true`, except in [an ordinary course](feedback.md), where teams hand in no tests",
        ),
        (
            "show_hidden",
            Flag,
            "Show the failures of tests that have the label `hidden`. By default, they are only counted",
        ),
        (
            "withhold",
            Either(&[Flag, Text, TEXTS]),
            "More tests whose failures are only counted. Give their ids or globs, or `true` for all of the \
             solution's tests",
        ),
    ],
};
