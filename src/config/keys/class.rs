//! The keys of the `[class]` table.

use super::Kind::*;
use super::{DURATION, GLOBS, Section};

pub const CLASS: Section = Section {
    title: "The class",
    required: &[],
    keys: &[
        ("roster", Text, "A CSV or Excel file with a row for each student or team"),
        ("submissions", Text, "A folder of repositories, or a download from Canvas or Moodle"),
        ("prefix", Text, "The text before the team's name in each repository's name, such as `calc-`"),
        ("deadline", Text, "When the work is due, with a time zone, such as `2025-10-03 23:59 America/Edmonton`"),
        ("late", Text, "How long after the deadline work is still accepted, such as `3d`"),
        ("branch", Text, "The git branch to grade. The default is the one that is checked out"),
        (
            "build",
            Either(&[Text, List(&GLOBS)]),
            "The command that builds each submission, such as `make all`, or a list of commands",
        ),
        (
            "build_timeout",
            DURATION,
            "The time limit for each build command, in seconds or with a unit. The default is 600",
        ),
        ("executable", Text, "The path of the program inside each submission, once it is built"),
        ("runtime", Text, "The path of the program's shared library inside each submission"),
        (
            "tests",
            Text,
            "The folder of the team's own tests inside each submission. Leave it out if teams do not hand in tests",
        ),
        (
            "provide",
            GLOBS,
            "Your own files and folders to copy into each submission before it is built. They replace a student's \
             files of the same names",
        ),
        ("starter", Text, "The folder of code that students start from"),
        (
            "gradebook",
            Text,
            "A gradebook that you exported from Canvas or Moodle. gantlet fills in a copy of it. The default is the \
             roster, if that is such an export",
        ),
        ("column", Text, "The name of the gradebook's column for this assignment"),
        ("out_of", Number, "The assignment's full score. It is needed only if the gradebook does not give it"),
        (
            "id_column",
            Text,
            "The gradebook's column of student ids. The default is the column that holds most of the roster's ids",
        ),
    ],
};
