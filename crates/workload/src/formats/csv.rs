//! A controller's log as a table whose header names its columns.

use cipherline_base::Warning;

use super::accesses::{A_SIZE, LARGEST_ACCESS, LAST_PICOSECOND, push_request};
use super::clock::Clock;
use super::csv_cells::{Row, kind_of, parse_address};
use super::csv_numbers::{UNKNOWN_MARK, mark_shown, plain, scaled, whole_number};
use super::spelling::{Spelling, UNKNOWN_BASE};
use crate::trace::{
    AddressBase, DecimalMark, Fault, Fields, Format, Likelihood, LineFormat, Reading,
};
use crate::{Description, Kind, Pacing, Record};

pub const FORMAT: Format = Format {
    name: "csv",
    about: "a controller's log with a header: address, operation [, clock or time_ns] [, size]",
    pacing: Pacing::DramClock,
    filtered: true,
    physical: true,
    codec: Csv::CODEC,
};

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Address,
    Operation,
    IsWrite,
    Size,
    Clock,
    /// With the picoseconds in its unit.
    Time(u64),
    /// In cycles of `trace.clock`.
    UnitlessTime,
    Other,
}

impl Column {
    fn is_time(self) -> bool {
        matches!(self, Self::Clock | Self::Time(_) | Self::UnitlessTime)
    }
}

/// Names are compared in lower case, without anything but letters and digits.
const NAMES: &[(Column, &str)] = &[
    (
        Column::Address,
        "address addr physicaladdress physaddr paddr pa memoryaddress addresshex addrhex hexaddress addressdec addressdecimal",
    ),
    (
        Column::Operation,
        "operation op type command cmd rw readwrite kind access accesstype requesttype",
    ),
    (Column::IsWrite, "iswrite write we"),
    (Column::Size, "size bytes length len sizebytes"),
    (Column::Clock, "clock clk cycle cycles dramclock dramcycle"),
    (Column::Time(1), "timeps timestampps ps"),
    (Column::Time(1_000), "timens timestampns ns"),
    (Column::Time(1_000_000), "timeus timestampus us timeµs timeμs"),
    (Column::Time(1_000_000_000), "timems timestampms"),
    (Column::Time(1_000_000_000_000), "timesec timeseconds seconds"),
    (Column::UnitlessTime, "time timestamp tick ticks"),
];
/// Words in the name of an unknown column that may hold times, or sizes.
const TIME_WORDS: &str = "t ts time times timestamp stamp cycle cycles clock clk tick ticks ps ns us ms s arrival delta gap delay";
const SIZE_WORDS: &str = "size bytes nbytes length len";
const UNKNOWN_COLUMN: &str = "may hold times or sizes; name the column cycle, time_ns or size, or leave it out with --set trace.skip_unknown=true";
const UNKNOWN_UNIT: &str = "is a time without a unit; name its column cycle, time_ns or time_ps, or give its ticks in a second, as in --set trace.clock=1GHz";
const GOES_BACK: &str = "is earlier than the row before; sort the rows by time, or keep their order with --set trace.unsorted=true";
const AN_ADDRESS: &str = "an address with all its digits";
const A_TIME: &str = "a time such as 12.5, within 20 hours";
const A_CLOCK: &str = "a whole clock up to 2^48";
const READS: &[&str] = &["r", "rd", "read", "ld", "load"];
const WRITES: &[&str] = &["w", "wr", "write", "st", "store", "wb", "writeback"];

#[derive(Default)]
struct Csv {
    row: Option<Row>,
    header: Vec<u8>,
    address_name: String,
    has_rows: bool,
    columns: Vec<Column>,
    ignored: Vec<String>,
    /// One of those, if the figures may depend on it.
    suspect: Option<String>,
    spelling: Spelling,
    /// The first that a number showed.
    mark_shown: Option<DecimalMark>,
    has_quoted_comma: bool,
    has_decimal_address: bool,
    /// None during the trial.
    rules: Option<Rules>,
    first_time: Option<u128>,
    last_time: u128,
}

#[derive(Clone, Copy)]
struct Rules {
    mark: DecimalMark,
    clock: Clock,
    is_sorted: bool,
    skips_unknown: bool,
}

impl Csv {
    /// Whether a line starts with a spreadsheet's `#N/A` or the like, and so is no comment.
    fn is_row_with_error(&mut self, line: &[u8]) -> bool {
        matches!(line, [b'#', b'A'..=b'Z' | b'#', ..])
            && self.row.as_mut().is_some_and(|row| {
                row.split(line) && row.count == self.columns.len() && !row.cell(0).contains(' ')
            })
    }

    fn read_header(&mut self, line: &[u8]) -> Result<(), &'static str> {
        let mut wanted = "a header that names an address and an operation column";
        let separators = [b',', b';', b'\t'].into_iter().filter(|byte| line.contains(byte));
        for mut row in separators.map(Row::new) {
            let count = if row.split(line) { row.count } else { 0 };
            let columns: Vec<_> = (0..count).map(|index| column_named(row.cell(index))).collect();
            let number = |is_one: fn(&Column) -> bool| columns.iter().filter(|c| is_one(c)).count();
            let addresses = number(|column| *column == Column::Address);
            let operations = number(|column| matches!(column, Column::Operation | Column::IsWrite));
            let times = number(|column| column.is_time());
            if addresses == 0 || operations == 0 {
                continue;
            }
            if addresses > 1 || operations > 1 || times > 1 {
                wanted = "only one column each for the address, the operation and the time";
                continue;
            }
            let ignored = (0..count).filter(|&index| columns[index] == Column::Other);
            let names = ignored.map(|index| row.cell(index)).filter(|name| !name.is_empty());
            let address = columns.iter().take_while(|&&column| column != Column::Address).count();
            self.address_name = row.cell(address).to_lowercase();
            let lacks_size = !columns.contains(&Column::Size);
            let is_suspect = |name: &&str| {
                times == 0 && has_word(name, TIME_WORDS) && !has_word(name, "latency")
                    || lacks_size && has_word(name, SIZE_WORDS)
            };
            self.suspect = names.clone().find(is_suspect).map(str::to_owned);
            self.ignored = names.map(|name| format!("{name:?}")).collect();
            (self.header, self.columns, self.row) = (line.to_vec(), columns, Some(row));
            return Ok(());
        }
        Err(wanted)
    }
}

impl LineFormat for Csv {
    const SEES_COMMENTS: bool = true;

    fn parse(&mut self, fields: &mut Fields, records: &mut Vec<Record>) -> Result<(), Fault> {
        let is_comment = fields.at_end();
        let line = fields.whole_line();
        let is_empty = line.iter().all(|byte| b",;\t \"".contains(byte));
        // NumPy writes the header as a comment.
        let header = (!self.has_rows && !is_empty).then(|| self.read_header(line));
        if let (Some(Ok(())), Some(name), Some(Rules { skips_unknown: false, .. })) =
            (header, &self.suspect, self.rules)
        {
            return Err(fields.fault_in(name.as_bytes(), UNKNOWN_COLUMN).unsettled());
        }
        let is_no_row = is_empty
            || matches!(header, Some(Ok(())))
            || line == self.header
            || is_comment && !self.is_row_with_error(line);
        if is_no_row {
            fields.ignore_line();
            return Ok(());
        }
        let Some(row) = &mut self.row else {
            return Err(fields.fault(header.and_then(Result::err).unwrap_or("a header")));
        };
        self.has_rows = true;
        if !row.split(line) || (self.columns.len()..row.count).any(|at| !row.cell(at).is_empty()) {
            return Err(fields.fault("a row with the header's columns and closed quotes"));
        }
        let (mut address, mut kind, mut size, mut clock) = (0, Kind::Load, 1, 0);
        let mark = self.rules.map_or(DecimalMark::Either, |rules| rules.mark);
        for (index, &column) in self.columns.iter().enumerate() {
            let cell = row.cell(index);
            let fault = |expected| fields.fault_in(cell.as_bytes(), expected);
            let mut number = |expected| {
                if self.rules.is_none() {
                    self.mark_shown = self.mark_shown.or_else(|| mark_shown(cell));
                    self.has_quoted_comma |= cell.contains(',');
                    return plain(cell, DecimalMark::Auto)
                        .or_else(|| plain(cell, DecimalMark::Point).map(|_| "0".into()))
                        .ok_or_else(|| fault(expected));
                }
                plain(cell, mark).ok_or_else(|| match (mark, plain(cell, DecimalMark::Point)) {
                    (DecimalMark::Auto, Some(_)) => fault(UNKNOWN_MARK).unsettled(),
                    _ => fault(expected),
                })
            };
            match column {
                Column::Address => {
                    let is_hex = self.spelling.is_hex();
                    address = match parse_address(cell, is_hex) {
                        Some(_) if !self.spelling.note(cell.as_bytes()) => {
                            return Err(fault(UNKNOWN_BASE).unsettled());
                        }
                        Some(address) => address,
                        // Only a decimal number gets a fraction or groups. An exponent has lost digits.
                        None => {
                            let plain = number(AN_ADDRESS)?;
                            self.has_decimal_address = true;
                            let whole = whole_number(&plain).filter(|_| {
                                !plain.contains(['e', 'E']) && (!is_hex || self.rules.is_none())
                            });
                            whole.ok_or_else(|| fault(AN_ADDRESS))?
                        }
                    };
                }
                Column::Operation => {
                    kind = kind_of(cell, READS, WRITES).ok_or_else(|| fault("read or write"))?;
                }
                Column::IsWrite => {
                    let found =
                        kind_of(cell, &["0", "false", "no", "0.0"], &["1", "true", "yes", "1.0"]);
                    kind = found.ok_or_else(|| fault("0, 1, true or false"))?;
                }
                Column::Size => {
                    let bytes = whole_number(&number(A_SIZE)?).filter(|&it| it <= LARGEST_ACCESS);
                    size = bytes.ok_or_else(|| fault(A_SIZE))?;
                }
                Column::Clock | Column::UnitlessTime | Column::Time(_) => {
                    let (time, expected) = match column {
                        Column::Time(unit) => {
                            (scaled(&number(A_TIME)?, unit).map(|it| it.0), A_TIME)
                        }
                        _ => (whole_number(&number(A_CLOCK)?).map(u128::from), A_CLOCK),
                    };
                    let time = time.ok_or_else(|| fault(expected))?;
                    let Some(rules) = self.rules else { continue };
                    if time < std::mem::replace(&mut self.last_time, time) && rules.is_sorted {
                        return Err(fault(GOES_BACK).unsettled());
                    }
                    let since = time.saturating_sub(*self.first_time.get_or_insert(time));
                    clock = match column {
                        Column::Time(_) if since <= LAST_PICOSECOND.into() => since as u64,
                        Column::Time(_) => return Err(fault(A_TIME)),
                        _ => {
                            let is_stamp =
                                column == Column::UnitlessTime && rules.clock.has_frequency();
                            let cycle = if is_stamp { since } else { time };
                            rules.clock.at(cycle as u64, fields).map_err(|it| {
                                if it.is_unsettled {
                                    fault(UNKNOWN_UNIT).unsettled()
                                } else {
                                    fault(A_CLOCK)
                                }
                            })?
                        }
                    };
                }
                Column::Other => {}
            }
        }
        push_request(records, kind, address, size, clock);
        Ok(())
    }

    fn has_begun(&self) -> bool {
        self.row.is_some()
    }

    /// It may be another format under a header line: gem5's text, or one with tabs.
    fn likelihood(&self) -> Likelihood {
        let has_time = self.columns.iter().any(|column| column.is_time());
        let is_certain = match self.row.as_ref().map(|row| row.separator) {
            None => false,
            Some(b'\t') => has_time || self.ignored.is_empty(),
            Some(_) => !self.columns.contains(&Column::UnitlessTime),
        };
        if is_certain { Likelihood::Certain } else { Likelihood::Possible }
    }

    fn after_trial(self, reading: &Reading, description: &mut Description) -> Self {
        let time = self.columns.iter().find(|column| column.is_time());
        let clock = match time {
            Some(Column::Clock) => Clock::of_dram(reading, description),
            Some(Column::UnitlessTime) => Clock::of_user(reading, description),
            Some(_) => {
                description.pacing = Pacing::Time;
                Clock::default()
            }
            None => Clock::default(),
        };
        // Between commas, a point is nearly always a decimal one.
        let has_commas = self.row.as_ref().is_some_and(|row| row.separator == b',');
        let is_fractional =
            has_commas && matches!(time, Some(Column::Time(_))) && !self.has_quoted_comma;
        let mark = match reading.ask("trace.decimal_mark").decimal_mark {
            DecimalMark::Auto => self.mark_shown.or(is_fractional.then_some(DecimalMark::Point)),
            given => Some(given),
        };
        let rules = Rules {
            mark: mark.unwrap_or(DecimalMark::Auto),
            clock,
            is_sorted: time.is_some()
                && !reading.ask("trace.unsorted").unsorted
                && !reading.is_timeless,
            skips_unknown: reading.ask("trace.skip_unknown").skip_unknown || reading.is_timeless,
        };
        let is_decimal = self.has_decimal_address || self.address_name.contains("dec");
        let said = self.address_name.contains("hex").then_some(AddressBase::Hex);
        let said = said.or(is_decimal.then_some(AddressBase::Decimal));
        let spelling = self.spelling.usually_decimal(reading, said);
        Self { spelling, rules: Some(rules), ..Self::default() }
    }

    fn warnings(&self) -> Vec<Warning> {
        Vec::from_iter((!self.ignored.is_empty()).then(|| Warning {
            code: "columns-ignored",
            message: format!("these columns were not used: {}", self.ignored.join(", ")),
        }))
    }
}

/// Whether `name`, in snake case, camel case or plain words, has one of `words`.
fn has_word(name: &str, words: &str) -> bool {
    let (mut spaced, mut follows_small) = (String::new(), false);
    for letter in name.chars() {
        spaced.extend((follows_small && letter.is_uppercase()).then_some(' '));
        spaced.extend(letter.to_lowercase());
        follows_small = letter.is_lowercase();
    }
    let mut own = spaced.split(|letter: char| !letter.is_alphabetic());
    own.any(|word| words.split(' ').any(|known| known == word))
}

fn column_named(name: &str) -> Column {
    let name = name.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "");
    let found = NAMES.iter().find(|(_, names)| names.split(' ').any(|known| known == name));
    found.map_or(Column::Other, |&(column, _)| column)
}
