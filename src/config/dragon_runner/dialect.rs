//! The `dragon-runner` command accepts whatever the original did, where `gantlet` would report a mistake.

use crate::config::reader::{Field, Leniency};
use crate::config::tree::Value;
use crate::model::Convention;
use crate::util::problem::Problem;

/// Whose rules apply to a JSON config and its tests, where the two commands differ.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Dialect {
    #[default]
    Gantlet,
    DragonRunner,
}

impl Dialect {
    pub(super) fn is_lenient(self) -> bool {
        self == Self::DragonRunner
    }

    pub(super) fn leniency(self) -> Leniency {
        Leniency {
            flag: self.is_lenient().then_some(as_python_would),
            allows_duplicate_keys: self.is_lenient(),
            keeps_double_dollars: self.is_lenient(),
            finds_files_in_pwd: self.is_lenient(),
        }
    }

    pub(super) fn convention(self) -> Convention {
        Convention {
            comment: "//".into(),
            has_lenient_directives: self.is_lenient(),
            searches_dot_folders: self.is_lenient(),
            ..Convention::default()
        }
    }
}

/// dragon-runner uses Python's truth values, by which the text "false" is true.
fn as_python_would(field: Field) -> Option<bool> {
    let Value::Text(text) = &field.node.value else { return Some(field.node.value.as_number()? != 0.0) };
    let message = format!("`{}` counts as {}, as it does in dragon-runner", field.key, !text.is_empty());
    field.report(Problem::warning("bad-type", message, "write true or false, without quotes"));
    Some(!text.is_empty())
}
