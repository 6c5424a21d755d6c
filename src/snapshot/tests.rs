use std::fs;
use std::path::Path;
use std::sync::Arc;

use proptest::prelude::*;

use super::history::History;
use super::*;
use crate::discover::test_file;
use crate::model::{Body, Case, Convention, Files, Identity, Stream};
use crate::util::blob::Blob;
use crate::util::store::Store;
use crate::util::testing::config;

/// One test file in a folder of its own.
struct Project {
    folder: tempfile::TempDir,
    case: Case,
    files: Files,
}

impl Project {
    fn with(source: &[u8]) -> Self {
        // In memory where that is possible, since every write is flushed to disk.
        let folder = tempfile::tempdir_in(crate::process::scratch::base()).unwrap();
        let path = folder.path().canonicalize().unwrap().join("a.test");
        fs::write(&path, source).unwrap();
        let identity = Arc::new(Identity { path: path.display().to_string(), ..Identity::default() });
        let case = Case { identity, line: 1, target: 0, timeout: None, body: Body::Unread(path) };
        let files =
            Files { convention: Convention { comment: "//".into(), ..Convention::default() }, ..Files::default() };
        Self { folder, case, files }
    }

    fn path(&self) -> &Path {
        self.case.identity.path.as_ref()
    }

    /// Its input and its expected output, as a run would read them.
    fn read(&self) -> [Vec<u8>; 2] {
        let case = test_file::draft(&self.case, &fs::read(self.path()).unwrap(), &self.files, false);
        let Some(Case { body: Body::File(test), .. }) = case else { panic!("the test is invalid") };
        [&test.stdin, &test.expectation.output].map(|payload| Blob::of(payload).unwrap().read_all().unwrap().into())
    }

    fn bless(&self, output: &[u8], meanwhile: impl FnOnce()) -> Change {
        let outputs = tempfile::tempdir_in(self.folder.path()).unwrap();
        let store = Store(outputs.path().into());
        let seen = vec![(self.path().into(), Some(blake3::hash(&fs::read(self.path()).unwrap())))];
        let mut change = Change::new("a".into(), String::new(), seen);
        let recorded = store.put_all(vec![(Stream::Output, output.into())]).unwrap();
        change.draft(recorded, Some((&self.case, &self.files)), &store).unwrap();
        meanwhile();
        change.write(&store, &mut History::new(self.folder.path(), "token".into()));
        change
    }
}

fn source() -> impl Strategy<Value = Vec<u8>> {
    let lines = prop::sample::select(vec!["print(1);", "", "  // a remark", "//CHECK:old", "//CHECK:", "//INPUT:7"]);
    let ending = prop::sample::select(vec!["\n", "\r\n"]);
    (prop::collection::vec(lines, 0..6), ending, any::<bool>())
        .prop_map(|(lines, ending, is_ended)| (lines.join(ending) + if is_ended { ending } else { "" }).into())
}

fn output() -> impl Strategy<Value = Vec<u8>> {
    let pieces: Vec<&[u8]> = vec![b"1", b" ", b"\n", b"\r", b"\0", b"\xff", b"//INPUT:", b"CHECK:", b"\\", b"*/"];
    prop::collection::vec(prop::sample::select(pieces), 0..6).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_blessed_test_expects_exactly_its_output_and_keeps_its_input(source in source(), output in output()) {
        let project = Project::with(&source);
        let [input, _] = project.read();
        prop_assert!(project.bless(&output, || ()).is_written());
        prop_assert_eq!(project.read(), [input, output]);
    }

    #[test]
    fn undoing_gives_back_every_byte_and_leaves_no_new_file(source in source(), output in output()) {
        let project = Project::with(&source);
        project.bless(&output, || {});
        prop_assert!(undo(project.folder.path(), false).unwrap().iter().all(|change| change.obstacle.is_none()));
        prop_assert_eq!(fs::read(project.path())?, source);
        prop_assert!(!project.path().with_extension("test.out").exists());
    }
}

#[test]
fn a_test_that_is_edited_before_it_is_written_keeps_the_edit() {
    let project = Project::with(b"//CHECK:old");
    let change = project.bless(b"new", || fs::write(project.path(), "edited").unwrap());
    assert!(!change.is_written() && change.objection.is_some());
    assert_eq!(fs::read(project.path()).unwrap(), b"edited");
}
