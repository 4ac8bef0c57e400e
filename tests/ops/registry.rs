//! The standard registry as a whole.

use shapetrie::ops::{Registry, Spelling};

use crate::case::CASES;

/// Ops whose results do not follow from one call's inputs. Their family's module tests them.
const TESTED_IN_RUST: &[&str] = &[
    "create_list",
    "write_list",
    "read_list",
    "size_list",
    "gather_list",
    "scatter_list",
    "split_list",
    "stack_list",
];

fn identity(op: Spelling) -> String {
    format!("{} ({}/{})", op.name(), op.class(), op.number())
}

#[test]
fn no_two_ops_clash() {
    let (standard, mut rebuilt) = (Registry::standard(), Registry::new());
    let mut spellings = standard.iter();
    while let Some(first) = spellings.next() {
        rebuilt.add(*first.op()).unwrap();
        spellings.by_ref().take(first.op().spellings().count() - 1).for_each(drop);
    }
    assert_eq!(rebuilt.listing(), standard.listing());
}

#[test]
fn every_spelling_is_tested() {
    let registry = Registry::standard();
    let successes = CASES.iter().filter(|case| case.expected.is_ok());
    let tested: Vec<String> = successes.map(|case| identity(case.op)).collect();
    let wanted = registry.iter().filter(|op| !TESTED_IN_RUST.contains(&op.name())).map(identity);
    let untested: Vec<String> = wanted.filter(|op| !tested.contains(op)).collect();
    assert!(untested.is_empty(), "no fixture runs {untested:#?}");
    for name in TESTED_IN_RUST {
        assert!(registry.find(name).is_some(), "there is no op named {name}");
    }
}
