//! From the argument that a user types to a workload.

use std::path::{Path, PathBuf};

use cipherline_base::settings::Declaration;
use cipherline_base::{Progress, Result, Size, bad_input, unknown_name};

use crate::Workload;
use crate::formats::FORMATS;
use crate::opened::Opened;
use crate::programs::PROGRAMS;
use crate::runtime::{Entry, Invocation, Length};
use crate::trace::{Format, Origin, Reading, Spool};

/// A validated workload argument that has not been built yet.
#[derive(Debug, Clone)]
pub struct Plan {
    subject: Subject,
    spool: Option<Spool>,
    reading: Reading,
}

#[derive(Debug, Clone)]
enum Subject {
    Program(Invocation),
    Trace(Origin, Option<&'static Format>),
}

/// A built-in program or a trace format, for people.
#[derive(Debug, Clone)]
pub struct Listing {
    /// What users type.
    pub name: &'static str,
    /// A line of description.
    pub about: &'static str,
    /// Its parameters, with keys as they are typed after the colon.
    pub parameters: Vec<Declaration>,
}

/// Every built-in program.
pub fn programs() -> Vec<Listing> {
    let list = |entry: &Entry| Listing {
        name: entry.name,
        about: entry.about,
        parameters: entry.parameters(),
    };
    PROGRAMS.iter().map(list).collect()
}

/// Every trace format.
pub fn formats() -> Vec<Listing> {
    let list =
        |format: &Format| Listing { name: format.name, about: format.about, parameters: vec![] };
    FORMATS.iter().map(list).collect()
}

impl Plan {
    /// Reads a trace path, `-` for standard input, a built-in such as `bfs:scale=22,threads=4`,
    /// or a mix `A+B`, and gives a plan for each member. `format` applies to the traces.
    ///
    /// An existing path wins over splitting at `+` or `:`. A built-in wins over a folder.
    pub fn parse(argument: &str, format: Option<&str>) -> Result<Vec<Plan>> {
        Self::parse_with(argument, &Reading::changed(format, &[])?)
    }

    /// The same, with settings for the traces.
    pub fn parse_with(argument: &str, reading: &Reading) -> Result<Vec<Plan>> {
        let format = reading.format.as_deref().map(find_format).transpose()?;
        let mut plans: Vec<Plan> = Vec::new();
        let mut rest = Some(argument);
        while let Some(text) = rest {
            let (member, tail) = split_member(text);
            if member.trim().is_empty() {
                return Err(bad_input!("a workload's name is missing in {argument:?}"));
            }
            let subject = Self::member(member, format)?;
            let plan = Self { subject, spool: None, reading: reading.clone() };
            if plan.is_stream() && plans.iter().any(|other| other.origin() == plan.origin()) {
                return Err(bad_input!("{argument:?} names the pipe {member:?} twice"));
            }
            plans.push(plan);
            rest = tail;
        }
        Ok(plans)
    }

    /// How many cores it needs at least. A trace tells its threads only when it is opened.
    pub fn threads(&self) -> usize {
        self.invocation().map_or(1, |invocation| invocation.threads)
    }

    /// The memory that a built-in program will allocate.
    pub fn footprint(&self) -> Option<Size> {
        self.invocation().map(|invocation| invocation.footprint)
    }

    /// At most how much of the host's memory the data of so many `copies` of a built-in take.
    pub fn host_memory(&self, copies: usize) -> Option<Size> {
        let Invocation { footprint, shared, .. } = self.invocation()?;
        Some(Size((footprint.0 - shared.0).saturating_mul(copies as u64).saturating_add(shared.0)))
    }

    /// A trace's path.
    pub fn path(&self) -> Option<&Path> {
        self.origin().and_then(Origin::path)
    }

    /// The files that a trace is read from.
    pub fn files(&self) -> Vec<&Path> {
        match self.origin() {
            Some(Origin::Folder(_, files)) => files.iter().map(PathBuf::as_path).collect(),
            _ => Vec::from_iter(self.path()),
        }
    }

    /// Whether it is standard input or a pipe, which can be opened only once.
    pub fn is_stream(&self) -> bool {
        matches!(self.origin(), Some(Origin::StandardInput | Origin::Pipe(_)))
    }

    /// Builds one copy. Copies of a program with the same `seed` share their read-only input.
    pub fn open(&self, seed: u64, progress: &Progress) -> Result<Box<dyn Workload>> {
        match &self.subject {
            Subject::Program(invocation) => invocation.start(seed, progress),
            Subject::Trace(origin, format) => {
                Opened::new((origin, self.spool.as_ref()), *format, &self.reading, progress)?.read()
            }
        }
    }

    /// Lets a pipe be opened again, at the price of a compressed copy in a temporary file.
    pub fn keep_for_rereading(&mut self) {
        self.spool.get_or_insert_default();
    }

    /// Gives a built-in the length that suits looping: no end if it is one random process, and no
    /// more iterations than differ from one another.
    pub fn suit_to_looping(&mut self) {
        if let Subject::Program(invocation) = &mut self.subject {
            invocation.is_for_looping = true;
        }
    }

    /// Whether it is a built-in of which any long stretch is like any other.
    pub fn is_random_process(&self) -> bool {
        self.invocation().is_some_and(|it| matches!(it.length(), Length::RandomProcess(_)))
    }

    /// What one pass is of the length that the user gave.
    pub(crate) fn share_of_given_length(&self) -> f64 {
        let lengths = self.invocation().and_then(Invocation::given_and_looped_length);
        lengths.map_or(1.0, |(_, given, looped)| looped as f64 / given as f64)
    }

    /// A trace's unwrapped bytes and its format.
    pub(crate) fn open_trace(&self, progress: &Progress) -> Result<Option<Opened>> {
        match &self.subject {
            Subject::Program(_) => Ok(None),
            Subject::Trace(origin, format) => {
                Opened::new((origin, self.spool.as_ref()), *format, &self.reading, progress)
                    .map(Some)
            }
        }
    }

    /// Reads an argument that may not be a mix.
    pub(crate) fn single(argument: &str, reading: &Reading) -> Result<Self> {
        let plans = <[Self; 1]>::try_from(Self::parse_with(argument, reading)?);
        plans.map(|[plan]| plan).map_err(|_| bad_input!("{argument} is a mix; name one workload"))
    }

    fn member(text: &str, format: Option<&'static Format>) -> Result<Subject> {
        let text = if Path::new(text).exists() { text } else { text.trim() };
        if text == "-" {
            return Ok(Subject::Trace(Origin::StandardInput, format));
        }
        let (name, parameters) = text.split_once(':').unwrap_or((text, ""));
        let program = PROGRAMS.iter().find(|entry| entry.name.eq_ignore_ascii_case(name.trim()));
        if let Some(entry) = program.filter(|_| !is_file(text)) {
            return Ok(Subject::Program(Invocation::parse(entry, parameters)?));
        }
        if name.contains(['/', '\\', '.']) || Path::new(text).exists() {
            return Ok(Subject::Trace(Origin::at(PathBuf::from(text))?, format));
        }
        let unknown = unknown_name("workload", name, PROGRAMS.iter().map(|entry| entry.name));
        Err(bad_input!("{unknown} (there is no such file either)"))
    }

    fn invocation(&self) -> Option<&Invocation> {
        match &self.subject {
            Subject::Program(invocation) => Some(invocation),
            Subject::Trace(..) => None,
        }
    }

    fn origin(&self) -> Option<&Origin> {
        match &self.subject {
            Subject::Program(_) => None,
            Subject::Trace(origin, _) => Some(origin),
        }
    }
}

fn find_format(name: &str) -> Result<&'static Format> {
    let found = FORMATS.iter().find(|format| format.name.eq_ignore_ascii_case(name.trim()));
    found.ok_or_else(|| unknown_name("format", name, FORMATS.iter().map(|format| format.name)))
}

fn is_file(text: &str) -> bool {
    std::fs::metadata(text).is_ok_and(|metadata| !metadata.is_dir())
}

/// Takes the first member off a mix: the longest file name, or else the text up to a `+`.
fn split_member(text: &str) -> (&str, Option<&str>) {
    let mut ends = text.match_indices('+').map(|(at, _)| at).chain([text.len()]);
    let longest_file = ends.clone().rfind(|&end| Path::new(&text[..end]).exists());
    // A `+` in a folder that exists, such as `c++/`, does not start a member.
    let in_folder =
        |end: usize| text[end..].find('/').is_some_and(|at| Path::new(&text[..end + at]).is_dir());
    let end = longest_file.or_else(|| ends.find(|&end| !in_folder(end))).unwrap_or(text.len());
    (&text[..end], text.get(end + 1..))
}
