//! Programs that must not compile, and the messages that they get.
//!
//! After a deliberate change, or a new rustc's wording, refresh with `TRYBUILD=overwrite`.

#[test]
fn unsound_or_unsupported_kernels_are_refused() {
    trybuild::TestCases::new().compile_fail("tests/compile_fail/*.rs");
}
