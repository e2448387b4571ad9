//! Where a kernel goes: onto a stream, or among the calls that a batch holds.

use crate::runtime::driver::{Call, Extents, Function, Stream};
use kokkos_core::Result;
use smallvec::SmallVec;

pub(crate) enum Launcher<'a> {
    Stream(Stream),
    Held(&'a mut HeldCalls),
}

impl Launcher<'_> {
    /// Queues a kernel, or keeps it for later.
    ///
    /// # Safety
    /// `argument` is the function's first parameter, and `addresses` are the others. What they
    /// point at is valid until the work that this is part of has finished.
    #[inline]
    pub(crate) unsafe fn launch(
        &mut self,
        function: Function,
        extents: Extents,
        argument: &[u8],
        addresses: &[usize],
    ) -> Result<()> {
        match self {
            Self::Stream(stream) => {
                let mut parameters = Parameters::new();
                parameters.push(argument.as_ptr());
                for address in addresses {
                    parameters.push(std::ptr::from_ref(address).cast());
                }
                let call = Call {
                    function,
                    extents,
                    parameters: &parameters,
                };
                // SAFETY: the caller's promise.
                unsafe { call.launch(*stream) }
            }
            Self::Held(calls) => {
                let call = calls.add(function, extents);
                call.add_parameter(argument);
                for address in addresses {
                    call.add_parameter(&address.to_ne_bytes());
                }
                Ok(())
            }
        }
    }
}

type Parameters = SmallVec<[*const u8; 16]>;

/// A [`Call`] with a copy of its parameters.
#[derive(Clone, PartialEq)]
pub(super) struct OwnedCall {
    pub(super) function: Function,
    pub(super) extents: Extents,
    /// One parameter after the other.
    pub(super) bytes: Vec<u8>,
    /// Where each starts.
    starts: Vec<usize>,
}

impl OwnedCall {
    pub(super) fn new(function: Function, extents: Extents) -> Self {
        Self {
            function,
            extents,
            bytes: Vec::new(),
            starts: Vec::new(),
        }
    }

    /// Makes it a call with no parameters yet, in the memory that it has.
    #[inline]
    pub(super) fn restart(&mut self, function: Function, extents: Extents) {
        self.function = function;
        self.extents = extents;
        self.bytes.clear();
        self.starts.clear();
    }

    #[inline]
    pub(super) fn add_parameter(&mut self, bytes: &[u8]) {
        self.starts.push(self.bytes.len());
        self.bytes.extend_from_slice(bytes);
    }

    /// Appends all the parameters of `other`.
    #[inline]
    pub(super) fn add_parameters_of(&mut self, other: &Self) {
        let offset = self.bytes.len();
        self.starts
            .extend(other.starts.iter().map(|start| offset + start));
        self.bytes.extend_from_slice(&other.bytes);
    }

    /// Shows `then` the call as the driver takes it.
    pub(super) fn lend<T>(&self, then: impl FnOnce(&Call<'_>) -> T) -> T {
        let starts = self.starts.iter();
        let parameters: Parameters = starts.map(|&start| self.bytes[start..].as_ptr()).collect();
        then(&Call {
            function: self.function,
            extents: self.extents,
            parameters: &parameters,
        })
    }
}

/// A list of calls that keeps its memory when it is cut short, so that holding a call allocates
/// nothing.
#[derive(Default)]
pub(crate) struct HeldCalls {
    slots: Vec<OwnedCall>,
    len: usize,
}

impl HeldCalls {
    /// Appends a call with no parameters yet.
    #[inline]
    pub(super) fn add(&mut self, function: Function, extents: Extents) -> &mut OwnedCall {
        if self.len == self.slots.len() {
            self.slots.push(OwnedCall::new(function, extents));
        }
        let call = &mut self.slots[self.len];
        self.len += 1;
        call.restart(function, extents);
        call
    }

    pub(super) fn clear(&mut self) {
        self.len = 0;
    }

    #[inline]
    pub(super) fn as_slice(&self) -> &[OwnedCall] {
        &self.slots[..self.len]
    }
}
