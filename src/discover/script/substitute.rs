//! lit's substitutions: the config's, a test's own, and the standard ones such as `%s`.

use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::discover::condition;
use crate::model::Hole;
use crate::util::text::shortened;

/// A few definitions that each repeat the next would otherwise fill the memory.
const LONGEST_COMMAND: usize = 100 << 10;
const DEEPEST_IF: usize = 50;
/// Each is tried on every command.
const MOST_SUBSTITUTIONS: usize = 1000;
/// It stands for `%%` until all else is replaced.
const PERCENT: &str = "\0\u{1f}";

/// A message and its help.
type Mistake = (String, &'static str);

pub struct Substitutions<'a> {
    /// In the order in which they apply. Each sees what those before it put in.
    own: Vec<(String, String)>,
    test: &'a Path,
    features: &'a [String],
}

/// Fills in `%(line)`, `%(line+2)` and `%(line-2)`.
pub fn with_line_numbers(text: &str, line: usize) -> String {
    static LINE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"%\(line(?: *([+-]) *([0-9]{1,9}))?\)").unwrap());
    if !text.contains("%(line") {
        return text.into();
    }
    let number = |found: &Captures| {
        let offset = found.get(2).and_then(|digits| format!("{}{}", &found[1], digits.as_str()).parse().ok());
        (line as i64 + offset.unwrap_or(0)).to_string()
    };
    LINE.replace_all(text, number).into()
}

impl<'a> Substitutions<'a> {
    pub fn new(configured: &[(String, String)], test: &'a Path, features: &'a [String]) -> Self {
        Self { own: configured.into(), test, features }
    }

    /// `text` is what follows `DEFINE:`, or `REDEFINE:` unless `is_new`.
    pub fn define(&mut self, text: &str, is_new: bool) -> Result<(), Mistake> {
        let is_name = |name: &str| {
            let inner = name.strip_prefix("%{").and_then(|rest| rest.strip_suffix('}')).unwrap_or_default();
            inner.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_')
                && inner.chars().all(|it| it.is_ascii_alphanumeric() || "-_:".contains(it))
        };
        let parts = text.split_once('=').map(|(name, value)| (name.trim(), value.trim()));
        let (name, value) = parts
            .filter(|(name, _)| is_name(name))
            .ok_or(("this defines no substitution".into(), "write it as `%{name} = text`"))?;
        if is_new && self.own.len() >= MOST_SUBSTITUTIONS {
            return Err((
                format!("it has over {MOST_SUBSTITUTIONS} substitutions"),
                "use `REDEFINE:`, or split the test",
            ));
        }
        match (self.own.iter_mut().find(|(known, _)| known == name), is_new) {
            (Some(_), true) => return Err((format!("`{name}` is defined already"), "use `REDEFINE:`")),
            (None, false) => return Err((format!("`{name}` is not defined yet"), "use `DEFINE:`")),
            (Some((_, old)), false) => *old = value.into(),
            (None, true) => self.own.insert(0, (name.into(), value.into())),
        }
        Ok(())
    }

    pub fn apply(&self, text: &str) -> Result<String, Mistake> {
        let escaped = text.replace("%%", PERCENT);
        let mut command = self.branches(&mut escaped.as_str(), 0)?;
        for (from, to) in &self.own {
            let too_long = || (format!("this command grows past {LONGEST_COMMAND} bytes"), "shorten its substitutions");
            command = replace(&command, from, &to.replace("%%", PERCENT)).ok_or_else(too_long)?;
        }
        Ok(self.standard(&command).replace(PERCENT, "%").trim().into())
    }

    /// Resolves each `%if CONDITION %{ A %} %else %{ B %}`, up to the end of the text or of the branch that it is in.
    fn branches(&self, rest: &mut &str, depth: usize) -> Result<String, Mistake> {
        let malformed = || ("this `%if` is malformed".into(), "write it as `%if feature %{ A %} %else %{ B %}`");
        let mut done = String::new();
        loop {
            let end = if depth == 0 { rest.len() } else { rest.find("%}").ok_or_else(malformed)? };
            let Some(start) = rest[..end].find("%if ") else {
                done.push_str(&rest[..end]);
                *rest = rest.get(end + 2..).unwrap_or_default();
                return Ok(done);
            };
            done.push_str(&rest[..start]);
            let (typed, after) =
                rest[start + 4..].split_once("%{").filter(|_| depth < DEEPEST_IF).ok_or_else(malformed)?;
            let holds = condition::of_lit(typed, self.features).ok_or_else(|| {
                (
                    format!("`{}` is not a condition", shortened(typed.trim().as_bytes())),
                    "write only names, with `!`, `&&`, `||` and brackets",
                )
            })?;
            *rest = after;
            let (then, mut otherwise) = (self.branches(rest, depth + 1)?, String::new());
            if let Some(after) = rest.trim_start().strip_prefix("%else") {
                *rest = after.trim_start().strip_prefix("%{").ok_or_else(malformed)?;
                otherwise = self.branches(rest, depth + 1)?;
            }
            done.push_str(if holds { &then } else { &otherwise });
        }
    }

    fn standard(&self, command: &str) -> String {
        let [name, stem] =
            [self.test.file_name(), self.test.file_stem()].map(|it| it.unwrap_or_default().to_string_lossy());
        // A blank or a quote in the name would be read by the shell.
        let plain_name = name.replace(|it: char| !it.is_alphanumeric() && !"._-+".contains(it), "_");
        let path = |letter| match letter {
            's' => Some(Hole::Test.mark().into()),
            'S' | 'p' => Some(Hole::TestFolder.mark().into()),
            't' => Some(format!("{}/Output/{plain_name}.tmp", Hole::Scratch.mark())),
            'T' => Some(format!("{}/Output", Hole::Scratch.mark())),
            _ => None,
        };
        let braced = |inner: &str| match inner {
            "pathsep" => Some(":".into()),
            "fs-sep" | "fs-src-root" | "fs-tmp-root" => Some("/".into()),
            "s:basename" => Some(name.to_string()),
            "s:stem" => Some(stem.to_string()),
            "t:stem" => Some(plain_name.clone()),
            _ => {
                let letter = [":real", ":regex_replacement"].iter().find_map(|end| inner.strip_suffix(end))?;
                path(letter.trim_start_matches('/').parse().ok()?)
            }
        };
        // What the text after a `%` stands for, and the rest of that text.
        let known = |text: &'_ str| -> Option<(String, usize)> {
            if let Some((inner, _)) = text.strip_prefix('{').and_then(|rest| rest.split_once('}')) {
                return Some((braced(inner)?, inner.len() + 2));
            }
            if text.starts_with("basename_t") {
                return Some((plain_name.clone(), "basename_t".len()));
            }
            let lead = ["/e", "/", ":"].iter().find(|lead| text.starts_with(**lead)).map_or(0, |lead| lead.len());
            Some((path(text[lead..].chars().next()?)?, lead + 1))
        };
        let mut parts = command.split('%');
        let first = parts.next().unwrap_or_default().to_owned();
        parts.fold(first, |done, part| match known(part) {
            Some((value, length)) => done + &value + &part[length..],
            None => done + "%" + part,
        })
    }
}

/// `\b` at an end of `from` asks that no name goes on there. None if the result is too long.
fn replace(text: &str, from: &str, to: &str) -> Option<String> {
    let (starts_word, ends_word) = (from.starts_with(r"\b"), from.ends_with(r"\b"));
    let from = from.trim_start_matches(r"\b").trim_end_matches(r"\b");
    // As for lit's tools, `opt` is no word in `xdsl-opt`, `opt.exe` or `bin/opt`.
    let in_name = |it: char| it.is_alphanumeric() || "_-./".contains(it);
    let (mut result, mut done) = (String::new(), 0);
    for (at, _) in text.match_indices(from) {
        if !(starts_word && text[..at].ends_with(in_name) || ends_word && text[at + from.len()..].starts_with(in_name))
        {
            result.extend([&text[done..at], to]);
            done = at + from.len();
            (result.len() <= LONGEST_COMMAND).then_some(())?;
        }
    }
    Some(result + &text[done..])
}
