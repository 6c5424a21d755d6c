use proptest::prelude::*;

use super::*;
use crate::model::Word;

fn filled(text: &str, keeps_double_dollars: bool) -> String {
    let callers = |name: &str| (name == "A").then(|| "$INPUT".to_owned());
    let input = Word::new("$A");
    let template =
        expand(text, &Scope { ours: &STEP_VARIABLES, keeps_double_dollars, callers: &callers, ..LITERAL }).template;
    template.fill(|variable| (variable == Variable::Input).then_some(&input)).resolve("/".as_ref())
}

#[test]
fn two_dollars_are_one_unless_the_format_keeps_them() {
    assert_eq!(filled("$$A $${A} $$INPUT $$$$ $$$A", false), "$A ${A} $INPUT $$ $$INPUT");
    assert_eq!(filled("kill $$ $$A", true), "kill $$ $$INPUT");
}

#[test]
fn values_are_never_expanded_again() {
    assert_eq!(filled("-x$A,${A}b,$INPUT.o", false), "-x$INPUT,$INPUTb,$A.o");
}

proptest! {
    #![proptest_config(crate::util::testing::config())]

    #[test]
    fn what_names_no_set_variable_stays_as_typed(text in "[${}bé1]{0,10}") {
        assert_eq!(filled(&text, true), text);
        assert_eq!(filled(&text, false), text.replace("$$", "$"));
    }

    #[test]
    fn doubling_every_dollar_escapes_any_text(text in "([${}A ]|INPUT|HOME){0,10}") {
        assert_eq!(filled(&text.replace('$', "$$"), false), text);
    }
}
