//! A workaround is a change of one token that makes a bug's example pass, such as `+` for `^`.
//!
//! If the same change makes a whole test pass, that test fails by this bug, and need not be shrunk.

use std::collections::{BTreeMap, BTreeSet};

use super::oracle::{Oracle, Subject, Verdict};
use super::reduce::edit::apply;
use super::reduce::first;
use super::test::Program;
use crate::util::tokens::{Kind, Token, tokens};

/// How many tokens of an example are tried, how many replacements for each, and how many that work are kept.
const MOST_PLACES: usize = 12;
const MOST_TRIED: usize = 16;
const MOST_KEPT: usize = 3;

/// A token, and perhaps the ones that must stand beside it.
#[derive(Debug, Clone, PartialEq)]
struct Pattern {
    before: Option<Vec<u8>>,
    token: Vec<u8>,
    after: Option<Vec<u8>>,
}

/// A neighbour as a pattern holds it. Names and values differ from test to test.
fn class<'a>(token: Option<&Token<'a>>) -> &'a [u8] {
    token.map_or(b"", |token| if is_operand(token) { b"0" } else { token.text })
}

fn is_operand(token: &Token) -> bool {
    token.is_literal() || token.kind == Kind::Word
}

/// Whether it is a part of the language, and not a value or a name that shrinking has chosen.
fn is_feature(token: &Token) -> bool {
    token.kind == Kind::Symbol || (token.kind == Kind::Word && token.text.len() > 1)
}

/// From this many digits, the size of a number may be what a bug is about.
const BIG: usize = 3;

fn is_big(token: &Token) -> bool {
    token.kind == Kind::Number && token.text.len() >= BIG
}

/// What is left of a program without its names, its small numbers and its order. Big numbers are all alike.
pub fn features(source: &[u8]) -> BTreeSet<&[u8]> {
    let feature =
        |token: Token<'_>| is_feature(&token) || token.kind == Kind::Text || token.text == b"[" || is_big(&token);
    tokens(source).into_iter().filter(|it| feature(*it)).map(|it| if is_big(&it) { b"100" } else { it.text }).collect()
}

pub fn is_alike(one: &Program, other: &Program) -> bool {
    let input = |program| tokens(program).into_iter().map(|it| if is_big(&it) { b"100" } else { it.text });
    features(&one.source) == features(&other.source) && input(&one.stdin).eq(input(&other.stdin))
}

impl Pattern {
    fn places<'a>(&self, tokens: &'a [Token]) -> impl Iterator<Item = &'a Token<'a>> {
        let fits = |wanted: &Option<Vec<u8>>, at: usize| wanted.as_ref().is_none_or(|it| it == class(tokens.get(at)));
        let is_match = move |at: &usize| {
            self.is_for(&tokens[*at]) && fits(&self.before, at.wrapping_sub(1)) && fits(&self.after, at + 1)
        };
        (0..tokens.len()).filter(is_match).map(|at| &tokens[at])
    }

    fn is_for(&self, token: &Token) -> bool {
        token.text == self.token || (is_big(token) && self.token[0].is_ascii_digit())
    }

    fn count_in(&self, tests: &[Vec<Token>]) -> usize {
        tests.iter().filter(|test| self.places(test).next().is_some()).count()
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Workaround {
    pattern: Pattern,
    /// If the solution rejects a test with the first, the next is tried.
    replacements: Vec<Vec<u8>>,
    /// The example's rarest token. Changing a common one, such as a minus sign, would hide other bugs too.
    rarest: Vec<u8>,
}

impl Workaround {
    /// The program with each replacement made everywhere. There are none if it lacks the pattern.
    pub fn applied(&self, program: &Program) -> Vec<Program> {
        let tokens = tokens(&program.source);
        let places: Vec<_> = self.pattern.places(&tokens).map(Token::span).collect();
        let has_rarest = self.rarest == self.pattern.token || tokens.iter().any(|token| token.text == self.rarest);
        let with = |new: &Vec<u8>| Program {
            source: apply(&program.source, &places.iter().map(|span| (span.clone(), new.clone())).collect()),
            stdin: program.stdin.clone(),
        };
        self.replacements.iter().filter(|_| !places.is_empty() && has_rarest).map(with).collect()
    }
}

/// A sample of the tests that one program passes and fails.
pub struct Suite<'a> {
    pub passing: Vec<Vec<Token<'a>>>,
    pub failing: Vec<Vec<Token<'a>>>,
}

impl Suite<'_> {
    /// The fewer passing tests have a pattern, the likelier it is to be what the bug is about.
    fn commonness(&self, pattern: &Pattern) -> usize {
        10 * pattern.count_in(&self.passing) + pattern.count_in(&self.failing)
    }

    /// What to put in place of a token: those that the tests have most often between the same neighbours.
    fn replacements(&self, example: &[Token], at: usize) -> Vec<Vec<u8>> {
        let sides = |tokens: &[Token], at: usize| [at.wrapping_sub(1), at + 1].map(|at| class(tokens.get(at)).to_vec());
        let (own, mut counts) = (sides(example, at), BTreeMap::<&[u8], usize>::new());
        for (test, weight) in self.passing.iter().map(|it| (it, 4)).chain(self.failing.iter().map(|it| (it, 1))) {
            // A small suite may have no token between the very same neighbours, so one that follows the same will do.
            let fit = |other: usize| match sides(test, other) {
                its if its == own && test[other].kind == example[at].kind => 100,
                its => usize::from(its[0] == own[0]),
            };
            let fitting: BTreeSet<_> = (0..test.len())
                .filter(|other| is_feature(&test[*other]))
                .map(|other| (test[other].text, fit(other)))
                .collect();
            for (text, fit) in fitting.into_iter().filter(|(_, fit)| *fit > 0) {
                *counts.entry(text).or_default() += weight * fit;
            }
        }
        counts.remove(example[at].text);
        let mut found: Vec<_> = counts.into_iter().collect();
        found.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        let usual: &[&[u8]] = match example[at].kind {
            Kind::Symbol => &[b"", b"+"],
            Kind::Number => &[b"2", b"1"],
            _ => &[b"0", b""],
        };
        let mut all: Vec<_> = found.into_iter().take(MOST_TRIED).map(|(text, _)| text).collect();
        all.extend(usual.iter().filter(|it| !all.contains(it) && **it != example[at].text).collect::<Vec<_>>());
        all.into_iter().map(Vec::from).collect()
    }

    /// The token alone if few passing tests have it, and otherwise with its neighbours.
    fn pattern(&self, example: &[Token], at: usize) -> Pattern {
        let [before, after] = [at.wrapping_sub(1), at + 1].map(|at| Some(class(example.get(at)).to_vec()));
        let with = |before: &Option<Vec<u8>>, after: &Option<Vec<u8>>| Pattern {
            before: before.clone(),
            token: example[at].text.into(),
            after: after.clone(),
        };
        let is_rare = |pattern: &Pattern| 3 * pattern.count_in(&self.passing) <= self.passing.len();
        let is_only_one = |pattern: &Pattern| pattern.places(example).count() == 1;
        let plainer = [with(&None, &None), with(&before, &None), with(&None, &after)];
        plainer
            .into_iter()
            .find(|it| is_rare(it) && (is_only_one(it) || it.before.is_none() && it.after.is_none()))
            .unwrap_or_else(|| with(&before, &after))
    }

    pub fn workaround(&self, oracle: &Oracle, subject: &Subject, example: &Program) -> Option<Workaround> {
        let (tokens, printed) = (tokens(&example.source), oracle.answer(subject, example)?.size);
        let mut places: Vec<_> =
            (0..tokens.len()).filter(|at| is_feature(&tokens[*at]) || is_big(&tokens[*at])).collect();
        places.sort_by_cached_key(|at| {
            self.commonness(&Pattern { before: None, token: tokens[*at].text.into(), after: None })
        });
        let rarest = tokens[*places.first()?].text;
        // A change that silences the example hides every bug.
        let passes = |program: &Program| {
            oracle.verdict(subject, program) == Verdict::Passes
                && oracle.answer(subject, program).is_some_and(|answer| answer.size > 0 || printed == 0)
        };
        places.into_iter().take(MOST_PLACES).take_while(|_| !oracle.is_stopped()).find_map(|at| {
            let (pattern, replacements) = (self.pattern(&tokens, at), self.replacements(&tokens, at));
            if 2 * pattern.count_in(&self.passing) > self.passing.len().max(8) {
                return None;
            }
            let all = Workaround { pattern, replacements, rarest: rarest.into() };
            let (programs, mut kept) = (all.applied(example), Vec::<usize>::new());
            while kept.len() < MOST_KEPT {
                let rest = kept.last().map_or(0, |last| last + 1)..programs.len();
                let Some(found) = first(rest, oracle.threads, |at| passes(&programs[*at])) else { break };
                kept.push(found);
            }
            let replacements: Vec<_> = kept.iter().map(|at| all.replacements[*at].clone()).collect();
            (!replacements.is_empty()).then_some(Workaround { replacements, ..all })
        })
    }

    /// Programs that differ from the example in one token, the rarest token first.
    pub fn variants(&self, example: &Program) -> Vec<Vec<Program>> {
        let tokens = tokens(&example.source);
        let mut places: Vec<_> =
            (0..tokens.len()).filter(|at| is_feature(&tokens[*at]) || tokens[*at].is_literal()).collect();
        places.sort_by_cached_key(|at| {
            (
                tokens[*at].is_literal(),
                self.commonness(&Pattern { before: None, token: tokens[*at].text.into(), after: None }),
            )
        });
        let of_place = |at: usize| {
            let values = || [b"0", b"1", b"2"].map(Vec::from).into_iter().filter(|it| it != tokens[at].text).collect();
            let new: Vec<_> = if tokens[at].is_literal() { values() } else { self.replacements(&tokens, at) };
            let with = |new| Program {
                source: apply(&example.source, &vec![(tokens[at].span(), new)]),
                stdin: example.stdin.clone(),
            };
            new.into_iter().map(with).collect()
        };
        places.into_iter().take(MOST_PLACES).map(of_place).collect()
    }
}
