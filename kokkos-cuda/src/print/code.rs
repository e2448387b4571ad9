//! Indented lines of C++.

#[derive(Default)]
pub(super) struct Code {
    text: String,
    depth: usize,
}

impl Code {
    pub(super) fn line(&mut self, line: impl AsRef<str>) {
        for _ in 0..self.depth {
            self.text.push_str("  ");
        }
        self.text.push_str(line.as_ref());
        self.text.push('\n');
    }

    pub(super) fn blank_line(&mut self) {
        self.text.push('\n');
    }

    /// Starts `head { … }`, or with an empty head, a plain block.
    pub(super) fn open(&mut self, head: impl AsRef<str>) {
        self.line(format!("{} {{", head.as_ref()).trim_start());
        self.depth += 1;
    }

    /// Ends what was opened last, with `tail` after the brace.
    pub(super) fn close(&mut self, tail: &str) {
        self.depth -= 1;
        self.line(format!("}}{tail}"));
    }

    /// A struct or a function at once, and a blank line after it.
    pub(super) fn item(&mut self, head: impl AsRef<str>, lines: &[String], tail: &str) {
        self.open(head);
        for line in lines {
            self.line(line);
        }
        self.close(tail);
        self.blank_line();
    }

    pub(super) fn into_text(self) -> String {
        self.text
    }
}
