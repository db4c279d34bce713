//! Takes secrets out of text that is to be shown. It knows no host: the caller says which values are secret.
//!
//! ```
//! use plugplan_redact::Redactor;
//!
//! let redactor = Redactor::new(["p@ss word"]);
//! assert_eq!(redactor.hide("refused p%40ss+word for https://ann:pw@db"), "refused *** for https://ann:***@db");
//! ```

mod escapes;
mod patterns;
mod redactor;

use std::ops::Range;

pub use patterns::{hide_url_credentials, hide_url_passwords, looks_like_secret, secret_parts};
pub use redactor::Redactor;

/// What stands in place of a secret.
pub const HIDDEN: &str = "***";

/// `text` with `***` for each of the ranges. They may overlap, and may reach past its end.
fn hide_ranges(text: &str, mut ranges: Vec<Range<usize>>) -> String {
    ranges.sort_by_key(|range| range.start);
    let (mut shown, mut copied) = (String::new(), 0);
    for range in ranges.into_iter().filter(|range| range.start < text.len()) {
        if range.start >= copied {
            shown += &text[copied..text.floor_char_boundary(range.start).max(copied)];
            shown += HIDDEN;
        }
        copied = copied.max(text.ceil_char_boundary(range.end));
    }
    shown + &text[copied..]
}
