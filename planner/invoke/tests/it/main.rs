//! All of the crate's tests, in one program, as each further one takes its own time to link.

mod command;
mod http;
mod support;
