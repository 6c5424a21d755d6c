//! `$NAME` and `${NAME}` in a config's text.

use crate::model::{Piece, Template, Variable};

const VARIABLES: [(&str, Variable); 5] = [
    ("EXE", Variable::Exe),
    ("INPUT", Variable::Input),
    ("OUTPUT", Variable::Output),
    ("RT_PATH", Variable::RuntimeFolder),
    ("RT_LIB", Variable::RuntimeName),
];

pub struct Expansion {
    pub template: Template,
    /// Environment variables that are not set, and so stand as typed.
    pub unset: Vec<String>,
}

/// Fills in the environment's variables, and leaves holes for ours.
pub fn parse(text: &str) -> Expansion {
    expand(text, &VARIABLES, |name| std::env::var(name).ok())
}

/// For a path that belongs to no job, where only the environment's variables have a meaning.
pub fn parse_plain(text: &str) -> Expansion {
    expand(text, &[], |name| std::env::var(name).ok())
}

fn expand(mut text: &str, ours: &[(&str, Variable)], environment: impl Fn(&str) -> Option<String>) -> Expansion {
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
        if let Some(&(_, variable)) = ours.iter().find(|(known, _)| *known == name) {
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
        let template = expand(text, &VARIABLES, environment).template;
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
