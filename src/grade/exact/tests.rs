use super::*;

#[test]
fn a_decimal_is_what_was_typed() {
    let read = [0.1, -2.5, 30.0, 1e-7, f64::NAN, f64::INFINITY].map(|number| Some(decimal(number)?.to_string()));
    let wanted = [Some("1/10"), Some("-5/2"), Some("30"), Some("1/10000000"), None, None];
    assert_eq!(read.each_ref().map(Option::as_deref), wanted);
}

proptest::proptest! {
    #![proptest_config(crate::util::testing::config())]

    #[test]
    fn the_quick_sum_is_the_plain_one(terms in proptest::collection::vec((-50..50, 1..300), 0..20)) {
        let terms: Vec<_> = terms.into_iter().map(|(above, below)| whole(above) / whole(below)).collect();
        assert_eq!(sum(&terms), terms.iter().sum());
    }
}
