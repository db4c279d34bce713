//! Edits of JSON5 text in place.

use json_patch::Patch;
use plugplan_text::json::{self, Lenient, Located, Syntax, Token, edited, pointer_below};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

fn patch(operations: Value) -> Patch {
    serde_json::from_value(operations).unwrap()
}

#[test]
fn new_text_follows_the_file() {
    let source =
        "\u{feff}{\r\n\ta: { // why\r\n\t\tb: {\r\n\t\t\tc: '${X}', // c\r\n\t\t},\r\n\t},\r\n\tl: ['x'],\r\n}";
    let operations = patch(json!([
        {"op": "move", "from": "/a/b", "path": "/b"},
        {"op": "remove", "path": "/a"},
        {"op": "add", "path": "/l/-", "value": "y"},
        {"op": "add", "path": "/b/d-e", "value": {"f": 1}},
    ]));
    let expected = "\u{feff}{\r\n\t// why\r\n\tl: ['x', 'y'],\r\n\tb: {\r\n\t\tc: '${X}', // c\r\n\t\t'd-e': {\r\n\t\t\tf: 1\r\n\t\t},\r\n\t},\r\n}";
    assert_eq!(edited(source, &operations).unwrap(), expected);
}

#[test]
fn plain_json_stays_plain() {
    let source = "{\n  \"a\": {},\n  \"l\": [1, 2],\n  \"z\": 0\n}\n";
    let operations = patch(json!([
        {"op": "remove", "path": "/z"},
        {"op": "remove", "path": "/l/1"},
        {"op": "add", "path": "/a/b", "value": true},
    ]));
    assert_eq!(edited(source, &operations).unwrap(), "{\n  \"a\": {\n    \"b\": true\n  },\n  \"l\": [1]\n}\n");
}

fn gap() -> impl Strategy<Value = &'static str> {
    select(
        &["", "", " ", "\n  ", "\r\n\t", " // a, }\n", "/* ' ] */", "/*\n b */", "\u{a0}", "//c\r", "//d\u{2028}"][..],
    )
}

fn container(inner: BoxedStrategy<String>, is_object: bool) -> impl Strategy<Value = String> {
    let key = select(&["a", "b", "'c'", "\"a\"", "$é", r"\u0064", "'e/~'", "null", "\"0\""][..]);
    let member = (gap(), key, gap(), inner, gap()).prop_map(move |(before, key, between, value, after)| {
        if is_object { format!("{before}{key}{between}:{value}{after}") } else { format!("{before}{value}{after}") }
    });
    (prop::collection::vec(member, 0..4), any::<bool>(), gap()).prop_map(move |(members, has_comma, last)| {
        let inside = members.join(",") + if has_comma && !members.is_empty() { "," } else { "" } + last;
        if is_object { format!("{{{inside}}}") } else { format!("[{inside}]") }
    })
}

fn document() -> impl Strategy<Value = String> {
    let scalars =
        [".5", "+1", "0x1F", "5.", "true", "null", "'it\\'s'", "\"//\"", "'a\\\n  b'", "'\\x41\\\\'", "'${X}'"];
    let value = select(scalars.to_vec())
        .prop_map(str::to_owned)
        .prop_recursive(3, 20, 4, |inner| prop_oneof![container(inner.clone(), true), container(inner, false)]);
    container(value.boxed(), true)
}

fn pointers(value: &Value, pointer: String, all: &mut Vec<String>) {
    value.members().for_each(|(key, member)| pointers(member, pointer_below(&pointer, &[key]), all));
    value.items().iter().enumerate().for_each(|(at, item)| pointers(item, format!("{pointer}/{at}"), all));
    all.push(pointer);
}

fn comments(text: &str) -> Vec<&str> {
    let found = json::tokens(text, 0).filter(|(token, _)| *token == Token::Comment);
    let mut comments = Vec::from_iter(found.map(|(_, span)| &text[span]));
    comments.sort_unstable();
    comments
}

fn is_subsequence(short: &str, long: &str) -> bool {
    let mut long = long.chars();
    short.chars().all(|wanted| long.any(|found| found == wanted))
}

proptest! {
    #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn an_edit_gives_the_value_and_touches_nothing_else(
        source in document(),
        op in select(&["add", "replace", "remove", "move"][..]),
        places in any::<[Index; 2]>(),
        key in select(&["new", "n.w", "-", "0"][..]),
        value in select(vec![json!(1), json!("a'\"\\"), json!({"k": {"l": ["m"]}})]),
    ) {
        let mut intended = json::parse(source.as_bytes(), Syntax::Json5).unwrap();
        let mut all = Vec::new();
        pointers(&intended, String::new(), &mut all);
        let [old, holder] = places.map(|place| place.get(&all).as_str());
        let new = pointer_below(holder, &[key]);
        let is_addition = matches!(op, "add" | "move");
        let is_occupied = intended.pointer(holder).is_some_and(|it| it.get(key).is_some());
        let operations = patch(json!([{"op": op, "from": old, "path": if is_addition { &new } else { old }, "value": value}]));
        if old.is_empty() || is_occupied || json_patch::patch(&mut intended, &operations).is_err() {
            return Ok(());
        }

        let after = edited(&source, &operations).unwrap();
        prop_assert_eq!(json::parse(after.as_bytes(), Syntax::Json5).unwrap(), intended);
        prop_assert_eq!(comments(&after), comments(&source));
        // Only the object or list that holds the key changes, and an addition takes no byte away.
        let parent = if op == "add" { holder } else { old.rsplit_once('/').unwrap().0 };
        let span = Located::new(&source).span(if op == "replace" { old } else { parent }).unwrap();
        prop_assert!(op == "move" || (after.starts_with(&source[..span.start]) && after.ends_with(&source[span.end..])));
        prop_assert!(op != "add" || is_subsequence(&source, &after));
        // Each other value that is still there is written as it was.
        for other in all.iter().filter(|it| op != "add" && !json::is_within(old, it) && !json::is_within(it, old)) {
            let text = &source[Located::new(&source).span(other).unwrap()];
            let may_be_the_target = op == "move" && text.contains(['{', '[']);
            prop_assert!(after.contains(text) || may_be_the_target);
        }
    }
}
