//! The `Kernel` that a pattern runs. `launch.cu` lists its parts.

use super::function::{Flow, Function, Group, Hoisting, Value, Variable, reached};
use super::module::Module;
use crate::shape::{Profile, SPECIALISED_CAPTURES, Variant};
use kokkos_ir::syntax::Write;
use kokkos_ir::{CaptureInfo, Description, Type};

pub(super) struct Printer<'a> {
    kernel: &'a Description,
    profile: &'a Profile,
    variant: Variant,
    pub(super) module: Module,
    /// The declaration and the name of each parameter after the first.
    pub(super) entry_parameters: Vec<(String, String)>,
    /// Each capture's member in `Values`, or its constant.
    names: Vec<String>,
}

fn is_plain(write: Write) -> bool {
    matches!(write, Write::Sometimes | Write::Always | Write::Blind)
}

impl<'a> Printer<'a> {
    pub(super) fn new(kernel: &'a Description, profile: &'a Profile, variant: Variant) -> Self {
        let mut module = Module::default();
        let names =
            kernel.syntax.captures.iter().zip(&kernel.captures).map(
                |(usage, capture)| match capture {
                    CaptureInfo::Constant(constant) => module.constant(usage.name, constant).code,
                    _ => module.fresh(usage.name),
                },
            );
        Self {
            kernel,
            profile,
            variant,
            names: names.collect(),
            module,
            entry_parameters: Vec::new(),
        }
    }

    /// The definitions that the kernel needs, then its `Kernel`.
    pub(super) fn kernel(&mut self, reducer: &str) -> Flow<String> {
        let fast = if self.profile.team.is_some() {
            String::new()
        } else {
            self.body(true)?
        };
        let (checked, members, binding, staging) = (
            self.body(false)?,
            self.members(),
            self.binding(),
            self.staging(),
        );
        let (file, line) = (
            self.kernel.syntax.file.escape_default(),
            self.kernel.syntax.line,
        );
        let (
            value,
            Variant {
                width,
                runs,
                first_is_inner,
                loops,
                privates,
                ..
            },
        ) = (self.module.type_name(&self.kernel.output), self.variant);
        Ok(format!(
            "{}// The kernel at {file}:{line}.\nstruct Kernel {{\n  static constexpr int WIDTH = {width}, RUNS = {runs};\n  \
             static constexpr bool FIRST_IS_INNER = {first_is_inner}, LOOPS = {loops}, HAS_PRIVATES = {}, WRITES = {};\n  \
             using Value = {value};\n  using Reducer = {reducer};\n\n  struct Values {{\n{members}  }};\n\n\
             {binding}{staging}{fast}{checked}}};\n\n",
            self.module.definitions,
            privates != 0,
            self.kernel
                .syntax
                .captures
                .iter()
                .any(|usage| usage.write != Write::Never)
        ))
    }

    fn members(&mut self) -> String {
        let members = self
            .kernel
            .captures
            .iter()
            .zip(&self.names)
            .map(|(capture, name)| match capture {
                CaptureInfo::Argument(ty) | CaptureInfo::Referent(ty) => {
                    format!("    {} {name};\n", self.module.type_name(ty))
                }
                CaptureInfo::Constant(_) => String::new(),
            });
        members.collect()
    }

    /// `Bound` has its own copy of each view, into which the variant's knowledge goes. Written views pass
    /// through restricted parameters, which the write rule makes true; a team's threads share theirs.
    fn binding(&mut self) -> String {
        let [
            mut members,
            mut copies,
            mut parameters,
            mut arguments,
            mut setup,
            mut merges,
            mut read_only,
        ] = [const { String::new() }; 7];
        for (number, (capture, name)) in self.kernel.captures.iter().zip(&self.names).enumerate() {
            let CaptureInfo::Argument(ty @ Type::Span(element, rank)) = capture else {
                continue;
            };
            members += &format!("    {} {name};\n", self.module.type_name(ty));
            copies += &format!(", captures.values.{name}");
            if is_plain(self.kernel.syntax.captures[number].write) && self.profile.team.is_none() {
                parameters += &format!(", {}* __restrict__ {name}", self.module.type_name(element));
                arguments += &format!(", captures.values.{name}.data");
                setup += &format!("    bound.{name}.data = {name};\n");
            }
            let has = |mask: u32| number < SPECIALISED_CAPTURES && mask >> number & 1 != 0;
            for (mask, axis) in self
                .variant
                .unit_strides
                .into_iter()
                .zip([0, rank.saturating_sub(1)])
                .take(*rank)
            {
                setup += &if has(mask) {
                    format!("    bound.{name}.axes[{axis}].stride = 1;\n")
                } else {
                    String::new()
                };
            }
            if has(self.variant.read_only) {
                let element = self.module.type_name(element);
                self.entry_parameters.push((
                    format!("const {element}* __restrict__ {name}"),
                    name.clone(),
                ));
                read_only += &format!("    const {element}* {name};\n");
                setup += &format!("    bound.{name}.data = ({element}*)captures.{name};\n");
            }
            if has(self.variant.privates) {
                let fields = super::atomic::fields(element);
                setup += &format!("    make_private({fields}, bound.{name}, used);\n");
                merges += &format!(
                    "    merge_private({fields}, bound.{name}, captures.values.{name}.data);\n"
                );
            }
        }
        if self.profile.team.is_some() {
            let first = if self.variant.spills {
                "launch.spill + u64(blockIdx.x) * (THREADS / Team::SIZE) * each"
            } else {
                "shared + launch.scratch_start"
            };
            members += "    u8* scratch;\n    const u64* scratch_offsets;\n";
            setup += &format!(
                "    u64 each = launch.scratch_offsets[SCRATCHES];\n    bound.scratch = {first} + threadIdx.x / Team::SIZE * each;\n    \
                 bound.scratch_offsets = launch.scratch_offsets;\n"
            );
        }
        let sync = if merges.is_empty() {
            ""
        } else {
            "    __syncthreads();\n"
        };
        let head = "  template <class Use> static __forceinline__ void";
        let common = "const Launch& launch, const Captures& captures, Use use";
        format!(
            "  struct Captures {{\n    const Values& values;\n{read_only}  }};\n\n  struct Bound {{\n    const Values& values;\n{members}  }};\n\n\
             {head} bind_distinct({common}{parameters}) {{\n    Bound bound{{captures.values{copies}}};\n    u32 used = launch.private_start;\n\
             {setup}{sync}    use(bound);\n{sync}{merges}  }}\n\n\
             {head} bind({common}) {{ bind_distinct(launch, captures, use{arguments}); }}\n\n"
        )
    }

    fn staging(&mut self) -> String {
        let (mut members, mut loads, mut stores) = (String::new(), String::new(), String::new());
        let mut prefetches = String::new();
        for staged in &self.profile.staged {
            let name = &self.names[staged.capture];
            let kind = if self.variant.is_aligned {
                "Pack"
            } else {
                "Array"
            };
            let pack = format!("{kind}<{}, WIDTH>", self.module.type_name(&staged.element));
            let memory = format!("*({pack}*)(bound.{name}.data + first)");
            let write = self.kernel.syntax.captures[staged.capture].write;
            members += &format!("    {pack} {name};\n");
            if write != Write::Blind {
                loads += &format!("    staged.{name} = {memory};\n");
                prefetches += &format!("    prefetch_line(bound.{name}.data + index);\n");
            }
            if write != Write::Never {
                stores += &format!("    {memory} = staged.{name};\n");
            }
        }
        let parameters = "const Bound& bound, u64 first, Staged& staged";
        format!(
            "  struct Staged {{\n{members}  }};\n\n  static __forceinline__ void load({parameters}) {{\n{loads}  }}\n\n  \
             static __forceinline__ void store({parameters}) {{\n{stores}  }}\n\n  \
             static __forceinline__ void prefetch(const Bound& bound, u64 index) {{\n{prefetches}  }}\n"
        )
    }

    fn body(&mut self, fast: bool) -> Flow<String> {
        let syntax = self.kernel.syntax;
        let mut function = Function::new(
            &mut self.module,
            &self.kernel.facts,
            self.kernel.output.clone(),
            syntax.file,
            syntax.checks_overflow,
        );
        function.group = if syntax.team.is_some() {
            Group::Team
        } else {
            Group::Solo
        };
        for (number, (capture, name)) in self.kernel.captures.iter().zip(&self.names).enumerate() {
            let member = |ty: &Type| Value::place(format!("bound.values.{name}"), ty.clone());
            let value = match capture {
                CaptureInfo::Argument(ty @ Type::Span(..)) => {
                    Value::place(format!("bound.{name}"), ty.clone())
                }
                CaptureInfo::Argument(ty) => member(ty),
                CaptureInfo::Referent(ty) => function.borrow(member(ty)),
                CaptureInfo::Constant(constant) => {
                    let is_table = !matches!(constant.ty, Type::Bool | Type::Number(_));
                    Value {
                        code: name.clone(),
                        ty: constant.ty.clone(),
                        is_place: is_table,
                    }
                }
            };
            let is_staged = self
                .profile
                .staged
                .iter()
                .any(|staged| staged.capture == number);
            let staged = is_staged.then(|| format!("staged.{name}.at[lane]"));
            let hoisting = Some(Hoisting {
                staged,
                own_index: syntax.indices[0],
            });
            let (usage, hoisting) = (
                &syntax.captures[number],
                hoisting.filter(|_| fast && matches!(value.ty, Type::Span(..))),
            );
            function.variables.push(Variable {
                hoisting,
                is_fixed: true,
                is_written: is_plain(usage.write),
                ..Variable::new(usage.name, value)
            });
        }
        for (axis, name) in syntax.indices.iter().enumerate() {
            let index = function.copy(name, &Value::new(format!("index.at[{axis}]"), Type::USIZE));
            function.bind(name, index);
        }
        function.note(syntax.line);
        let group = function.group;
        reached(function.return_value(Some(syntax.body)))?;
        let (name, staging) = if fast {
            ("fast", ", Staged& staged, int lane")
        } else {
            ("checked", "")
        };
        Ok(format!(
            "\n  static __forceinline__ Value {name}(const Bound& bound, const Reporting& reporting, Index<RANK> index{staging}) \
             {{\n    Faults<{group:?}> faults{{reporting}};\n{}  }}\n",
            function.into_text()
        ))
    }
}
