//! The state of the files that jobs were seen to read, and of the variables that those files name.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, RwLock};
use std::time::{Duration, UNIX_EPOCH};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use serde::{Deserialize, Serialize};

use super::keys::other_words;
use crate::model::{Case, Found, Job, Profile, Reads, is_of_the_terminal, is_virtual};
use crate::plan::Plan;
use crate::state::answers::add_variables;
use crate::util::blob::{Blob, CHUNK};
use crate::util::digest::{self, Digests, Hash, Hasher, add};
use crate::util::files::real_path;
use crate::util::text::json;

/// A longer file counts by its stamp, so that touching it is a change.
const MOST_READ: u64 = 1 << 30;

/// How much of a path a job depends on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Depth {
    Itself,
    Names,
    Tree,
}

/// What a job read besides its ingredients. A relative path is under the folder of the programs built for the run.
pub type Reading = Vec<(PathBuf, Depth)>;

/// Places in `Readings::variables`.
type Named = Arc<BTreeSet<usize>>;

/// The state of all in a reading.
#[derive(Clone, Default)]
pub struct State {
    content: [u8; 32],
    named: Named,
}

pub struct Readings {
    pub plan: Arc<Plan>,
    /// Separate from the plan's digests, so that a changed cache or log is not reported as a changed program.
    digests: Digests,
    variables: OnceLock<Vec<(String, OsString)>>,
    finder: OnceLock<Option<AhoCorasick>>,
    named: RwLock<HashMap<PathBuf, (Found, Named)>>,
    /// For a path as a job found it. None if it has changed since.
    states: RwLock<HashMap<(PathBuf, Found), Option<Hash>>>,
    trees: Mutex<HashMap<PathBuf, Option<Hash>>>,
    /// For a run that `is_repeated`: each path, with its `summary` as the jobs found it.
    pub seen: Mutex<BTreeMap<(PathBuf, Depth), String>>,
}

fn state_of(path: &Path, found: Found, digests: &Digests, store: Option<&Path>) -> Hash {
    let mut hasher = Hasher::new();
    // Files that a job finds through a link are recorded by their real paths, so hash where the link leads too.
    let real = real_path(path);
    let place = store.and_then(|home| real.strip_prefix(real_path(home)).ok()).unwrap_or(&real);
    add(&mut hasher, place.as_os_str().as_encoded_bytes());
    let text = match (found, fs::metadata(path)) {
        (Found::File(_), Ok(facts)) if is_readable(path, &facts) => {
            format!("{:?} {}", digests.of_file(path), facts.mode() & 0o111 != 0)
        }
        (Found::File(_), Ok(facts)) if facts.len() == 0 => "empty".into(),
        (Found::Listing(_, names), _) => names.to_string(),
        (found, _) => format!("{found:?}"),
    };
    hasher.update(text.as_bytes()).finalize()
}

fn is_readable(path: &Path, facts: &Metadata) -> bool {
    facts.is_file() && (1..=MOST_READ).contains(&facts.len()) && !is_virtual(&real_path(path))
}

/// Text that changes when a watch should run again. An editor's own files in a folder are no reason to.
pub fn summary(path: &Path, depth: Depth, digests: &Digests) -> String {
    let is_plain = |name: &[u8]| !name.starts_with(b".") && !name.starts_with(b"#") && !name.ends_with(b"~");
    match (depth, Found::at(path, false)) {
        (Depth::Names, _) => digest::of_names(path, is_plain).to_string(),
        (_, Found::Nothing) => String::new(),
        (_, found) => digest::short(state_of(path, found, digests, None)),
    }
}

impl Readings {
    pub fn new(plan: Arc<Plan>) -> Self {
        let (digests, variables, finder, named, states, trees, seen) = Default::default();
        let readings = Self { plan, digests, variables, finder, named, states, trees, seen };
        for reads in &readings.plan.built.reads {
            if let Reads::All(found) | Reads::Some(found) = reads {
                found.iter().for_each(|(path, found)| _ = readings.state_as_found(path.clone(), *found));
            }
        }
        readings
    }

    fn is_recent(&self, facts: &Metadata) -> bool {
        /// Files get their times from a clock that moves in ticks.
        const TICK: Duration = Duration::from_millis(20);
        UNIX_EPOCH + Duration::new(facts.ctime().max(0) as u64, facts.ctime_nsec() as u32) + TICK >= self.plan.began
    }

    /// A job in the sandbox, or on another machine, may find something else at a path that nobody has touched.
    fn has_changed(&self, path: &Path, then: Found, now: Found) -> bool {
        let is_other_folder = matches!((then, now), (Found::Listing(a, _), Found::Listing(b, _)) if a != b);
        let nearest = || path.ancestors().find_map(|place| place.metadata().ok());
        then != now && !is_other_folder && nearest().is_some_and(|facts| self.is_recent(&facts))
    }

    fn variables(&self) -> &[(String, OsString)] {
        self.variables.get_or_init(|| {
            let all = std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value)));
            all.filter(|(name, _)| !is_of_the_terminal(name)).collect::<BTreeMap<_, _>>().into_iter().collect()
        })
    }

    /// The variables whose names are in a file. A program can hardly ask for any other.
    fn named_in(&self, path: &Path) -> Named {
        let found = Found::at(path, false);
        if let Some((_, known)) = self.named.read().unwrap().get(path).filter(|(then, _)| *then == found) {
            return known.clone();
        }
        let named = match path.metadata().is_ok_and(|facts| is_readable(path, &facts)).then(|| Blob::open(path)) {
            Some(Ok(file)) => self.search(&file),
            _ => BTreeSet::new(),
        };
        self.named.write().unwrap().entry(path.into()).insert_entry((found, named.into())).get().1.clone()
    }

    /// The variables that the file names. If it cannot be searched, as a jar or a zip file cannot, all of them.
    fn search(&self, file: &Blob) -> BTreeSet<usize> {
        self.try_search(file).unwrap_or_else(|| (0..self.variables().len()).collect())
    }

    fn try_search(&self, file: &Blob) -> Option<BTreeSet<usize>> {
        let names = self.variables().iter().map(|(name, _)| name);
        let build = || AhoCorasick::builder().kind(Some(AhoCorasickKind::DFA)).build(names).ok();
        let (finder, mut named) = (self.finder.get_or_init(build).as_ref()?, BTreeSet::new());
        for start in (0..file.size()).step_by(CHUNK) {
            let piece = file.read(start, CHUNK + finder.max_pattern_len()).ok()?;
            if start == 0 && piece.starts_with(b"PK\x03\x04") {
                return None;
            }
            named.extend(finder.find_overlapping_iter(&*piece).map(|name| name.pattern().as_usize()));
        }
        Some(named)
    }

    /// What a job that has ended read, and the state of that. None if its result can hold for no later run.
    pub fn reading_of(&self, job: &Job, case: &Case, reads: Reads) -> Option<(Reading, State)> {
        let (found, is_whole) = match reads {
            Reads::All(found) => (found, true),
            Reads::Some(found) => (found, false),
            Reads::Untold => return self.all_in_reach(job),
        };
        let (mut reading, mut states) = (Reading::new(), Vec::new());
        // Its own files are in its key. Without them, most jobs share one reading.
        for (path, found) in found.into_iter().filter(|(path, _)| !case.inputs().any(|own| own == path)) {
            reading.push(self.entry(&path, found));
            states.push(self.state_as_found(path, found));
        }
        let states: Vec<_> = states.into_iter().collect::<Option<_>>().filter(|_| is_whole)?;
        let state = self.combined(job, &reading, &states);
        Some((reading, state))
    }

    /// The state of an earlier job's reading now.
    pub fn state_of(&self, job: &Job, reading: &Reading) -> Option<State> {
        Some(self.combined(job, reading, &self.states_now(reading)?))
    }

    fn states_now(&self, reading: &Reading) -> Option<Vec<Hash>> {
        let state = |(path, depth): &(PathBuf, Depth)| match (self.placed(path), depth) {
            (path, Depth::Tree) => self.tree(&path),
            (path, depth) => self.state_as_found(path.clone(), Found::at(&path, *depth == Depth::Names)),
        };
        reading.iter().map(state).collect()
    }

    /// What all of the jobs have read, and a hash of it as they found it. None if they did not all find the same.
    pub fn all_as_found(&self) -> Option<(Reading, Hash)> {
        let (states, trees, mut all) = (self.states.read().unwrap(), self.trees.lock().unwrap(), BTreeMap::new());
        let states = states.iter().map(|((path, found), state)| (self.entry(path, *found), state));
        for (entry, state) in states.chain(trees.iter().map(|(top, state)| ((top.clone(), Depth::Tree), state))) {
            if *all.entry(entry).or_insert((*state)?) != (*state)? {
                return None;
            }
        }
        let (reading, states): (Reading, Vec<_>) = all.into_iter().unzip();
        Some((reading, self.with_variables(&states)))
    }

    /// The hash that `all_as_found` would give for its reading now.
    pub fn all_now(&self, reading: &Reading) -> Option<Hash> {
        Some(self.with_variables(&self.states_now(reading)?))
    }

    /// Mixes in every variable that reaches a job.
    fn with_variables(&self, states: &[Hash]) -> Hash {
        let (mut hasher, profile) =
            (Hasher::new(), Profile { env: self.plan.project.sandbox.env.clone(), ..Profile::default() });
        states.iter().for_each(|state| _ = hasher.update(state.as_bytes()));
        add_variables(&mut hasher, self.plan.confinement.as_ref().map(|_| &profile));
        hasher.finalize()
    }

    fn entry(&self, path: &Path, found: Found) -> (PathBuf, Depth) {
        let built = self.plan.built.folder().and_then(|folder| path.strip_prefix(folder).ok());
        (built.unwrap_or(path).into(), if found.lists() { Depth::Names } else { Depth::Itself })
    }

    /// A job's key, with all else that decided its result.
    pub fn whole_key(&self, key: Hash, job: &Job, ingredients: &[PathBuf], state: &State) -> Hash {
        let mut hasher = Hasher::new_keyed(key.as_bytes());
        hasher.update(&state.content);
        let files = ingredients.iter().filter(|_| job.sandbox.is_none());
        let mut named: Vec<_> = files.map(|path| self.named_in(path)).collect();
        if job.sandbox.is_none() {
            // As in `sh -c 'echo $NAME'`.
            let words = json(&(&job.commands, &job.given.env, other_words(job)));
            named.push(self.search(&Blob::Held(words.into_bytes())).into());
        }
        for (place, (name, value)) in self.variables().iter().enumerate() {
            let is_named = || state.named.contains(&place) || named.iter().any(|named| named.contains(&place));
            if job.sandbox.as_ref().map_or_else(is_named, |profile| profile.passes_on(name)) {
                add(&mut hasher, name.as_bytes());
                add(&mut hasher, value.as_encoded_bytes());
            }
        }
        hasher.finalize()
    }

    fn placed(&self, path: &Path) -> PathBuf {
        self.plan.built.folder().map_or_else(|| path.into(), |folder| folder.join(path))
    }

    fn combined(&self, job: &Job, reading: &Reading, states: &[Hash]) -> State {
        let (mut hasher, mut named) = (Hasher::new(), BTreeSet::new());
        states.iter().for_each(|state| _ = hasher.update(state.as_bytes()));
        for (path, depth) in reading.iter().filter(|_| job.sandbox.is_none()) {
            match depth {
                Depth::Tree => named.extend(0..self.variables().len()),
                _ => named.extend(&*self.named_in(&self.placed(path))),
            }
        }
        State { content: hasher.finalize().into(), named: named.into() }
    }

    fn state_as_found(&self, path: PathBuf, then: Found) -> Option<Hash> {
        let look = (path, then);
        if let Some(known) = self.states.read().unwrap().get(&look) {
            return *known;
        }
        let (path, now) = (&look.0, Found::at(&look.0, then.lists()));
        let depth = if then.lists() { Depth::Names } else { Depth::Itself };
        let store = self.plan.built.folder().filter(|home| path.starts_with(home));
        let summary =
            (self.plan.options.rules.is_repeated && store.is_none()).then(|| summary(path, depth, &self.digests));
        let state = state_of(path, now, &self.digests, store);
        let is_steady = !self.has_changed(path, then, now) && Found::at(path, then.lists()) == now;
        if let Some(summary) = summary {
            let summary = if is_steady { summary } else { "another".into() };
            self.seen.lock().unwrap().entry((path.clone(), depth)).or_insert(summary);
        }
        *self.states.write().unwrap().entry(look).or_insert(is_steady.then_some(state))
    }

    /// Without tracing, assume that the job read every file of the project that it could reach.
    fn all_in_reach(&self, job: &Job) -> Option<(Reading, State)> {
        let programs = job.commands.iter().filter(|step| step.under_test).filter_map(|step| step.words[0].as_path());
        let executables = self.plan.project.executables.iter().map(|executable| executable.path.as_path());
        let folders: BTreeSet<&Path> = match &job.sandbox {
            Some(profile) => profile.read.iter().map(PathBuf::as_path).collect(),
            None => programs.chain(executables).filter_map(Path::parent).chain([&*self.plan.project.root]).collect(),
        };
        let reading = folders
            .into_iter()
            .filter(|path| !self.plan.built.holds(path))
            .map(|path| (path.into(), Depth::Tree))
            .collect();
        let state = self.state_of(job, &reading)?;
        Some((reading, state))
    }

    /// The stamps of a tree's files, unless they are too many or one has changed during the run.
    fn tree(&self, top: &Path) -> Option<Hash> {
        const MOST_FILES: usize = 200_000;
        let out = self.plan.options.out.as_deref().map(real_path);
        let walk = || {
            let paths = digest::contents(&real_path(top)).chain([top.into()]);
            let paths = paths.filter(|path| out.as_ref().is_none_or(|out| !path.starts_with(out)));
            let files = paths.filter_map(|path| Some((path.metadata().ok().filter(Metadata::is_file)?, path)));
            let mut hasher = Hasher::new();
            for (count, (facts, path)) in files.enumerate() {
                if count > MOST_FILES || self.is_recent(&facts) {
                    return None;
                }
                add(&mut hasher, format!("{path:?}{:?}", digest::stamp(&facts)).as_bytes());
                if self.plan.options.rules.is_repeated && path.starts_with(real_path(&self.plan.project.root)) {
                    let summary = summary(&path, Depth::Itself, &self.digests);
                    self.seen.lock().unwrap().insert((path, Depth::Itself), summary);
                }
            }
            Some(hasher.finalize())
        };
        *self.trees.lock().unwrap().entry(top.into()).or_insert_with(walk)
    }
}
