//! From a lit test's commands to the steps of its job.
//!
//! A command that ends in a checker, as `prog %s | FileCheck %s` does, becomes two steps. So the usual test needs no
//! shell, a crash is told from a wrong output, and in the sandbox only the checker can read the answers.

use std::path::{Path, PathBuf};

use super::LineProblem;
use super::shell::{self, ShellWord, Stage, plain};
use crate::model::Fragment::{self, Quoted, Syntax};
use crate::model::{Hole, Invocation, Link, Role, Wants, base_name};

/// Tools that only read, and whose status is a verdict.
const CHECKERS: [&str; 6] = ["FileCheck", "filecheck", "count", "grep", "diff", "cmp"];
/// These change what later commands find.
const LASTING: [&str; 6] = ["cd", "pushd", "popd", "export", "umask", "ulimit"];
/// LLVM's `not`, for a shell. A crash or a missing program is not the failure that it asks for.
const NOT: &str = r#"not() { local c s; [ "$1" = --crash ] && c=1 && shift; command -v "$1" >/dev/null || { "${1-not a command}"; return; }; "$@"; s=$?; if [ $s -gt 128 ] && [ $s -lt 160 ]; then [ $c ] || return $s; else [ ! $c ] && [ $s != 0 ]; fi; }; "#;
const BANG: &str = r#"fails() { ! "$@"; }; "#;

/// What earlier commands have set up for the later ones.
#[derive(Default)]
struct State {
    /// Each is the chain of `cd`s that leads to a folder of `pushd`'s stack. The last is the current one.
    folders: Vec<Vec<ShellWord>>,
    settings: Vec<Stage>,
}

impl State {
    fn note(&mut self, stage: &Stage) {
        let mut current = self.folders.pop().unwrap_or_default();
        match (plain(&stage.words[0]), stage.words.get(1)) {
            (Some(name @ ("cd" | "pushd")), Some(folder)) => {
                self.folders.extend((name == "pushd").then(|| current.clone()));
                // The folder that it leaves may be removed, so the way back must not lead through it.
                match plain(folder) {
                    Some(path) if path.starts_with(['/', '\0']) => current = vec![folder.clone()],
                    Some("..")
                        if current.last().and_then(plain).is_some_and(|last| !last.contains(['/', '.', '\0'])) =>
                    {
                        _ = current.pop()
                    }
                    _ => current.push(folder.clone()),
                }
            }
            (Some("popd"), _) => current = self.folders.pop().unwrap_or_default(),
            _ => self.settings.push(stage.clone()),
        }
        self.folders.push(current);
    }

    fn prelude(&self) -> Vec<Fragment> {
        let moves = self.folders.last().into_iter().flatten();
        let moves =
            moves.map(|folder| Stage { words: vec![vec![Quoted("cd".into())], folder.clone()], ..Stage::default() });
        let stages = moves.chain(self.settings.iter().cloned());
        stages.flat_map(|stage| [spelt(&stage), vec![Syntax(" && ".into())]].concat()).collect()
    }
}

/// `commands` has each `RUN:` line's number and its text.
pub fn steps(commands: &[(usize, String)]) -> Result<Vec<(Invocation, Role)>, LineProblem> {
    const MOST_SETTINGS: usize = 200;
    let (mut steps, mut state) = (Vec::new(), State::default());
    for (line, text) in commands {
        let problem =
            |why| LineProblem::new(*line, why, r#"mend it; if the suite needs a real shell, set shell = "bash""#);
        for (link, mut stages) in shell::parse(text).map_err(problem)? {
            stages.iter_mut().for_each(hoist_negations);
            let checkers = stages.iter().rev().take_while(|stage| checker_name(stage).is_some()).count();
            let (front, back) = stages.split_at(stages.len() - checkers);
            let is_lasting = matches!(front, [only] if plain(&only.words[0]).is_some_and(|it| LASTING.contains(&it)));
            for (part, is_checker) in [(front, false), (back, true)].into_iter().filter(|(part, _)| !part.is_empty()) {
                let link = if is_checker && !front.is_empty() { Link::Pipe } else { link };
                let name = if is_checker { checker_name(&part[part.len() - 1]).unwrap_or_default() } else { "RUN" };
                let (invocation, wants) = invocation(part, &state);
                steps.push((invocation, Role { name: format!("{name} at line {line}"), link, wants, is_checker }));
            }
            if is_lasting && plain(&front[0].words[0]) == Some("popd") && state.folders.len() < 2 {
                return Err(LineProblem::new(*line, "this `popd` follows no `pushd`", "remove it"));
            }
            if is_lasting {
                state.note(&front[0]);
            }
            if state.settings.len() + state.folders.iter().map(Vec::len).sum::<usize>() > MOST_SETTINGS {
                let message = format!("it has over {MOST_SETTINGS} commands such as `cd` and `export`");
                return Err(LineProblem::new(*line, message, "split the test"));
            }
        }
    }
    if steps.is_empty() {
        return Err(LineProblem::new(commands[0].0, "its `RUN:` lines are empty", "give a command"));
    }
    Ok(steps)
}

/// All the commands as one script for a real shell.
pub fn in_shell(shell: &[String], commands: &[(usize, String)]) -> (Invocation, Role) {
    let failure = |line| format!("s=$?; echo \"the RUN: at line {line} failed\" >&2; exit $s");
    let lines = commands.iter().map(|(line, text)| format!("{{ :; {text}\n}} || {{ {}; }}\n", failure(line)));
    let script = format!("set -o pipefail; {NOT}\n{}", lines.collect::<String>());
    let role = Role { name: "RUN".into(), link: Link::NewLine, wants: Wants::Success, is_checker: false };
    (Invocation::Shell([shell, &["-c".into()]].concat(), vec![Syntax(script)]), role)
}

/// How many words come before the program, such as `not --crash env A=1`.
fn prefix_length(words: &[ShellWord]) -> usize {
    let (mut length, mut in_env) = (0, false);
    while let Some(word) = words.get(length).and_then(plain).filter(|_| length + 1 < words.len()) {
        match word {
            "not" | "!" | "--crash" => in_env = false,
            "env" => in_env = true,
            "-u" if in_env => length += 1,
            _ if in_env && (word.contains('=') || word.starts_with('-')) => {}
            _ => break,
        }
        length += 1;
    }
    length.min(words.len() - 1)
}

fn is_negation(word: &ShellWord) -> bool {
    matches!(plain(word), Some("not" | "!" | "--crash"))
}

/// `env A=1 not x` becomes `not env A=1 x`, since `not` may be no program that `env` could find.
fn hoist_negations(stage: &mut Stage) {
    let length = prefix_length(&stage.words);
    stage.words[..length].sort_by_key(|word| !is_negation(word));
}

/// A program that a hole names is never a checker, since it may be a student's own `grep`.
fn checker_name(stage: &Stage) -> Option<&str> {
    let program = plain(&stage.words[prefix_length(&stage.words)])?;
    let is_installed = !program.contains('\0') && (program.starts_with('/') || !program.contains('/'));
    // As in `FileCheck-18`.
    let name = base_name(program).trim_end_matches(|it: char| it.is_ascii_digit() || it == '-');
    let writes = stage
        .redirections
        .iter()
        .any(|(operator, to)| operator.contains('>') && !operator.ends_with('&') && plain(to) != Some("/dev/null"));
    Some(name).filter(|name| is_installed && !writes && CHECKERS.contains(name))
}

fn invocation(stages: &[Stage], state: &State) -> (Invocation, Wants) {
    let prelude = state.prelude();
    if let Some(direct) = direct(stages).filter(|_| prelude.is_empty()) {
        return direct;
    }
    let starts_with = |wanted| {
        stages
            .iter()
            .flat_map(|it| it.words.iter().take_while(|it| is_negation(it)))
            .any(|it| plain(it) == Some(wanted))
    };
    let mut script = Vec::new();
    script.extend(
        [("not", NOT), ("!", BANG)].into_iter().filter(|(word, _)| starts_with(word)).map(|it| Syntax(it.1.into())),
    );
    script.extend(prelude);
    script.extend(stages.iter().map(spelt).collect::<Vec<_>>().join(&Syntax(" | ".into())));
    // lit's `popd` has been followed already, and this shell has no stack of folders.
    if matches!(stages, [only] if plain(&only.words[0]) == Some("popd")) {
        script = vec![Syntax(":".into())];
    }
    (Invocation::Shell(["bash", "-o", "pipefail", "-c"].map(String::from).into(), script), Wants::Success)
}

/// The one process that the stages are, if they need no shell.
fn direct(stages: &[Stage]) -> Option<(Invocation, Wants)> {
    let [stage] = stages else { return None };
    let words: Vec<_> = stage.words.iter().map(plain).collect::<Option<_>>()?;
    let (wants, words) = match &words[..] {
        ["not", "--crash", rest @ ..] => (Wants::Crash, rest),
        ["not", rest @ ..] => (Wants::Failure, rest),
        all => (Wants::Success, all),
    };
    let is_builtin = |word: &&str| LASTING.contains(word) || ["not", "!", ":", "@echo", "echo"].contains(word);
    words.first().filter(|word| !is_builtin(word))?;
    let (mut reads_test, mut merges_stderr) = (false, false);
    for (operator, target) in &stage.redirections {
        match (operator.as_str(), plain(target)?) {
            ("2>&", "1") => merges_stderr = true,
            ("<", file) if file == Hole::Test.mark() && checker_name(stage).is_none() => reads_test = true,
            _ => return None,
        }
    }
    Some((
        Invocation::Direct { words: words.iter().map(|it| (*it).into()).collect(), reads_test, merges_stderr },
        wants,
    ))
}

fn spelt(stage: &Stage) -> Vec<Fragment> {
    let negations = stage.words.iter().take_while(|word| is_negation(word)).count();
    let words = stage.words.iter().enumerate().map(|(at, word)| match plain(word) {
        Some("!") if at < negations => vec![Quoted("fails".into())],
        Some("@echo") if at == 0 => vec![Quoted("echo".into())],
        _ => word.clone(),
    });
    let redirections = stage.redirections.iter().map(|(operator, to)| [&[Syntax(operator.clone())], &to[..]].concat());
    words.chain(redirections).collect::<Vec<_>>().join(&Syntax(" ".into()))
}

/// The files near the test that steps other than checkers name.
pub fn inputs(steps: &[(Invocation, Role)], test: &Path) -> Vec<PathBuf> {
    let mut texts = Vec::new();
    for (invocation, _) in steps.iter().filter(|(_, role)| !role.is_checker) {
        match invocation {
            Invocation::Direct { words, .. } => texts.extend(words),
            Invocation::Shell(_, script) => texts.extend(script.iter().map(|(Quoted(text) | Syntax(text))| text)),
        }
    }
    let folder = test.parent().unwrap_or(test).to_string_lossy();
    let named = |word: &str| match (word.split_once(Hole::TestFolder.mark()), word.split_once(Hole::Test.mark())) {
        (Some((_, rest)), _) => Some(format!("{folder}{rest}")),
        (_, Some((_, rest))) => Some(format!("{}{rest}", test.display())),
        _ => (word.contains(['.', '/']) && !word.starts_with(['/', '\0', '-'])).then(|| format!("{folder}/{word}")),
    };
    let words = texts.iter().flat_map(|text| text.split(|it: char| " \n\"',;|()<>".contains(it)));
    words.filter_map(named).map(PathBuf::from).collect()
}
