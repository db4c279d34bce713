//! JSON output that is safe on a terminal.

use std::io::{self, BufWriter, Write};

use plugplan_planner::support::text::{is_printable, steers_terminal};
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

/// JSON must escape only the controls below U+0020, but terminals obey more.
struct Escaping;

impl Formatter for Escaping {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, writer: &mut W, fragment: &str) -> io::Result<()> {
        if is_printable(fragment) {
            return writer.write_all(fragment.as_bytes());
        }
        fragment.chars().try_for_each(|c| {
            if steers_terminal(c) { write!(writer, "\\u{:04x}", c as u32) } else { write!(writer, "{c}") }
        })
    }
}

/// Appends the value and a newline.
pub fn write_line(buffer: &mut Vec<u8>, value: &impl Serialize) {
    value.serialize(&mut Serializer::with_formatter(&mut *buffer, Escaping)).expect("answers have only string keys");
    buffer.push(b'\n');
}

pub fn print(value: &impl Serialize) -> io::Result<()> {
    // Writing as it goes spares the memory for a whole answer, whose pages cost more than the writes.
    let mut output = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    value.serialize(&mut Serializer::with_formatter(&mut output, Escaping))?;
    output.write_all(b"\n")?;
    output.flush()
}
