//! Giving cases what their target's `override` table says of them.

use std::sync::Arc;

use crate::model::{Authors, Body, Case, Judging, Override, Project, Word};
use crate::util::problem::Problem;
use crate::util::text::suggest;

/// A case's id, that id without its target's label, and its name.
fn spellings<'a>(case: &'a Case, label: &str) -> [&'a str; 3] {
    let id = &case.identity.id;
    [id, id.strip_prefix(label).and_then(|rest| rest.strip_prefix('/')).unwrap_or(id), &case.identity.name]
}

/// The overrides that mean the case. Those that name it exactly come last, so that they outrank any glob.
fn meaning<'a>(case: &Case, project: &'a Project) -> Vec<&'a Override> {
    let target = &project.targets[case.target];
    if target.overrides.is_empty() || case.is_broken() {
        return Vec::new();
    }
    let names = spellings(case, &project.label(target));
    let is_exact = |it: &Override| names.contains(&it.pattern.as_str());
    let matches = |it: &Override| it.glob.iter().any(|glob| names.iter().any(|name| glob.is_match(name)));
    let mut found: Vec<_> = target.overrides.iter().filter(|it| is_exact(it) || matches(it)).collect();
    found.sort_by_key(|it| is_exact(it));
    found
}

/// Why the override could have no effect on the case, and what to do.
fn obstacle(it: &Override, case: &Case, project: &Project) -> Option<(&'static str, &'static str)> {
    let files = project.targets[case.target].files();
    match &case.body {
        Body::Part(..) if it.timeout.is_some() || it.arguments.is_some() => Some((
            "shares its process with other cases, so it cannot have its own `timeout` or `args`",
            "set `timeout` on the target, or move the case to a target of its own",
        )),
        _ if it.arguments.is_none() => None,
        _ if case.vector().is_some() => {
            Some(("is a vector, so it cannot have `args` here", "put them in its manifest"))
        }
        _ if files.is_some_and(|files| !files.convention.takes_arguments) => {
            Some(("has no step that would get its `args`", r#"add "$ARGS" to a step's command"#))
        }
        _ => None,
    }
}

/// Refuses an override that would have no effect. `cases` has all the cases of a target, or none.
pub fn check(cases: &[Case], project: &Project) -> Vec<Problem> {
    let mut problems = Vec::new();
    for cases in cases.chunk_by(|a, b| a.target == b.target).filter(|cases| !cases.iter().any(Case::is_broken)) {
        let target = &project.targets[cases[0].target];
        let mut unused: Vec<_> = target.overrides.iter().collect();
        for (case, it) in cases.iter().flat_map(|case| meaning(case, project).into_iter().map(move |it| (case, it))) {
            let was_unused = unused.extract_if(.., |other| std::ptr::eq(*other, it)).count() > 0;
            if let Some((why, help)) = obstacle(it, case, project).filter(|_| was_unused) {
                let message = format!("`{}` {why}", case.identity.id);
                problems.push(Problem::error("bad-value", message, help).at(it.place.clone()));
            }
        }
        let label = project.label(target);
        problems.extend(unused.into_iter().map(|it| {
            let message = format!("no test of `{}` matches `{}`", target.name, it.pattern);
            let help = suggest(&it.pattern, cases.iter().map(|case| spellings(case, &label)[1]));
            Problem::error("no-match", message, help).at(it.place.clone())
        }));
    }
    problems
}

/// A team's test is left alone, since the team could name it to match any pattern.
pub fn apply(case: &mut Case, project: &Project, authors: Authors) {
    for it in meaning(case, project) {
        if case.is_file() && !authors.trust(&case.identity.package, project) {
            return;
        }
        let identity = Arc::make_mut(&mut case.identity);
        identity.title = it.title.clone().or(identity.title.take());
        identity.hint = it.hint.clone().or(identity.hint.take());
        identity.points = it.points.or(identity.points);
        for label in &it.labels {
            if !identity.labels.contains(label) {
                identity.labels.push(label.clone());
            }
        }
        case.timeout = it.timeout.or(case.timeout);
        match (&mut case.body, &it.arguments) {
            (Body::File(test), Some(arguments)) => test.arguments = arguments.clone(),
            (Body::Call(call), Some(arguments)) if matches!(call.judging, Judging::Status { .. }) => {
                call.words.truncate(call.words.len() - call.own_arguments);
                call.words.extend(arguments.iter().map(Word::new));
                call.own_arguments = arguments.len();
            }
            _ => {}
        }
    }
}
