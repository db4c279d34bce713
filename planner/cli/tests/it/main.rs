//! All of the crate's tests, in one program, as each further one takes its own time to link.

mod answers;
mod assert;
mod channek;
mod check;
mod code_surroundings;
mod codes;
mod commands;
mod deployed;
mod diff;
mod faults;
mod fix;
mod fizz;
mod graph;
mod history;
mod invoke;
mod learn;
mod readme;
mod report;
mod running;
mod serve;
mod status;
mod support;
mod upgrade;
mod watch;
mod why;
mod windows;
