//! Translates operators.
//!
//! The probe records the types of the operands, which tell a built-in operator from one of the
//! user's. It keeps the operator itself, so that rustc infers the same types as in the real body.
//!
//! | The body | Its probe |
//! |---|---|
//! | `a + b` | `slot0.left(a) + slot0.right(b)` |
//! | `a += b` | `*slot0.target(&mut a) += slot0.right(b)` |
//! | `-a` | `-slot0.only(a).0` |
//! | `a && b` | `a && b` |

use super::{Translator, unsupported};
use crate::emit::line_of;
use crate::inspect::{is_compound_assignment, strip_parens};
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprBinary, ExprUnary, Ident, Result, Stmt, UnOp, parse_quote};

/// The traits that operators and conversions go through. The position of each is its *code*, by
/// which the runtime's trait `Operator` tells them apart.
#[rustfmt::skip]
const TRAITS: [&str; 28] = [
    "Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr",
    "AddAssign", "SubAssign", "MulAssign", "DivAssign", "RemAssign",
    "BitAndAssign", "BitOrAssign", "BitXorAssign", "ShlAssign", "ShrAssign",
    "Neg", "Not", "PartialEq", "PartialOrd", "Index", "IndexMut", "From", "TryFrom",
];

/// The code of the trait with this name, if it is an operator's.
pub(crate) fn operator_code(trait_name: &str) -> Option<u8> {
    let position = TRAITS.iter().position(|known| *known == trait_name)?;
    Some(position as u8)
}

/// The variant of the runtime's `Operator` for `op`. It is `Add` for both `+` and `+=`.
fn operator_name(op: &BinOp) -> Option<&'static str> {
    let name = match op {
        BinOp::Add(_) | BinOp::AddAssign(_) => "Add",
        BinOp::Sub(_) | BinOp::SubAssign(_) => "Sub",
        BinOp::Mul(_) | BinOp::MulAssign(_) => "Mul",
        BinOp::Div(_) | BinOp::DivAssign(_) => "Div",
        BinOp::Rem(_) | BinOp::RemAssign(_) => "Rem",
        BinOp::BitAnd(_) | BinOp::BitAndAssign(_) => "BitAnd",
        BinOp::BitOr(_) | BinOp::BitOrAssign(_) => "BitOr",
        BinOp::BitXor(_) | BinOp::BitXorAssign(_) => "BitXor",
        BinOp::Shl(_) | BinOp::ShlAssign(_) => "Shl",
        BinOp::Shr(_) | BinOp::ShrAssign(_) => "Shr",
        BinOp::Eq(_) => "Eq",
        BinOp::Ne(_) => "Ne",
        BinOp::Lt(_) => "Lt",
        BinOp::Le(_) => "Le",
        BinOp::Gt(_) => "Gt",
        BinOp::Ge(_) => "Ge",
        BinOp::And(_) => "And",
        BinOp::Or(_) => "Or",
        _ => return None,
    };
    Some(name)
}

/// Whether `expr` is a number that takes its type from an enclosing cast, as `!0` does in
/// `!0 as u64`.
fn takes_type_from_cast(expr: &Expr) -> bool {
    match strip_parens(expr) {
        Expr::Lit(_) => true,
        Expr::Unary(unary) => takes_type_from_cast(&unary.expr),
        Expr::Block(block) => match block.block.stmts.last() {
            Some(Stmt::Expr(tail, None)) => takes_type_from_cast(tail),
            _ => false,
        },
        _ => false,
    }
}

impl Translator<'_> {
    /// Adds a slot for a use of the operator `trait_name`, whose right operand has `right_type`.
    fn new_operator_slot(&mut self, trait_name: &str, right_type: &TokenStream, at: Span) -> usize {
        let runtime = self.runtime;
        let code = operator_code(trait_name);
        let initialiser = quote! {
            #runtime::probe::Slot::<(), #runtime::probe::Operation<#code, _, #right_type>>::EMPTY
        };
        self.new_slot_from(at, initialiser)
    }

    /// Translates `*a`, `-a` or `!a`. For `cast`, see [`Self::expr_under_cast`].
    pub(super) fn unary(
        &mut self,
        unary: &mut ExprUnary,
        cast: Option<usize>,
    ) -> Result<TokenStream> {
        if let UnOp::Deref(_) = unary.op {
            let operand = self.expr(&mut unary.expr)?;
            return Ok(quote!(Expr::Deref(&#operand)));
        }
        let line = line_of(unary.span());
        let negates = matches!(unary.op, UnOp::Neg(_));

        let operand;
        let slot;
        if let Some(cast_slot) = cast
            && takes_type_from_cast(&unary.expr)
        {
            // A slot around the operand would cut it off from the cast. The cast's own slot will
            // do, since it has no callee, which means a built-in operator.
            operand = self.expr_under_cast(&mut unary.expr, cast)?;
            slot = cast_slot;
        } else {
            operand = self.expr(&mut unary.expr)?;
            let trait_name = if negates { "Neg" } else { "Not" };
            slot = self.new_operator_slot(trait_name, &quote!(()), unary.op.span());
            Self::pass_through_slot(&mut unary.expr, slot, "only");
            // `only` returns a tuple, which keeps rustc from expecting the result's type of the
            // operand.
            let recorded = &unary.expr;
            unary.expr = parse_quote!(#recorded.0);
        }

        if negates {
            Ok(quote!(Expr::Negate(&#operand, #slot, #line)))
        } else {
            Ok(quote!(Expr::Not(&#operand, #slot)))
        }
    }

    pub(super) fn binary(&mut self, binary: &mut ExprBinary) -> Result<TokenStream> {
        let Some(name) = operator_name(&binary.op) else {
            return unsupported(binary.op, "this operator", "write it out");
        };
        let op = Ident::new(name, Span::call_site());
        let line = line_of(binary.span());
        let left = self.expr(&mut binary.left)?;
        let right = self.expr(&mut binary.right)?;

        let assigns = is_compound_assignment(&binary.op);
        let trait_name = match name {
            // These two work only on `bool`, so they need no slot.
            "And" | "Or" => return Ok(quote!(Expr::Logical(Operator::#op, &#left, &#right))),
            "Eq" | "Ne" => "PartialEq".to_string(),
            "Lt" | "Le" | "Gt" | "Ge" => "PartialOrd".to_string(),
            _ if assigns => format!("{name}Assign"),
            _ => name.to_string(),
        };
        let slot = self.new_operator_slot(&trait_name, &quote!(_), binary.op.span());
        Self::pass_through_slot(&mut binary.right, slot, "right");
        if assigns {
            // The left side must stay a place, so it goes through the slot as a reference.
            let slot_name = Self::slot_name(slot, binary.left.span());
            let place = &binary.left;
            binary.left = parse_quote!(*#slot_name.target(&mut #place));
            Ok(quote!(Expr::Compound(Operator::#op, &#left, &#right, #slot, #line)))
        } else {
            Self::pass_through_slot(&mut binary.left, slot, "left");
            Ok(quote!(Expr::Binary(Operator::#op, &#left, &#right, #slot, #line)))
        }
    }
}
