//! Binding a value to a pattern.

use super::function::{Flow, Function, Value, unsupported};
use kokkos_core::ir::Type;
use kokkos_core::ir::syntax::Pattern;

impl Function<'_> {
    pub(super) fn destructure(&mut self, pattern: &Pattern, value: Value) -> Flow<()> {
        self.match_in_mode(pattern, value, false)
    }

    /// Once a pattern has looked through a reference, Rust binds `by_reference`.
    fn match_in_mode(&mut self, pattern: &Pattern, value: Value, by_reference: bool) -> Flow<()> {
        match *pattern {
            Pattern::Ignore => Ok(()),
            Pattern::Bind(name) => {
                let value = if by_reference { self.address_of(value) } else { value };
                let variable = self.copy(name, &value);
                self.bind(name, variable);
                Ok(())
            }
            Pattern::Deref(inner) => self.match_in_mode(inner, value.pointee()?, false),
            Pattern::Sequence { items: patterns, rest } => {
                let by_reference = by_reference || matches!(value.ty, Type::Ref(_));
                let value = if value.is_place { value } else { self.repeatable(value) };
                let Some(mut items) = value.dereferenced().items() else {
                    return unsupported("this pattern");
                };
                if let Some(rest) = rest {
                    items.drain(rest..rest + items.len() - patterns.len());
                }
                patterns
                    .iter()
                    .zip(items)
                    .try_for_each(|(pattern, item)| self.match_in_mode(pattern, item, by_reference))
            }
        }
    }
}
