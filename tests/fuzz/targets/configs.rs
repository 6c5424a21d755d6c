//! Configs, policies and manifests, and what a user types to choose tests.

use std::path::Path;
use std::sync::Once;

use super::{as_on_windows, assert_clear, parts, unless_refused, write};
use crate::config::{self, Dialect, manifest};
use crate::discover::{files, overrides};
use crate::grade::Policy;
use crate::model::{Options, Project, Seconds, Shard, Size, Vector};
use crate::plan::Selection;

/// The files that the seeds name, so that they are not refused at once.
fn furnish() {
    static DONE: Once = Once::new();
    DONE.call_once(|| {
        let files = ["tests/p/a.in", "tests/p/b [1].in", "tests/q/r/a.in", "solution/a", "roster.csv", "known.txt"];
        files.into_iter().for_each(|file| write(file, ""));
        write(
            "base.toml",
            "executables.a = '/bin/true'\ntoolchains.t = [{ command = ['$EXE'] }]\ntest.t.dir = 'tests'",
        );
    });
}

fn load(name: &str, text: &[u8], dialect: Dialect) -> Option<Project> {
    write(name, text);
    unless_refused(config::load(Path::new(name), dialect)).inspect(|project| assert_clear(&project.warnings))
}

pub fn toml(input: &[u8]) {
    furnish();
    let project = load("manifest.toml", input, Dialect::Gantlet);
    unless_refused(Policy::load(Path::new("manifest.toml")));
    if let Err(problems) = manifest::read_over(&mut Vector::default(), Path::new("."), "manifest.toml", &[]) {
        assert_clear(&problems);
    }
    let Some(project) = project else { return };
    unless_refused(Policy::of_project(&project));
    // An autograder's copy of a config is made in this way.
    let data = config::toml_data(Path::new("manifest.toml")).unwrap();
    let copy = config::toml_text(&data).unwrap();
    for same in [Some(copy.into_bytes()), as_on_windows(input)].into_iter().flatten() {
        assert!(load("manifest.toml", &same, Dialect::Gantlet).is_some(), "{}", same.escape_ascii());
    }
}

/// dragon-runner's configs, and configs that are given as data. One that is converted to TOML still loads.
pub fn json(input: &[u8]) {
    furnish();
    load("config.json", input, Dialect::DragonRunner);
    let text = String::from_utf8_lossy(input);
    unless_refused(config::load_data(text.into(), Path::new("."), Dialect::Gantlet));
    let project = load("config.json", input, Dialect::Gantlet);
    if let Some(converted) = project.and_then(|project| unless_refused(config::to_toml(&project))) {
        write("converted.toml", &converted);
        let again = config::load(Path::new("converted.toml"), Dialect::Gantlet);
        assert!(again.is_ok(), "{converted}\n{:?}", again.err());
    }
}

/// Selectors, exclusions, a package's glob and a file of known failures. Each word is also read as a quantity.
pub fn selectors(input: &[u8]) {
    const CONFIG: &str = "package = 'p'\ntoolchains.t = [{ command = ['true'] }]\n\
                          test.t = { dir = 'tests', known_failures = 'known.txt' }\n\
                          test.w.worker = { files = 'solution/*', command = ['true'] }";
    furnish();
    let [selectors, exclude, package, known] = parts(input);
    let words = |part| String::from_utf8_lossy(part).lines().map(String::from).collect::<Vec<_>>();
    for word in words(selectors) {
        unless_refused(word.parse::<Shard>());
        assert!(unless_refused(word.parse::<Seconds>()).is_none_or(|time| time.get() > 0.0 && time.get().is_finite()));
        if let Some(size) = unless_refused(word.parse::<Size>()) {
            assert_eq!(size.to_string().replace("bytes", "").parse().ok(), Some(size));
        }
    }
    write("known.txt", known);
    let Some(project) = load("gantlet.toml", CONFIG.as_bytes(), Dialect::Gantlet) else { return };
    let options = Options {
        selectors: Some(words(selectors)).filter(|words| !words.is_empty()),
        exclude: words(exclude),
        package: words(package).pop(),
        ..Options::default()
    };
    let Some(mut selection) = unless_refused(Selection::new(&project, &options)) else { return };
    let mut warnings = Vec::new();
    let mut cases = files::find(&project, 0, project.targets[0].files().unwrap(), None, &mut warnings).unwrap();
    assert_clear(&overrides::check(&cases, &project));
    selection.place(&cases);
    selection.may_reach(1);
    assert!(unless_refused(selection.apply(&mut cases, &mut warnings)).is_none() || !cases.is_empty());
    assert_clear(&warnings);
}
