//! `$NAME` and `${NAME}` in a config's text.

use std::path::Path;

use super::reader::{Field, Leniency};
use crate::model::Variable::*;
use crate::model::{Folder, LANG, LIBRARY_PATH, PRELOAD, Piece, Template, Variable, outranks_lang};
use crate::util::problem::Problem;

pub const TEST_VARIABLES: [Variable; 3] = [Test, TestFolder, TestStem];
pub const STEP_VARIABLES: [Variable; 8] =
    [Exe, Input, Output, RuntimeFolder, RuntimeName, Preload, LibraryPath, Arguments];
const FOLDERS: [(&str, Folder); 3] = [("TMPDIR", Folder::Temporary), ("PWD", Folder::Working), ("HOME", Folder::Home)];

fn spelling(variable: Variable) -> &'static str {
    match variable {
        Exe => "EXE",
        Input => "INPUT",
        Output => "OUTPUT",
        RuntimeFolder => "RT_PATH",
        RuntimeName => "RT_LIB",
        Preload => PRELOAD,
        LibraryPath => LIBRARY_PATH,
        Name => "NAME",
        Stdin => "STDIN",
        Expected => "EXPECTED",
        Feedback => "FEEDBACK",
        Config => "CONFIG",
        Results => "RESULTS",
        Test => "TEST",
        TestFolder => "TEST_DIR",
        TestStem => "TEST_STEM",
        Arguments => "ARGS",
        Sources => "SOURCES",
    }
}

pub struct Expansion {
    pub template: Template,
    /// Environment variables that are not set, and so stand as typed.
    pub unset: Vec<String>,
}

/// Where a word stands. This decides whose folder `$TMPDIR`, `$PWD` or `$HOME` is.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// A path that is needed before any job has folders.
    Path,
    /// A program that an earlier step may have made.
    LaterProgram,
    Argument,
}

struct Scope<'a> {
    ours: &'a [Variable],
    keeps_double_dollars: bool,
    /// The target's variables, which outrank the caller's and a runtime's.
    env: &'a [(String, String)],
    callers: &'a dyn Fn(&str) -> Option<String>,
    /// Whether a path that starts with this folder is the job's own, given what it would be as the caller's.
    is_the_jobs: &'a dyn Fn(Folder, &str) -> bool,
}

const LITERAL: Scope =
    Scope { ours: &[], keeps_double_dollars: false, env: &[], callers: &|_| None, is_the_jobs: &|_, _| false };

fn callers(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

fn inherited_by_steps(name: &str) -> Option<String> {
    if name == "LANG" { Some(LANG.into()) } else { callers(name).filter(|_| !outranks_lang(name)) }
}

/// Fills in the caller's variables, and leaves `ours` for each job to fill in.
pub fn parse(text: &str, ours: &[Variable]) -> Expansion {
    expand(text, &Scope { ours, callers: &callers, ..LITERAL })
}

/// A word of a command. A path that `is_output` is filled in now, so that the toolchain can see which output it names.
pub fn parse_word(
    field: Field,
    text: &str,
    ours: &[Variable],
    role: Role,
    is_output: &dyn Fn(&str) -> bool,
) -> Expansion {
    let Leniency { keeps_double_dollars, finds_files_in_pwd, .. } = field.reader.leniency;
    let is_the_jobs = |folder, path: &str| {
        let may_be_callers = match (folder, role) {
            (_, Role::Path) | (Folder::Home, Role::LaterProgram) => return false,
            (Folder::Temporary, _) => false,
            (Folder::Working, Role::Argument) => finds_files_in_pwd,
            _ => true,
        };
        // A path that exists already, such as `$HOME/llvm/lib`, cannot be meant in a job's new, empty folder.
        !(is_output(path) || (may_be_callers && Path::new(path).exists()))
    };
    let expansion = expand(
        text,
        &Scope { ours, keeps_double_dollars, env: field.env, callers: &inherited_by_steps, is_the_jobs: &is_the_jobs },
    );
    for list in [Arguments, Sources].into_iter().filter(|list| expansion.template.uses(*list)) {
        if expansion.template.0.len() > 1 {
            let message = format!("`${}` expands to several words, so it cannot be part of one", spelling(list));
            field.error("bad-value", message, "make it an item of its own");
        }
    }
    if !keeps_double_dollars && looks_like_a_process_id(text) {
        let help = "for a shell's process id, write `$$$$`; a dollar with no name after it needs no doubling";
        field.report(Problem::warning("lone-dollar", "`$$` gives one dollar sign", help));
    }
    expansion
}

fn looks_like_a_process_id(text: &str) -> bool {
    let ends_word = |rest: &str| rest.chars().next().is_none_or(|next| " \t\n;&|)>/.\"'".contains(next));
    text.split("$$$$").any(|part| part.split("$$").skip(1).any(ends_word))
}

/// Only `ours` have a meaning here.
pub fn parse_literal(text: &str, ours: &[Variable]) -> Template {
    expand(text, &Scope { ours, ..LITERAL }).template
}

fn expand(mut text: &str, scope: &Scope) -> Expansion {
    let (mut pieces, mut unset, mut plain) = (Vec::new(), Vec::new(), String::new());
    while let Some(dollar) = text.find('$') {
        plain.push_str(&text[..dollar]);
        if let Some(rest) = text[dollar..].strip_prefix("$$").filter(|_| !scope.keeps_double_dollars) {
            plain.push('$');
            text = rest;
            continue;
        }
        let (name, length) = reference(&text[dollar..]);
        let typed = &text[dollar..dollar + length];
        text = &text[dollar + length..];
        let Some(name) = name else {
            plain.push_str(typed);
            continue;
        };
        let targets = scope.env.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.clone());
        let value = targets.clone().or_else(|| (scope.callers)(name));
        let filled = value.as_deref().unwrap_or(typed);
        let variable = scope.ours.iter().copied().find(|variable| spelling(*variable) == name);
        let hole = match (variable, FOLDERS.iter().find(|(spelling, _)| *spelling == name)) {
            (None | Some(Preload | LibraryPath | Test | TestFolder | TestStem), _) if targets.is_some() => None,
            (Some(variable), _) => Some(Piece::Variable { variable, otherwise: filled.into() }),
            (_, Some(&(_, folder))) => {
                (scope.is_the_jobs)(folder, &path_from(filled, text)).then_some(Piece::Folder(folder))
            }
            _ => None,
        };
        if let Some(hole) = hole {
            pieces.extend((!plain.is_empty()).then(|| Piece::Text(std::mem::take(&mut plain))));
            pieces.push(hole);
        } else {
            unset.extend(value.is_none().then(|| name.to_owned()));
            plain.push_str(filled);
        }
    }
    plain.push_str(text);
    pieces.extend((!plain.is_empty()).then_some(Piece::Text(plain)));
    Expansion { template: Template(pieces), unset }
}

/// The path under `folder` that `rest` goes on to spell. It is empty if that is the folder itself.
fn path_from(folder: &str, rest: &str) -> String {
    let under = rest.split(|next: char| !next.is_alphanumeric() && !"/._-+".contains(next)).next().unwrap_or_default();
    if under.trim_matches(['/', '.']).is_empty() && !under.contains("..") {
        String::new()
    } else {
        format!("{folder}{under}")
    }
}

/// The name that the `$` at the start of `text` refers to, if any, and how many bytes that takes.
fn reference(text: &str) -> (Option<&str>, usize) {
    let start = if text.starts_with("${") { 2 } else { 1 };
    let length = text[start..].bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
    let (name, end) = (&text[start..start + length], start + length);
    match (name, start) {
        ("", _) => (None, 1),
        (_, 1) => (Some(name), end),
        _ if text[end..].starts_with('}') => (Some(name), end + 1),
        _ => (None, 1),
    }
}

#[cfg(test)]
mod tests;
