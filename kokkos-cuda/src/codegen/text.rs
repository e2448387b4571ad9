//! `print!` and `panic!`. The device records the arguments, and the host formats them as Rust does.

use super::function::{Flow, Function, Stop, Value, unsupported};
use super::module::{Check, Format, Site};
use kokkos_ir::syntax::{Line, Nodes, Slot};
use kokkos_ir::{Callee, Type};

/// As `FaultRecord` in `faults.cu` has room for.
const MAX_PANIC_BYTES: usize = 120;

impl Function<'_> {
    /// The arguments as nested pairs, which is how the host's side takes them.
    fn formatted(&mut self, arguments: Nodes, slot: Slot) -> Flow<(Value, Format)> {
        let Some(Callee::Format(text)) = self.facts.slots[slot].callee else {
            return unsupported("this format");
        };
        let packed =
            self.operands(arguments)?
                .into_iter()
                .rfold(Value::unit(), |rest, argument| {
                    let argument = argument.dereferenced();
                    self.aggregate(
                        Type::Tuple(vec![argument.ty.clone(), rest.ty.clone()]),
                        &[argument, rest],
                    )
                });
        let bytes = packed.ty.layout().size;
        Ok((packed, Format { bytes, text }))
    }

    pub(super) fn print(&mut self, arguments: Nodes, slot: Slot, to_stderr: bool) -> Flow<Value> {
        let (packed, format) = self.formatted(arguments, slot)?;
        let site = self.module.site(Site {
            file: self.file,
            line: 0,
            check: Check::Print { format, to_stderr },
        });
        self.emit(format!("faults.print({site}, {});", packed.code));
        Ok(Value::unit())
    }

    /// With arguments too large for a record, the message is the bare `template`.
    pub(super) fn panic(
        &mut self,
        arguments: Nodes,
        slot: Slot,
        template: &'static str,
        line: Line,
    ) -> Flow<Value> {
        let (packed, check) = match self.formatted(arguments, slot)? {
            (packed, format) if format.bytes <= MAX_PANIC_BYTES => (packed, Check::Panic(format)),
            _ => (Value::unit(), Check::Message(template)),
        };
        let site = self.module.site(Site {
            file: self.file,
            line,
            check,
        });
        self.can_fail = true;
        self.emit(format!("faults.raise_with({site}, {});", packed.code));
        self.emit("return {};");
        Err(Stop::Diverged)
    }
}
