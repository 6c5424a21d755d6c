use super::{replay, verdict};
use crate::model::{Line, Transcript};

#[test]
fn any_output_passes_once_it_is_blessed_and_never_becomes_a_command() {
    let pieces: [&[u8]; 14] = [
        b"a",
        b"\n",
        b"\r",
        b"\\",
        b"$ ",
        b"> ",
        b"\xff",
        b"\xc2\xa0",
        b"\t",
        b" (re)",
        b" (esc)",
        b"[1]",
        b"'",
        b"x24",
    ];
    let (mut random, old) = (fastrand::Rng::with_seed(3), Transcript { text: b"  $ f\n".to_vec().into(), indent: 2 });
    for _ in 0..1000 {
        let printed: Vec<_> =
            (0..random.usize(..8)).flat_map(|_| pieces[random.usize(..pieces.len())]).copied().collect();
        let [start, end] = [0, 1].map(|count| format!("{} {count} 0\n", old.separator()));
        let output = [start.as_bytes(), &printed, end.as_bytes()].concat();
        let new = Transcript { text: replay(&old, &output, "").text.into(), indent: 2 };
        assert!(new.lines().skip(1).all(|(_, kind)| matches!(kind, Line::Output(_))), "{printed:?}");
        assert!(!verdict(&new, &replay(&new, &output, "")).unwrap().is_failure(), "{printed:?}");
        assert_eq!(verdict(&old, &replay(&old, &output, "")).unwrap().is_failure(), !printed.is_empty());
    }
}
