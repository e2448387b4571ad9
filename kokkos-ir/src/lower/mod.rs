//! From a kernel's syntax and types to a [`Program`].
//!
//! Lowering writes down what Rust leaves implicit: the order of evaluation, automatic references,
//! the tests of patterns and every check. It optimises nothing, and leaves out only the code that
//! follows a jump. Closures and iterators have no values. A closure is lowered anew at each of its
//! calls, an iterator becomes a loop where it is consumed, and a function that takes either is
//! lowered in place.
//!
//! [`Module`] holds what the functions of a program share, and [`Body`] the state of one function.
//! The other files each teach `Body` one part of the language.

mod adaptor;
mod binding;
mod body;
mod branch;
mod builtin;
mod call;
mod cast;
mod chain;
mod closure;
mod compare;
mod control;
mod convert;
mod doubt;
mod drive;
mod expression;
mod hidden;
mod inline;
mod loan;
mod loops;
mod module;
mod numbers;
mod operator;
mod option;
mod pattern;
mod range;
mod record;
mod scatter;
mod slice;
mod subscript;
mod subview;
mod team;
mod term;
mod text;

use crate::program::{Capture, FunctionId, Place, Program, Root};
use crate::{CaptureInfo, Description, Reducing, Refusal, Type};
use body::Body;
use module::Module;
use std::rc::Rc;
use term::Term;

/// Why an expression has no value.
enum Stop {
    /// Control never gets past it, so nothing after it is lowered.
    Diverged,
    /// It cannot be lowered.
    Refused(Refusal),
}

type Flow<T> = Result<T, Stop>;

/// rustc calls it unseen, and it cannot be marked.
const OWN_DEREF: &str = "a use of a type's own `Deref`; name the field instead";

/// Refuses what only the types reveal, so that the macro could not refuse it.
fn unsupported<T>(what: impl std::fmt::Display) -> Flow<T> {
    Err(Stop::Refused(Refusal(format!(
        "a GPU kernel cannot contain {what}"
    ))))
}

/// Turns divergence into `None`, at a point that other paths reach too.
fn reached<T>(flow: Flow<T>) -> Flow<Option<T>> {
    match flow {
        Ok(value) => Ok(Some(value)),
        Err(Stop::Diverged) => Ok(None),
        Err(refused) => Err(refused),
    }
}

/// Lowers `kernel`, and the reducer of its launch if that is a reduction or a scan.
pub fn lower(kernel: &Description, reducing: Option<&Reducing>) -> Result<Program, Refusal> {
    match lower_program(kernel, reducing) {
        Ok(program) => Ok(program),
        Err(Stop::Refused(refusal)) => Err(refusal),
        Err(Stop::Diverged) => unreachable!("divergence ends with its function"),
    }
}

fn lower_program(kernel: &Description, reducing: Option<&Reducing>) -> Flow<Program> {
    let mut module = Module::default();
    // The body comes first, so that its sites have the same numbers with any reducer or none.
    let body = lower_kernel_body(&mut module, kernel)?;
    let launch_reducer = match reducing {
        Some(reducing) => Some(module.reducer(reducing)?),
        None => None,
    };
    let mut captures = Vec::new();
    for (usage, capture) in kernel.syntax.captures.iter().zip(&kernel.captures) {
        captures.push(Capture {
            name: usage.name,
            ty: capture.ty().clone(),
            is_argument: !matches!(capture, CaptureInfo::Constant(_)),
            narrows_fast_box: matches!(capture, CaptureInfo::View(_)),
        });
    }
    Ok(Program {
        syntax: kernel.syntax,
        captures,
        functions: module.functions,
        body,
        fast_body: None,
        proven_in_fast_box: Vec::new(),
        assumptions: Default::default(),
        tile: None,
        staged: Vec::new(),
        reducers: module.reducers,
        launch_reducer,
        tables: module.tables,
        sites: module.sites,
    })
}

fn lower_kernel_body(module: &mut Module, kernel: &Description) -> Flow<FunctionId> {
    let syntax = kernel.syntax;
    let source = body::Source {
        file: syntax.file,
        checks_overflow: syntax.checks_overflow,
        facts: Rc::new(kernel.facts.clone()),
        is_kernel: true,
        inlined_output: None,
        caller: None,
    };
    let mut body = Body::new(module, "kernel", syntax.line, source, kernel.output.clone());
    body.acts_as_one = syntax.team.is_some();
    for name in syntax.indices {
        let index = body.new_parameter(Type::USIZE);
        body.bind(name, index, false);
    }
    for (number, (usage, capture)) in syntax.captures.iter().zip(&kernel.captures).enumerate() {
        let term = match capture {
            CaptureInfo::Constant(constant) => body.constant(constant),
            _ => Term::at(Place::from(Root::Capture(number)), capture.ty().clone()),
        };
        body.bind_capture(usage.name, capture, term);
        if usage.write.is_plain() {
            body.note_that_latest_is_written();
        }
    }
    body.note_line(syntax.line);
    body.finish(syntax.body)
}
