//! Imports run one way: a module may name only those that `src/lib.rs` declares before it.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

/// The top-level names that follow `crate::`, as in `crate::model` and `crate::{config, plan::Plan}`.
fn named_in(source: &str) -> Vec<String> {
    static PATH: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\bcrate::(\w+|\{[^;]*)").unwrap());
    static INNER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"::\{[^{}]*\}|::\w+").unwrap());
    let mut names = Vec::new();
    for found in PATH.captures_iter(source) {
        let mut list = found[1].to_owned();
        while INNER.is_match(&list) {
            list = INNER.replace_all(&list, "").into();
        }
        names.extend(list.split(['{', '}', ',', ' ', '\n']).filter(|name| !name.is_empty()).map(String::from));
    }
    names
}

/// Each name in this file that is not a layer below its own.
fn breaches(file: &Path, source: &str, layers: &[&str]) -> Vec<String> {
    let own = layers.iter().position(|layer| file.starts_with(layer)).expect("each folder is a layer");
    let mut names = named_in(source);
    // A mode reaches its own files through `super`, so `modes` would name another mode.
    names.retain(|name| !layers[..=own].contains(&&**name) || name == "modes");
    let depth =
        file.components().count() - usize::from(file.ends_with("mod.rs")) - usize::from(file.starts_with("modes"));
    names.extend(source.contains(&"super::".repeat(depth)).then(|| "its parent's siblings".into()));
    names
}

#[test]
fn no_module_names_a_later_one() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let lib = std::fs::read_to_string(root.join("lib.rs")).unwrap();
    let declared = Regex::new(r"(?m)^(?:pub )?mod (\w+)").unwrap();
    let layers: Vec<_> = declared.captures_iter(&lib).map(|found| found.get(1).unwrap().as_str()).collect();
    let mut found = Vec::new();
    for entry in walkdir::WalkDir::new(&root).min_depth(2).into_iter().map(Result::unwrap) {
        if entry.path().extension().is_some_and(|extension| extension == "rs") {
            let (file, source) =
                (entry.path().strip_prefix(&root).unwrap(), std::fs::read_to_string(entry.path()).unwrap());
            found
                .extend(breaches(file, &source, &layers).iter().map(|name| format!("{} names {name}", file.display())));
        }
    }
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn each_way_to_name_a_later_module_is_noticed() {
    let breaches = |file: &str, source| breaches(file.as_ref(), source, &["low", "high", "modes"]).len();
    assert_eq!(breaches("high/a.rs", "use crate::{high::{A, B}, low::C}; use super::D;"), 0);
    assert_eq!(breaches("low/a.rs", "use crate::{low::{A, b::{C}}, high};"), 1);
    assert_eq!(breaches("low/a.rs", "crate::high::run()"), 1);
    assert_eq!(breaches("low/a.rs", "use super::super::high;"), 1);
    assert_eq!(breaches("low/mod.rs", "use super::high;"), 1);
    assert_eq!(breaches("modes/a/b.rs", "use crate::modes::c; use super::super::c;"), 2);
}
