//! A lit test: `RUN:` lines, and the conditions under which they run or fail.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::substitute::{Substitutions, with_line_numbers};
use super::{Growth, LineProblem, Read, judged_by, pipelines};
use crate::discover::condition;
use crate::model::{Commands, Retries};
use crate::util::problem::Problem;
use crate::util::text::{lines, shortened};

/// As in lit, the first of these on a line counts, wherever it stands.
pub static KEYWORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)(RUN:|XFAIL:|REQUIRES:|UNSUPPORTED:|ALLOW_RETRIES:|END\.|DEFINE:|REDEFINE:)(.*)").unwrap()
});

/// A keyword, and its text with any continuations.
struct Entry {
    keyword: String,
    line: usize,
    text: String,
}

fn entries(source: &[u8]) -> Result<Vec<Entry>, LineProblem> {
    let (mut entries, mut unfinished) = (Vec::<Entry>::new(), Vec::<usize>::new());
    for (found, line) in lines(source).zip(1..).filter_map(|(text, line)| Some((KEYWORD.captures(text)?, line))) {
        let keyword = String::from_utf8_lossy(&found[1]).into_owned();
        match found[2].trim_ascii() {
            [] if keyword == "END." => break,
            _ if keyword == "END." => continue,
            _ => {}
        }
        let text = std::str::from_utf8(found[2].trim_ascii_end()).ok().filter(|text| !text.contains('\0'));
        let text =
            text.ok_or_else(|| LineProblem::new(line, "this line holds NUL, or is not UTF-8", "save it as UTF-8"))?;
        let text = with_line_numbers(text, line);
        let is_command = |keyword: &str| ["RUN:", "DEFINE:", "REDEFINE:"].contains(&keyword);
        let interrupts = |open: &Entry| open.keyword != keyword && is_command(&open.keyword) && is_command(&keyword);
        if unfinished.iter().any(|at| interrupts(&entries[*at])) {
            break;
        }
        let continued = unfinished.extract_if(.., |at| entries[*at].keyword == keyword).next();
        let at = match continued {
            Some(at) if keyword == "RUN:" => {
                entries[at].text.push_str(&text);
                at
            }
            Some(at) => {
                let earlier = &mut entries[at].text;
                earlier.truncate(earlier.trim_end().len());
                earlier.extend([" ", text.trim_start()]);
                at
            }
            None => {
                entries.push(Entry { keyword, line, text });
                entries.len() - 1
            }
        };
        if entries[at].text.ends_with('\\') {
            entries[at].text.pop();
            unfinished.push(at);
        }
    }
    match unfinished.first().map(|at| &entries[*at]) {
        Some(Entry { keyword, line, .. }) => Err(LineProblem::new(
            *line,
            format!("this `{keyword}` ends in a backslash, but no `{keyword}` follows"),
            "add the rest, or remove the backslash",
        )),
        None => Ok(entries),
    }
}

pub fn read(
    path: &Path,
    source: &[u8],
    substitutions: &[(String, String)],
    shell: Option<&[String]>,
    features: &[String],
) -> Result<Read, LineProblem> {
    let entries = entries(source)?;
    let Some(first) = entries.iter().find(|entry| entry.keyword == "RUN:") else {
        return Err(LineProblem::new(
            1,
            "it has no `RUN:` line",
            "add one, or leave it out with `include` or `exclude`",
        ));
    };
    let (mut skipped, mut known_failure) = (None, None);
    for Entry { keyword, line, text } in
        entries.iter().filter(|entry| ["XFAIL:", "REQUIRES:", "UNSUPPORTED:"].contains(&entry.keyword.as_str()))
    {
        for expression in text.split(',').map(str::trim).filter(|expression| !expression.is_empty()) {
            let shown = shortened(expression.as_bytes());
            let help = "write only names, with `!`, `&&`, `||`, commas and brackets";
            let holds = condition::of_lit(expression, features)
                .filter(|_| expression != "*" || keyword == "XFAIL:")
                .ok_or_else(|| LineProblem::new(*line, format!("`{shown}` is not a condition"), help))?;
            match (keyword.as_str(), holds) {
                ("REQUIRES:", false) => _ = skipped.get_or_insert((*line, format!("it requires {shown}"))),
                ("UNSUPPORTED:", true) => _ = skipped.get_or_insert((*line, format!("it is unsupported on {shown}"))),
                ("XFAIL:", true) => _ = known_failure.get_or_insert(if shown == "*" { String::new() } else { shown }),
                _ => {}
            }
        }
    }
    if let Some((line, why)) = skipped {
        return Ok(Read::Skipped(line, why));
    }
    let (mut substitutions, mut commands) = (Substitutions::new(substitutions, path, features), Vec::new());
    let mut growth = Growth::default();
    for Entry { keyword, line, text } in &entries {
        let mistake = |(message, help)| LineProblem::new(*line, message, help);
        match keyword.as_str() {
            "RUN:" => {
                let command = substitutions.apply(text).map_err(mistake)?;
                growth.add(command.len(), *line)?;
                commands.push((*line, command));
            }
            "DEFINE:" | "REDEFINE:" => substitutions.define(text, keyword == "DEFINE:").map_err(mistake)?,
            _ => {}
        }
    }
    let steps = match shell {
        Some(shell) => vec![pipelines::in_shell(shell, &commands)],
        None => pipelines::steps(&commands)?,
    };
    let inputs = pipelines::inputs(&steps, path);
    let text = commands.iter().map(|(_, text)| text.as_str()).collect::<Vec<_>>().join("\n");
    let mut test = judged_by(Commands::Lit(steps), path, inputs, &text, |parts| pipelines::named(parts, path))?;
    test.expectation.known_failure = known_failure;
    for Entry { line, text, .. } in entries.iter().filter(|entry| entry.keyword == "ALLOW_RETRIES:") {
        let retries = Retries::new(text.trim().parse().unwrap_or(-1.0));
        let problem = |problem: Problem| LineProblem::new(*line, "this is not a valid number of retries", problem.help);
        test.retries = Some(retries.map_err(problem)?);
    }
    Ok(Read::Test(first.line, test))
}

/// What follows `RUN:`, a definition, and each of FileCheck's directives, under any prefix that the test may use.
pub fn answers(source: &[u8], substitutions: &[(String, String)]) -> Vec<Range<usize>> {
    static PREFIXES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?-u)-check-prefix(?:es)?[=\s]*['"]?([^\s|]+)|(?:DEFINE:.*=)(.*)"#).unwrap());
    static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)([\w-]+?)(?:-(?:NEXT|SAME|EMPTY|NOT|DAG|LABEL|COUNT-\d+))?(?:\{[A-Z, ]+\})?:").unwrap()
    });
    let commands =
        entries(source).unwrap_or_default().into_iter().map(|entry| format!("{}{}", entry.keyword, entry.text));
    let commands: Vec<_> = commands.chain(substitutions.iter().map(|(_, value)| value.clone())).collect();
    let lists = commands.iter().flat_map(|text| PREFIXES.captures_iter(text.as_bytes()));
    let lists = lists.filter_map(|found| Some(found.get(1).or(found.get(2))?.as_bytes()));
    let names = lists.flat_map(|list| list.split(|byte| !byte.is_ascii_alphanumeric() && !b"-_".contains(byte)));
    let usual = ["CHECK", "RUN", "DEFINE", "REDEFINE"].map(str::as_bytes);
    let prefixes: std::collections::HashSet<_> = names.chain(usual).collect();
    let cut = |line: &[u8]| {
        let found = DIRECTIVE.captures_iter(line).find(|found| prefixes.contains(&found[1]))?;
        let (start, text) = (found.get_match().end(), line.trim_ascii_end());
        // The end of a block comment is the program's.
        let end = ["*/", "*)", "-->"].iter().find_map(|end| text.strip_suffix(end.as_bytes())).unwrap_or(text).len();
        let offset = line.as_ptr().addr() - source.as_ptr().addr();
        Some(offset + start..offset + end.max(start))
    };
    lines(source).filter_map(cut).collect()
}
