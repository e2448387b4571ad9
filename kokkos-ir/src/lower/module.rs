//! What the functions of one program share while they are lowered.

use super::body::{Body, Source};
use super::{Flow, Stop, unsupported};
use crate::program::{Combiner, Function, FunctionId, Reducer, ReducerId, Site, TableId};
use crate::syntax::FunctionSyntax;
use crate::{
    Callee, CaptureInfo, Constant, FunctionDescription, Reducing, Reduction, Refusal, Type,
};
use std::any::TypeId;
use std::collections::HashMap;
use std::rc::Rc;

#[derive(Default)]
pub(super) struct Module {
    pub(super) functions: Vec<Function>,
    pub(super) reducers: Vec<Reducer>,
    pub(super) tables: Vec<Constant>,
    pub(super) sites: Vec<Site>,
    /// The marked functions met so far. One that is still being lowered has no signature yet.
    signatures: HashMap<TypeId, Option<Signature>>,
    descriptions: HashMap<TypeId, Rc<Marked>>,
    /// How many functions are being lowered in place, one inside the other.
    pub(super) inlined_depth: usize,
}

/// The description of a marked function.
pub(super) struct Marked {
    key: TypeId,
    pub(super) syntax: &'static FunctionSyntax,
    captures: Vec<CaptureInfo>,
    /// The source of its body, when that is a function of its own.
    pub(super) source: Source,
}

impl Marked {
    pub(super) fn output(&self) -> Type {
        self.source.facts.slots[self.syntax.output].ty.clone()
    }

    /// The types of the parameters that its syntax lists.
    pub(super) fn parameters(&self) -> Vec<Type> {
        let slots = &self.source.facts.slots;
        let parameters = self.syntax.parameters.iter();
        parameters
            .map(|(_, slot)| slots[*slot].ty.clone())
            .collect()
    }

    /// Whether each call lowers it in place.
    pub(super) fn is_inlined(&self) -> bool {
        let is_valueless = |ty: &Type| ty.dereferenced().is_valueless();
        self.syntax.tracks_caller || self.parameters().iter().any(is_valueless)
    }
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
    pub(super) fn marked(
        &mut self,
        key: TypeId,
        describe: fn() -> FunctionDescription,
    ) -> Rc<Marked> {
        let entry = self.descriptions.entry(key).or_insert_with(|| {
            let FunctionDescription {
                syntax,
                captures,
                facts,
            } = describe();
            let source = Source {
                file: syntax.file,
                checks_overflow: syntax.checks_overflow,
                facts: Rc::new(facts),
                is_kernel: false,
                inlined_output: None,
                caller: None,
            };
            Rc::new(Marked {
                key,
                syntax,
                captures,
                source,
            })
        });
        entry.clone()
    }

    /// Lowers a marked function, unless that has been done.
    pub(super) fn function(&mut self, marked: &Marked) -> Flow<Signature> {
        match self.signatures.get(&marked.key) {
            Some(Some(signature)) => return Ok(signature.clone()),
            Some(None) => return refuse_recursion(marked.syntax),
            None => {}
        }
        self.signatures.insert(marked.key, None);
        let signature = self.lower_function(marked)?;
        self.signatures.insert(marked.key, Some(signature.clone()));
        Ok(signature)
    }

    fn lower_function(&mut self, marked: &Marked) -> Flow<Signature> {
        let Marked {
            syntax,
            captures,
            source,
            ..
        } = marked;
        let output = marked.output();
        let mut body = Body::new(
            self,
            syntax.name,
            syntax.line,
            source.clone(),
            output.clone(),
        );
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
            let ty = &source.facts.slots[*slot].ty;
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
            Callee::Function(key, describe) => {
                let marked = self.marked(key, describe);
                self.function(&marked)
            }
            _ => unsupported("this reducer"),
        }
    }
}

pub(super) fn refuse_recursion<T>(syntax: &FunctionSyntax) -> Flow<T> {
    Err(Stop::Refused(Refusal(format!(
        "function `{}` at {}:{} calls itself, which a GPU cannot do; use a loop",
        syntax.name, syntax.file, syntax.line
    ))))
}
