//! Binary operators.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{BinOp, Ident};

/// The runtime's name for `op`, and whether it assigns too.
fn classify(op: &BinOp) -> Option<(&'static str, bool)> {
    macro_rules! table {
        ($($plain:ident $($compound:ident)?;)*) => {
            match op {
                $(BinOp::$plain(_) => Some((stringify!($plain), false)),
                $(BinOp::$compound(_) => Some((stringify!($plain), true)),)?)*
                _ => None,
            }
        };
    }
    table! {
        Add AddAssign; Sub SubAssign; Mul MulAssign; Div DivAssign; Rem RemAssign;
        BitAnd BitAndAssign; BitOr BitOrAssign; BitXor BitXorAssign; Shl ShlAssign; Shr ShrAssign;
        Eq; Ne; Lt; Le; Gt; Ge; And; Or;
    }
}

pub(crate) fn is_compound_assignment(op: &BinOp) -> bool {
    classify(op).is_some_and(|(_, assigns)| assigns)
}

/// The operator's constant, without its `=`.
pub(super) fn syntax(op: &BinOp) -> Option<TokenStream> {
    let name = Ident::new(classify(op)?.0, Span::call_site());
    Some(quote!(Operator::#name))
}
