//! `gantlet::test_vectors`, as another crate uses it. To try the harness, this program starts itself as one.

use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};

use gantlet::test_vectors::{Error, Registry, discover_vectors, harness, run_vector};
use libtest_mimic::{Arguments, Trial};
use tempfile::TempDir;

const ROOT: &str = "VECTORS_UNDER_TEST";

fn main() -> ExitCode {
    if let Some(root) = std::env::var_os(ROOT) {
        return harness(root, shell, None);
    }
    macro_rules! trials {
        ($($test:ident),*) => { vec![$(Trial::test(stringify!($test), || { $test(); Ok(()) })),*] };
    }
    let trials = trials![
        the_shared_vectors_get_their_verdicts,
        an_error_or_a_panic_is_that_vectors_error,
        a_registry_adds_assertions,
        the_harness_makes_each_vector_a_test,
        only_the_switch_writes_snapshots_and_never_past_a_failed_assertion,
        a_root_without_vectors_fails
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn write(folder: &Path, name: &str, text: &str) {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// Each vector's name, script and manifest. Each expects `ok`.
fn root_of(vectors: &[(&str, &str, &str)]) -> TempDir {
    let root = tempfile::tempdir().unwrap();
    for (name, script, manifest) in vectors {
        for (file, text) in [("run.sh", *script), ("manifest.toml", *manifest), ("expected-output/stdout.snap", "ok\n")]
        {
            write(&root.path().join(name), file, text);
        }
    }
    root
}

fn shell() -> Registry<'static> {
    let registry = Registry::new(|input| {
        fs::write(input.folder().join(".config"), input.config().to_string())?;
        Ok(Command::new("sh").args(["run.sh", ".config"]).current_dir(input.folder()).output()?)
    });
    registry.materializer(".upper.d", |source, file| {
        Ok(fs::write(file, fs::read_to_string(source.join("text"))?.to_uppercase())?)
    })
}

fn prepare(snapshot_a: &Path, _: &Path) -> Result<(), Error> {
    let mut command = Command::new("sh");
    command.args(["-c", "[ ! -e prepare.sh ] || sh prepare.sh"]).current_dir(snapshot_a.parent().unwrap());
    if command.status()?.success() { Ok(()) } else { Err("its script failed".into()) }
}

fn the_shared_vectors_get_their_verdicts() {
    let table: toml::Table = include_str!("vector-cases.toml").parse().unwrap();
    let (root, cases) = (tempfile::tempdir().unwrap(), table["cases"].as_table().unwrap());
    write(root.path(), "manifest.toml", table["defaults"].as_str().unwrap());
    for (name, case) in cases {
        let mut files = table["usual"].as_table().unwrap().clone();
        files.extend(case.get("files").and_then(toml::Value::as_table).cloned().unwrap_or_default());
        for (file, text) in files.iter().filter_map(|(file, text)| Some((file, text.as_str()?))) {
            write(&root.path().join(name), file, text);
        }
    }
    let vectors = discover_vectors(&root).unwrap();
    assert_eq!(vectors.len(), cases.len());
    for vector in vectors {
        let wanted = cases[vector.file_name().unwrap().to_str().unwrap()]["verdict"].as_str().unwrap();
        let verdict = match run_vector(&vector, &root, || shell().bless(false), Some(&prepare)) {
            Ok(()) => "PASS".into(),
            Err(failure) => format!("{} {}: {}", failure.marker(), failure.cause(), failure.reason()),
        };
        assert!(verdict == wanted || (wanted.ends_with(": ") && verdict.starts_with(wanted)), "{vector:?}: {verdict}");
    }
}

fn an_error_or_a_panic_is_that_vectors_error() {
    let root = root_of(&[("one", "", "")]);
    let mut folder = Default::default();
    let panicking = Registry::new::<String>(|input| {
        folder = input.folder().to_owned();
        std::panic::resume_unwind(Box::new("out of\x1b luck"))
    });
    let failure = run_vector(root.path().join("one"), &root, || panicking, None).unwrap_err();
    assert_eq!((failure.marker(), failure.reason()), ("ERROR", "the subject failed: it panicked: out of␛ luck"));
    assert!(folder.is_absolute() && !folder.exists());

    let failure = run_vector(root.path().join("one"), &root, shell, Some(&|_, _| Err("no disk".into()))).unwrap_err();
    assert_eq!(failure.reason(), "`prepare` failed: no disk");
    let misnamed = || shell().materializer("sqlite", |_, _| Ok(()));
    assert!(run_vector(root.path().join("one"), &root, misnamed, None).unwrap_err().reason().contains("ends in `.d`"));
}

fn a_registry_adds_assertions() {
    let root = root_of(&[("right", "echo ok", "expected.size = 3"), ("wrong", "echo ok", "expected.size = 4")]);
    let registry = || {
        shell().assertion("size", |_, output, expected| match output.stdout().len() {
            size if *expected == size => Ok(()),
            size => Err(format!("it is {size}")),
        })
    };
    let run = |name| run_vector(root.path().join(name), &root, registry, None).map_err(|it| it.reason().to_owned());
    assert_eq!([run("right"), run("wrong")], [Ok(()), Err("`size`: it is 3".into())]);
    assert_eq!(run_vector(root.path().join("right"), &root, shell, None).unwrap_err().marker(), "INVALID");
}

fn start(root: &TempDir, bless: &str, arguments: &[&str]) -> (bool, String) {
    let mut command = Command::new(std::env::current_exe().unwrap());
    let output = command.env(ROOT, root.path()).env("GANTLET_BLESS", bless).args(arguments).output().unwrap();
    (output.status.success(), String::from_utf8(output.stdout).unwrap())
}

fn the_harness_makes_each_vector_a_test() {
    let root = root_of(&[("a", "echo no", ""), ("b", "echo ok", ""), ("c", "", "oops")]);
    // nextest asks in these two ways.
    assert_eq!(start(&root, "", &["--list", "--format", "terse"]), (true, "a: test\nb: test\nc: test\n".into()));
    assert!(start(&root, "", &["--exact", "b", "--nocapture"]).0);
    let (passed, report) = start(&root, "", &[]);
    assert!(!passed && report.contains("1 passed; 2 failed"), "{report}");
    assert!(report.contains("- 1 | ok\n+ 1 | no\nhelp: if the output is right, accept it with `GANTLET_BLESS=1`"));
}

fn only_the_switch_writes_snapshots_and_never_past_a_failed_assertion() {
    let root = root_of(&[("drifted", "echo new", ""), ("wrong", "echo new", "expected.stdout_lacks = 'new'")]);
    let snapshots = || {
        ["drifted", "wrong"].map(|name| fs::read(root.path().join(name).join("expected-output/stdout.snap")).unwrap())
    };
    assert!(!start(&root, "0", &["drifted"]).0);
    assert_eq!(snapshots(), [b"ok\n"; 2]);
    assert!(start(&root, "1", &[]).1.contains("1 passed; 1 failed"));
    assert_eq!(snapshots(), [&b"new\n"[..], b"ok\n"]);
    assert!(start(&root, "", &["drifted"]).0);
    let kept = fs::read_dir(root.path().join(".gantlet/blessings")).unwrap().flatten();
    let kept = kept.flat_map(|blessing| fs::read_dir(blessing.path()).unwrap().flatten());
    assert_eq!(kept.filter(|file| fs::read(file.path()).unwrap() == b"ok\n").count(), 1);
}

fn a_root_without_vectors_fails() {
    let root = root_of(&[("_helpers", "", ""), (".hidden", "", "")]);
    let (passed, report) = start(&root, "", &[]);
    assert!(!passed && report.contains("there are no vectors in"), "{report}");
}
