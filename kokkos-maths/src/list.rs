//! The list of the functions of real numbers.

/// Hands the macro `$then` each function's name and further parameters, after these `$first` tokens.
macro_rules! with_functions {
    ($then:ident $($first:tt)*) => {
        $then! {
            $($first)*
            cbrt() hypot(other) powf(exponent) exp() exp2() exp_m1()
            ln() ln_1p() log(base) log2() log10()
            sin() cos() tan() asin() acos() atan() atan2(other)
            sinh() cosh() tanh() asinh() acosh() atanh()
            erf() erfc() gamma()
        }
    };
}
