//! The root of the copy that `build/optimised_copy.rs` compiles for debug builds.

#[macro_use]
mod list;
#[macro_use]
mod stage;
#[macro_use]
mod symbol;

mod double;
mod single;

macro_rules! export {
    ($float:ident $module:ident: $($name:ident($($parameter:ident)*))*) => {
        const _: () = {$(
            #[unsafe(export_name = symbol!($float $name))]
            extern "C" fn $name(x: $float $(, $parameter: $float)*) -> $float {
                $module::functions::$name(x $(, $parameter)*)
            }
        )*};
    };
}
with_functions!(export f32 single:);
with_functions!(export f64 double:);
