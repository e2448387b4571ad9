//! Checks. One that fails notes its site and leaves, as `faults.cu` explains.

use super::function::FunctionPrinter;
use kokkos_ir::program::{Requirement, SiteId, Statement};

impl FunctionPrinter<'_> {
    pub(super) fn check(&mut self, requirement: Requirement, site: SiteId) {
        let condition = self.failure(requirement);
        let recorded = self.recorded(requirement);
        self.fail_if(&condition, site, &recorded);
    }

    /// Checks that follow one another share one branch, inside which the first failure is found.
    pub(super) fn checks(&mut self, checks: &[Statement]) {
        let mut failures = Vec::new();
        let mut parts = Vec::new();
        for statement in checks {
            if let Statement::Check(requirement, site) = *statement {
                failures.push(format!("({})", self.failure(requirement)));
                parts.push((requirement, site));
            }
        }
        let Some((last, last_site)) = parts.pop() else {
            return;
        };
        self.code.open(format!("if ({})", failures.join(" | ")));
        for (requirement, site) in parts {
            self.check(requirement, site);
        }
        let failing = fail(last_site, &self.recorded(last));
        self.code.line(failing);
        self.code.close("");
    }

    /// `recorded` has the further arguments of the note, each after a comma.
    pub(super) fn fail_if(&mut self, condition: &str, site: SiteId, recorded: &str) {
        let failing = fail(site, recorded);
        self.code.line(format!("if ({condition}) {{ {failing} }}"));
    }

    /// The condition under which `requirement` is not met.
    fn failure(&self, requirement: Requirement) -> String {
        match requirement {
            Requirement::Subscript { view, axis, index } => {
                format!("{} >= {}", self.value(index), self.extent(view, axis))
            }
            Requirement::Item { index, len } => format!("{} >= {len}", self.value(index)),
            Requirement::Ordered { start, end } => {
                let start = self.value(start);
                let end = self.value(end);
                format!("rust::is_negative({start}) || {start} > rust::opaque({end})")
            }
            Requirement::Within {
                start, end, len, ..
            } => {
                let end = self.value(end);
                let is_reversed = format!("{} > rust::opaque({end})", self.value(start));
                format!(
                    "({is_reversed}) | ({end} > rust::opaque({}))",
                    self.value(len)
                )
            }
            Requirement::Not(value) => self.value(value),
        }
    }

    /// What the host needs to explain that failure.
    fn recorded(&self, requirement: Requirement) -> String {
        match requirement {
            Requirement::Subscript { view, axis, index } => {
                let index = self.value(index);
                let extent = self.extent(view, axis);
                format!(", {index}, {extent}, {}.number", self.value(view))
            }
            Requirement::Item { index, .. } => format!(", {}", self.value(index)),
            Requirement::Ordered { start, end } => {
                format!(", u64({}), u64({})", self.value(start), self.value(end))
            }
            Requirement::Within {
                start,
                end,
                len,
                view,
            } => {
                let mut recorded = format!(", {}", self.list(&[start, end, len]));
                if let Some(view) = view {
                    recorded += &format!(", {}.number", self.value(view));
                }
                recorded
            }
            Requirement::Not(_) => String::new(),
        }
    }
}

fn fail(site: SiteId, recorded: &str) -> String {
    format!("faults.note({}{recorded}); return {{}};", site.0)
}
