//! `print!` and `panic!`. The device records the arguments, and the host formats them as Rust does.

use super::body::Body;
use super::{Flow, Stop, unsupported};
use crate::Callee;
use crate::program::{Format, MAX_PANIC_BYTES, Report, Statement, Value};
use crate::syntax::{Line, Nodes, Slot};

impl Body<'_> {
    /// The arguments as nested pairs, `(a, (b, ()))`, which is how the host's side takes them.
    fn formatted(&mut self, arguments: Nodes, slot: Slot) -> Flow<(Value, Format)> {
        let Some(Callee::Format(text)) = self.callee(slot) else {
            return unsupported("this format");
        };
        let mut values = Vec::new();
        for argument in arguments {
            values.push(self.operand(argument)?);
        }
        let mut packed = self.unit();
        for value in values.into_iter().rev() {
            packed = self.tuple(vec![value, packed]);
        }
        let bytes = self.function.type_of(packed).layout().size;
        Ok((
            packed,
            Format {
                bytes,
                prefix: "",
                text,
            },
        ))
    }

    pub(super) fn print(&mut self, arguments: Nodes, slot: Slot, to_stderr: bool) -> Flow<Value> {
        let (packed, format) = self.formatted(arguments, slot)?;
        let site = self.new_site(self.function.line, Report::Print { format, to_stderr });
        self.emit(Statement::Print(site, packed));
        Ok(self.unit())
    }

    pub(super) fn panic(
        &mut self,
        arguments: Nodes,
        slot: Slot,
        template: &'static str,
        line: Line,
    ) -> Flow<Value> {
        let (mut packed, format) = self.formatted(arguments, slot)?;
        let mut report = Report::Panic(format);
        if format.bytes > MAX_PANIC_BYTES {
            packed = self.unit();
            report = Report::Message(template);
        }
        let site = self.new_site(line, report);
        self.emit(Statement::Panic(site, packed));
        Err(Stop::Diverged)
    }
}
