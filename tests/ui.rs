//! Each mistake that the compiler catches, with its message. `TRYBUILD=overwrite` renews them.

#[test]
fn mistakes_are_explained() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("tests/ui/*.rs");
    #[cfg(feature = "browser")]
    cases.compile_fail("tests/ui/browser/*.rs");
}
