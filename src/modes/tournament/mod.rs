//! `tournament`: every team's program on every team's tests. No team can stop it, and the solution goes first.

#[cfg(feature = "python")]
pub mod python;

use crate::model::{Authors, Header, ModeRules, Options, Project};
use crate::plan::{Mode, Plan};
use crate::util::problem::Problem;

struct Tournament {
    verifies: bool,
    /// What preparing the class found of each team.
    class: Option<serde_json::Value>,
}

impl Mode for Tournament {
    fn rules(&self, _: &Project) -> ModeRules {
        ModeRules {
            name: Some(Header::TOURNAMENT),
            is_contest: true,
            authors: Authors::WholeClass,
            // Its verdicts show early whether the rest are worth running.
            solution_first: true,
            hashes: true,
            finds_copies: true,
            verifies: self.verifies,
            // The failures are the teams', so the user has no use for `--failed`.
            forgets_failures: true,
            ..ModeRules::of_a_class()
        }
    }

    fn check_options(&self, options: &mut Options, project: &Project) -> Result<Option<Problem>, Problem> {
        // Failures are what a tournament is for.
        options.fail_fast = false;
        if options.executables.is_empty() && project.executables.is_empty() {
            let message = "a tournament needs executables, and the config has none";
            return Err(Problem::error("missing-key", message, "list each team's program under [executables]"));
        }
        Ok(None)
    }

    fn describe(&self, header: &mut Header, Plan { project, options, .. }: &Plan) {
        // Its tests are rerun in regular mode, where the sandbox is off by default.
        let sandbox = header.sandbox.as_ref().map(|protection| protection.mode).or(options.sandbox);
        header.options = Options { sandbox, ..options.clone() }.for_rerun();
        (header.selection, header.class) = (options.selection(project), self.class.clone());
    }
}
