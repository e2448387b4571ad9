//! A kernel's own part of the program, which ends in the `Kernel` that `launch.cu` describes.

use super::code::Code;
use super::function::FunctionPrinter;
use super::types::{Types, primitive_fields};
use super::{assumptions, literal, names, reducer};
use crate::shape::{LaunchKind, Profile, Variant, widest_access};
use kokkos_ir::Type;
use kokkos_ir::analyse::{Effects, effects_of_functions, unknown_values};
use kokkos_ir::program::{FunctionId, Program, TableId, Value};
use kokkos_ir::syntax::Write;
use std::collections::HashSet;

pub(super) struct KernelPrinter<'a> {
    program: &'a Program,
    profile: &'a Profile,
    variant: Variant,
    effects: Vec<Effects>,
    /// Those of each function.
    unknown_values: Vec<HashSet<Value>>,
    types: Types,
    code: Code,
}

/// A capture that is a whole view.
struct View<'a> {
    number: usize,
    name: String,
    ty: &'a Type,
    element: &'a Type,
    rank: usize,
}

/// Where a body finds a capture. Views have copies of their own, which hold what the variant knows.
pub(super) fn capture_place(program: &Program, number: usize) -> String {
    let name = names::capture(program, number);
    match program.captures[number].ty {
        Type::Span(..) => format!("bound.{name}"),
        _ => format!("bound.values.{name}"),
    }
}

impl<'a> KernelPrinter<'a> {
    pub(super) fn new(program: &'a Program, profile: &'a Profile, variant: Variant) -> Self {
        let effects = effects_of_functions(program);
        Self {
            program,
            profile,
            variant,
            effects,
            unknown_values: unknown_values(program),
            types: Types::default(),
            code: Code::default(),
        }
    }

    pub(super) fn print(mut self) -> String {
        let program = self.program;
        for (number, table) in program.tables.iter().enumerate() {
            let ty = self.types.name(&table.ty);
            self.code.line(literal::table(
                &names::table(TableId(number)),
                &ty,
                &table.bytes,
            ));
        }
        for id in (0..program.functions.len()).map(FunctionId) {
            if id != program.body && Some(id) != program.fast_body {
                self.marked_function(id);
            }
        }
        reducer::print_all(program, &mut self.types, &mut self.code);
        if let Some(id) = program.launch_reducer {
            let reducer = &program.reducers[id.0];
            self.code
                .line(format!("constexpr int TARGETS = {};", reducer.targets));
            self.code.line(format!(
                "using ReducerState = {};",
                self.types.name(&reducer.state)
            ));
            self.code.blank_line();
        }

        let file = program.syntax.file.escape_default();
        self.code
            .line(format!("// The kernel at {file}:{}.", program.syntax.line));
        self.code.open("struct Kernel");
        self.constants();
        self.captures();
        self.bind();
        self.staging();
        self.bodies();
        self.code.close(";");
        self.code.blank_line();
        self.types.into_definitions() + &self.code.into_text()
    }

    fn function_printer(&mut self, id: FunctionId) -> FunctionPrinter<'_> {
        let function = self.program.function(id);
        let mut printer = FunctionPrinter::new(
            self.program,
            function,
            &self.effects,
            &self.unknown_values[id.0],
            &mut self.types,
            &mut self.code,
        );
        printer.has_exchange = self.variant.exchange_bytes > 0;
        printer
    }

    /// `Group` is the threads that run it as one, which matters to its atomics and prints.
    fn marked_function(&mut self, id: FunctionId) {
        let function = self.program.function(id);
        let name = names::function(self.program, id);
        let output = self.types.name(&function.output);
        let mut printer = self.function_printer(id);
        let mut parameters = vec!["Faults<Group>& faults".to_owned()];
        for &parameter in &function.parameters {
            parameters.push(printer.declaration(parameter));
        }
        printer.code.line(format!(
            "// {}:{}",
            function.file.escape_default(),
            function.line
        ));
        printer.code.line("template <class Group>");
        printer.code.open(format!(
            "static inline {output} {name}({})",
            parameters.join(", ")
        ));
        printer.block(&function.body);
        self.code.close("");
        self.code.blank_line();
    }

    /// The functions `fast` and `checked`, or else `tile`.
    fn bodies(&mut self) {
        let program = self.program;
        if program.tile.is_some() {
            return self.body(program.body, "tile", "");
        }
        if let Some(fast) = program.fast_body {
            self.body(fast, "fast", ", Staged& staged, int place");
        } else {
            self.code.line(
                "static __forceinline__ Value fast(const Bound& bound, Faults<Group>& faults, \
                 Index<RANK> index, Staged&, int) { return checked(bound, faults, index); }",
            );
        }
        self.code.blank_line();
        self.body(program.body, "checked", "");
    }

    fn body(&mut self, id: FunctionId, name: &str, more_parameters: &str) {
        let function = self.program.function(id);
        let len = function.parameters.len();
        self.code.open(format!(
            "static __forceinline__ Value {name}(const Bound& bound, Faults<Group>& faults, \
             Index<{len}> index{more_parameters})"
        ));
        let mut printer = self.function_printer(id);
        printer.unpack_index(&function.parameters);
        printer.block(&function.body);
        self.code.close("");
    }

    fn constants(&mut self) {
        let program = self.program;
        let Variant {
            width,
            runs,
            first_is_inner,
            loops,
            privates,
            ..
        } = self.variant;
        let writes = program
            .syntax
            .captures
            .iter()
            .any(|usage| usage.write != Write::Never)
            || program.writes_inner_views();
        let reducer = match program.launch_reducer {
            Some(id) if self.profile.is_box => format!("Padded<{}>", reducer::name(id)),
            Some(id) => reducer::name(id),
            None => "void".into(),
        };
        let group = if self.profile.team.is_some() {
            "Team"
        } else {
            "Solo"
        };
        let value = self.types.name(&program.function(program.body).output);
        let code = &mut self.code;
        code.line(format!(
            "static constexpr int WIDTH = {width}, RUNS = {runs};"
        ));
        code.line(format!(
            "static constexpr bool FIRST_IS_INNER = {first_is_inner}, LOOPS = {loops};"
        ));
        code.line(format!(
            "static constexpr bool HAS_PRIVATES = {}, WRITES = {writes};",
            !privates.is_empty()
        ));
        assumptions::constants(program, self.profile, self.variant, code);
        if self.profile.kind == LaunchKind::Reduce {
            let has_few_blocks = self.variant.has_few_blocks;
            code.line(format!(
                "static constexpr bool HAS_FEW_BLOCKS = {has_few_blocks};"
            ));
        }
        if self.profile.sweeps_box() {
            let lane_axis = self.variant.lane_axis;
            code.line(format!("static constexpr int LANE_AXIS = {lane_axis};"));
            let has_parts = self.variant.has_parts;
            code.line(format!("static constexpr bool HAS_PARTS = {has_parts};"));
        }
        code.line(format!("using Group = {group};"));
        code.line(format!("using Value = {value};"));
        code.line(format!("using Reducer = {reducer};"));
        for view in self.views() {
            let element = self.types.name(view.element);
            self.code
                .line(format!("using Element{} = {element};", view.number));
        }
        self.code.blank_line();
    }

    fn views(&self) -> Vec<View<'a>> {
        let mut views = Vec::new();
        for (number, capture) in self.program.captures.iter().enumerate() {
            if let Type::Span(element, rank) = &capture.ty {
                let name = names::capture(self.program, number);
                views.push(View {
                    number,
                    name,
                    ty: &capture.ty,
                    element,
                    rank: *rank,
                });
            }
        }
        views
    }

    /// The structs `Values`, `Captures` and `Bound`.
    fn captures(&mut self) {
        let mut values = Vec::new();
        for (number, capture) in self.program.captures.iter().enumerate() {
            if capture.is_argument {
                let ty = self.types.name(&capture.ty);
                values.push(format!("{ty} {};", names::capture(self.program, number)));
            }
        }
        let mut captures = vec!["const Values& values;".to_owned()];
        let mut bound = captures.clone();
        for View {
            number, name, ty, ..
        } in self.views()
        {
            if self.variant.read_only.contains(number) {
                captures.push(format!("const Element{number}* {name};"));
            }
            bound.push(format!("{} {name};", self.types.name(ty)));
        }
        if self.profile.team.is_some() {
            bound.push("u8* scratch;".into());
            bound.push("const u64* scratch_offsets;".into());
        }
        self.code.item("struct Values", &values, ";");
        self.code.item("struct Captures", &captures, ";");
        self.code.item("struct Bound", &bound, ";");
    }

    /// Whether the write rule keeps every other thread off the elements that one uses of this view.
    /// A team's threads share theirs.
    fn is_distinct(&self, view: &View<'_>) -> bool {
        self.program.syntax.captures[view.number].write.is_plain() && self.profile.team.is_none()
    }

    /// The function `bind`. It passes the distinct views through restricted parameters, which is
    /// the only place where the compiler heeds that word.
    fn bind(&mut self) {
        let common = "const Launch& launch, const Captures& captures, Use use";
        let mut parameters = vec![common.to_owned()];
        let mut arguments = vec!["launch, captures, use".to_owned()];
        let mut copies = vec!["captures.values".to_owned()];
        let mut before = Vec::new();
        let mut merges = Vec::new();
        for view in self.views() {
            let View { number, name, .. } = &view;
            copies.push(format!("captures.values.{name}"));
            if self.is_distinct(&view) {
                parameters.push(format!("Element{number}* __restrict__ {name}"));
                arguments.push(format!("captures.values.{name}.data"));
            }
            before.extend(self.knowledge_of(&view));
            if self.variant.privates.contains(*number) {
                let fields = primitive_fields(view.element);
                before.push(format!("make_private({fields}, bound.{name}, used);"));
                merges.push(format!(
                    "merge_private({fields}, bound.{name}, captures.values.{name}.data);"
                ));
            }
        }
        if self.profile.team.is_some() {
            before.push(format!(
                "bound.scratch = scratch_of_team<{}>(launch);",
                self.variant.spills
            ));
            before.push("bound.scratch_offsets = launch.scratch_offsets;".into());
        }

        let mut lines = vec![format!("Bound bound{{{}}};", copies.join(", "))];
        if merges.is_empty() {
            lines.extend(before);
            lines.push("use(bound);".into());
        } else {
            lines.push("u32 used = launch.private_start;".into());
            lines.extend(before);
            lines.extend(
                ["gpu::sync_block();", "use(bound);", "gpu::sync_block();"].map(String::from),
            );
            lines.extend(merges);
        }
        let head = "template <class Use> static __forceinline__ void";
        self.code.item(
            format!("{head} bind_distinct({})", parameters.join(", ")),
            &lines,
            "",
        );
        let call = format!("bind_distinct({});", arguments.join(", "));
        self.code
            .item(format!("{head} bind({common})"), &[call], "");
    }

    /// Statements that overwrite a view's copy with what it holds already, in a form that tells the
    /// compiler more.
    fn knowledge_of(&self, view: &View<'_>) -> Vec<String> {
        let View {
            number, name, rank, ..
        } = view;
        let mut lines = Vec::new();
        if self.is_distinct(view) {
            lines.push(format!("bound.{name}.data = {name};"));
        }
        if self.variant.read_only.contains(*number) {
            lines.push(format!(
                "bound.{name}.data = (Element{number}*)captures.{name};"
            ));
        }
        if self.variant.wide_elements.contains(*number) {
            let alignment = widest_access(view.element.layout().size);
            lines.push(format!("assume_aligned<{alignment}>(bound.{name}.data);"));
        }
        if self.variant.unit_first_stride.contains(*number) {
            lines.push(format!("bound.{name}.axes[0].stride = 1;"));
        }
        if self.variant.unit_last_stride.contains(*number) && *rank > 1 {
            lines.push(format!("bound.{name}.axes[{}].stride = 1;", rank - 1));
        }
        lines
    }

    /// The struct `Staged`, and the functions `load`, `store` and `prefetch`.
    fn staging(&mut self) {
        let mut members = Vec::new();
        let mut loads = Vec::new();
        let mut stores = Vec::new();
        let mut prefetches = Vec::new();
        for &number in &self.program.staged {
            let name = names::capture(self.program, number);
            let template = if self.variant.is_aligned {
                "Pack"
            } else {
                "Array"
            };
            let run = format!("{template}<Element{number}, WIDTH>");
            let in_memory = format!("*({run}*)(bound.{name}.data + first)");
            members.push(format!("{run} {name};"));
            let write = self.program.syntax.captures[number].write;
            if write != Write::Blind {
                loads.push(format!("staged.{name} = {in_memory};"));
                prefetches.push(format!("gpu::prefetch_line(bound.{name}.data + index);"));
            }
            if write != Write::Never {
                stores.push(format!("{in_memory} = staged.{name};"));
            }
        }
        let head = "static __forceinline__ void";
        let parameters = "const Bound& bound, u64 first, Staged& staged";
        self.code.item("struct Staged", &members, ";");
        self.code
            .item(format!("{head} load({parameters})"), &loads, "");
        self.code
            .item(format!("{head} store({parameters})"), &stores, "");
        self.code.item(
            format!("{head} prefetch(const Bound& bound, u64 index)"),
            &prefetches,
            "",
        );
    }
}
