//! Numbers as spreadsheets write them: with either decimal mark, grouped thousands or an exponent.

use std::borrow::Cow;

use crate::trace::DecimalMark;

pub const UNKNOWN_MARK: &str = "may have a fraction or grouped thousands, and the file does not \
    show which; say it with --set trace.decimal_mark=point or comma";
const GROUPERS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '\u{2019}'];

/// The decimal mark that a number shows, if it can be read in only one way.
pub fn mark_shown(cell: &str) -> Option<DecimalMark> {
    if !cell.bytes().any(|byte| matches!(byte, b'.' | b',')) {
        return None;
    }
    match (plain(cell, DecimalMark::Point), plain(cell, DecimalMark::Comma)) {
        (Some(_), None) => Some(DecimalMark::Point),
        (None, Some(_)) => Some(DecimalMark::Comma),
        _ => None,
    }
}

/// The number without grouping and with a decimal point. None if it cannot have that `mark`, or
/// if the mark is unknown and matters.
pub fn plain(cell: &str, mark: DecimalMark) -> Option<Cow<'_, str>> {
    if cell.bytes().all(|byte| byte.is_ascii_digit()) {
        return Some(cell.into());
    }
    let (point, other) = match mark {
        DecimalMark::Point => ('.', ','),
        DecimalMark::Comma => (',', '.'),
        DecimalMark::Either => return Some(cell.replace(',', ".").into()),
        DecimalMark::Auto => {
            return match (plain(cell, DecimalMark::Point), plain(cell, DecimalMark::Comma)) {
                (Some(one), Some(other)) => (one == other).then_some(one),
                (one, other) => one.or(other),
            };
        }
    };
    let (whole, fraction) = cell.split_at(cell.find(point).unwrap_or(cell.len()));
    let groups = |letter| letter == other || GROUPERS.contains(&letter);
    if fraction.chars().skip(1).any(|letter| letter == point || groups(letter)) {
        return None;
    }
    let Some((first, _)) = whole.split_once(groups) else {
        return Some(if point == '.' { cell.into() } else { cell.replace(point, ".").into() });
    };
    let is_three = |group: &str| group.len() == 3 && group.bytes().all(|it| it.is_ascii_digit());
    let is_grouped = (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && whole.split(groups).skip(1).all(is_three);
    is_grouped.then(|| (whole.replace(groups, "") + &fraction.replace(point, ".")).into())
}

/// Also as `12.0` or `1.2E+01`.
pub fn whole_number(plain: &str) -> Option<u64> {
    plain.parse().ok().or_else(|| {
        let (number, is_whole) = scaled(plain, 1)?;
        number.try_into().ok().filter(|_| is_whole)
    })
}

/// A decimal number times `unit`, rounded down, and whether that lost nothing. A float would lose
/// the nanoseconds of a time since 1970.
pub fn scaled(plain: &str, unit: u64) -> Option<(u128, bool)> {
    let (digits, exponent) = plain.split_once(['e', 'E']).unwrap_or((plain, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let number = fraction.chars().try_fold(whole.parse::<u128>().ok()?, |number, digit| {
        number.checked_mul(10)?.checked_add(digit.to_digit(10)?.into())
    });
    let number = number?.checked_mul(unit.into())?;
    let exponent = i32::from(exponent.parse::<i8>().ok()?) - fraction.len() as i32;
    let power = 10u128.checked_pow(exponent.unsigned_abs())?;
    Some(if exponent < 0 {
        (number / power, number % power == 0)
    } else {
        (number.checked_mul(power)?, true)
    })
}
