//! Giving cases what their target's `override` table says of them.

use std::collections::HashSet;
use std::sync::Arc;

use super::directives::{Directive, Kind};
use super::{LineProblem, condition, test_file};
use crate::model::{
    Authors, Body, Case, Env, FileTest, Files, Judging, Marker, Method, Origin, OutputRule, Override, Payload, Project,
    Reason, Toolchain, Variable, Word,
};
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

/// A team's test is left alone, since the team could name it to match any pattern.
pub fn in_force<'a>(case: &Case, project: &'a Project, authors: Authors) -> Vec<&'a Override> {
    let mut found = meaning(case, project);
    if !found.is_empty() && case.is_file() && !authors.trust(&case.identity.package, project) {
        found.clear();
    }
    found
}

/// The variables that overrides add for a test file.
pub fn env(case: &Case, project: &Project, authors: Authors) -> Env {
    in_force(case, project, authors).into_iter().flat_map(|it| it.env.iter().cloned()).collect()
}

/// Whether a test file runs under the toolchain.
pub fn runs_under(case: &Case, toolchain: &str, project: &Project, authors: Authors) -> bool {
    match in_force(case, project, authors).into_iter().rev().find_map(|it| it.toolchains.as_ref()) {
        Some(names) => names.iter().any(|name| name == toolchain),
        None => project.targets[case.target].files().is_none_or(|files| files.runs_under(toolchain)),
    }
}

/// Whether a condition holds, as it would after this directive. None if it is a remark.
fn holds(kind: Kind, text: &str, files: Option<&Files>) -> Result<Option<bool>, LineProblem> {
    let text = if kind == Kind::KnownFailure { format!(":{text}") } else { text.into() };
    let features = files.and_then(|files| files.convention.features.as_deref());
    condition::holds(&Directive { kind, text: text.as_bytes(), line: 1 }, features)
}

/// What is wrong with the override, whichever tests it means.
fn mistake(it: &Override, files: Option<&Files>, project: &Project) -> Option<Problem> {
    let names = project.toolchains.iter().map(|toolchain| toolchain.name.as_str());
    if let Some(name) = it.toolchains.iter().flatten().find(|name| !names.clone().any(|known| known == *name)) {
        return Some(Problem::error("no-match", format!("there is no toolchain `{name}`"), suggest(name, names)));
    }
    [(Kind::Requires, &it.requires), (Kind::Unsupported, &it.unsupported)].into_iter().find_map(|(kind, text)| {
        let text = text.as_ref()?;
        let (message, help) = match holds(kind, text, files) {
            Ok(Some(_)) => return None,
            Ok(None) => (format!("`{text}` is not a condition"), "give the reason as `skip`".into()),
            Err(LineProblem { message, help, .. }) => {
                (message, help.split("; if no").next().unwrap_or_default().to_owned())
            }
        };
        Some(Problem::error("bad-value", message, help))
    })
}

/// Why the override could have no effect on the case, and what to do.
fn obstacle(it: &Override, case: &Case, project: &Project) -> Option<(&'static str, &'static str)> {
    let Some(files) = project.targets[case.target].files() else {
        let has_status = matches!(&case.body, Body::Call(call) if matches!(call.judging, Judging::Status { .. }));
        return match &case.body {
            _ if it.known_failure.is_some() => {
                Some(("is not a test file, so it cannot have `xfail`", "list it in the target's `known_failures`"))
            }
            _ if it.is_about_a_toolchain() => Some((
                "is not a test file, so it cannot have `stdin`, `stdout`, `toolchains`, `redact` or `patterns`",
                "remove the key",
            )),
            Body::Part(..) if it.timeout.is_some() || it.changes_process() || it.may_skip() => Some((
                "shares its process with other cases, so it cannot be skipped, or have its own `timeout`, `args`, `env` or `exit`",
                "set `timeout` or `env` on the target, or move the case to a target of its own",
            )),
            _ if case.vector().is_some() && (it.arguments.is_some() || it.exit.is_some()) => {
                Some(("is a vector, so it cannot have `args` or `exit` here", "put them in its manifest"))
            }
            Body::Call(_) if it.exit.is_some() && !has_status => {
                Some(("is not judged by its status, so it cannot have `exit`", "remove the key"))
            }
            _ => None,
        };
    };
    let any_toolchain = |has: fn(&Toolchain) -> bool| {
        project.toolchains.iter().any(|it| has(it) && runs_under(case, &it.name, project, Authors::Owner))
    };
    let method = &files.convention.comparison.method;
    let is_interactive = matches!(method, Method::Checker(checker) if checker.is_interactive);
    match () {
        _ if !files.convention.format.is_plain() && (it.arguments.is_some() || it.toolchains.is_some())
            || files.convention.format.is_script() && (it.is_about_a_toolchain() || it.exit.is_some()) =>
        {
            Some(("has commands of its own, which say how it is run and judged", "edit those commands"))
        }
        _ if it.arguments.is_some() && !any_toolchain(|it| it.uses(Variable::Arguments)) => {
            Some(("has no step that would get its `args`", r#"add "$ARGS" to a step's command"#))
        }
        _ if it.stdin.is_some()
            && !is_interactive
            && !any_toolchain(|it| it.steps.iter().any(|step| step.reads_input)) =>
        {
            Some(("has no step that would get its `stdin`", "set `stdin = true` on a step"))
        }
        _ if matches!(it.patterns, Some(Some(_))) && !matches!(method, Method::Exact) => {
            Some(("is not compared exactly, so it cannot have `patterns`", "move it to a target without `compare`"))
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
        let mut refused = HashSet::new();
        problems.extend(
            target.overrides.iter().filter_map(|it| Some(mistake(it, target.files(), project)?.at(it.place.clone()))),
        );
        for (case, it) in cases.iter().flat_map(|case| meaning(case, project).into_iter().map(move |it| (case, it))) {
            unused.retain(|other| !std::ptr::eq(*other, it));
            if let Some((why, help)) = obstacle(it, case, project).filter(|_| refused.insert(&it.pattern)) {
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

pub fn apply(case: &mut Case, project: &Project, authors: Authors) {
    let (all, files) = (in_force(case, project, authors), project.targets[case.target].files());
    // A test needs no file for its expected output if it is given one here. Any other fault keeps it invalid.
    if let (Body::Settled(outcome), Some(files)) = (&case.body, files)
        && outcome.marker == Marker::Invalid
        && all.iter().any(|it| it.stdout.is_some())
        && let Ok(source) = test_file::source(case.identity.path.as_ref())
        && let Some(draft) = test_file::draft(case, &source, files, true)
    {
        *case = draft;
    }
    for it in &all {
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
        match &mut case.body {
            Body::File(test) => {
                apply_to_file(it, test, files);
                if it.known_failure.is_some() {
                    identity.known_failure = test.expectation.known_failure.is_some();
                }
            }
            Body::Call(call) => {
                call.env.extend(it.env.iter().cloned());
                let Judging::Status { exit, .. } = &mut call.judging else { continue };
                it.exit.iter().for_each(|own| *exit = own.clone());
                if let Some(arguments) = &it.arguments {
                    call.words.truncate(call.words.len() - call.own_arguments);
                    call.words.extend(arguments.iter().map(Word::new));
                    call.own_arguments = arguments.len();
                }
            }
            _ => {}
        }
    }
    if let Some(why) = why_skipped(&all, files) {
        let outcome = Box::new(Reason::Skipped(why).into());
        case.body = if case.is_file() { Body::Settled(outcome) } else { Body::Invalid(outcome) };
    }
}

fn apply_to_file(it: &Override, test: &mut FileTest, files: Option<&Files>) {
    let inline = |text: &String| Payload::Inline(text.clone().into_bytes().into());
    it.arguments.iter().for_each(|arguments| test.arguments = arguments.clone());
    it.stdin.iter().for_each(|text| test.stdin = inline(text));
    let expectation = &mut test.expectation;
    if let Some(stdout) = &it.stdout {
        expectation.state(stdout.as_ref().map(inline).unwrap_or_default(), Origin::Override);
        test.expected_lines.clear();
        if stdout.is_none() {
            expectation.rule = OutputRule::Ignored;
            expectation.end.get_or_insert_default();
        }
    }
    if let Some(exit) = &it.exit {
        expectation.end.get_or_insert_default().exit = exit.clone();
        if let OutputRule::Awaited { with_status } = &mut expectation.rule {
            *with_status = false;
        }
    }
    if let Some(why) = &it.known_failure {
        // Words that make no condition are a reason.
        let applies = |why: &String| !matches!(holds(Kind::KnownFailure, why, files), Ok(Some(false)));
        expectation.known_failure = why.clone().filter(applies);
    }
    if it.patterns.is_some() || !it.redactions.is_empty() {
        let comparison = Arc::make_mut(&mut expectation.comparison);
        comparison.redactions.extend(it.redactions.iter().cloned());
        it.patterns.iter().for_each(|patterns| comparison.patterns = patterns.clone());
    }
}

fn why_skipped(all: &[&Override], files: Option<&Files>) -> Option<String> {
    let condition = |kind, text: fn(&Override) -> Option<&String>, skips_if| {
        let text = all.iter().rev().find_map(|it| text(it))?;
        (holds(kind, text, files).ok()? == Some(skips_if)).then_some(text)
    };
    let skip = all.iter().rev().find_map(|it| it.skip.clone()).flatten();
    (skip.map(|why| if why.is_empty() { "the config skips it".into() } else { why }))
        .or_else(|| Some(format!("it requires {}", condition(Kind::Requires, |it| it.requires.as_ref(), false)?)))
        .or_else(|| {
            Some(format!("it is unsupported on {}", condition(Kind::Unsupported, |it| it.unsupported.as_ref(), true)?))
        })
}
