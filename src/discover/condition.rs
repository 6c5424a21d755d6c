//! The conditions of `XFAIL:`, `REQUIRES:` and `UNSUPPORTED:`, which are lit's, told apart from remarks in words.

use std::env::consts::{ARCH, FAMILY, OS};
use std::sync::LazyLock;

use regex::Regex;
use regex::bytes::RegexBuilder;

use super::LineProblem;
use super::directives::{Directive, Kind};
use crate::util::text::shortened;

/// The names of each system and processor, with Rust's first.
const PLATFORMS: [&[&str]; 14] = [
    &["unix", "posix"],
    &["linux"],
    &["macos", "darwin", "osx"],
    &["windows", "win32"],
    &["freebsd"],
    &["netbsd"],
    &["openbsd"],
    &["x86_64", "x86-64", "amd64"],
    &["x86", "i386", "i686"],
    &["aarch64", "arm64"],
    &["arm"],
    &["riscv64"],
    &["powerpc64", "ppc64", "ppc64le"],
    &["s390x"],
];
/// This limits the depth of brackets, so that the parser cannot overflow the stack.
const MOST_TOKENS: usize = 500;
/// In bytes, once compiled. A few characters could otherwise take a long time.
const LARGEST_REGEX: usize = 64 << 10;

static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:[-+=.\w&&[:ascii:]]|\{\{.+?\}\})+|&&|\|\||\S").unwrap());

/// Whether this machine is the platform. None if the name is no platform's.
fn is_platform(name: &str) -> Option<bool> {
    let name = name.to_ascii_lowercase();
    let names = PLATFORMS.iter().find(|names| names.contains(&name.strip_prefix("system-").unwrap_or(&name)))?;
    // To lit, `x86` is the whole family.
    Some([FAMILY, OS, ARCH].contains(&names[0]) || (name == "x86" && ARCH == "x86_64"))
}

fn is_name(token: &str) -> bool {
    token.contains(|letter: char| letter.is_ascii_alphabetic() || letter == '{') && token != "{"
}

/// Whether a remark looks like a condition, as `only on windows` does. As a remark, it would apply everywhere.
fn may_be_meant(tokens: &[&str], is_known_failure: bool, features: Option<&[String]>) -> bool {
    let is_known = |word: &str| is_platform(word).is_some() || features.unwrap_or_default().iter().any(|it| it == word);
    let names_one = |token: &&str| is_known(token) || token.split(['-', '=', '.']).any(is_known);
    let is_joined = |pair: &[&str]| matches!(pair, [name] | [name, "and" | "or"] if is_name(name));
    // `slow and flaky` is a reason.
    tokens.iter().any(names_one) || (!is_known_failure && tokens.len() > 2 && tokens.chunks(2).all(is_joined))
}

/// Whether the directive's condition holds. None if it has a remark, or nothing, in that place.
pub fn holds(directive: &Directive, features: Option<&[String]>) -> Result<Option<bool>, LineProblem> {
    let is_known_failure = directive.kind == Kind::KnownFailure;
    let typed = directive.text.trim_ascii();
    let after_colon = if is_known_failure { typed.strip_prefix(b":") } else { Some(typed) };
    let text = String::from_utf8_lossy(after_colon.unwrap_or(typed).trim_ascii());
    let text = [" # ", " //", " /*", " */", " --", " ;"]
        .iter()
        .fold(&*text, |text, comment| text.split(comment).next().unwrap_or(text));
    let tokens: Vec<_> = TOKEN.find_iter(text).map(|token| token.as_str()).take(MOST_TOKENS + 1).collect();
    let problem = |message: String, help: &str| {
        let otherwise = if is_known_failure { "write `XFAIL: * # the reason`" } else { "reword the comment" };
        LineProblem::new(directive.line, message, format!("{help}; if no condition is meant, {otherwise}"))
    };
    let malformed = || {
        let message = format!("`{}` is not a condition", shortened(text.as_bytes()));
        problem(message, "write only names, with `!`, `&&`, `||`, commas and brackets")
    };
    let is_operator = |token: &str| ["&&", "||", "!", "(", ")", ",", "*"].contains(&token);
    let is_remark = after_colon.is_none()
        || tokens.iter().any(|token| !is_name(token) && !is_operator(token))
        || tokens.windows(2).any(|pair| is_name(pair[0]) && (is_name(pair[1]) || ["(", "!", "*"].contains(&pair[1])));
    match tokens[..] {
        [] => return Ok(None),
        _ if is_remark && may_be_meant(&tokens, is_known_failure, features) => return Err(malformed()),
        _ if is_remark => return Ok(None),
        _ if tokens.len() > MOST_TOKENS || text.contains("{{") => return Err(malformed()),
        _ => {}
    }
    let value = |name: &str| match name {
        "*" | "true" => Some(true),
        "false" => Some(false),
        _ if features.is_some_and(|features| features.iter().any(|feature| feature == name)) => Some(true),
        _ => is_platform(name).or(features.map(|_| false)),
    };
    if let Some(name) = tokens.iter().find(|token| is_name(token) && value(token).is_none()) {
        let message = format!("gantlet does not know whether `{}` is true on this machine", shortened(name.as_bytes()));
        return Err(problem(
            message,
            "list the names that are true in the target's `features`, even if that is `[]` (a JSON \
             config has no such key; `gantlet init` converts it)",
        ));
    }
    let mut parser = Parser { tokens: &tokens, value: &value };
    let items = parser.list(",", Parser::either).filter(|_| parser.tokens.is_empty()).ok_or_else(malformed)?;
    Ok(Some(if directive.kind == Kind::Requires { !items.contains(&false) } else { items.contains(&true) }))
}

/// Whether one expression in a lit test holds, or None if it is malformed. There are no remarks here, and a name holds
/// only if it is a feature, or is this system's, as `system-linux` may be.
pub fn of_lit(text: &str, features: &[String]) -> Option<bool> {
    let tokens: Vec<_> = TOKEN.find_iter(text).map(|token| token.as_str()).take(MOST_TOKENS + 1).collect();
    let value = |name: &str| match name {
        "*" | "true" => Some(true),
        _ if name.contains("{{") => {
            let parts = name.split("{{").flat_map(|part| part.split("}}")).enumerate();
            let parts = parts.map(|(at, part)| if at % 2 == 0 { regex::escape(part) } else { format!("(?:{part})") });
            let pattern = RegexBuilder::new(&format!("^{}$", parts.collect::<String>()))
                .unicode(false)
                .size_limit(LARGEST_REGEX)
                .build()
                .ok()?;
            Some(features.iter().any(|feature| pattern.is_match(feature.as_bytes())))
        }
        _ => {
            Some(features.iter().any(|it| it == name) || name.starts_with("system-") && is_platform(name) == Some(true))
        }
    };
    let mut parser = Parser { tokens: &tokens, value: &value };
    (tokens.len() <= MOST_TOKENS).then(|| parser.either())?.filter(|_| parser.tokens.is_empty())
}

/// Each method gives None for bad syntax.
struct Parser<'a> {
    tokens: &'a [&'a str],
    value: &'a dyn Fn(&str) -> Option<bool>,
}

impl Parser<'_> {
    fn takes(&mut self, token: &str) -> bool {
        self.tokens.first() == Some(&token) && self.tokens.split_off_first().is_some()
    }

    fn list(&mut self, separator: &str, item: fn(&mut Self) -> Option<bool>) -> Option<Vec<bool>> {
        let mut items = vec![item(self)?];
        while self.takes(separator) {
            items.push(item(self)?);
        }
        Some(items)
    }

    fn either(&mut self) -> Option<bool> {
        Some(self.list("||", |parser| Some(!parser.list("&&", Self::one)?.contains(&false)))?.contains(&true))
    }

    fn one(&mut self) -> Option<bool> {
        match *self.tokens.split_off_first()? {
            "!" => Some(!self.one()?),
            "(" => self.either().filter(|_| self.takes(")")),
            name if is_name(name) || name == "*" => (self.value)(name),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests;
