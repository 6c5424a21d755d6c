//! The keys of the `[class]` table.

use super::Kind::*;
use super::{DURATION, GLOBS, Section};

pub const CLASS: Section = Section {
    title: "The class",
    required: &[],
    keys: &[
        ("roster", Text, "A table of who is in which team"),
        ("submissions", Text, "A folder of repositories, or a download from Canvas or Moodle"),
        ("prefix", Text, "What comes before the team in each repository's name"),
        ("deadline", Text, "When the work is due, with its time zone"),
        ("late", Text, "How long after the deadline work is still taken, such as `3d`"),
        ("branch", Text, "The branch to grade. The default is the one that is checked out"),
        ("build", Either(&[Text, List(&GLOBS)]), "The command that builds each submission, or a list of commands"),
        ("build_timeout", DURATION, "Seconds for each of those commands. The default is 600"),
        ("executable", Text, "The program, from the top of each submission"),
        ("runtime", Text, "Its shared library, from the top of each submission"),
        ("tests", Text, "The folder of each team's own tests. Without it, there is no tournament"),
        ("provide", GLOBS, "Your files and folders, which are laid over each submission before its build"),
        ("starter", Text, "The folder of code that students start from"),
        (
            "gradebook",
            Text,
            "Your export from Canvas or Moodle, to be filled in. The default is the roster, if it is one",
        ),
        ("column", Text, "The assignment's column in the gradebook"),
        ("out_of", Number, "Its full score, if the export does not say"),
        ("id_column", Text, "The gradebook's column of ids. The default is the one that holds most of them"),
    ],
};
