//! Runs a GPU's whole programs on the host, in a process that `emulator.cpp` serves.
//!
//! Starting a C++ compiler is slow, so the trials run twice. The first time, the emulator only collects their
//! programs, and it then builds them all together.

use kokkos::__private::backend::HostLaunch;
use kokkos::{Error, ErrorKind, Result};
use random_kernels::{Executable, INTRINSICS};
use std::io::{self, Read, Write};
use std::process::{Child, Stdio};

struct Program {
    source: String,
    entry: String,
}

#[derive(Default)]
pub(crate) struct Emulator {
    programs: Vec<Program>,
    executable: Option<Executable>,
    /// A sanitizer's finding ends the process, and the next launch then starts another.
    process: Option<Child>,
}

impl Emulator {
    /// Compiles the programs of the launches so far.
    pub(crate) fn build(&mut self) {
        let mut source = format!("{INTRINSICS}{}", include_str!("emulator.cpp"));
        let mut table = String::new();
        for (
            number,
            Program {
                source: program,
                entry,
            },
        ) in self.programs.iter().enumerate()
        {
            // An entry point has C linkage, so a namespace does not tell it from the others.
            source += &format!(
                "#define {entry} entry_{number}\nnamespace program_{number} {{\n{program}\n"
            );
            source += &format!("DEFINE_SHARED_MEMORY;\n}}\n#undef {entry}\n");
            source += "#undef TEAM_SIZE\n#undef VECTOR_LENGTH\n";
            table +=
                &format!("{{call<program_{number}::entry_{number}>, program_{number}::shared}},\n");
        }
        source +=
            &format!("int main() {{\nProgram programs[] = {{\n{table}}};\nserve(programs);\n}}\n");
        self.executable = Some(Executable::build(&source));
    }

    /// Runs `launch` to its end. Before [`build`](Self::build), it only notes the program, and is an error.
    ///
    /// # Safety
    /// The launch's memory is allocated, initialised, and used by nothing else.
    pub(crate) unsafe fn run(&mut self, launch: &HostLaunch) -> Result<()> {
        let known = self
            .programs
            .iter()
            .position(|program| program.source == launch.source);
        let Some(executable) = &self.executable else {
            if known.is_none() {
                self.programs.push(Program {
                    source: launch.source.clone(),
                    entry: launch.entry.clone(),
                });
            }
            return Err(Error::new(
                ErrorKind::Unavailable,
                "the emulator is collecting programs",
            ));
        };
        let number = known.expect("a trial needs the same program each time");
        let mut process = self.process.take().unwrap_or_else(|| {
            let mut command = executable.command();
            command
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap()
        });
        // SAFETY: the caller's promise.
        if unsafe { exchange(&mut process, number, launch) }.is_err() {
            let stderr = process.wait_with_output().unwrap().stderr;
            let stderr = String::from_utf8_lossy(&stderr);
            let report: Vec<&str> = stderr.lines().take(12).collect();
            return Err(Error::new(
                ErrorKind::Fault,
                format!("a crash:\n{}", report.join("\n")),
            ));
        }
        self.process = Some(process);
        let Some(cause) = launch.fault() else {
            return Ok(());
        };
        let (file, line) = cause.place.expect("a GPU knows the line of each check");
        Err(Error::new(
            ErrorKind::Fault,
            format!("a fault at {file}:{line}: {}", cause.what),
        ))
    }
}

impl Drop for Emulator {
    fn drop(&mut self) {
        if let Some(mut process) = self.process.take() {
            // Waiting closes its input, which ends it.
            _ = process.wait();
        }
    }
}

/// Sends a launch and its memory, in the order in which `serve` reads them, and receives the memory back.
///
/// # Safety
/// As for [`Emulator::run`].
unsafe fn exchange(process: &mut Child, program: usize, launch: &HostLaunch) -> io::Result<()> {
    let mut header = vec![program, launch.shared_bytes];
    header.extend(
        launch
            .blocks
            .iter()
            .chain(&launch.threads)
            .map(|&extent| extent as usize),
    );
    header.extend([launch.memory.len(), launch.parameters.len()]);
    let mut request: Vec<u8> = header.into_iter().flat_map(usize::to_ne_bytes).collect();
    for &piece in &launch.memory {
        request.extend(piece.addr().to_ne_bytes());
        request.extend(piece.len().to_ne_bytes());
        // SAFETY: the caller's promise.
        request.extend_from_slice(unsafe { &*piece });
    }
    for parameter in &launch.parameters {
        request.extend(parameter.len().to_ne_bytes());
        request.extend_from_slice(parameter);
    }
    process
        .stdin
        .as_mut()
        .expect("it is piped")
        .write_all(&request)?;

    let reply = process.stdout.as_mut().expect("it is piped");
    for &piece in &launch.memory {
        // SAFETY: the caller's promise, and any bytes are a valid number.
        reply.read_exact(unsafe { &mut *piece })?;
    }
    Ok(())
}
