//! Making a text as simple as it can be while a test still holds of it, in any language.
//!
//! Candidates are tried in parallel, and the first in order that holds is taken. So the result does not depend on how
//! many threads there are.

pub mod edit;
mod outline;
mod passes;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::sync::Mutex;

use crate::util::tokens::{Kind, Token, comments, tokens};
use edit::{Edit, apply};
use outline::Outline;

/// Up to this many tokens, even the candidates that look like syntax errors are tried in the end.
const MOST_TRIED_IN_FULL: usize = 80;

/// The first item that `holds`. Later ones may be tried too.
pub fn first<T: Send>(
    items: impl Iterator<Item = T> + Send,
    threads: usize,
    holds: impl Fn(&T) -> bool + Sync,
) -> Option<T> {
    let state = Mutex::new((items.enumerate(), Vec::new()));
    let next = || {
        let (items, found) = &mut *state.lock().unwrap();
        if Vec::is_empty(found) { items.next() } else { None }
    };
    let work = || {
        while let Some((place, item)) = next() {
            if holds(&item) {
                state.lock().unwrap().1.push((place, item));
            }
        }
    };
    std::thread::scope(|scope| {
        // If a thread cannot be started, the others do its share.
        (1..threads).for_each(|_| drop(std::thread::Builder::new().spawn_scoped(scope, work)));
        work();
    });
    state.into_inner().unwrap().1.into_iter().min_by_key(|(place, _)| *place).map(|(_, item)| item)
}

/// A text is simpler if it has fewer tokens, then shorter ones, then earlier ones in the alphabet.
pub fn size<'a>(tokens: &[Token<'a>]) -> (usize, usize, Vec<&'a [u8]>) {
    (tokens.len(), tokens.iter().map(|it| it.text.len()).sum(), tokens.iter().map(|it| it.text).collect())
}

/// The kinds of tokens that stand side by side in real programs. Any other pair is most likely a syntax error.
#[derive(Default)]
pub struct Syntax(HashSet<[Vec<u8>; 2]>);

impl Syntax {
    pub fn learn(&mut self, source: &[u8]) {
        self.0.extend(Self::pairs(&tokens(source)).map(|pair| pair.map(Vec::from)));
    }

    fn pairs<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = [&'a [u8]; 2]> {
        let class = |token: &Token<'a>| match token.kind {
            Kind::Word => b"a",
            Kind::Number | Kind::Text => b"0",
            _ => token.text,
        };
        let classes = || tokens.iter().map(class);
        [&b""[..]].into_iter().chain(classes()).zip(classes().chain([&b""[..]])).map(Into::into)
    }

    fn allows(&self, tokens: &[Token], own: &HashSet<[&[u8]; 2]>) -> bool {
        Self::pairs(tokens).all(|pair| own.contains(&pair) || self.0.contains(&pair.map(Vec::from)))
    }
}

/// What a reduction is asked to keep true.
pub trait Goal: Sync {
    fn holds(&self, text: &[u8]) -> bool;
    /// Is told each text that is taken.
    fn took(&self, text: &[u8]);
    fn is_stopped(&self) -> bool;
}

pub struct Reducer<'a> {
    pub text: Vec<u8>,
    pub goal: &'a dyn Goal,
    pub threads: usize,
    /// None to try every candidate.
    pub syntax: Option<&'a Syntax>,
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    /// An outer expression comes before its parts.
    Forwards,
    /// A use goes before its definition.
    Backwards,
}

impl Reducer<'_> {
    /// Takes this text if it holds, whatever its size.
    pub fn offer(&mut self, text: Vec<u8>) {
        if text != self.text && !self.goal.is_stopped() && self.goal.holds(&text) {
            self.take(text);
        }
    }

    fn take(&mut self, text: Vec<u8>) {
        self.goal.took(&text);
        self.text = text;
    }

    /// A bracket or a quote in a comment would mislead every other pass.
    pub fn delete_comments(&mut self, marker: &str) {
        static BLOCK: std::sync::LazyLock<regex::bytes::Regex> =
            std::sync::LazyLock::new(|| regex::bytes::Regex::new(r"(?s-u)/\*.*?\*/").unwrap());
        let cut = |text: &[u8], spans: Vec<_>| apply(text, &spans.into_iter().map(|span| (span, Vec::new())).collect());
        self.offer(cut(&self.text, BLOCK.find_iter(&self.text).map(|found| found.range()).collect()));
        for marker in [marker, "// ", "# "] {
            self.offer(cut(&self.text, comments(&self.text, marker)));
        }
    }

    /// Deletes whole statements and unwraps blocks, the outermost and the most at once first.
    pub fn cut_statements(&mut self) {
        // Deeper than this, one pass serves every depth.
        const LEVELS: usize = 4;
        for depth in (0..LEVELS).map(Some).chain([None]) {
            let is_wanted = |its: usize| depth.map_or(its >= LEVELS, |depth| its == depth);
            let outline = Outline::of(&self.text);
            let blocks = outline.blocks.iter().filter(|block| is_wanted(block.depth));
            let Some(longest) = blocks.map(|block| block.statements.len()).max() else { break };
            let halves = std::iter::successors(Some(longest.next_power_of_two() / 2), |size| Some(size / 2));
            for size in halves.take_while(|size| *size > 2).chain([1]) {
                self.run(Direction::Backwards, &|outline, at| passes::delete_statements(outline, at, depth, size));
            }
        }
        self.run(Direction::Forwards, &passes::unwrap_block);
    }

    /// Runs every pass until none helps.
    pub fn finish(&mut self) {
        let syntax = self.syntax;
        self.repeat();
        if syntax.is_some() && tokens(&self.text).len() <= MOST_TRIED_IN_FULL {
            self.syntax = None;
            self.repeat();
            self.syntax = syntax;
        }
        // This is worth one run even when the time is up.
        let tidy = edit::tidied(&self.text);
        if tidy != self.text && self.goal.holds(&tidy) {
            self.take(tidy);
        }
    }

    /// The passes come in stages. A dearer stage runs only once the cheaper ones have nothing left to give.
    fn repeat(&mut self) {
        let mut stage = 0;
        while stage < 3 && !self.goal.is_stopped() {
            let before = self.text.clone();
            match stage {
                0 => {
                    self.run(Direction::Forwards, &passes::delete_counted);
                    self.cut_statements();
                    self.run(Direction::Forwards, &passes::simplify_group);
                    self.run(Direction::Forwards, &passes::inline_name);
                }
                1 => {
                    for size in [2, 3] {
                        self.run(Direction::Backwards, &|it, at| passes::delete_statements(it, at, None, size));
                    }
                    self.run(Direction::Forwards, &passes::inline_call);
                    self.run(Direction::Forwards, &passes::delete_pair);
                    self.run(Direction::Forwards, &passes::delete_items);
                    self.run(Direction::Forwards, &passes::use_plain_values);
                }
                _ => {
                    for pass in [passes::move_expression, passes::lower_number, passes::shorten_text, passes::rename] {
                        self.run(Direction::Forwards, &pass);
                    }
                }
            }
            stage = if self.text == before { stage + 1 } else { 0 };
        }
    }

    /// Goes through the text once. An edit starts at its token or later, so the tokens before it keep their places.
    fn run(&mut self, direction: Direction, pass: &(dyn Fn(&Outline, usize) -> Vec<Edit> + Sync)) {
        let mut cursor = if direction == Direction::Forwards { 0 } else { usize::MAX };
        loop {
            let outline = Outline::of(&self.text);
            let (count, limit) = (outline.tokens.len(), size(&outline.tokens));
            let places: Vec<_> = match direction {
                Direction::Forwards => (cursor..count).collect(),
                Direction::Backwards => (0..cursor.min(count)).rev().collect(),
            };
            let own = Syntax::pairs(&outline.tokens).collect();
            let edits = places.into_iter().flat_map(|at| pass(&outline, at).into_iter().map(move |edit| (at, edit)));
            let candidates =
                edits.take_while(|_| !self.goal.is_stopped()).map(|(at, edit)| (at, apply(&self.text, &edit)));
            let holds = |(_, text): &(usize, Vec<u8>)| {
                let tokens = tokens(text);
                size(&tokens) < limit && self.syntax.is_none_or(|it| it.allows(&tokens, &own)) && self.goal.holds(text)
            };
            let Some((at, text)) = first(candidates, self.threads, holds) else { return };
            cursor = at;
            self.take(text);
        }
    }
}
