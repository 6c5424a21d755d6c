//! From a lit test's commands to the steps of its job.
//!
//! Each program of a pipeline is a step, which reads what the one before it printed. So few commands need a shell, no
//! program meets a closed pipe, a crash is told from a wrong output, and in the sandbox only a checker reads the answers.

use std::path::{Path, PathBuf};

use super::shell::{self, ShellWord, Stage, plain};
use super::{Growth, LineProblem};
use crate::model::Fragment::{self, Quoted, Syntax};
use crate::model::{Hole, Invocation, Link, Role, Wants, base_name};

/// Tools that only read, and whose status is a verdict.
const CHECKERS: [&str; 6] = ["FileCheck", "filecheck", "count", "grep", "diff", "cmp"];
/// These change what later commands find.
const LASTING: [&str; 6] = ["cd", "pushd", "popd", "export", "umask", "ulimit"];
/// LLVM's `not`, for a real shell. A crash or a missing program is not the failure that it asks for.
const NOT: &str = r#"not() { local c s; [ "$1" = --crash ] && c=1 && shift; command -v "$1" >/dev/null || { "${1-not a command}"; return; }; "$@"; s=$?; if [ $s -gt 128 ] && [ $s -lt 160 ]; then [ $c ] || return $s; else [ ! $c ] && [ $s != 0 ]; fi; }"#;

/// What earlier commands have set up for the later ones.
#[derive(Default)]
struct State {
    /// Where `cd` has led, from where the test started.
    folder: Option<PathBuf>,
    /// What `popd` goes back to.
    earlier: Vec<Option<PathBuf>>,
    settings: Vec<Stage>,
}

impl State {
    fn note(&mut self, stage: &Stage) -> Result<(), &'static str> {
        const MOST_SETTINGS: usize = 200;
        match (plain(&stage.words[0]), stage.words.get(1).and_then(plain)) {
            (Some(name @ ("cd" | "pushd")), Some(to)) => {
                self.earlier.extend((name == "pushd").then(|| self.folder.clone()));
                let from = self.folder.take().filter(|_| !to.starts_with('\0')).unwrap_or_default();
                self.folder = Some(without_detours(&from.join(to)));
            }
            (Some("cd" | "pushd"), None) => return Err("this needs one folder, without wildcards"),
            (Some("popd"), _) => self.folder = self.earlier.pop().ok_or("this `popd` follows no `pushd`")?,
            _ if self.settings.len() == MOST_SETTINGS => return Err("it has over 200 commands such as `export`"),
            _ => self.settings.push(stage.clone()),
        }
        Ok(())
    }

    fn prelude(&self) -> Vec<Fragment> {
        // The test may have removed its folder. The scratch folder is then the harmless place to be.
        let moves = self.folder.iter().map(|folder| {
            let [folder, scratch] = [&*folder.to_string_lossy(), Hole::Scratch.mark()].map(|it| Quoted(it.into()));
            vec![Syntax("cd ".into()), folder, Syntax(" 2>/dev/null || cd ".into()), scratch]
        });
        moves
            .chain(self.settings.iter().map(spelt))
            .flat_map(|it| [it, vec![Syntax(" || exit; ".into())]].concat())
            .collect()
    }
}

/// A folder that the test has left may be removed, so the way must not lead through it.
fn without_detours(path: &Path) -> PathBuf {
    let mut parts: Vec<&std::ffi::OsStr> = Vec::new();
    for part in path {
        let is_plain = |last: &&std::ffi::OsStr| {
            !last.as_encoded_bytes().starts_with(b"\0") && !["/", ".", ".."].iter().any(|it| last == it)
        };
        if part == ".." && parts.last().is_some_and(is_plain) { _ = parts.pop() } else { parts.push(part) }
    }
    if parts.is_empty() { ".".into() } else { parts.iter().collect() }
}

/// `commands` has each `RUN:` line's number and its text.
pub fn steps(commands: &[(usize, String)]) -> Result<Vec<(Invocation, Role)>, LineProblem> {
    let (mut steps, mut state, mut growth) = (Vec::new(), State::default(), Growth::default());
    for (line, text) in commands {
        let problem = |why: &str| {
            LineProblem::new(*line, why, r#"fix the command; if the suite needs a real shell, set shell = "bash""#)
        };
        for (first_link, stages) in shell::parse(text).map_err(|why| problem(&why))? {
            let stages: Vec<_> = stages
                .into_iter()
                .map(without_negations)
                .collect::<Option<_>>()
                .ok_or_else(|| problem("`not` needs a command"))?;
            let programs = stages.len() - stages.iter().rev().take_while(|(it, _)| checker_name(it).is_some()).count();
            for (at, (stage, wants)) in stages.iter().enumerate() {
                let is_setting = plain(&stage.words[0]).is_some_and(|it| LASTING.contains(&it));
                let (link, is_checker) = (if at == 0 { first_link } else { Link::Pipe }, at >= programs);
                let program = base_name(plain(&stage.words[program_at(&stage.words)]).unwrap_or("RUN"));
                let name = format!("{} at line {line}", if program.contains('\0') { "RUN" } else { program });
                let invocation = invocation(stage, &state, is_checker);
                if let Invocation::Shell(_, script) = &invocation {
                    growth.add(script.iter().map(|(Quoted(text) | Syntax(text))| text.len() + 2).sum(), *line)?;
                }
                steps.push((invocation, Role { name, link, wants: *wants, is_checker, is_setting }));
                if is_setting && link != Link::Or {
                    state.note(stage).map_err(problem)?;
                }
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
    let role =
        Role { name: "RUN".into(), link: Link::NewLine, wants: Wants::SUCCESS, is_checker: false, is_setting: false };
    (Invocation::Shell([shell, &["-c".into()]].concat(), vec![Syntax(script)]), role)
}

/// The program's place among the words, after any such as `not --crash env A=1`.
fn program_at(words: &[ShellWord]) -> usize {
    let (mut at, mut in_env) = (0, false);
    while let Some(word) = words.get(at).and_then(plain) {
        match word {
            "not" | "!" | "--crash" => in_env = false,
            "env" => in_env = true,
            "-u" if in_env => at += 1,
            _ if in_env && (word.contains('=') || word.starts_with('-')) => {}
            _ => break,
        }
        at += 1;
    }
    at.min(words.len() - 1)
}

/// The stage without `not` and `!`, and the ends that those ask of its program. None if it has no program.
fn without_negations(mut stage: Stage) -> Option<(Stage, Wants)> {
    let is_negation = |word: &ShellWord| matches!(plain(word), Some("not" | "!" | "--crash"));
    let at = program_at(&stage.words);
    (!is_negation(&stage.words[at])).then_some(())?;
    let negations: Vec<_> = stage.words.extract_if(..at, |word| is_negation(word)).collect();
    let (mut wants, mut words) = (Wants::SUCCESS, negations.iter().filter_map(plain).peekable());
    while let Some(word) = words.next() {
        let Wants { zero, non_zero, crash } = wants;
        wants = match (word, words.next_if_eq(&"--crash")) {
            (_, Some(_)) => Wants { zero: non_zero, non_zero, crash: zero },
            ("!", _) => Wants { zero: non_zero, non_zero: zero, crash: zero },
            _ => Wants { zero: non_zero, non_zero: zero, crash },
        };
    }
    Some((stage, wants))
}

/// A program that a hole names is never a checker, since it may be a student's own `grep`.
fn checker_name(stage: &Stage) -> Option<&str> {
    let program = plain(&stage.words[program_at(&stage.words)])?;
    let is_installed = !program.contains('\0') && (program.starts_with('/') || !program.contains('/'));
    // As in `FileCheck-18`.
    let name = base_name(program).trim_end_matches(|it: char| it.is_ascii_digit() || it == '-');
    // What it wrote could tell a later step the answers.
    let writes = stage
        .redirections
        .iter()
        .any(|(operator, to)| operator.contains('>') && !operator.ends_with('&') && plain(to) != Some("/dev/null"));
    Some(name).filter(|name| is_installed && !writes && CHECKERS.contains(name))
}

fn invocation(stage: &Stage, state: &State, is_checker: bool) -> Invocation {
    let (mut stage, mut script) = (stage.clone(), state.prelude());
    let builtin = match plain(&stage.words[0]) {
        Some("pushd") => Some("cd"),
        Some("popd" | ":") => Some(":"),
        name => LASTING.into_iter().find(|it| name == Some(it)),
    };
    if let Some(name) = builtin.or((plain(&stage.words[0]) == Some("@echo")).then_some("echo")) {
        stage.words[0] = vec![Quoted(name.into())];
    }
    if let Some(direct) = direct(&stage, is_checker).filter(|_| script.is_empty() && builtin.is_none()) {
        return direct;
    }
    // With the shell gone, a crash cannot be taken for an exit status.
    script.extend(builtin.is_none().then(|| Syntax("exec ".into())).into_iter().chain(spelt(&stage)));
    Invocation::Shell(vec!["/bin/sh".into(), "-c".into()], script)
}

/// None if it needs a shell.
fn direct(stage: &Stage, is_checker: bool) -> Option<Invocation> {
    let words = stage.words.iter().map(|word| plain(word).map(String::from)).collect::<Option<_>>()?;
    let (mut reads_test, mut merges_stderr) = (false, false);
    for (operator, target) in &stage.redirections {
        match (operator.as_str(), plain(target)?) {
            ("2>&", "1") => merges_stderr = true,
            ("<", file) if file == Hole::Test.mark() && !is_checker => reads_test = true,
            _ => return None,
        }
    }
    Some(Invocation::Direct { words, reads_test, merges_stderr })
}

fn spelt(stage: &Stage) -> Vec<Fragment> {
    let redirections = stage.redirections.iter().map(|(operator, to)| match operator.as_str() {
        "&>" => [&[Syntax(">".into())], &to[..], &[Syntax(" 2>&1".into())]].concat(),
        _ => [&[Syntax(operator.clone())], &to[..]].concat(),
    });
    stage.words.iter().cloned().chain(redirections).collect::<Vec<_>>().join(&Syntax(" ".into()))
}

/// The files near the test that steps other than checkers name.
pub fn inputs(steps: &[(Invocation, Role)], test: &Path) -> Vec<PathBuf> {
    let mut texts = Vec::new();
    for (invocation, _) in steps.iter().filter(|(_, role)| !role.is_checker) {
        match invocation {
            Invocation::Direct { words, .. } => texts.extend(words.iter().map(String::as_str)),
            Invocation::Shell(_, script) => {
                texts.extend(script.iter().enumerate().map(|(at, Quoted(text) | Syntax(text))| {
                    let has_wildcard = matches!(script.get(at + 1), Some(Syntax(next)) if next == "*" || next == "?");
                    if has_wildcard { folder_part(text) } else { text.as_str() }
                }))
            }
        }
    }
    named(&texts, test)
}

/// The paths near the test that these parts of its commands hold.
pub fn named(texts: &[&str], test: &Path) -> Vec<PathBuf> {
    let folder = test.parent().unwrap_or(test).to_string_lossy();
    let named = |word: &str| match (word.split_once(Hole::TestFolder.mark()), word.split_once(Hole::Test.mark())) {
        (Some((_, rest)), _) => Some(format!("{folder}{rest}")),
        (_, Some((_, rest))) => Some(format!("{}{rest}", test.display())),
        _ => (word.contains(['.', '/']) && !word.starts_with(['/', '\0', '-'])).then(|| format!("{folder}/{word}")),
    };
    let words = texts.iter().flat_map(|text| text.split(|it: char| " \n\"',;|()<>".contains(it)));
    words.map(before_wildcard).filter_map(named).map(PathBuf::from).collect()
}

fn before_wildcard(word: &str) -> &str {
    word.split_once(['*', '?']).map_or(word, |(start, _)| folder_part(start))
}

/// A wildcard needs its whole folder.
fn folder_part(text: &str) -> &str {
    &text[..text.rfind('/').map_or(0, |slash| slash + 1)]
}
