//! Runs a program on the host, one index at a time. This is the IR's reference meaning.
//!
//! It is for tests, which compare it with rustc's code after each pass, and it is slow. It checks
//! what a device takes on trust, so a check that was dropped wrongly shows as [`Stop::Unsound`].
//!
//! Every value is bytes in the device's layout. A team is a single thread here.

mod frame;
mod intrinsics;
mod numbers;
mod operations;
mod reducers;
mod scatter;
mod teams;

use crate::program::{FunctionId, Program, Report, SiteId};
use crate::{DeviceLayout, Type};
use frame::Frame;

/// The addresses from here on are the interpreter's own. No host hands out such addresses.
const OWN_MEMORY: usize = 1 << (usize::BITS - 2);

/// What a kernel reaches outside itself.
pub trait Host {
    /// Copies bytes from a view.
    fn read(&mut self, address: usize, into: &mut [u8]);

    /// Copies bytes into a view.
    fn write(&mut self, address: usize, from: &[u8]);

    /// Prints what the kernel has formatted.
    fn print(&mut self, text: &str, to_stderr: bool);
}

/// Why an index has no value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// It failed at this site, which recorded these words.
    Failed(SiteId, Vec<u64>),
    /// The program did what its checks should have prevented.
    Unsound(&'static str),
}

type Bytes = Vec<u8>;
type Outcome<T> = Result<T, Stop>;

/// One launch of a program.
pub struct Interpreter<'a> {
    program: &'a Program,
    host: &'a mut dyn Host,
    /// Holds the captures and the tables, and then the values and locals of each call in turn.
    stack: Bytes,
    /// The address of each capture.
    captures: Vec<usize>,
    /// The address of each table.
    tables: Vec<usize>,
    /// The index that is running.
    index: Vec<usize>,
    /// Whether a load of the present draft was out of bounds.
    is_flagged: bool,
}

impl<'a> Interpreter<'a> {
    /// `captures` are those that a launch passes, as the fields of a C struct.
    pub fn new(program: &'a Program, captures: &[u8], host: &'a mut dyn Host) -> Self {
        let mut interpreter = Self {
            program,
            host,
            stack: captures.to_vec(),
            captures: Vec::new(),
            tables: Vec::new(),
            index: Vec::new(),
            is_flagged: false,
        };
        let mut end = 0usize;
        for capture in &program.captures {
            let DeviceLayout { size, align } = capture.ty.layout();
            let start = end.next_multiple_of(align);
            interpreter.captures.push(OWN_MEMORY + start);
            if capture.is_argument {
                end = start + size;
            }
        }
        for table in &program.tables {
            let address = interpreter.allocate(table.bytes.len());
            interpreter.write(address, &table.bytes);
            interpreter.tables.push(address);
        }
        interpreter
    }

    /// Runs `body`, which is the program's body or its fast body, and gives the bytes of its value.
    pub fn run(&mut self, body: FunctionId, index: &[usize]) -> Result<Vec<u8>, Stop> {
        self.index = index.to_vec();
        let arguments: Vec<Bytes> = index.iter().map(|&on_axis| word(on_axis)).collect();
        self.call(body, &arguments)
    }

    fn call(&mut self, id: FunctionId, arguments: &[Bytes]) -> Outcome<Bytes> {
        let function = self.program.function(id);
        let in_use = self.stack.len();
        let result =
            Frame::new(self, function).run(&function.parameters, arguments, &function.body);
        self.stack.truncate(in_use);
        result
    }

    /// Memory that lasts until the present call returns.
    fn allocate(&mut self, bytes: usize) -> usize {
        let start = self.stack.len();
        self.stack.resize(start + bytes, 0);
        OWN_MEMORY + start
    }

    fn read(&mut self, address: usize, ty: &Type) -> Bytes {
        let mut bytes = vec![0; ty.layout().size];
        match address.checked_sub(OWN_MEMORY) {
            Some(start) => {
                let len = bytes.len();
                bytes.copy_from_slice(&self.stack[start..start + len]);
            }
            None => self.host.read(address, &mut bytes),
        }
        bytes
    }

    fn write(&mut self, address: usize, bytes: &[u8]) {
        match address.checked_sub(OWN_MEMORY) {
            Some(start) => self.stack[start..start + bytes.len()].copy_from_slice(bytes),
            None => self.host.write(address, bytes),
        }
    }

    fn print(&mut self, site: SiteId, arguments: &[u8]) {
        if let Report::Print { format, to_stderr } = self.program.sites[site.0].report {
            self.host.print(&(format.text)(arguments), to_stderr);
        }
    }
}

fn word(value: usize) -> Bytes {
    value.to_le_bytes().to_vec()
}

/// The bits of a value of at most 8 bytes.
fn bits_of(bytes: &[u8]) -> u64 {
    let mut padded = [0; size_of::<u64>()];
    padded[..bytes.len()].copy_from_slice(bytes);
    u64::from_le_bytes(padded)
}

/// The bytes of the part of `whole` at `position`.
fn part_of<'b>(whole: &'b [u8], ty: &Type, position: usize) -> &'b [u8] {
    let size = ty
        .part(position)
        .expect("the type has this part")
        .layout()
        .size;
    &whole[ty.offset_of(position)..][..size]
}

/// A value of type `ty` that has these parts.
fn assemble(ty: &Type, parts: impl IntoIterator<Item = Bytes>) -> Bytes {
    let mut whole = vec![0; ty.layout().size];
    for (position, part) in parts.into_iter().enumerate() {
        whole[ty.offset_of(position)..][..part.len()].copy_from_slice(&part);
    }
    whole
}
