//! A controller's log as a table whose header names its columns.

use cipherline_base::Warning;
use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use super::accesses::{A_SIZE, LARGEST_ACCESS, LAST_CLOCK, LAST_PICOSECOND, push_request};
use super::spelling::Spelling;
use crate::trace::{Fault, Fields, Format, Likelihood, LineFormat};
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
    /// Taken for DRAM clocks, with a warning.
    UnitlessTime,
    Other,
}

/// Names are compared in lower case, without anything but letters and digits.
const NAMES: &[(Column, &str)] = &[
    (Column::Address, "address addr physicaladdress physaddr paddr pa memoryaddress addresshex"),
    (
        Column::Operation,
        "operation op type command cmd rw readwrite kind access accesstype requesttype",
    ),
    (Column::IsWrite, "iswrite write we"),
    (Column::Size, "size bytes length len sizebytes"),
    (Column::Clock, "clock clk cycle cycles dramclock dramcycle"),
    (Column::Time(1), "timeps timestampps ps"),
    (Column::Time(1_000), "timens timestampns ns"),
    (Column::Time(1_000_000), "timeus timestampus us"),
    (Column::UnitlessTime, "time timestamp tick ticks"),
];
const READS: &[&str] = &["r", "rd", "read", "ld", "load"];
const WRITES: &[&str] = &["w", "wr", "write", "st", "store", "wb", "writeback"];
const MOST_COLUMNS: usize = 256;

#[derive(Default)]
struct Csv {
    row: Option<Row>,
    header: Vec<u8>,
    columns: Vec<Column>,
    ignored: Vec<String>,
    /// Unknown during the trial.
    is_hex: Option<bool>,
    spelling: Spelling,
    first_time: Option<u128>,
}

/// The cells of one line.
struct Row {
    separator: u8,
    reader: Reader,
    text: Vec<u8>,
    ends: [usize; MOST_COLUMNS],
    count: usize,
}

impl Row {
    fn new(separator: u8) -> Self {
        let reader = ReaderBuilder::new().delimiter(separator).build();
        Self { separator, reader, text: Vec::new(), ends: [0; MOST_COLUMNS], count: 0 }
    }

    /// False if a quote is left open, or there are too many cells.
    fn split(&mut self, line: &[u8]) -> bool {
        self.text.resize(line.len() + 1, 0);
        self.reader.reset();
        let (_, _, length, count) = self.reader.read_record(line, &mut self.text, &mut self.ends);
        let (text, ends) = (&mut self.text[length..], &mut self.ends[count..]);
        let (outcome, _, _, last) = self.reader.read_record(b"\n", text, ends);
        self.count = count + last;
        outcome == ReadRecordResult::Record
    }

    fn cell(&self, index: usize) -> &str {
        if index >= self.count {
            return "";
        }
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        let text = str::from_utf8(&self.text[start..self.ends[index]]).unwrap_or("\u{fffd}");
        text.trim().trim_matches('"')
    }
}

impl Csv {
    fn read_header(&mut self, line: &[u8]) -> Result<(), &'static str> {
        let mut wanted = "a header that names an address and an operation column";
        let separators = [b',', b';', b'\t'].into_iter().filter(|byte| line.contains(byte));
        for mut row in separators.map(Row::new) {
            let count = if row.split(line) { row.count } else { 0 };
            let columns: Vec<_> = (0..count).map(|index| column_named(row.cell(index))).collect();
            let number = |is_one: fn(&Column) -> bool| columns.iter().filter(|c| is_one(c)).count();
            let addresses = number(|column| *column == Column::Address);
            let operations = number(|column| matches!(column, Column::Operation | Column::IsWrite));
            let times =
                number(|c| matches!(c, Column::Clock | Column::Time(_) | Column::UnitlessTime));
            if addresses == 0 || operations == 0 {
                continue;
            }
            if addresses > 1 || operations > 1 || times > 1 {
                wanted = "only one column each for the address, the operation and the time";
                continue;
            }
            let ignored = (0..count).filter(|&index| columns[index] == Column::Other);
            let names = ignored.map(|index| row.cell(index)).filter(|name| !name.is_empty());
            self.ignored = names.map(|name| format!("{name:?}")).collect();
            (self.header, self.columns, self.row) = (line.to_vec(), columns, Some(row));
            return Ok(());
        }
        Err(wanted)
    }
}

impl LineFormat for Csv {
    fn parse(&mut self, fields: &mut Fields, records: &mut Vec<Record>) -> Result<(), Fault> {
        let line = fields.whole_line();
        let is_empty = line.iter().all(|byte| b",;\t \"".contains(byte));
        let Some(row) = self.row.as_mut().filter(|_| !is_empty && line != self.header) else {
            if self.row.is_none() && !is_empty {
                self.read_header(line).map_err(|wanted| fields.fault(wanted))?;
            }
            fields.ignore_line();
            return Ok(());
        };
        if !row.split(line) || (self.columns.len()..row.count).any(|at| !row.cell(at).is_empty()) {
            return Err(fields.fault("a row with the header's columns and closed quotes"));
        }
        let (mut address, mut kind, mut size, mut clock) = (0, Kind::Load, 1, 0);
        for (index, &column) in self.columns.iter().enumerate() {
            let cell = row.cell(index);
            let fault = |expected| fields.fault_in(cell.as_bytes(), expected);
            let up_to = |most| cell.parse().ok().filter(|&number: &u64| number <= most);
            match column {
                Column::Address => {
                    let is_hex = self.is_hex.unwrap_or(true);
                    address = parse_address(cell, is_hex).ok_or_else(|| fault("an address"))?;
                    self.spelling.note(cell.as_bytes());
                }
                Column::Operation => {
                    kind = kind_of(cell, READS, WRITES).ok_or_else(|| fault("read or write"))?;
                }
                Column::IsWrite => {
                    let found = kind_of(cell, &["0", "false", "no"], &["1", "true", "yes"]);
                    kind = found.ok_or_else(|| fault("0, 1, true or false"))?;
                }
                Column::Size => size = up_to(LARGEST_ACCESS).ok_or_else(|| fault(A_SIZE))?,
                Column::Clock | Column::UnitlessTime => {
                    clock = up_to(LAST_CLOCK).ok_or_else(|| fault("a whole clock up to 2^48"))?;
                }
                Column::Time(unit) => {
                    let time = picoseconds(cell, unit, row.separator != b',');
                    let since =
                        |time: u128| time.saturating_sub(*self.first_time.get_or_insert(time));
                    let time = time.map(since).filter(|&time| time <= LAST_PICOSECOND.into());
                    clock =
                        time.ok_or_else(|| fault("a time such as 12.5, within 20 hours"))? as u64;
                }
                Column::Other => {}
            }
        }
        push_request(records, kind, address, size, clock);
        Ok(())
    }

    /// With tabs, it may be another format under a header line.
    fn likelihood(&self) -> Likelihood {
        let has_tabs = self.row.as_ref().is_none_or(|row| row.separator == b'\t');
        if has_tabs { Likelihood::Possible } else { Likelihood::Certain }
    }

    fn after_trial(self, description: &mut Description) -> Self {
        if self.columns.iter().any(|column| matches!(column, Column::Time(_))) {
            description.pacing = Pacing::Time;
        }
        let says_hex = self.header.to_ascii_lowercase().windows(3).any(|word| word == b"hex");
        let spelling = Spelling::settled(self.spelling.has_letters || says_hex);
        Self { is_hex: Some(spelling.has_letters), spelling, ..Self::default() }
    }

    fn warnings(&self) -> Vec<Warning> {
        let ignored = (!self.ignored.is_empty()).then(|| Warning {
            code: "columns-ignored",
            message: format!("these columns were not used: {}", self.ignored.join(", ")),
        });
        let unit = self.columns.contains(&Column::UnitlessTime).then(|| Warning {
            code: "unit-assumed",
            message: "times were read as DRAM clocks; name the column clock, time_ns or time_ps"
                .to_owned(),
        });
        [ignored, unit, self.spelling.warning("decimal")].into_iter().flatten().collect()
    }
}

fn column_named(name: &str) -> Column {
    let name = name.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "");
    let found = NAMES.iter().find(|(_, names)| names.split(' ').any(|known| known == name));
    found.map_or(Column::Other, |&(column, _)| column)
}

fn kind_of(cell: &str, reads: &[&str], writes: &[&str]) -> Option<Kind> {
    let is_in = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(cell));
    if is_in(reads) { Some(Kind::Load) } else { is_in(writes).then_some(Kind::Writeback) }
}

fn parse_address(cell: &str, is_hex: bool) -> Option<u64> {
    let (is_negative, cell) = cell.strip_prefix('-').map_or((false, cell), |rest| (true, rest));
    let prefixed = cell.strip_prefix("0x").or_else(|| cell.strip_prefix("0X"));
    let base = if is_hex || prefixed.is_some() { 16 } else { 10 };
    let address = u64::from_str_radix(prefixed.unwrap_or(cell), base).ok()?;
    Some(if is_negative { address.wrapping_neg() } else { address })
}

/// Exact, where a float would lose the nanoseconds of a time since 1970.
fn picoseconds(cell: &str, unit: u64, allows_comma: bool) -> Option<u128> {
    let point = |letter| letter == '.' || allows_comma && letter == ',';
    let (whole, fraction) = cell.split_once(point).unwrap_or((cell, ""));
    let (mut time, mut weight) = (u128::from(whole.parse::<u64>().ok()?) * u128::from(unit), unit);
    for digit in fraction.chars() {
        weight /= 10;
        time += u128::from(u64::from(digit.to_digit(10)?) * weight);
    }
    Some(time)
}
