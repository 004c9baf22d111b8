//! A controller's log as a table whose header names its columns.

use cipherline_base::Warning;

use super::accesses::{A_SIZE, LARGEST_ACCESS, LAST_CLOCK, LAST_PICOSECOND, push_request};
use super::csv_cells::{Row, kind_of, parse_address, scaled, whole_number};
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

impl Column {
    fn is_time(self) -> bool {
        matches!(self, Self::Clock | Self::Time(_) | Self::UnitlessTime)
    }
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

#[derive(Default)]
struct Csv {
    row: Option<Row>,
    header: Vec<u8>,
    has_rows: bool,
    columns: Vec<Column>,
    ignored: Vec<String>,
    /// Unknown during the trial.
    is_hex: Option<bool>,
    spelling: Spelling,
    first_time: Option<u128>,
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
        for (index, &column) in self.columns.iter().enumerate() {
            let cell = row.cell(index);
            let fault = |expected| fields.fault_in(cell.as_bytes(), expected);
            let up_to = |most| whole_number(cell).filter(|&number| number <= most);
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
                    let time = scaled(cell, unit, row.separator != b',').map(|time| time.0);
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
