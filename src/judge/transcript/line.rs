//! One line of a transcript's output, with `(esc)`, `(no-eol)`, `(re)` and `(glob)`.

use std::cell::OnceCell;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex, RegexBuilder};

use crate::util::text::is_unseen;

/// A line that a command printed, without its end. One that had none ends in ` (no-eol)`.
pub struct Printed {
    /// prysk writes `$TMPDIR` for the temporary folder, and cram does not. So a line that names it has both forms.
    forms: Vec<Vec<u8>>,
}

impl Printed {
    pub fn new(line: &[u8], temporary: &str) -> Self {
        let line = line.strip_suffix(b"\n").map_or_else(|| [line, b" (no-eol)"].concat(), Vec::from);
        let (mut short, mut done) = (Vec::new(), 0);
        for at in memchr::memmem::find_iter(&line, temporary).filter(|_| !temporary.is_empty()) {
            short.extend([&line[done..at], b"$TMPDIR"].concat());
            done = at + temporary.len();
        }
        Self { forms: if done == 0 { vec![line] } else { vec![[&short, &line[done..]].concat(), line] } }
    }

    /// As a transcript states it.
    pub fn stated(&self) -> Vec<u8> {
        match &self.forms[0][..] {
            // It would be run as a command.
            [first @ (b'$' | b'>'), rest @ ..] if rest.starts_with(b" ") => {
                format!("\\x{first:02x}{} (esc)", escaped(rest, is_hidden)).into()
            }
            line => with_escapes(line, is_hidden),
        }
    }
}

fn is_hidden(character: char) -> bool {
    character.is_control() || character.is_whitespace() && character != ' ' || is_unseen(character)
}

fn with_escapes(line: &[u8], needs_escape: fn(char) -> bool) -> Vec<u8> {
    match str::from_utf8(line) {
        Ok(text) if !text.contains(needs_escape) => line.into(),
        _ => format!("{} (esc)", escaped(line, needs_escape)).into(),
    }
}

fn escaped(line: &[u8], needs_escape: fn(char) -> bool) -> String {
    let mut text = String::new();
    for chunk in line.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character == '\\' || needs_escape(character) {
                true => text.extend(character.to_string().as_bytes().escape_ascii().map(char::from)),
                false => text.push(character),
            }
        }
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text
}

/// Reads Python's escapes. `\xa0` may be a byte, as cram means it, or a character, as prysk may.
fn unescaped(text: &[u8], has_characters: bool) -> Vec<u8> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\\(?:(x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|U[[:xdigit:]]{8})|([0-7]{1,3})|([\\'"abfnrtv]))"#)
            .unwrap()
    });
    let number =
        |digits: &[u8], radix| u32::from_str_radix(&String::from_utf8_lossy(digits), radix).unwrap_or_default();
    let meaning = |found: &Captures| match (found.get(1).map(|it| it.as_bytes()), found.get(2)) {
        (Some([b'x', digits @ ..]), _) if !has_characters => vec![number(digits, 16) as u8],
        (Some(code), _) => char::from_u32(number(&code[1..], 16)).unwrap_or_default().to_string().into(),
        (_, Some(digits)) => vec![number(digits.as_bytes(), 8) as u8],
        _ => vec![
            b"abfnrtv".iter().position(|it| *it == found[3][0]).map_or(found[3][0], |at| b"\x07\x08\x0c\n\r\t\x0b"[at]),
        ],
    };
    ESCAPE.replace_all(text, meaning).into()
}

pub struct Expected<'a> {
    text: &'a [u8],
    /// Made only if the line is not printed as it stands.
    pattern: OnceCell<Option<Result<Regex, regex::Error>>>,
}

impl<'a> Expected<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, pattern: OnceCell::new() }
    }

    pub fn admits(&self, line: &Printed) -> bool {
        line.forms.iter().any(|form| {
            let escapes = self.text.strip_suffix(b" (esc)");
            // A pattern is matched with the line as prysk or cram would state it.
            let styles: [fn(char) -> bool; 2] = [is_hidden, |it| !matches!(it, ' '..='~')];
            self.text == form
                || escapes.is_some_and(|text| [false, true].iter().any(|way| unescaped(text, *way) == *form))
                || matches!(self.pattern(), Some(Ok(it)) if styles.iter().any(|style| it.is_match(&with_escapes(form, *style))))
        })
    }

    /// Why its pattern can match nothing.
    pub fn trouble(&self) -> Option<String> {
        let error = self.pattern().as_ref()?.as_ref().err()?.to_string();
        Some(format!("reword that pattern: {}", error.lines().last()?.trim_start_matches("error: ")))
    }

    fn pattern(&self) -> &Option<Result<Regex, regex::Error>> {
        self.pattern.get_or_init(|| {
            let glob = || self.text.strip_suffix(b" (glob)").map(from_glob);
            let pattern = self.text.strip_suffix(b" (re)").map(from_python).or_else(glob)?;
            Some(RegexBuilder::new(&format!(r"^(?:{pattern}\z)")).unicode(false).octal(false).build())
        })
    }
}

fn literal(byte: u8) -> String {
    format!(r"\x{byte:02x}")
}

fn from_glob(mut glob: &[u8]) -> String {
    let mut pattern = String::new();
    while let Some(next) = glob.split_off_first() {
        pattern += &match (next, glob.first()) {
            (b'\\', Some(b'*' | b'?' | b'\\')) => literal(*glob.split_off_first().unwrap_or(next)),
            (b'*', _) => ".*".into(),
            (b'?', _) => ".".into(),
            _ => literal(*next),
        };
    }
    pattern
}

/// Python takes some characters as themselves that have a meaning to the `regex` crate.
fn from_python(mut typed: &[u8]) -> String {
    static REPEAT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^(?:\d+|\d*,\d*)\}").unwrap());
    // How many characters the open class has, if one is open.
    let (mut pattern, mut in_class) = (String::new(), None::<usize>);
    while let Some(&next) = typed.split_off_first() {
        let members = in_class;
        in_class = in_class.map(|count| count + usize::from(next != b'^' || !pattern.ends_with('[')));
        pattern += &match (next, members) {
            (b'\\', _) => match typed.split_off_first() {
                Some(b'Z') => r"\z".into(),
                Some(letter) if letter.is_ascii_alphanumeric() => format!(r"\{}", *letter as char),
                other => other.map_or(r"\".into(), |other| literal(*other)),
            },
            (b'[', None) => {
                in_class = Some(0);
                "[".into()
            }
            (b']', Some(1..)) => {
                in_class = None;
                "]".into()
            }
            (b'{', None) if REPEAT.is_match(typed) => if typed[0] == b',' { "{0" } else { "{" }.into(),
            (b'[' | b']' | b'&' | b'~', Some(_)) | (b'{' | 0x80.., _) => literal(next),
            _ => (next as char).into(),
        };
    }
    pattern
}
