//! The whole program for one kernel: the library, the `Kernel` that a pattern runs, and the entry point.

use super::Reducing;
use super::function::{Flow, Function, Hoisting, Stop, Value, Variable, reached};
use super::module::{Module, Site};
use crate::shape::{Profile, Variant};
use kokkos_core::ir::syntax::Write;
use kokkos_core::ir::{CaptureInfo, Description, Type};
use kokkos_core::{Error, ErrorKind, Result};

pub(crate) const ENTRY_NAME: &str = "kokkos_kernel";

macro_rules! device_code {
    ($($file:literal)*) => { concat!($(include_str!(concat!("../device_code/", $file)), "\n"),*) };
}
pub(crate) const UTILITIES: &str = device_code!("types.cu" "utilities.cu");
const LIBRARY: &str = device_code!("types.cu" "integers.cu" "floats.cu" "complex.cu" "faults.cu");
const LAUNCH: &str = device_code!("launch.cu");
const FOR: &str = device_code!("for.cu");
const REDUCERS: &str = device_code!("reducers.cu");
const REDUCE: &str = device_code!("reduce.cu");

pub(crate) struct Program {
    pub(crate) source: String,
    /// The checks that can fail, by the number that the device records.
    pub(crate) sites: Vec<Site>,
}

fn refusal(stop: Stop) -> Error {
    let why = if let Stop::Refused(why) = stop { why } else { "it never returns".into() };
    Error::new(ErrorKind::InvalidArgument, why)
}

/// Prints `kernel` for `parallel_for`, or with `reducing`, for `parallel_reduce`.
pub(crate) fn generate(
    kernel: &Description,
    reducing: Option<&Reducing>,
    profile: &Profile,
    variant: Variant,
) -> Result<Program> {
    let mut printer = Printer::new(kernel, profile);
    let (reducer, pattern) = match reducing {
        Some(reducing) => {
            (printer.module.reducer(reducing, &kernel.output).map_err(refusal)?, [REDUCERS, REDUCE])
        }
        None => ("void".into(), ["", FOR]),
    };
    let text = printer.kernel(variant, &reducer).map_err(refusal)?;
    let ([before, after], (pointer, pointee)) =
        (pattern, if profile.captures_spill { (" const*", "*") } else { ("", "") });
    let source = format!(
        "{LIBRARY}{LAUNCH}{before}{text}{after}\
         struct Arguments {{\n  Launch launch;\n  Pattern pattern;\n  Kernel::Captures{pointer} captures;\n}};\n\n\
         extern \"C\" __global__ void __launch_bounds__(256) {ENTRY_NAME}(const __grid_constant__ Arguments arguments) {{\n  \
         run_pattern<Kernel>(arguments.launch, arguments.pattern, {pointee}arguments.captures);\n}}\n"
    );
    Ok(Program { source, sites: printer.module.sites })
}

/// The library that all kernels share, and the `Kernel` of `kernel` alone, for a host compiler to check.
pub(crate) fn generate_for_host(kernel: &Description, profile: &Profile) -> Result<[String; 2]> {
    let text =
        Printer::new(kernel, profile).kernel(Variant { width: 1, runs: 1 }, "void").map_err(refusal)?;
    Ok([format!("{LIBRARY}{LAUNCH}"), text])
}

struct Printer<'a> {
    kernel: &'a Description,
    profile: &'a Profile,
    module: Module,
    /// Each capture's member in `Captures`, or its constant.
    names: Vec<String>,
}

impl<'a> Printer<'a> {
    fn new(kernel: &'a Description, profile: &'a Profile) -> Self {
        let mut module = Module::default();
        let names =
            kernel.syntax.captures.iter().zip(&kernel.captures).map(|(usage, capture)| match capture {
                CaptureInfo::Constant(constant) => module.constant(usage.name, constant).code,
                _ => module.fresh(usage.name),
            });
        Self { kernel, profile, names: names.collect(), module }
    }

    /// The definitions that the kernel needs, then its `Kernel`.
    fn kernel(&mut self, Variant { width, runs }: Variant, reducer: &str) -> Flow<String> {
        let bodies = self.body(true)? + &self.body(false)?;
        let (members, staging, value) =
            (self.members(), self.staging(), self.module.type_name(&self.kernel.output));
        let (file, line) = (self.kernel.syntax.file.escape_default(), self.kernel.syntax.line);
        Ok(format!(
            "{}// The kernel at {file}:{line}.\nstruct Kernel {{\n  static constexpr int WIDTH = {width}, RUNS = {runs};\n  \
             using Value = {value};\n  using Reducer = {reducer};\n\n  struct Captures {{\n{members}  }};\n\n{staging}{bodies}}};\n\n",
            self.module.definitions
        ))
    }

    fn members(&mut self) -> String {
        let members = self.kernel.captures.iter().zip(&self.names).map(|(capture, name)| match capture {
            CaptureInfo::Argument(ty) | CaptureInfo::Referent(ty) => {
                format!("    {} {name};\n", self.module.type_name(ty))
            }
            CaptureInfo::Constant(_) => String::new(),
        });
        members.collect()
    }

    fn staging(&mut self) -> String {
        let (mut members, mut loads, mut stores) = (String::new(), String::new(), String::new());
        for staged in &self.profile.staged {
            let name = &self.names[staged.capture];
            let pack = format!("Pack<{}, WIDTH>", self.module.type_name(&staged.element));
            let memory = format!("*({pack}*)(captures.{name}.data + first)");
            let write = self.kernel.syntax.captures[staged.capture].write;
            members += &format!("    {pack} {name};\n");
            if write != Write::Blind {
                loads += &format!("    staged.{name} = {memory};\n");
            }
            if write != Write::Never {
                stores += &format!("    {memory} = staged.{name};\n");
            }
        }
        let parameters = "const Captures& captures, u64 first, Staged& staged";
        format!(
            "  struct Staged {{\n{members}  }};\n\n  static __forceinline__ void load({parameters}) {{\n{loads}  }}\n\n  \
             static __forceinline__ void store({parameters}) {{\n{stores}  }}\n"
        )
    }

    fn body(&mut self, fast: bool) -> Flow<String> {
        let syntax = self.kernel.syntax;
        let index = self.module.fresh(syntax.indices[0]);
        let mut function = Function::new(
            &mut self.module,
            &self.kernel.facts,
            self.kernel.output.clone(),
            syntax.file,
            syntax.checks_overflow,
        );
        for (number, (capture, name)) in self.kernel.captures.iter().zip(&self.names).enumerate() {
            let member = |ty: &Type| Value::place(format!("captures.{name}"), ty.clone());
            let value = match capture {
                CaptureInfo::Argument(ty) => member(ty),
                CaptureInfo::Referent(ty) => function.borrow(member(ty)),
                CaptureInfo::Constant(constant) => {
                    let is_table = !matches!(constant.ty, Type::Bool | Type::Number(_));
                    Value { code: name.clone(), ty: constant.ty.clone(), is_place: is_table }
                }
            };
            let is_staged = self.profile.staged.iter().any(|staged| staged.capture == number);
            let staged = is_staged.then(|| format!("staged.{name}.at[lane]"));
            let hoisting = Some(Hoisting { staged, own_index: syntax.indices[0] });
            let hoisting = hoisting.filter(|_| fast && matches!(value.ty, Type::Span(..)));
            function.variables.push(Variable {
                name: syntax.captures[number].name,
                value,
                hoisting,
                closure: None,
            });
        }
        function.bind(syntax.indices[0], Value::new(index.clone(), Type::USIZE));
        function.note(syntax.line);
        reached(function.return_value(Some(syntax.body)))?;
        let (name, staging) = if fast { ("fast", ", Staged& staged, int lane") } else { ("checked", "") };
        Ok(format!(
            "\n  static __forceinline__ Value {name}(const Captures& captures, const Reporting& reporting, u64 {index}{staging}) \
             {{\n    Faults faults{{reporting}};\n{}  }}\n",
            function.into_text()
        ))
    }
}
