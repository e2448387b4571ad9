//! The user's own functions. Each is printed once, before its first caller.

use super::builtin::list;
use super::function::{Flow, Function, Stop, Value, Variable, reached, unsupported};
use super::module::Module;
use super::team::{LENT_TOO_LONG, holds_reference};
use kokkos_ir as ir;
use kokkos_ir::syntax::{Expr, Slot};
use kokkos_ir::{Callee, CaptureInfo, Type};
use std::any::TypeId;

#[derive(Clone)]
pub(super) struct Signature {
    pub(super) name: String,
    parameters: Vec<Type>,
    output: Type,
    can_fail: bool,
    mutates_receiver: bool,
}

impl Module {
    pub(super) fn function(
        &mut self,
        id: TypeId,
        describe: fn() -> ir::FunctionDescription,
    ) -> Flow<Signature> {
        match self.functions.iter().find(|(known, _)| *known == id) {
            Some((_, Some(signature))) => return Ok(signature.clone()),
            Some((_, None)) => {
                let syntax = describe().syntax;
                let (name, file, line) = (syntax.name, syntax.file, syntax.line);
                return Err(Stop::Refused(format!(
                    "function `{name}` at {file}:{line} calls itself, which a GPU cannot do; use a loop"
                )));
            }
            None => {}
        }
        let position = self.functions.len();
        self.functions.push((id, None));
        let signature = self.print_function(&describe())?;
        Ok(self.functions[position].1.insert(signature).clone())
    }

    fn print_function(
        &mut self,
        ir::FunctionDescription {
            syntax,
            captures,
            facts,
        }: &ir::FunctionDescription,
    ) -> Flow<Signature> {
        let (name, output) = (
            self.fresh(syntax.name),
            facts.slots[syntax.output].ty.clone(),
        );
        let mut body = Function::new(
            self,
            facts,
            output.clone(),
            syntax.file,
            syntax.checks_overflow,
        );
        let mut parameters = Vec::new();
        if let Some(names) = syntax.captures {
            let ty = Type::Tuple(
                captures
                    .iter()
                    .map(|capture| capture.ty().clone())
                    .collect(),
            );
            parameters.push(Value::new(body.module.fresh("captures"), ty.borrowed()));
            let members = parameters[0]
                .clone()
                .dereferenced()
                .items()
                .unwrap_or_default();
            for ((name, capture), member) in names.iter().zip(captures).zip(members) {
                let value = if matches!(capture, CaptureInfo::Referent(_)) {
                    body.borrow(member)
                } else {
                    member
                };
                body.variables.push(Variable {
                    is_fixed: true,
                    ..Variable::new(name, value)
                });
            }
        }
        for (pattern, slot) in syntax.parameters {
            parameters.push(Value::new(
                body.module.fresh("argument"),
                facts.slots[*slot].ty.clone(),
            ));
            body.destructure(pattern, parameters[parameters.len() - 1].clone())?;
        }
        reached(body.return_value(Some(syntax.body)))?;
        let (can_fail, text) = (body.can_fail, body.into_text());
        let declared: String = parameters
            .iter()
            .map(|value| format!(", {} {}", self.type_name(&value.ty), value.code))
            .collect();
        let (result, file) = (self.type_name(&output), syntax.file.escape_default());
        self.define(&format!(
            "// {file}:{}\ntemplate <class Group> static inline {result} {name}(Faults<Group>& faults{declared}) {{\n{text}}}",
            syntax.line
        ));
        Ok(Signature {
            name,
            parameters: parameters.into_iter().map(|value| value.ty).collect(),
            output,
            can_fail,
            mutates_receiver: syntax.mutates_receiver,
        })
    }
}

impl Function<'_> {
    /// Makes the call at `slot`, unless its target is built in.
    pub(super) fn user_call<'e>(
        &mut self,
        slot: Slot,
        arguments: impl IntoIterator<Item = &'e Expr>,
    ) -> Flow<Option<Value>> {
        let signature = match self.facts.slots[slot].callee {
            Some(Callee::Function(id, describe)) => self.module.function(id, describe)?,
            Some(Callee::Equality(pairs)) => {
                return self.variants_are_equal(arguments, &pairs()).map(Some);
            }
            Some(Callee::Unmarked(path)) => {
                return unsupported(format!(
                    "a call of `{path}`, which hides a marked function; mark it too, or rename it"
                ));
            }
            _ => return Ok(None),
        };
        let lent = self.lent.len();
        self.is_lending =
            signature.mutates_receiver && matches!(signature.parameters[0], Type::Ref(_));
        let arguments = self.operands_as(arguments, &signature.parameters)?;
        let can_keep = |ty: &Type| matches!(ty, Type::Ref(target) if holds_reference(target));
        if self.lent.len() > lent && signature.parameters.iter().any(can_keep) {
            return unsupported(LENT_TOO_LONG);
        }
        Ok(Some(self.call(signature, &arguments)))
    }

    pub(super) fn call(&mut self, signature: Signature, arguments: &[Value]) -> Value {
        let comma = if arguments.is_empty() { "" } else { ", " };
        let call = Value::new(
            format!("{}(faults{comma}{})", signature.name, list(arguments)),
            signature.output,
        );
        let result = self.copy("returned", &call);
        if signature.can_fail {
            self.can_fail = true;
            self.emit("if (faults.failed) return {};");
        }
        result
    }
}
