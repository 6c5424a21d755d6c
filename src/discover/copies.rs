//! Which tests are near copies: the same, or nearly, but for their names, literal values, comments and answers.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use super::{blank, test_file};
use crate::model::{Body, Case, Convention, Project};
use crate::util::blob::Blob;
use crate::util::files::real_path;
use crate::util::tokens::{Kind, Token, comments, tokens};

/// Two texts are alike if they share this many of every 100 shingles, which are runs of three tokens.
const ALIKE: usize = 85;
/// A test with a larger file or input is left out.
const LARGEST: u64 = 256 << 10;
/// Shapes are compared only if all the MinHashes of some band agree. Nearly all that are alike have such a band.
const BANDS: u64 = 20;
const IN_A_BAND: u64 = 6;
/// Tests with much boilerplate crowd into the same buckets. Looking at only so many keeps the time linear.
const MOST_FROM_A_BUCKET: usize = 16;

/// The groups of two or more tests, the largest first. Each is sorted by id, and all are near copies of its first.
pub fn near_copies<'a>(cases: impl IntoIterator<Item = &'a Case>, project: &Project) -> Vec<Vec<&'a Case>> {
    let mut cases: Vec<_> = cases.into_iter().collect();
    cases.sort_by_key(|case| &case.identity.id);
    // Two targets may share a folder.
    let mut seen = HashSet::new();
    cases.retain(|case| seen.insert(&case.identity.path));
    grouped(cases.into_iter().filter_map(|case| Some((case, Shape::of(case, project)?))))
}

/// A test joins the first group whose first test it is like. A chain of small changes so never joins unlike tests.
fn grouped<T>(tests: impl Iterator<Item = (T, Shape)>) -> Vec<Vec<T>> {
    let (mut groups, mut firsts) = (Vec::<Vec<T>>::new(), Vec::<Shape>::new());
    let (mut known, mut buckets) = (HashMap::new(), HashMap::<u64, Vec<usize>>::new());
    for (test, shape) in tests {
        let at = *known.entry(shape.hash()).or_insert_with(|| {
            let bands = shape.bands();
            let near = bands.iter().filter_map(|band| buckets.get(band));
            let near: BTreeSet<_> = near.flat_map(|it| it.iter().rev().take(MOST_FROM_A_BUCKET)).copied().collect();
            near.into_iter().find(|at| firsts[*at].is_like(&shape)).unwrap_or_else(|| {
                bands.into_iter().for_each(|band| buckets.entry(band).or_default().push(firsts.len()));
                firsts.push(shape);
                groups.push(Vec::new());
                groups.len() - 1
            })
        });
        groups[at].push(test);
    }
    groups.retain(|group| group.len() > 1);
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    groups
}

/// The sorted hashes of a test's shingles. Its input is kept apart, or a long program would outweigh any input.
struct Shape {
    program: Vec<u64>,
    input: Vec<u64>,
}

impl Shape {
    fn of(case: &Case, project: &Project) -> Option<Self> {
        let (Body::File(test), Some(files)) = (&case.body, project.targets[case.target].files()) else { return None };
        let path = Path::new(&case.identity.path);
        let stdin = Blob::of(&test.stdin).ok()?;
        if stdin.size().max(path.metadata().ok()?.len()) > LARGEST {
            return None;
        }
        let feeds_itself = test.stdin.file().is_some_and(|input| real_path(input) == real_path(path));
        let stdin = if feeds_itself { Default::default() } else { stdin.read_all().ok()? };
        Self::new(&code(&test_file::source(path).ok()?, &files.convention), &stdin, &test.arguments)
    }

    /// None if there is nothing to compare.
    fn new(code: &[u8], stdin: &[u8], arguments: &[String]) -> Option<Self> {
        let all = tokens(code);
        let names = names(code, &all);
        // A test without words is data, and its values are all that it has.
        let is_data = all.iter().all(|token| token.kind != Kind::Word);
        let masked = all.iter().map(|token| match token.kind {
            Kind::Number if !is_data => b"0",
            Kind::Text if !is_data => b"\"\"".as_slice(),
            Kind::Word if names.contains(token.text) => b"a name",
            _ => token.text,
        });
        let input = arguments.iter().map(String::as_bytes).chain(tokens(stdin).into_iter().map(|token| token.text));
        let shape = Self { program: shingles(masked), input: shingles(input) };
        (!shape.program.is_empty() || !shape.input.is_empty()).then_some(shape)
    }

    fn hash(&self) -> u64 {
        combined([&self.program, &self.input].map(|shingles| combined(shingles.iter().copied())))
    }

    fn bands(&self) -> Vec<u64> {
        let least = |seed: u64| {
            let seed = mixed(seed);
            [&self.program, &self.input].map(|all| all.iter().map(|one| mixed(one ^ seed)).min().unwrap_or(seed))
        };
        (0..BANDS).map(|band| combined((band * IN_A_BAND..(band + 1) * IN_A_BAND).flat_map(least))).collect()
    }

    fn is_like(&self, other: &Self) -> bool {
        are_alike(&self.input, &other.input) && are_alike(&self.program, &other.program)
    }
}

/// Whether their Jaccard index reaches `ALIKE`. It gives up as soon as too many differ.
fn are_alike(mut ours: &[u64], mut theirs: &[u64]) -> bool {
    let most = (ours.len() + theirs.len()) * (100 - ALIKE) / (100 + ALIKE);
    let mut differing = 0;
    while let (Some(a), Some(b), true) = (ours.first(), theirs.first(), differing <= most) {
        differing += usize::from(a != b);
        (ours, theirs) = (&ours[usize::from(a <= b)..], &theirs[usize::from(b <= a)..]);
    }
    differing + ours.len() + theirs.len() <= most
}

/// SplitMix64. The standard library's hashes may change between releases, and the groups must not.
fn mixed(value: u64) -> u64 {
    let value = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ (value >> 31)
}

fn combined(values: impl IntoIterator<Item = u64>) -> u64 {
    values.into_iter().fold(0, |hash, value| mixed(hash ^ value))
}

fn shingles<'a>(texts: impl Iterator<Item = &'a [u8]>) -> Vec<u64> {
    let hashes = texts.map(|text| combined(text.iter().map(|byte| u64::from(*byte))));
    let padded: Vec<_> = [1].into_iter().chain(hashes).chain([1]).collect();
    let mut all: Vec<_> = padded.windows(3).map(|run| combined(run.iter().copied())).collect();
    all.sort_unstable();
    // Each repeat is a shingle of its own, so that one statement is no copy of fifty.
    for repeats in all.chunk_by_mut(|a, b| a == b) {
        repeats.iter_mut().zip(0..).for_each(|(one, number)| *one = combined([*one, number]));
    }
    all.sort_unstable();
    all
}

/// The source without its answers and comments.
fn code(source: &[u8], convention: &Convention) -> Vec<u8> {
    let mut code = blank::without_answers(source, convention);
    for comment in comments(&code, &convention.comment) {
        // The marker may follow the language's own, as in `#//`.
        let lead = code[..comment.start].iter().rev().take_while(|byte| b" \t#;%-".contains(byte)).count();
        let is_whole_line = code[..comment.start - lead].last().is_none_or(|byte| b"\r\n".contains(byte));
        code[comment.start - if is_whole_line { lead } else { 0 }..comment.end].fill(b' ');
    }
    code
}

/// The words that the test both introduces and uses again. It guesses from forms that many languages share.
fn names<'a>(code: &[u8], all: &[Token<'a>]) -> HashSet<&'a [u8]> {
    let text = |at: usize| all.get(at).map_or(&[][..], |token| token.text);
    let before = |at: usize| at.checked_sub(1).map_or(&[][..], text);
    let continues_line =
        |at: usize| (1..all.len()).contains(&at) && !code[all[at - 1].span().end..all[at].start].contains(&b'\n');
    let follows_word = |at: usize| continues_line(at) && all[at - 1].kind == Kind::Word;
    let is_next_word = |at: usize| continues_line(at + 1) && all[at + 1].kind == Kind::Word;

    // A function's definition is told from a call by the body or the type after its brackets.
    let (mut open, mut around, mut defines) = (Vec::new(), vec![None; all.len()], vec![false; all.len() + 1]);
    let mut uses = HashMap::<_, Vec<_>>::new();
    for (at, token) in all.iter().enumerate() {
        around[at] = open.last().copied();
        match token.kind {
            Kind::Open => open.push(at),
            Kind::Close => {
                if let Some(start) = open.pop().filter(|start| text(*start) == b"(" && follows_word(*start)) {
                    let has_body = matches!(text(at + 1), b"{" | b":" | b"=" | b"->") || is_next_word(at);
                    defines[start] = has_body && follows_word(start - 1);
                }
            }
            Kind::Word => uses.entry(token.text).or_default().push(at),
            _ => {}
        }
    }
    let is_name = |uses: &[usize]| {
        let (first, later) = (uses[0], &uses[1..]);
        let is_parameter = around[first].is_some_and(|start| defines[start]) && before(first) != b":";
        // As in `int a, b`.
        let is_listed = first > 2 && before(first) == b"," && follows_word(first - 2);
        // A type always comes before a name, and a constant such as `true` may always follow the same command.
        let is_used = !uses.iter().all(|at| is_next_word(*at)) && later.iter().any(|at| before(*at) != before(first));
        match text(first + 1) {
            b"=" | b":=" => before(first) != b":",
            b"(" => defines[first + 1],
            _ => is_used && (follows_word(first) || is_parameter || is_listed),
        }
    };
    uses.into_iter().filter(|(_, uses)| uses.len() > 1 && is_name(uses)).map(|(word, _)| word).collect()
}

#[cfg(test)]
mod tests;
