//! What a manifest says of a subject's output.

use std::path::Path;

use memchr::memmem;
use serde_json::Value;

use super::find::lack;
use super::{Hooks, Output, SUBJECT};
use crate::model::{Ending, Exit, Reason, Vector};
use crate::util::text::shortened;

/// Past this many, failed assertions are only counted.
const MOST_NAMED: usize = 5;

/// Before the subject runs. An output that was left among the inputs would pass `files_made` whatever the subject did.
pub fn check_unmade(vector: &Vector, folder: &Path) -> Result<(), Reason> {
    let wanted = vector.assertions.get("files_made").and_then(Value::as_array).into_iter().flatten();
    let Some(name) = wanted.filter_map(Value::as_str).find(|name| folder.join(name).symlink_metadata().is_ok()) else {
        return Ok(());
    };
    let problem =
        format!("`files_made` names `{}`, which is there before the subject runs", shortened(name.as_bytes()));
    Err(lack(problem, "remove it from the vector's inputs, or from `files_made`"))
}

pub fn check(vector: &Vector, output: &Output, folder: &Path, hooks: &mut dyn Hooks) -> Result<(), Reason> {
    if !vector.exit.admits(output.ending) {
        let is_plain = vector.exit == Exit::default() && matches!(output.ending, Ending::Signal(_));
        let detail = if is_plain { String::new() } else { format!(", but `exit_code` asks for {}", vector.exit) };
        return Err(Reason::WrongExit { step: SUBJECT.into(), ending: output.ending, detail });
    }
    let mut failed = Vec::new();
    for (name, expected) in &vector.assertions {
        if name == "json" {
            match serde_json::from_slice(&output.stdout) {
                Ok(actual) => compare(expected, Some(&actual), "", &mut failed),
                Err(error) => failed.push(format!("stdout is not JSON: {error}")),
            }
            continue;
        }
        let texts = expected.as_array().into_iter().flatten().filter_map(Value::as_str);
        failed.extend(texts.filter_map(|text| about_text(name, text, output, folder)));
    }
    for (name, expected) in &vector.own_assertions {
        failed.extend(
            hooks.assert(name, output, expected)?.map(|what| format!("`{name}`: {}", shortened(what.as_bytes()))),
        );
    }
    if failed.len() > MOST_NAMED + 1 {
        let more = failed.split_off(MOST_NAMED).len();
        failed.push(format!("and {more} more"));
    }
    if failed.is_empty() { Ok(()) } else { Err(Reason::Assertion(failed.join("; "))) }
}

/// What is wrong, if anything.
fn about_text(assertion: &str, text: &str, output: &Output, folder: &Path) -> Option<String> {
    let (subject, verb) = assertion.split_once('_')?;
    let is_there = match subject {
        "stdout" => memmem::find(&output.stdout, text.as_bytes()).is_some(),
        "stderr" => memmem::find(&output.stderr, text.as_bytes()).is_some(),
        _ => folder.join(text).symlink_metadata().is_ok(),
    };
    let text = shortened(text.as_bytes());
    match (verb, is_there) {
        ("contains", false) => Some(format!("{subject} lacks `{text}`")),
        ("lacks", true) => Some(format!("{subject} holds `{text}`, which it must not")),
        ("made", false) => Some(format!("`{text}` was not made")),
        ("absent", true) => Some(format!("`{text}` is there, which it must not be")),
        _ => None,
    }
}

/// A table names only the members that matter, each by its key or by a JSON Pointer. A list must match whole.
fn compare(expected: &Value, actual: Option<&Value>, place: &str, failed: &mut Vec<String>) {
    let shown = |value: &Value| shortened(value.to_string().as_bytes());
    let is_pointer = |key: &String| key.starts_with('/');
    match (expected, actual) {
        (_, None) => failed.push(format!("the JSON has nothing at `{place}`")),
        (Value::Object(members), Some(actual))
            if actual.is_object() || (!members.is_empty() && members.keys().all(is_pointer)) =>
        {
            for (key, expected) in members {
                match is_pointer(key) {
                    true => compare(expected, actual.pointer(key), &format!("{place}{key}"), failed),
                    false => compare(expected, actual.get(key), &format!("{place}/{key}"), failed),
                }
            }
        }
        (Value::Array(wanted), Some(Value::Array(got))) if wanted.len() == got.len() => {
            for (index, (expected, actual)) in wanted.iter().zip(got).enumerate() {
                compare(expected, Some(actual), &format!("{place}/{index}"), failed);
            }
        }
        (Value::Number(a), Some(Value::Number(b))) if (a.is_f64() || b.is_f64()) && a.as_f64() == b.as_f64() => {}
        (_, Some(actual)) if expected == actual => {}
        (_, Some(actual)) => {
            let place = if place.is_empty() { String::new() } else { format!(" at `{place}`") };
            failed.push(format!("the JSON{place} is {}, not {}", shown(actual), shown(expected)));
        }
    }
}
