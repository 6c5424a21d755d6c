//! Text for people: untrusted bytes made safe to show, and small pieces of phrasing.

use std::fmt::Write;
use std::io;

use super::opposites::are_opposites;

/// `bytes` as one line that no terminal will act on. Nothing is dropped: what cannot be seen is spelt out.
pub fn visible(bytes: &[u8]) -> String {
    let mut shown = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '\0'..='\x1f' => shown.extend(char::from_u32(0x2400 + u32::from(character))),
                '\x7f' => shown.push('␡'),
                _ if is_unseen(character) => shown.extend(character.escape_unicode()),
                _ => shown.push(character),
            }
        }
        for byte in chunk.invalid() {
            let _ = write!(shown, "\\x{byte:02x}");
        }
    }
    shown
}

/// The start of some text, short enough to quote in a sentence.
pub fn shortened(bytes: &[u8]) -> String {
    cut_to(200, bytes)
}

pub fn cut_to(characters: usize, bytes: &[u8]) -> String {
    let mut text = String::from_utf8_lossy(&bytes[..bytes.len().min(4 * characters + 4)]).into_owned();
    if let Some((cut, _)) = text.char_indices().nth(characters) {
        text.replace_range(cut.., "[…]");
    }
    text
}

/// Characters beyond ASCII that look like a space or like nothing, or that reorder the text around them.
pub fn is_unseen(character: char) -> bool {
    !character.is_ascii()
        && (character.is_control()
            || character.is_whitespace()
            || matches!(character,
                '\u{ad}' | '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}'
                | '\u{feff}' | '\u{fffe}' | '\u{ffff}'))
}

/// The candidate that `word` is most likely a typo of.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    most_alike(word, candidates, |_| true)
}

/// As `nearest`, for a hint. It never gives the opposite of what was typed.
pub fn guess<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    most_alike(word, candidates, |candidate| !are_opposites(word, candidate))
}

fn most_alike<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
    may_be_meant: impl Fn(&str) -> bool,
) -> Option<&'a str> {
    const LIKELY: f64 = 0.5;
    const LONGEST: usize = 500;
    if word.len() > LONGEST {
        return None;
    }
    let word = word.to_lowercase();
    let likeness = |candidate: &str| strsim::normalized_damerau_levenshtein(&word, &candidate.to_lowercase());
    // The distance is slow to find, and a word of over twice the length is too far.
    let letters = word.chars().count();
    let scored = candidates
        .into_iter()
        .filter(|candidate| letters <= 2 * candidate.len())
        .map(|candidate| (likeness(candidate), candidate));
    scored
        .filter(|(score, candidate)| *score >= LIKELY && may_be_meant(candidate))
        .min_by(|a, b| b.0.total_cmp(&a.0))
        .map(|(_, candidate)| candidate)
}

/// Help for a name that is not one of `valid`.
pub fn suggest<'a>(word: &str, valid: impl IntoIterator<Item = &'a str> + Clone) -> String {
    const LISTED: usize = 20;
    if let Some(near) = guess(word, valid.clone()) {
        return format!("did you mean `{near}`?");
    }
    let mut names: Vec<_> = valid.clone().into_iter().take(LISTED).map(|name| format!("`{name}`")).collect();
    let rest = valid.into_iter().count() - names.len();
    names.extend((rest > 0).then(|| format!("and {rest} more")));
    if names.is_empty() { "there are none to choose from".into() } else { format!("use one of {}", names.join(", ")) }
}

pub fn without_bom(source: &[u8]) -> &[u8] {
    source.strip_prefix(b"\xef\xbb\xbf").unwrap_or(source)
}

/// Lines without their endings, which may be LF, CRLF or CR.
pub fn lines(source: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = without_bom(source);
    std::iter::from_fn(move || {
        let end = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        let (line, ending) = (!rest.is_empty()).then(|| rest.split_at(end))?;
        rest = ending.strip_prefix(b"\r\n").or(ending.get(1..)).unwrap_or_default();
        Some(line)
    })
}

/// CRLF becomes LF, if the first line ends in it. Otherwise a carriage return is a part of its line.
pub fn with_unix_line_ends(text: &[u8]) -> Vec<u8> {
    if !has_windows_line_ends(text) {
        return text.into();
    }
    let ends_line = |at: usize| text[at..].starts_with(b"\r\n");
    (0..text.len()).filter(|at| !ends_line(*at)).map(|at| text[at]).collect()
}

pub fn has_windows_line_ends(text: &[u8]) -> bool {
    memchr::memchr(b'\n', text).is_some_and(|end| text[..end].ends_with(b"\r"))
}

pub fn count(amount: u64, noun: &str) -> String {
    format!("{amount} {noun}{}", if amount == 1 { "" } else { "s" })
}

/// The system's words for an error, without its number.
pub fn cause(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or(&text).to_owned()
}

/// One of our own values as a line of JSON.
pub fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("our values have text keys and UTF-8 paths")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_codes_and_stray_bytes_are_spelt_out() {
        assert_eq!(visible(b"\x1b[2J\0\r\n\xff\xc2\x9b\xc3\xa9"), "␛[2J␀␍␊\\xff\\u{9b}é");
    }

    #[test]
    fn no_bytes_leave_a_control_code() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let bytes: Vec<u8> = (0..random.usize(..40)).map(|_| random.u8(..)).collect();
            assert!(!visible(&bytes).chars().any(char::is_control), "{bytes:?}");
        }
    }

    #[test]
    fn only_a_near_name_is_suggested() {
        assert_eq!(nearest("TESTDIR", ["toolchains", "testDir"]), Some("testDir"));
        assert_eq!(nearest("colour", ["toolchains", "testDir"]), None);
    }
}
