//! Ages and dates as people type them.

use jiff::civil::DateTime;
use jiff::{Span, Timestamp, ZonedDateTime};
use plugplan_planner::Error;

/// Seconds since 1970, from an age such as `7d`, or from a date or time that is local unless it has an offset.
pub fn moment(typed: &str, now: &ZonedDateTime) -> Result<i64, Error> {
    let typed = typed.trim();
    let ago = || now.checked_sub(typed.to_lowercase().parse::<Span>()?.abs()).map(|time| time.timestamp());
    let local = || typed.parse::<DateTime>()?.to_zoned_datetime(now.time_zone().clone()).map(|time| time.timestamp());
    let moment = typed.parse::<Timestamp>().or_else(|_| local()).or_else(|_| ago());
    moment.map(|moment| moment.as_second()).map_err(|_| {
        Error::bad_request(format!("`{typed}` is neither an age nor a date"))
            .with_help("write it as 7d, 12h, 2026-10-01 or \"2026-10-01 14:30\"")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_ages_and_dates() {
        let now: ZonedDateTime = "1970-01-09T02:00+02:00[+02:00]".parse().unwrap();
        let hours = |typed| moment(typed, &now).map(|seconds| seconds / 3600).ok();
        let typed = ["7d", " 1W ", "1 week ago", "12h", "1970-01-02", "1970-01-02 03:00", "1970-01-02T03:00Z", "01/02"];
        assert_eq!(typed.map(hours), [Some(24), Some(24), Some(24), Some(180), Some(22), Some(25), Some(27), None]);
    }
}
