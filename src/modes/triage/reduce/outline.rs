//! A program's structure, guessed from its brackets, separators, lines and indentation.

use std::collections::HashMap;
use std::ops::Range;

use crate::util::tokens::{Kind, Token, tokens};

/// Deeper brackets are plain tokens, so that the time stays linear.
const DEEPEST: usize = 200;

/// Statements at one level. Each is a range of tokens, and includes the lines that are indented under it.
pub struct Block {
    pub depth: usize,
    pub statements: Vec<Range<usize>>,
    /// The statement that holds it, as a block and an index in that.
    pub parent: Option<(usize, usize)>,
}

pub struct Outline<'a> {
    pub source: &'a [u8],
    pub tokens: Vec<Token<'a>>,
    pub blocks: Vec<Block>,
    /// The statement that starts at each token, as a block and an index in that.
    pub starts: HashMap<usize, (usize, usize)>,
    /// Where each word occurs.
    pub uses: HashMap<&'a [u8], Vec<usize>>,
    /// For each bracket, the one that matches it.
    partners: Vec<Option<usize>>,
}

impl<'a> Outline<'a> {
    pub fn of(source: &'a [u8]) -> Self {
        let tokens = tokens(source);
        let (mut partners, mut open, mut uses) = (vec![None; tokens.len()], Vec::new(), HashMap::<_, Vec<_>>::new());
        for (at, token) in tokens.iter().enumerate() {
            let is_pair = |first: &mut usize| {
                matches!((tokens[*first].text, token.text), (b"(", b")") | (b"[", b"]") | (b"{", b"}"))
            };
            match token.kind {
                Kind::Open if open.len() < DEEPEST => open.push(at),
                Kind::Close => {
                    if let Some(first) = open.pop_if(is_pair) {
                        (partners[first], partners[at]) = (Some(at), Some(first));
                    }
                }
                Kind::Word | Kind::Number => uses.entry(token.text).or_default().push(at),
                _ => {}
            }
        }
        let mut outline = Self { source, tokens, blocks: Vec::new(), starts: HashMap::new(), uses, partners };
        outline.add_blocks(0..outline.tokens.len(), None);
        outline
    }

    /// The end of the item at `at`. An item is a token, or a pair of brackets with all that they hold.
    pub fn item_end(&self, at: usize) -> Option<usize> {
        match self.partners.get(at)? {
            Some(partner) => (*partner > at).then_some(partner + 1),
            None => Some(at + 1),
        }
    }

    /// The runs of 1, 2 and more items that start at `at`.
    pub fn runs(&self, at: usize) -> impl Iterator<Item = Range<usize>> {
        std::iter::successors(self.item_end(at), |end| self.item_end(*end)).map(move |end| at..end)
    }

    pub fn items(&self, within: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let item = move |at| Some(at..self.item_end(at).filter(|end| *end <= within.end)?);
        std::iter::successors(item(within.start), move |last| item(last.end))
    }

    /// What the brackets that open at `at` hold.
    pub fn inside(&self, at: usize) -> Option<Range<usize>> {
        self.partners.get(at)?.filter(|partner| *partner > at).map(|partner| at + 1..partner)
    }

    /// The bytes of a range of tokens.
    pub fn span(&self, tokens: &Range<usize>) -> Range<usize> {
        let start = self.tokens.get(tokens.start).map_or(self.source.len(), |token| token.start);
        start..if tokens.is_empty() { start } else { self.tokens[tokens.end - 1].span().end }
    }

    pub fn text(&self, tokens: &Range<usize>) -> &'a [u8] {
        &self.source[self.span(tokens)]
    }

    /// None unless the token is the first of its line.
    pub fn indent(&self, at: usize) -> Option<usize> {
        let gap = &self.source[at.checked_sub(1).map_or(0, |last| self.tokens[last].span().end)..self.tokens[at].start];
        gap.iter().rev().position(|byte| *byte == b'\n').or((at == 0).then_some(gap.len()))
    }

    fn starts_statement(&self, at: usize) -> bool {
        let (before, own) = (self.tokens[at - 1], self.tokens[at]);
        let follows_block = before.text == b"}" && own.kind == Kind::Word;
        own.text != b"{" && (self.indent(at).is_some() || matches!(before.text, b";" | b",") || follows_block)
    }

    fn new_block(&mut self, parent: Option<(usize, usize)>) -> usize {
        let depth = parent.map_or(0, |(block, _)| self.blocks[block].depth + 1);
        self.blocks.push(Block { depth, statements: Vec::new(), parent });
        self.blocks.len() - 1
    }

    fn add_blocks(&mut self, within: Range<usize>, parent: Option<(usize, usize)>) {
        // Each open block, with its indentation once that is known.
        let mut open = vec![(self.new_block(parent), None)];
        let last_of = |blocks: &[Block], block: usize| (block, blocks[block].statements.len() - 1);
        for item in self.items(within.clone()).collect::<Vec<_>>() {
            if item.start == within.start || self.starts_statement(item.start) {
                let indent = self.indent(item.start);
                while open.len() > 1 && indent.is_some() && indent < open[open.len() - 1].1 {
                    open.pop();
                }
                let top = open.len() - 1;
                match open[top] {
                    (block, known @ Some(_)) if indent > known && top < DEEPEST => {
                        open.push((self.new_block(Some(last_of(&self.blocks, block))), indent));
                    }
                    (_, known) => open[top].1 = known.or(indent),
                }
                let block = open[open.len() - 1].0;
                self.blocks[block].statements.push(item.clone());
                self.starts.insert(item.start, last_of(&self.blocks, block));
            }
            for (block, _) in &open {
                self.blocks[*block].statements.last_mut().expect("an open block has a statement").end = item.end;
            }
            if let Some(inside) = self.inside(item.start).filter(|inside| !inside.is_empty()) {
                self.add_blocks(inside, Some(last_of(&self.blocks, open[open.len() - 1].0)));
            }
        }
    }
}
