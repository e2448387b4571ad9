//! Stores and atomics. See `atomics.cu`.

use super::builtin::list;
use super::function::{Flow, Function, Value, unsupported};
use super::module::number_name;
use kokkos_ir::Type;
use kokkos_ir::syntax::Line;

/// A value whose C++ type lists the primitive fields of `element`.
pub(super) fn fields(element: &Type) -> String {
    fn layout(ty: &Type, offset: usize) -> String {
        match ty {
            Type::Number(number) => format!("Field<{offset}, {}>", number_name(*number)),
            Type::Complex(part) => layout(&Type::Array(Type::Number(*part).into(), 2), offset),
            Type::Array(item, len) => {
                format!(
                    "Items<{offset}, {len}, {}, {}>",
                    item.layout().size,
                    layout(item, 0)
                )
            }
            Type::Record(record) => {
                let each = record
                    .fields
                    .iter()
                    .map(|field| layout(&field.ty, offset + field.offset));
                format!("Fields<{}>", Vec::from_iter(each).join(", "))
            }
            _ => format!("Field<{offset}, bool>"),
        }
    }
    format!("{}{{}}", layout(element, 0))
}

impl Function<'_> {
    /// `arguments` are the view, the index and the operands.
    pub(super) fn atomic(
        &mut self,
        operation: &str,
        mut arguments: Vec<Value>,
        line: Line,
    ) -> Flow<Value> {
        let (view, index) = (arguments.remove(0), arguments.remove(0));
        let Type::Span(element, _) = view.ty.clone() else {
            return unsupported(format!("`{operation}` on this type"));
        };
        let subscripts = self.subscripts(index);
        let at = self
            .view_element(&view, (*element).clone(), subscripts, None, 0, line)?
            .code;
        let operands = if arguments.is_empty() {
            format!("{}{{}}", self.module.type_name(&element))
        } else {
            list(&arguments)
        };
        let call = match operation.split_at(1) {
            _ if operation == "compare_exchange" => format!("compare_exchange(&{at}, {operands})"),
            (initial, rest) => format!(
                "update<Atomic::{}{rest}>({}, &{at}, {operands})",
                initial.to_uppercase(),
                fields(&element)
            ),
        };
        let (unit, ty) = if operation == "store" {
            (", Unit{}", Type::UNIT)
        } else {
            ("", *element)
        };
        Ok(self.copy(
            "old",
            &Value::new(format!("faults.once([&] {{ return {call}{unit}; }})"), ty),
        ))
    }
}
