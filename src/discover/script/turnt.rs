//! A turnt test: `ARGS:`, `RETURN:`, `CMD:`, `OUT:` and `TODO:`, anywhere in its text.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{LineProblem, Read, expectation};
use crate::model::{Commands, Convention, Exit, ExitRule, JudgedOutput, Script, Stated};
use crate::util::text::{lines, shortened};

pub static OPTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\b(ARGS|RETURN|CMD|OUT|TODO):[ \t]+([^\r\n]+)").unwrap());

pub fn read(
    path: &Path,
    source: &[u8],
    convention: &Convention,
    usual_arguments: &[String],
    is_draft: bool,
) -> Result<Read, LineProblem> {
    let found = lines(source).zip(1..).flat_map(|(text, line)| OPTION.captures_iter(text).map(move |it| (it, line)));
    let found: Vec<_> = found.collect();
    let all = |key: &'static str| {
        let values = found.iter().filter(move |(it, _)| &it[1] == key.as_bytes());
        values.map(|(it, line)| (*line, String::from_utf8_lossy(it[2].trim_ascii()).into_owned()))
    };
    let mut convention = convention.clone();
    if let Some((line, typed)) = all("RETURN").next() {
        let problem = || {
            let message = format!("`{}` is not an exit status", shortened(typed.as_bytes()));
            LineProblem::new(line, message, "give a number from 0 to 255")
        };
        let status: u8 = typed.parse().map_err(|_| problem())?;
        convention.exit = Some(vec![ExitRule { when: None, exit: Some(Exit::OneOf(vec![status.into()])) }]);
    }
    state_outputs(&mut convention, all("OUT").collect())?;
    let mut test = expectation::read(path, source, &[], &convention, is_draft)?;
    test.expectation.known_failure = all("TODO").next().filter(|(_, value)| value == "true").map(|_| String::new());
    let (arguments, command) = (all("ARGS").next(), all("CMD").next());
    let line = command.as_ref().map_or(1, |(line, _)| *line);
    match (command, arguments) {
        (Some((line, command)), _) if command.contains('\0') => {
            return Err(LineProblem::new(line, "its command holds a NUL byte", "remove that"));
        }
        (Some((_, command)), arguments) => {
            let usual = || shlex::try_join(usual_arguments.iter().map(String::as_str)).unwrap_or_default();
            let commands = Commands::Turnt { command, arguments: arguments.map_or_else(usual, |(_, typed)| typed) };
            test.script = Some(Box::new(Script { commands, inputs: Vec::new(), possible_answers: Vec::new() }));
        }
        (None, Some((line, typed))) => test.arguments = words(line, &typed)?,
        (None, None) => test.arguments = usual_arguments.into(),
    }
    Ok(Read::Test(line, Box::new(test)))
}

/// turnt hands `ARGS:` to a shell. Here it is only split into words, so what needs more of a shell is refused.
fn words(line: usize, typed: &str) -> Result<Vec<String>, LineProblem> {
    static INERT: LazyLock<regex::Regex> =
        LazyLock::new(|| regex::Regex::new(r#"\\.|'[^']*'|"(?:[^"\\$`]|\\.)*"|(?:^|\s)#.*"#).unwrap());
    let needs_shell = INERT.replace_all(typed, "").contains(['|', '&', ';', '<', '>', '$', '`', '\0']);
    shlex::split(typed).filter(|_| !needs_shell).ok_or_else(|| {
        let help = "close each quote; if it needs a shell, put the whole command in a `CMD:` line";
        LineProblem::new(line, "`ARGS:` cannot be split into plain words", help)
    })
}

/// `OUT:` lines take the place of all the outputs that the config names.
fn state_outputs(convention: &mut Convention, outputs: Vec<(usize, String)>) -> Result<(), LineProblem> {
    if !outputs.is_empty() {
        (convention.stdout, convention.stderr, convention.files) = (None, None, Vec::new());
        convention.judged_output = JudgedOutput::None;
        convention.exit.get_or_insert(vec![ExitRule { when: None, exit: Some(Exit::default()) }]);
    }
    for (line, typed) in outputs {
        let words: Vec<_> =
            typed.split_whitespace().filter(|word| !word.contains("..") && !word.starts_with('/')).collect();
        let [extension, place] = words[..] else {
            let help = "give an extension and then `-`, `2` or a file's name, as in `OUT: txt -`";
            return Err(LineProblem::new(line, format!("`{}` names no output", shortened(typed.as_bytes())), help));
        };
        let answer = format!("{{stem}}.{extension}");
        match place {
            "-" => (convention.stdout, convention.judged_output) = (Some(Stated::Sibling(answer)), JudgedOutput::All),
            "2" => convention.stderr = Some(Stated::Sibling(answer)),
            file => convention.files.push((file.replace("{filename}", "{name}").replace("{base}", "{stem}"), answer)),
        }
    }
    Ok(())
}

pub fn answers(source: &[u8]) -> Vec<Range<usize>> {
    let statuses = OPTION.captures_iter(source).filter(|found| &found[1] == b"RETURN");
    statuses.filter_map(|found| Some(found.get(2)?.range())).collect()
}
