//! A moment as people type it: an age, a day, or a date with or without a time.

use chrono::{DateTime, Days, Local, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc};

const HINT: &str = "give an age such as 30m, 2h or '7 days ago', today, yesterday, \
    or a date such as 2026-12-01 or '2026-12-01 10:00'";

pub fn moment(text: &str) -> Result<DateTime<Utc>, String> {
    moment_from(text.trim(), Local::now()).ok_or_else(|| HINT.into())
}

fn moment_from(text: &str, now: DateTime<Local>) -> Option<DateTime<Utc>> {
    if let Some(age) = age(text) {
        return now.to_utc().checked_sub_signed(age);
    }
    if let Ok(with_zone) = text.parse() {
        return Some(with_zone);
    }
    let separator =
        if text.starts_with(char::is_numeric) && text.contains('T') { 'T' } else { ' ' };
    let (day, time) = text.split_once(separator).unwrap_or((text, "00:00"));
    let day = date(day, now.date_naive())?;
    let time: NaiveTime = time.trim().parse().ok()?;
    let local = NaiveDateTime::new(day, time);
    Some(local.and_local_timezone(Local).earliest()?.to_utc())
}

fn age(text: &str) -> Option<TimeDelta> {
    // A lone M is a month and a lone m a minute. Elsewhere the case means nothing.
    let text = if text.ends_with('M') { text.to_owned() } else { text.to_lowercase() };
    let span = text.strip_suffix("ago").unwrap_or(&text);
    let duration = humantime::parse_duration(span.trim()).ok()?;
    TimeDelta::from_std(duration).ok()
}

fn date(text: &str, today: NaiveDate) -> Option<NaiveDate> {
    match text.to_lowercase().as_str() {
        "today" => Some(today),
        "yesterday" => today.checked_sub_days(Days::new(1)),
        // The year must come first: with it last, 01/02 could be either month.
        date if date.find(['-', '/']) == Some(4) => date.replace('/', "-").parse().ok(),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use chrono::TimeZone;

    use super::*;

    fn local(day: u32, hour: u32, minute: u32) -> DateTime<Local> {
        Local.with_ymd_and_hms(2026, 12, day, hour, minute, 0).unwrap()
    }

    #[test]
    fn a_moment_is_taken_as_it_was_meant() {
        for (text, expected) in [
            ("today", local(10, 0, 0)),
            ("Today", local(10, 0, 0)),
            ("yesterday 9:30", local(9, 9, 30)),
            ("2 hours ago", local(10, 10, 0)),
            ("2H", local(10, 10, 0)),
            ("1h 30m", local(10, 10, 30)),
            ("1 week ago", local(3, 12, 0)),
            ("2026-12-01", local(1, 0, 0)),
            ("2026/12/01", local(1, 0, 0)),
            ("2026-12-01 10:00", local(1, 10, 0)),
            ("2026-12-01T10:00:00", local(1, 10, 0)),
        ] {
            assert_eq!(moment_from(text, local(10, 12, 0)), Some(expected.to_utc()), "{text}");
        }
        assert_eq!(
            moment("2026-12-01T10:00:00+02:00").unwrap().to_rfc3339(),
            "2026-12-01T08:00:00+00:00"
        );
    }

    #[test]
    fn what_could_mean_two_things_is_refused() {
        for text in [
            "01/02/2026",
            "01-02-26",
            "30",
            "soon",
            "",
            "2026-13-01",
            "2026-12-01 25:00",
            "today junk",
        ] {
            assert!(moment(text).is_err(), "{text}");
        }
    }
}
