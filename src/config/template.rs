//! `$NAME` and `${NAME}` in a config's text.

use super::reader::Field;
use crate::diagnostic::Diagnostic;
use crate::model::Variable::*;
use crate::model::{Piece, Template, Variable};

pub const OF_JSON_STEP: [Variable; 5] = [Exe, Input, Output, RuntimeFolder, RuntimeName];
pub const OF_NATIVE_STEP: [Variable; 6] = [Exe, Input, Output, RuntimeFolder, RuntimeName, Arguments];

fn spelling(variable: Variable) -> &'static str {
    match variable {
        Exe => "EXE",
        Input => "INPUT",
        Output => "OUTPUT",
        RuntimeFolder => "RT_PATH",
        RuntimeName => "RT_LIB",
        Name => "NAME",
        Stdin => "STDIN",
        Expected => "EXPECTED",
        Feedback => "FEEDBACK",
        Config => "CONFIG",
        Arguments => "ARGS",
        Sources => "SOURCES",
    }
}

pub struct Expansion {
    pub template: Template,
    /// Environment variables that are not set, and so stand as typed.
    pub unset: Vec<String>,
}

/// Fills in the environment's variables, and leaves holes for `ours`.
pub fn parse(text: &str, ours: &[Variable]) -> Expansion {
    expand(text, ours, |name| std::env::var(name).ok())
}

/// As `parse`, for a word of a command.
pub fn parse_word(field: Field, text: &str, ours: &[Variable]) -> Expansion {
    let expansion = parse(text, ours);
    for list in [Arguments, Sources].into_iter().filter(|list| expansion.template.uses(*list)) {
        if expansion.template.0.len() > 1 {
            let message = format!("`${}` stands for several words, so it cannot be part of one", spelling(list));
            field.report(Diagnostic::error("bad-value", message, "make it an item of its own"));
        }
    }
    expansion
}

/// Only `ours` have a meaning here.
pub fn parse_literal(text: &str, ours: &[Variable]) -> Template {
    expand(text, ours, |_| None).template
}

fn expand(mut text: &str, ours: &[Variable], environment: impl Fn(&str) -> Option<String>) -> Expansion {
    let (mut pieces, mut unset, mut plain) = (Vec::new(), Vec::new(), String::new());
    while let Some(dollar) = text.find('$') {
        plain.push_str(&text[..dollar]);
        let (name, length) = reference(&text[dollar..]);
        let typed = &text[dollar..dollar + length];
        text = &text[dollar + length..];
        let Some(name) = name else {
            plain.push_str(typed);
            continue;
        };
        let value = environment(name);
        if let Some(&variable) = ours.iter().find(|variable| spelling(**variable) == name) {
            pieces.extend((!plain.is_empty()).then(|| Piece::Text(std::mem::take(&mut plain))));
            pieces.push(Piece::Variable { variable, otherwise: value.unwrap_or_else(|| typed.into()) });
        } else {
            unset.extend(value.is_none().then(|| name.to_owned()));
            plain.push_str(value.as_deref().unwrap_or(typed));
        }
    }
    plain.push_str(text);
    pieces.extend((!plain.is_empty()).then_some(Piece::Text(plain)));
    Expansion { template: Template(pieces), unset }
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
mod tests {
    use super::*;
    use crate::model::Word;

    fn filled(text: &str) -> String {
        let environment = |name: &str| (name == "A").then(|| "$INPUT".to_owned());
        let input = Word::new("$A");
        let template = expand(text, &OF_JSON_STEP, environment).template;
        template.fill(|variable| (variable == Variable::Input).then_some(&input)).resolve("/".as_ref())
    }

    #[test]
    fn values_are_never_expanded_again() {
        assert_eq!(filled("-x$A,${A}b,$INPUT.o"), "-x$INPUT,$INPUTb,$A.o");
    }

    #[test]
    fn what_names_no_set_variable_stays_as_typed() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..5000 {
            let text: String =
                (0..random.usize(..10)).map(|_| random.choice(['$', '{', '}', 'b', 'é', '1']).unwrap()).collect();
            assert_eq!(filled(&text), text);
        }
    }
}
