//! What the functions of one program share while they are lowered.

use super::body::{Body, Source};
use super::{Flow, Stop, unsupported};
use crate::program::{Combiner, Function, FunctionId, Reducer, ReducerId, Site, TableId};
use crate::{Callee, Constant, FunctionDescription, Reducing, Reduction, Refusal, Type};
use std::any::TypeId;
use std::collections::HashMap;

#[derive(Default)]
pub(super) struct Module {
    pub(super) functions: Vec<Function>,
    pub(super) reducers: Vec<Reducer>,
    pub(super) tables: Vec<Constant>,
    pub(super) sites: Vec<Site>,
    /// The marked functions met so far. One that is still being lowered has no signature yet.
    signatures: HashMap<TypeId, Option<Signature>>,
}

/// What a caller needs to know of a marked function.
#[derive(Clone)]
pub(super) struct Signature {
    pub(super) id: FunctionId,
    pub(super) parameters: Vec<Type>,
    pub(super) output: Type,
    pub(super) mutates_receiver: bool,
}

impl Module {
    /// Lowers a marked function, unless that has been done.
    pub(super) fn function(
        &mut self,
        key: TypeId,
        describe: fn() -> FunctionDescription,
    ) -> Flow<Signature> {
        match self.signatures.get(&key) {
            Some(Some(signature)) => return Ok(signature.clone()),
            Some(None) => return refuse_recursion(&describe()),
            None => {}
        }
        self.signatures.insert(key, None);
        let signature = self.lower_function(&describe())?;
        self.signatures.insert(key, Some(signature.clone()));
        Ok(signature)
    }

    fn lower_function(&mut self, description: &FunctionDescription) -> Flow<Signature> {
        let FunctionDescription {
            syntax,
            captures,
            facts,
        } = description;
        let source = Source {
            name: syntax.name,
            file: syntax.file,
            line: syntax.line,
            checks_overflow: syntax.checks_overflow,
            facts,
        };
        let output = facts.slots[syntax.output].ty.clone();
        let mut body = Body::new(self, source, output.clone());
        let mut parameters = Vec::new();

        // A `device_fn!` is called like a method of the tuple of its captures.
        if let Some(names) = syntax.captures {
            let types = captures.iter().map(|capture| capture.ty().clone());
            let ty = Type::Tuple(types.collect()).borrowed();
            parameters.push(ty.clone());
            let receiver = body.new_parameter(ty);
            let tuple = body.dereference(body.temporary(receiver));
            for (position, (name, capture)) in names.iter().zip(captures).enumerate() {
                body.bind_capture(name, capture, tuple.part(position));
            }
        }
        for (pattern, slot) in syntax.parameters {
            let ty = &facts.slots[*slot].ty;
            parameters.push(ty.clone());
            let argument = body.new_parameter(ty.clone());
            body.destructure(pattern, body.temporary(argument))?;
        }
        let id = body.finish(syntax.body)?;
        Ok(Signature {
            id,
            parameters,
            output,
            mutates_receiver: syntax.mutates_receiver,
        })
    }

    /// The table that holds `constant`. A constant that is named twice is kept once.
    pub(super) fn table(&mut self, constant: &Constant) -> TableId {
        if let Some(position) = self.tables.iter().position(|table| table == constant) {
            return TableId(position);
        }
        self.tables.push(constant.clone());
        TableId(self.tables.len() - 1)
    }

    pub(super) fn reducer(&mut self, reducing: &Reducing) -> Flow<ReducerId> {
        let reducer = Reducer {
            combiner: self.combiner(&reducing.reducer)?,
            state: reducing.state.clone(),
            value: reducing.value.clone(),
            index: reducing.index.clone(),
            partial: reducing.partial.clone(),
            targets: reducing.targets,
        };
        self.reducers.push(reducer);
        Ok(ReducerId(self.reducers.len() - 1))
    }

    fn combiner(&mut self, reduction: &Reduction) -> Flow<Combiner> {
        Ok(match reduction {
            Reduction::Builtin(builtin, identity) => Combiner::Builtin(*builtin, identity.clone()),
            Reduction::Each(item) => Combiner::Each(Box::new(self.combiner(item)?)),
            Reduction::Tuple(items) => {
                let mut combiners = Vec::new();
                for item in items {
                    combiners.push(self.combiner(item)?);
                }
                Combiner::Tuple(combiners)
            }
            Reduction::Custom {
                identity,
                lift,
                join,
                ..
            } => Combiner::Custom {
                identity: self.reducer_method(*identity)?.id,
                lift: self.reducer_method(*lift)?.id,
                join: self.reducer_method(*join)?.id,
            },
        })
    }

    pub(super) fn reducer_method(&mut self, callee: Callee) -> Flow<Signature> {
        match callee {
            Callee::Function(key, describe) => self.function(key, describe),
            _ => unsupported("this reducer"),
        }
    }
}

fn refuse_recursion<T>(function: &FunctionDescription) -> Flow<T> {
    let syntax = function.syntax;
    Err(Stop::Refused(Refusal(format!(
        "function `{}` at {}:{} calls itself, which a GPU cannot do; use a loop",
        syntax.name, syntax.file, syntax.line
    ))))
}
