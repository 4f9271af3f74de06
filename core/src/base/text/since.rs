//! A point in the past, as people type one.

use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;
use jiff::{Span, SpanRelativeTo, Timestamp, Unit};

use crate::base::refusal::{Code, Result};

/// From a date, a time or a span before `now_ms`, a time in the form that records hold. With no offset, it is UTC.
pub fn read(typed: &str, now_ms: u64) -> Result<String> {
    let typed = typed.trim();
    let written = typed.replace('/', "-");
    let civil =
        || written.parse::<DateTime>().ok().or_else(|| Some(format!("{written}-01").parse::<Date>().ok()?.into()));
    let ago = || {
        let now = Timestamp::from_millisecond(now_ms.try_into().ok()?).ok()?;
        let span = typed.to_lowercase().parse::<Span>().ok()?.abs();
        let seconds = span
            .total((Unit::Second, SpanRelativeTo::from(Offset::UTC.to_datetime(now).checked_sub(span).ok()?)))
            .ok()?;
        Timestamp::from_second(now.as_second().checked_sub(seconds as i64)?).ok()
    };
    let time = written.parse::<Timestamp>().ok().or_else(|| Offset::UTC.to_timestamp(civil()?).ok()).or_else(ago);
    let unfit = || {
        Code::BadRequest.refuse(format!(
            "{:?} is neither a date, as in 2026-01-31, nor a span, as in 30d",
            super::excerpt(typed, 40)
        ))
    };
    Ok(format!("{:.0}", time.ok_or_else(unfit)?))
}

#[cfg(test)]
mod tests {
    #[test]
    fn dates_and_spans_give_the_same_time() {
        let read = |typed| super::read(typed, 31 * 86_400_000).map_err(|refusal| refusal.code);
        for typed in ["1970-01-18", " 1970/01/18", "1970-01-18T01:00:00+01:00", "14d", "2 Weeks ago"] {
            assert_eq!(read(typed).unwrap(), "1970-01-18T00:00:00Z", "{typed}");
        }
        assert_eq!(read("1 month"), read("1970-01"));
        assert_eq!(read("01/02/2026"), Err("bad-request".into()));
    }
}
