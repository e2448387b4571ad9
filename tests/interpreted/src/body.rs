//! A kernel's body that is run by the interpreter.

use crate::reach::unreachable_elements;
use crate::special;
use kokkos::{Error, ErrorKind, Result};
use kokkos_core::backend::{Launch, ViewInfo, explain_failure};
use kokkos_core::device_data::{Data, Decoder, Encoder};
use kokkos_core::fault::Cause;
use kokkos_core::kernel::{AnyBody, Body, Proof, Redirect};
use kokkos_ir::Description;
use kokkos_ir::analyse::Executor;
use kokkos_ir::interpret::{Host, Interpreter, Stop};
use kokkos_ir::program::Program;
use kokkos_ir::syntax::KernelSyntax;
use kokkos_ir::transform::PASSES;
use std::any::TypeId;
use std::collections::{BTreeMap, HashSet};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

/// Fitting a program takes longer than interpreting most launches, so only so many of a kernel's get it.
const MAX_FITTED_LAUNCHES: usize = 200;

struct Compiled {
    kernel: TypeId,
    program: Program,
    /// The kernel's syntax without its captures. Threads then neither stream stores nor make private
    /// copies, for which they would point the body's views elsewhere.
    bare_syntax: KernelSyntax,
    has_atomics: bool,
    /// How many launches have asked for a fitted program.
    requests: AtomicUsize,
}

/// What a device would be given for one launch.
struct Arguments {
    compiled: &'static Compiled,
    /// The program for just this launch, if it has one.
    fitted: Option<Program>,
    ranges: Vec<Range<usize>>,
    captures: Vec<u8>,
    labels: Vec<Arc<str>>,
    fast_box: Vec<Range<usize>>,
    /// The addresses of the elements that ordering may take the launch not to touch.
    unreachable: HashSet<usize>,
}

/// A body with `N` indices whose values have type `T`.
#[derive(Clone)]
pub(crate) struct Interpreted<T, const N: usize>(Arc<Arguments>, PhantomData<T>);

impl<T, const N: usize> Interpreted<T, N> {
    /// # Safety
    /// The body's views are borrowed, and its values have type `T`.
    pub(crate) unsafe fn new(
        launch: &Launch<'_>,
        body: &dyn AnyBody,
        passes: usize,
    ) -> Result<Self> {
        let mut captures = Encoder::default();
        body.encode(&mut captures);
        let mut labels = Vec::new();
        // SAFETY: the caller's promise.
        unsafe { body.visit_views(&mut |view| labels.push(view.label().clone())) };
        let gather = |launch: &Launch<'_>| {
            let compiled = compile(launch, body, passes.min(PASSES.len()))?;
            let mut fitted = None;
            if passes > PASSES.len()
                && compiled.requests.fetch_add(1, Ordering::Relaxed) < MAX_FITTED_LAUNCHES
            {
                let program = special::fit(&compiled.program, launch, captures.bytes());
                fitted = Some(program.unwrap_or_else(|refusal| panic!("{refusal}")));
            }
            Ok::<_, Error>(Arguments {
                compiled,
                fitted,
                ranges: launch.ranges.to_vec(),
                captures: captures.bytes().to_vec(),
                labels,
                fast_box: launch.fast.to_vec(),
                // SAFETY: the caller's promise.
                unreachable: unsafe { unreachable_elements(launch, body, captures.bytes()) },
            })
        };
        // SAFETY: the caller's promise.
        let arguments = unsafe { launch.as_on(Executor::Device, body, gather)? };
        Ok(Self(Arc::new(arguments), PhantomData))
    }
}

fn compile(launch: &Launch<'_>, body: &dyn AnyBody, passes: usize) -> Result<&'static Compiled> {
    type Key = (TypeId, Option<usize>, usize);
    static KNOWN: Mutex<BTreeMap<Key, &Compiled>> = Mutex::new(BTreeMap::new());
    let key = (body.id(), launch.proof_class(), passes);
    if let Some(compiled) = KNOWN.lock().unwrap().get(&key) {
        return Ok(compiled);
    }
    let program = kokkos_ir::compile(&body.describe(), None, launch.proven(), &PASSES[..passes])
        .map_err(|refusal| Error::new(ErrorKind::InvalidArgument, refusal.0))?;
    let syntax = body.syntax();
    // A batch asks this of the interpreted body, which has no description. The answer is kept.
    kokkos::__private::backend::may_print(body);
    let compiled = Box::leak(Box::new(Compiled {
        kernel: body.id(),
        requests: AtomicUsize::new(0),
        has_atomics: program.has_atomics(),
        program,
        bare_syntax: KernelSyntax {
            captures: &[],
            ..*syntax
        },
    }));
    KNOWN.lock().unwrap().insert(key, compiled);
    Ok(compiled)
}

impl Arguments {
    /// The bytes of the value of `index`. A fault unwinds, as that of rustc's code does.
    ///
    /// # Safety
    /// As for `Body::run`.
    unsafe fn run(&self, index: &[usize]) -> Vec<u8> {
        let program = self.fitted.as_ref().unwrap_or(&self.compiled.program);
        // The interpreter's atomics are a read and then a write, so such indices take turns. So do
        // tiles, whose idle places read what others write.
        static TURN: Mutex<()> = Mutex::new(());
        let take_turn = || TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let _turn = (self.compiled.has_atomics || program.tile.is_some()).then(take_turn);

        let is_fast = index
            .iter()
            .zip(&self.fast_box)
            .all(|(on_axis, fast)| fast.contains(on_axis));
        let body = match program.fast_body {
            Some(fast_body) if is_fast => fast_body,
            _ => program.body,
        };
        let mut arguments = index.to_vec();
        if let Some(tile) = &program.tile {
            let Some(of_tile) = special::tile_at(tile, &self.ranges, index) else {
                // This is the one byte of `()`.
                return vec![0];
            };
            arguments = of_tile;
        }
        let mut process = Process(&self.unreachable);
        let cause =
            match Interpreter::new(program, &self.captures, &mut process).run(body, &arguments) {
                Ok(value) => return value,
                Err(Stop::Failed(site, recorded)) => {
                    explain_failure(&program.sites[site.0], &recorded, &self.labels)
                }
                Err(Stop::Unsound(what)) => Cause {
                    what: format!("the compiler is at fault: {what}\n{program}"),
                    place: None,
                },
            };
        std::panic::resume_unwind(Box::new(cause))
    }
}

/// This process's own memory. Only `Arguments::run` makes one, with its promise about the views.
///
/// It has the elements that must not be touched.
struct Process<'a>(&'a HashSet<usize>);

impl Process<'_> {
    fn assert_reachable(&self, address: usize) {
        let is_reachable = !self.0.contains(&address);
        assert!(is_reachable, "an access is beyond the launch's reach");
    }
}

impl Host for Process<'_> {
    fn read(&mut self, address: usize, into: &mut [u8]) {
        self.assert_reachable(address);
        // SAFETY: the interpreter asks only for bytes of an element that is in bounds.
        unsafe {
            ptr::copy(
                ptr::with_exposed_provenance(address),
                into.as_mut_ptr(),
                into.len(),
            )
        }
    }

    fn write(&mut self, address: usize, from: &[u8]) {
        self.assert_reachable(address);
        // SAFETY: as in `read`.
        unsafe {
            ptr::copy(
                from.as_ptr(),
                ptr::with_exposed_provenance_mut(address),
                from.len(),
            )
        }
    }

    fn print(&mut self, text: &str, to_stderr: bool) {
        if to_stderr {
            eprint!("{text}")
        } else {
            print!("{text}")
        }
    }
}

impl<T: Data, const N: usize> AnyBody for Interpreted<T, N> {
    fn id(&self) -> TypeId {
        self.0.compiled.kernel
    }

    fn syntax(&self) -> &'static KernelSyntax {
        &self.0.compiled.bare_syntax
    }

    unsafe fn visit_views<'a>(&'a self, _: &mut dyn FnMut(ViewInfo<'a>)) {}

    fn encode(&self, _: &mut Encoder) {}

    fn describe(&self) -> Description {
        unreachable!("only threads run it")
    }
}

impl<T: Data, const N: usize> Body<N> for Interpreted<T, N> {
    type Output = T;

    const HAS_LOCKSTEP: bool = false;

    unsafe fn run(&self, _: Proof, _: &[*mut u8], index: [usize; N]) -> T {
        // SAFETY: the caller's promise.
        T::decode(&mut Decoder::new(&unsafe { self.0.run(&index) }))
    }

    unsafe fn run_together(
        &self,
        _: Proof,
        _: &[*mut u8],
        _: [usize; N],
        _: &mut [MaybeUninit<T>],
    ) -> usize {
        0
    }

    fn redirect(&mut self, _: &mut dyn FnMut(usize, &mut Redirect)) {}
}
