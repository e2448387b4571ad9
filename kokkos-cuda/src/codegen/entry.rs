//! The whole program for one kernel: the library, the `Kernel` that a pattern runs, and the entry point.

use super::function::{Function, Hoisting, Stop, Value, Variable};
use super::module::{Module, Site};
use crate::shape::{Profile, Variant};
use kokkos_core::ir::syntax::Write;
use kokkos_core::ir::{CaptureInfo, Description, Reduction, Type};
use kokkos_core::{Error, ErrorKind, Result};

pub(crate) const ENTRY_NAME: &str = "kokkos_kernel";

macro_rules! device_code {
    ($($file:literal)*) => { concat!($(include_str!(concat!("../device_code/", $file)), "\n"),*) };
}
pub(crate) const UTILITIES: &str = device_code!("types.cu" "utilities.cu");
const LIBRARY: &str = device_code!("types.cu" "integers.cu" "floats.cu" "launch.cu");
const FOR: &str = device_code!("for.cu");
const REDUCE: &str = device_code!("reducers.cu" "reduce.cu");

/// The reducer of a reduction, and the type of its partial results.
pub(crate) struct Reducing {
    pub(crate) reducer: Reduction,
    pub(crate) partial: Type,
}

impl Reducing {
    /// How many views receive the result.
    pub(crate) fn targets(&self) -> usize {
        fn count(reducer: &Reduction) -> usize {
            if let Reduction::Tuple(items) = reducer { items.iter().map(count).sum() } else { 1 }
        }
        count(&self.reducer)
    }
}

pub(crate) struct Program {
    pub(crate) source: String,
    /// The checks that can fail, by the number that the device records.
    pub(crate) sites: Vec<Site>,
}

/// Prints `kernel` for `parallel_for`, or with `reducing`, for `parallel_reduce`.
pub(crate) fn generate(
    kernel: &Description,
    reducing: Option<&Reducing>,
    profile: &Profile,
    variant: Variant,
) -> Result<Program> {
    let mut printer = Printer::new(kernel, profile);
    let bodies = printer.body(true).and_then(|fast| Ok(fast + &printer.body(false)?)).map_err(|what| {
        let message = format!("{what} has no translation for the GPU; please report this as a bug in kokkos");
        Error::new(ErrorKind::Device, message)
    })?;
    let (reducer, pattern) = match reducing {
        Some(reducing) => {
            let name = printer.reducer(&reducing.reducer, &kernel.output, &reducing.partial);
            (
                format!("  using Reducer = {name};\n"),
                format!("constexpr int TARGETS = {};\n{REDUCE}", reducing.targets()),
            )
        }
        None => (String::new(), FOR.into()),
    };
    let (members, staging, value) =
        (printer.members(), printer.staging(), printer.module.type_name(&kernel.output));
    let (file, line) = (kernel.syntax.file.escape_default(), kernel.syntax.line);
    let (width, runs) = (variant.width, variant.runs);
    let (pointer, pointee) = if profile.captures_spill { (" const*", "*") } else { ("", "") };
    let definitions = &printer.module.definitions;
    let source = format!(
        "{LIBRARY}{pattern}// The kernel at {file}:{line}.\n\n{definitions}\
         struct Kernel {{\n  static constexpr int WIDTH = {width}, RUNS = {runs};\n  using Value = {value};\n{reducer}\n  \
         struct Captures {{\n{members}  }};\n\n{staging}{bodies}}};\n\n\
         struct Arguments {{\n  Launch launch;\n  Pattern pattern;\n  Kernel::Captures{pointer} captures;\n}};\n\n\
         extern \"C\" __global__ void __launch_bounds__(256) {ENTRY_NAME}(const __grid_constant__ Arguments arguments) {{\n  \
         run_pattern<Kernel>(arguments.launch, arguments.pattern, {pointee}arguments.captures);\n}}\n"
    );
    Ok(Program { source, sites: printer.module.sites })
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

    fn body(&mut self, fast: bool) -> Result<String, String> {
        let syntax = self.kernel.syntax;
        let index = self.module.fresh(syntax.indices[0]);
        let mut function =
            Function::new(&mut self.module, &self.kernel.facts, syntax.file, syntax.checks_overflow);
        for (number, (capture, name)) in self.kernel.captures.iter().zip(&self.names).enumerate() {
            let member = |ty: &Type| Value::place(format!("captures.{name}"), ty.clone());
            let value = match capture {
                CaptureInfo::Argument(ty) => member(ty),
                CaptureInfo::Referent(ty) => function.address_of(member(ty)),
                CaptureInfo::Constant(constant) => {
                    let is_table = !matches!(constant.ty, Type::Bool | Type::Number(_));
                    Value { code: name.clone(), ty: constant.ty.clone(), is_place: is_table }
                }
            };
            let is_staged = self.profile.staged.iter().any(|staged| staged.capture == number);
            let staged = is_staged.then(|| format!("staged.{name}.at[lane]"));
            let hoisting = Some(Hoisting { staged, own_index: syntax.indices[0] });
            let hoisting = hoisting.filter(|_| fast && matches!(value.ty, Type::Span(..)));
            function.variables.push(Variable { name: syntax.captures[number].name, value, hoisting });
        }
        function.bind(syntax.indices[0], Value::new(index.clone(), Type::USIZE));
        function.note(syntax.line);
        if let Err(Stop::Unsupported(what)) = function.return_value(Some(syntax.body)) {
            return Err(what);
        }
        let (name, staging) = if fast { ("fast", ", Staged& staged, int lane") } else { ("checked", "") };
        Ok(format!(
            "\n  static __forceinline__ Value {name}(const Captures& captures, const Faults& faults, u64 {index}{staging}) \
             {{\n{}  }}\n",
            function.into_text()
        ))
    }

    /// The C++ type that joins values of type `value`.
    fn reducer(&mut self, reducer: &Reduction, value: &Type, partial: &Type) -> String {
        let (value_name, partial_name) = (self.module.type_name(value), self.module.type_name(partial));
        let (reducers, values, partials) = match (reducer, value, partial) {
            (Reduction::Builtin(name), ..) => return format!("{name}<{value_name}, {partial_name}>"),
            (Reduction::Tuple(reducers), Type::Tuple(values), Type::Tuple(partials)) => {
                (reducers, values, partials)
            }
            _ => unreachable!("a tuple of reducers takes and gives tuples"),
        };
        let items: Vec<String> =
            (0..reducers.len()).map(|k| self.reducer(&reducers[k], &values[k], &partials[k])).collect();
        let each = |separator: &str, print: &dyn Fn(&str, usize) -> String| {
            items.iter().enumerate().map(|(k, item)| print(item, k)).collect::<Vec<_>>().join(separator)
        };
        let exact = each(" && ", &|item, _| format!("{item}::EXACT"));
        let lift = each(", ", &|item, k| format!("{item}::lift(value._{k}, index)"));
        let join = each(", ", &|item, k| format!("{item}::join(left._{k}, right._{k})"));
        let store = each(" ", &|item, k| format!("{item}::store(total._{k}, targets);"));
        let name = self.module.fresh("Reducers");
        self.module.define(&format!(
            "struct {name} {{\n  using Partial = {partial_name};\n  static constexpr bool EXACT = {exact};\n  \
             static Partial lift(const {value_name}& value, u64 index) {{ return {{{lift}}}; }}\n  \
             static Partial join(const Partial& left, const Partial& right) {{ return {{{join}}}; }}\n  \
             static void store(const Partial& total, void* const*& targets) {{ {store} }}\n}};"
        ));
        name
    }
}
