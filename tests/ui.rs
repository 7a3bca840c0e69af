//! Each mistake that the compiler catches, with its message. `TRYBUILD=overwrite` renews them.

#[test]
fn mistakes_are_explained() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
