//! Splitting a program into tokens without knowing its language. A wrong guess must cost callers only time.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Word,
    Number,
    /// Quoted text, with its quotes.
    Text,
    Open,
    Close,
    Symbol,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a [u8],
    pub start: usize,
}

impl Token<'_> {
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn is_literal(&self) -> bool {
        matches!(self.kind, Kind::Number | Kind::Text)
    }
}

pub fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

pub fn tokens(source: &[u8]) -> Vec<Token<'_>> {
    // An apostrophe that a letter follows closes nothing, as in Lisp's `'a 'b`. The lengths keep the time linear.
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let forms = [
            r#""(?:[^"\\\n]|\\.)*""#,
            r"'(?:[^'\\\n]|\\.){0,80}'\B",
            // If this quote could open a text, each one in a line would be searched for its end.
            r#"\\[\\"]"#,
            r"[0-9]\w*(?:\.[0-9]\w*)?",
            r"[\w\x80-\xff]+",
            r"<<=|>>=|===|!==|\.\.\.|[-+*/%&|^<>=!:~]=|&&|\|\||<<|>>|\+\+|--|\*\*|//|->|=>|::|\.\.",
            r"\S",
        ];
        Regex::new(&format!("(?-u){}", forms.join("|"))).unwrap()
    });
    let kind = |text: &[u8]| match text {
        [b'"' | b'\'', _, ..] => Kind::Text,
        [b'0'..=b'9', ..] => Kind::Number,
        [b'(' | b'[' | b'{'] => Kind::Open,
        [b')' | b']' | b'}'] => Kind::Close,
        [first, ..] if is_in_word(*first) => Kind::Word,
        _ => Kind::Symbol,
    };
    TOKEN
        .find_iter(source)
        .map(|it| Token { kind: kind(it.as_bytes()), text: it.as_bytes(), start: it.start() })
        .collect()
}

/// Each span from `marker` to the end of its line, other than in quoted text.
pub fn comments(source: &[u8], marker: &str) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for token in tokens(source).iter().filter(|token| source[token.start..].starts_with(marker.as_bytes())) {
        if !marker.is_empty() && found.last().is_none_or(|last| last.end <= token.start) {
            let length = memchr::memchr2(b'\n', b'\r', &source[token.start..]).unwrap_or(source.len() - token.start);
            found.push(token.start..token.start + length);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spaced(source: &str) -> String {
        tokens(source.as_bytes()).iter().map(|it| String::from_utf8_lossy(it.text)).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn common_languages_split_as_their_own_lexers_do() {
        assert_eq!(spaced(r#"a-=f("x\" )",'(')[1.5..-2];"#), r#"a -= f ( "x\" )" , '(' ) [ 1.5 .. - 2 ] ;"#);
        assert_eq!(spaced("(é 'a 'b)"), "( é ' a ' b )");
        assert_eq!(spaced(r#""a\"b\\\"c"#), r#"" a \" b \\ \" c"#);
    }

    #[test]
    fn a_marker_in_quotes_starts_no_comment() {
        assert_eq!(comments(b"f(\"#\") # a # b\n#c", "#"), [7..14, 15..17]);
    }
}
