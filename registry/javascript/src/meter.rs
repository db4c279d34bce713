//! Stops oxc's parser once it has used up its allowance of memory, stack or processor time.
//!
//! The parser backtracks, so a few hundred bytes can keep it busy for years, and it has no way to be cancelled. It does
//! ask its config for a table of handlers before each token. The config here counts those calls, looks at what has been
//! used, and unwinds. `resume_unwind` runs no panic hook, so nothing is printed and the process's own hook is left alone.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::{Duration, Instant};

use oxc_allocator::Allocator;
use oxc_parser::config::{LexerConfig, NoTokensLexerConfig, ParserConfig};
use oxc_parser::lexer::{Kind, Lexer};
use oxc_parser::{Parser, ParserReturn};

/// Few enough that even huge tokens cannot go far past a limit, and enough that the checks cost next to nothing.
const TOKENS_PER_CHECK: u32 = 64;

/// What one parse may use.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    /// Of the arena, which never frees what the parser discards.
    pub bytes: usize,
    pub stack_bytes: usize,
    /// Of the processor, so that a busy machine or a suspended process gives the same result.
    pub time: Duration,
}

/// Why a parse was given up.
pub(super) enum Stopped {
    TooCostly,
    TooDeep,
    /// oxc panics where the system refuses it memory.
    Panicked,
}

#[derive(Clone, Copy)]
struct Limits {
    arena: *const Allocator,
    max_arena_bytes: usize,
    stack_start: usize,
    max_stack_bytes: usize,
    max_thread_time: Duration,
    /// The time cannot be used up before this. Reading the thread's own clock takes a system call.
    earliest_end: Instant,
}

thread_local! {
    static TOKENS_UNTIL_CHECK: Cell<u32> = const { Cell::new(TOKENS_PER_CHECK) };
    /// Set only while [`parse`] runs.
    static LIMITS: Cell<Option<Limits>> = const { Cell::new(None) };
}

/// Runs `parser`, whose arena is `arena`, and takes what it used from `allowance`.
pub(super) fn parse<'a>(
    parser: Parser<'a>,
    arena: &'a Allocator,
    allowance: &mut Allowance,
) -> Result<ParserReturn<'a>, Stopped> {
    let limits = Limits {
        arena,
        max_arena_bytes: arena.used_bytes() + allowance.bytes,
        stack_start: stack_position(),
        max_stack_bytes: allowance.stack_bytes,
        max_thread_time: thread_time() + allowance.time,
        earliest_end: Instant::now() + allowance.time,
    };
    TOKENS_UNTIL_CHECK.set(TOKENS_PER_CHECK);
    LIMITS.set(Some(limits));
    let parsed = catch_unwind(AssertUnwindSafe(|| parser.with_config(Metered).parse()));
    LIMITS.set(None);
    allowance.bytes = limits.max_arena_bytes.saturating_sub(arena.used_bytes());
    allowance.time = limits.max_thread_time.saturating_sub(thread_time());
    parsed.map_err(|payload| payload.downcast().map_or(Stopped::Panicked, |stopped| *stopped))
}

#[cold]
#[inline(never)]
fn check_limits() {
    TOKENS_UNTIL_CHECK.set(TOKENS_PER_CHECK);
    let Some(mut limits) = LIMITS.get() else { return };
    // SAFETY: `LIMITS` is set only while `parse` borrows the arena on this thread.
    if unsafe { &*limits.arena }.used_bytes() > limits.max_arena_bytes {
        resume_unwind(Box::new(Stopped::TooCostly));
    }
    if limits.stack_start.abs_diff(stack_position()) > limits.max_stack_bytes {
        resume_unwind(Box::new(Stopped::TooDeep));
    }
    if Instant::now() >= limits.earliest_end {
        let time_left = limits.max_thread_time.saturating_sub(thread_time());
        if time_left.is_zero() {
            resume_unwind(Box::new(Stopped::TooCostly));
        }
        limits.earliest_end = Instant::now() + time_left;
        LIMITS.set(Some(limits));
    }
}

fn stack_position() -> usize {
    let local = 0u8;
    std::ptr::from_ref(std::hint::black_box(&local)).addr()
}

#[cfg(unix)]
fn thread_time() -> Duration {
    let mut time = libc::timespec::default();
    // SAFETY: The call writes to `time` alone. rustix has a safe one, but that crashes under Valgrind.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// Other systems count the time that passes.
#[cfg(not(unix))]
fn thread_time() -> Duration {
    static START: std::sync::LazyLock<Instant> = std::sync::LazyLock::new(Instant::now);
    START.elapsed()
}

/// oxc's default config, plus the count.
#[derive(Default)]
struct Metered;

type Handlers<Config> = [unsafe fn(&mut Lexer<'_, Config>) -> Kind; 256];

const _: () = assert!(size_of::<Metered>() == 0 && size_of::<NoTokensLexerConfig>() == 0);
const _: () = assert!(size_of::<Lexer<'_, Metered>>() == size_of::<Lexer<'_, NoTokensLexerConfig>>());

impl ParserConfig for Metered {
    type LexerConfig = Self;

    fn lexer_config(&self) -> Self {
        Self
    }
}

impl LexerConfig for Metered {
    type ByteHandlers = Handlers<Self>;

    const TOKENS_METHOD_IS_STATIC: bool = true;

    #[inline(always)]
    fn tokens(&self) -> bool {
        false
    }

    #[inline(always)]
    fn byte_handlers(&self) -> &Handlers<Self> {
        match TOKENS_UNTIL_CHECK.get() {
            0 => check_limits(),
            left => TOKENS_UNTIL_CHECK.set(left - 1),
        }
        let handlers: &Handlers<NoTokensLexerConfig> = NoTokensLexerConfig.byte_handlers();
        // SAFETY: oxc makes handlers only for its own configs. The two lexers differ in nothing but the type of a field
        // with no size, and rustc orders fields by size, alignment and niche alone. The test below compares the offsets.
        unsafe { &*std::ptr::from_ref(handlers).cast() }
    }
}

#[cfg(test)]
mod tests {
    use std::mem::offset_of;

    use super::*;

    #[test]
    fn the_metered_lexer_is_laid_out_as_oxcs_own_and_gives_the_same_tree() {
        type Ours = Lexer<'static, Metered>;
        type Theirs = Lexer<'static, NoTokensLexerConfig>;
        assert_eq!(offset_of!(Ours, escaped_strings), offset_of!(Theirs, escaped_strings));
        assert_eq!(offset_of!(Ours, escaped_templates), offset_of!(Theirs, escaped_templates));

        let (arena, text) =
            (Allocator::default(), "/* a */ let \\u0062 = <T,>(c: T) => `\\n${/d/g}` + '\\t' + 1n // e");
        let parser = || Parser::new(&arena, text, oxc_span::SourceType::ts());
        let mut allowance = Allowance { bytes: 1 << 20, stack_bytes: 1 << 20, time: Duration::from_secs(60) };
        let Ok(metered) = parse(parser(), &arena, &mut allowance) else { panic!("it was stopped") };
        assert_eq!(format!("{:?}", metered.program), format!("{:?}", parser().parse().program));
    }
}
