//! The linker's names for the functions of the optimised copy.

/// The prefix has this crate's version, since two releases may meet in one program.
macro_rules! symbol {
    ($float:ident $name:ident) => {
        concat!(
            env!("KOKKOS_MATHS_PREFIX"),
            stringify!($name),
            "_",
            stringify!($float)
        )
    };
}
