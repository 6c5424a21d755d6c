//! A config that takes its toolchains and its rules from another.

use super::reader::Field;
use super::{Context, paths};
use crate::model::Project;
use crate::util::problem::RunError;

/// A prepared class extends an assignment, which extends dragon-runner's config. The limit also stops a loop.
const DEEPEST: usize = 3;

/// Loads the config that `extends` names. `extend` then adds this config's top level to it.
pub fn read(
    extends: Field,
    context: Context,
    extend: fn(Project, Field) -> Option<Project>,
) -> Result<Project, RunError> {
    if context.depth == DEEPEST {
        let message = format!("over {DEEPEST} configs extend one another");
        extends.key_error("bad-value", message, "extend the one that has the toolchains");
        return Ok(Project::default());
    }
    let Some(path) = paths::path(extends) else { return Ok(Project::default()) };
    let mut base = super::read_file(&path, Context { depth: context.depth + 1, ..context })?;
    base.warnings.drain(..).for_each(|warning| extends.reader.report(warning));
    base.sandbox.hide.extend(base.file.clone());
    base.extended.splice(..0, base.file.clone());
    Ok(extend(base, extends.reader.top()).unwrap_or_default())
}
