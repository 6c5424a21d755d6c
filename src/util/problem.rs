//! Problems in what a user gave us: what is wrong, where, and how to fix it.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Element, Level, Origin, Renderer, Snippet};

use crate::util::text::{cut_to, visible};

/// Characters of a message, or bytes of a line that it quotes.
const LONGEST: usize = 10_000;

/// A file's text, under the name that the user knows it by.
#[derive(Debug)]
pub struct Source {
    pub name: String,
    pub text: String,
}

#[derive(Debug, Clone)]
pub struct Place {
    pub source: Arc<Source>,
    pub span: Range<usize>,
}

impl Place {
    /// The place of a parser's offset, which may lie inside a character or past the end.
    pub fn at_byte(source: &Arc<Source>, offset: usize) -> Self {
        let start = (0..=offset.min(source.text.len())).rfind(|at| source.text.is_char_boundary(*at)).unwrap_or(0);
        Self { source: source.clone(), span: start..start }
    }

    pub fn line(&self) -> usize {
        memchr::memchr_iter(b'\n', &self.source.text.as_bytes()[..self.span.start]).count() + 1
    }

    /// Gives the renderer only one line, and not a huge one, since it scans all of its input for each problem.
    fn quoted(&self) -> Element<'_> {
        let (Source { name, text }, Range { start, end }) = (&*self.source, self.span.clone());
        let first = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let last = text[end..].find('\n').map_or(text.len(), |newline| end + newline + 1);
        if last - first > LONGEST {
            return Origin::path(name).line(self.line()).char_column(text[first..start].chars().count() + 1).into();
        }
        let marked = AnnotationKind::Primary.span(start - first..end - first);
        // The library shows the other controls safely. The stand-in has as many bytes, so the span still fits.
        let lines = text[first..last].replace(|character| matches!(character, '\u{80}'..='\u{9f}'), "¿");
        Snippet::source(lines).line_start(self.line()).path(name).annotation(marked).into()
    }
}

#[derive(Debug, Clone)]
pub struct Problem {
    pub is_warning: bool,
    pub code: String,
    pub message: String,
    pub help: String,
    pub place: Option<Place>,
    pub unknown: Option<Box<UnknownWord>>,
}

/// A word on the command line that names nothing.
#[derive(Debug, Clone)]
pub struct UnknownWord {
    pub word: String,
    /// The help suggests a name that is close to it.
    pub has_guess: bool,
}

impl Problem {
    pub fn error(code: &str, message: impl AsRef<str>, help: impl AsRef<str>) -> Self {
        let safe = |text: &str| visible(cut_to(LONGEST, text.as_bytes()).as_bytes());
        Self {
            is_warning: false,
            code: code.into(),
            message: safe(message.as_ref()),
            help: safe(help.as_ref()),
            place: None,
            unknown: None,
        }
    }

    pub fn warning(code: &str, message: impl AsRef<str>, help: impl AsRef<str>) -> Self {
        Self::error(code, message, help).into_warning()
    }

    pub fn into_warning(self) -> Self {
        Self { is_warning: true, ..self }
    }

    pub fn about(self, word: &str, has_guess: bool) -> Self {
        Self { unknown: Some(Box::new(UnknownWord { word: word.into(), has_guess })), ..self }
    }

    pub fn at(self, place: Place) -> Self {
        Self { place: Some(place), ..self }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = if self.is_warning { Level::WARNING } else { Level::ERROR };
        let title = level.primary_title(&self.message).id(&self.code);
        let report = [title.elements(self.place.as_ref().map(Place::quoted)).element(Level::HELP.message(&self.help))];
        out.write_str(&Renderer::plain().render(&report))
    }
}

/// Why a run could not be made. A failing test is never one of these.
#[derive(Debug)]
pub enum RunError {
    Config(Vec<Problem>),
    NothingSelected(Vec<Problem>),
    /// The caller asked to stop, during a build or a listing.
    Interrupted,
}

impl From<Problem> for RunError {
    fn from(problem: Problem) -> Self {
        Self::Config(vec![problem])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quoted_line_cannot_act_on_the_terminal() {
        let source = Arc::new(Source { name: "a.toml".into(), text: "\x1b[2J \u{9b}2J key".into() });
        let problem = Problem { place: Some(Place::at_byte(&source, 10)), ..Problem::error("code", "what", "how") };
        assert!(problem.to_string().contains("␛[2J ¿2J key"), "{problem}");
    }
}
