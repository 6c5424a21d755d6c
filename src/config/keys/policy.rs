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
            "The parts of the mark. Only their ratios matter, but beside sections they are points",
        ),
        ("manual", Named(&Table(&MANUAL)), "The parts that you [mark by hand](policy.md#marks-by-hand), by name"),
        ("points", Table(&POINTS), "What a whole package is worth in the tournament"),
        ("solution_competes", Flag, "The solution is a rival too, and gets a grade"),
        ("minimum_tests", Number, "A team's package with fewer tests that count is padded with trivial ones"),
        ("test_points", Named(&Number), "Points by test, folder or glob. Of two entries for a test, the later stands"),
        ("exclude", Either(&[Table(&EXCLUSION), List(&Table(&EXCLUSION))]), "Tests that count for nobody"),
        ("late", Table(&LATE), "What late work loses. It is required if any work is late"),
        ("override", Either(&[Table(&OVERRIDE), List(&Table(&OVERRIDE))]), "Your decisions about single teams"),
        ("perf", Table(&PERF), "Where the `perf` part comes from"),
        ("feedback", Table(&FEEDBACK), "What feedback hides"),
    ],
};

pub const WEIGHTS: Section = Section {
    title: "The weights",
    required: &[],
    keys: &[
        (Part::SolutionTests.name(), Number, "The share of your tests that a team passes. Without this table, 50"),
        (Part::Competitive.name(), Number, "Its tournament points, over the best team's. Without this table, 20"),
        (Part::Coherence.name(), Number, "Whether it passes all of its own tests"),
        (Part::Perf.name(), Number, "Its score in a perf run"),
        (
            Part::FaultsCaught.name(),
            Number,
            "The share of your [faulty builds](policy.md#faulty-builds) that its tests catch",
        ),
    ],
};

pub const MANUAL: Section = Section {
    title: "A part that is marked by hand",
    required: &["file", "points"],
    keys: &[
        ("file", Text, "A table of `id`, `points` and `comment`. If there is none, an empty one is written"),
        ("points", Number, "What the part is out of"),
        ("bonus", Flag, "Its points add to a mark, and not to what it is out of"),
    ],
};

pub const POINTS: Section = Section {
    title: "Tournament points",
    required: &[],
    keys: &[
        ("defence", Number, "For passing all of a rival's tests. The default is 1"),
        ("offence", Number, "For a rival that fails all of the team's tests. The default is 1"),
        ("coherence", Number, "For passing all of its own tests. The default is 1"),
    ],
};

pub const EXCLUSION: Section = Section {
    title: "An exclusion",
    required: &["tests", "reason"],
    keys: &[("tests", GLOBS, "Ids, folders of ids, or globs"), ("reason", Text, "Why they do not count")],
};

pub const LATE: Section = Section {
    title: "Lateness",
    required: &[],
    keys: &[
        ("rules", List(&Table(&LATE_RULE)), "The penalties. `[]` means none"),
        ("hours", Named(&Number), "Hours late by team, in place of any others"),
        ("file", Text, "A table of `team` and `late_hours`, in place of the hours that the class recorded"),
        ("slip_days", Number, "Each student's [free late days](policy.md#slip-days) for the whole course"),
        ("earlier", GLOBS, "With `slip_days`: the folders of the earlier assignments' gradings"),
    ],
};

pub const LATE_RULE: Section = Section {
    title: "A late rule",
    required: &["after"],
    keys: &[
        ("after", Number, "It applies to work that is more than this many hours late"),
        ("forfeit", Flag, "The team is out of the tournament"),
        ("deduct", Number, "Marks off, out of 100"),
        ("every", Number, "The deduction is made for each period of this many hours that has begun"),
        ("cap", Number, "The most that the mark can be, after all deductions"),
    ],
};

pub const OVERRIDE: Section = Section {
    title: "An override",
    required: &["team", "reason"],
    keys: &[
        ("team", Text, "Whose mark it changes"),
        ("reason", Text, "Why. The team is told"),
        ("mark", Number, "Replaces the mark"),
        ("adjust", Number, "Adds to the mark, after lateness"),
        ("forfeit", Flag, "`true` takes the team out of the tournament. `false` keeps it in, however late it is"),
        (Part::SolutionTests.name(), Number, "Replaces that share, from 0 to 1, before it is weighted"),
        (Part::Competitive.name(), Number, "Replaces that share. Other teams' marks do not change"),
        (Part::Coherence.name(), Number, "Replaces that share"),
        (Part::Perf.name(), Number, "Replaces that share"),
        (Part::FaultsCaught.name(), Number, "Replaces that share"),
        ("sections", Named(&Number), "Replaces its share of each section or part by hand that is named, from 0 to 1"),
    ],
};

pub const PERF: Section = Section {
    title: "The perf part",
    required: &["run"],
    keys: &[
        ("run", Text, "The run file of `gantlet perf`, or its folder"),
        ("charge_timeout", Flag, "A wrong answer counts as taking the whole timeout, and not as 0"),
    ],
};

pub const FEEDBACK: Section = Section {
    title: "Feedback",
    required: &[],
    keys: &[
        ("anonymise", Flag, "Hide which classmates wrote a test. The default is `true`"),
        (
            "bugs",
            Flag,
            "Open each team's feedback with its [bugs](triage.md#a-class), each with a small example. The default is `true`, but not in [an ordinary course](feedback.md#what-a-student-is-told)",
        ),
        ("show_hidden", Flag, "Show the tests that are labelled `hidden` too"),
        ("withhold", Either(&[Flag, Text, TEXTS]), "More tests to hide: all of the solution's, or those named"),
    ],
};
