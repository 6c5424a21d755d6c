//! The small shell language of lit's `RUN:` lines: words, quotes, wildcards, redirections, `|`, `&&`, `||` and `;`.
//!
//! It has no variables, brackets or comments, so `$`, `(` and `#` are ordinary characters.

use crate::model::{Fragment, Link};

/// Its pieces, with no space between them.
pub type ShellWord = Vec<Fragment>;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Stage {
    pub words: Vec<ShellWord>,
    /// Each operator, such as `2>&`, with what follows it.
    pub redirections: Vec<(String, ShellWord)>,
}

/// The word's text, unless it has a wildcard or reads a file.
pub fn plain(word: &ShellWord) -> Option<&str> {
    if let [Fragment::Quoted(text)] = &word[..] { Some(text) } else { None }
}

/// Each pipeline, and how it follows the one before it.
pub fn parse(mut text: &str) -> Result<Vec<(Link, Vec<Stage>)>, String> {
    let (mut pipelines, mut stages, mut stage, mut link) = (Vec::new(), Vec::new(), Stage::default(), Link::NewLine);
    loop {
        text = text.trim_start();
        let digits = text.len() - text.trim_start_matches(|it: char| it.is_ascii_digit()).len();
        let redirection = [">&", ">>", "<&", "&>", ">", "<"].iter().find(|it| text[digits..].starts_with(**it));
        let separator = [("&&", Link::And), ("||", Link::Or), (";", Link::Then), ("|", Link::Pipe)]
            .into_iter()
            .find(|(spelling, _)| text.starts_with(spelling));
        if let Some(operator) = redirection.filter(|it| digits == 0 || **it != "&>") {
            let (operator, rest) = text.split_at(digits + operator.len());
            text = rest.trim_start();
            let target = word(&mut text)?.ok_or_else(|| format!("`{operator}` is followed by no file"))?;
            stage.redirections.push((operator.into(), target));
        } else if let Some(next) = word(&mut text)? {
            stage.words.push(next);
        } else if separator.is_none() && !text.is_empty() {
            return Err("lit's shell runs nothing in the background, so `&` has no meaning".into());
        } else if stage.words.is_empty() {
            // An empty line is a step that does nothing.
            let is_end = text.is_empty() && stages.is_empty() && matches!(link, Link::NewLine | Link::Then);
            return if is_end && stage.redirections.is_empty() {
                Ok(pipelines)
            } else {
                Err("a command is missing".into())
            };
        } else {
            stages.push(std::mem::take(&mut stage));
            let (spelling, next) = separator.unwrap_or(("", Link::Then));
            if next != Link::Pipe {
                pipelines.push((std::mem::replace(&mut link, next), std::mem::take(&mut stages)));
            }
            text = &text[spelling.len()..];
        }
    }
}

/// Takes the word that the text starts with, if it starts with one.
fn word(text: &mut &str) -> Result<Option<ShellWord>, String> {
    let (mut pieces, mut literal, mut quote, length) = (Vec::new(), String::new(), None, text.len());
    while let Some(next) = text.chars().next() {
        if quote.is_none() && (next.is_whitespace() || "|&;<>".contains(next)) {
            break;
        }
        let mut add = |more: &[Fragment], literal: &mut String| {
            pieces.extend((!literal.is_empty()).then(|| Fragment::Quoted(std::mem::take(literal))));
            pieces.extend_from_slice(more);
        };
        if let Some((file, rest)) = text.strip_prefix("%{readfile:").and_then(|rest| rest.split_once('}')) {
            let [open, close] = ["\"$(cat ", " || kill $$)\""].map(|it| Fragment::Syntax(it.into()));
            add(&[open, Fragment::Quoted(file.into()), close], &mut literal);
            *text = rest;
            continue;
        }
        *text = &text[next.len_utf8()..];
        match (quote, next, text.chars().next()) {
            (None, '\'' | '"', _) => quote = Some(next),
            (Some(open), ..) if open == next => quote = None,
            (None, '\\', Some(escaped)) | (Some('"'), '\\', Some(escaped @ ('"' | '\\' | '$'))) => {
                literal.push(escaped);
                *text = &text[escaped.len_utf8()..];
            }
            (None, '*' | '?', _) => add(&[Fragment::Syntax(next.into())], &mut literal),
            _ => literal.push(next),
        }
    }
    if quote.is_some() {
        return Err("a quote is not closed".into());
    }
    pieces.extend((!literal.is_empty() || pieces.is_empty()).then_some(Fragment::Quoted(literal)));
    Ok((text.len() < length).then_some(pieces))
}
