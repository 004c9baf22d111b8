//! What the number of a gem5 command means. It is a place in a list that versions have added to.

use crate::trace::Gem5Version::{self, Of2017, Of2018, V19, V20_1, V22, V22_1};

/// What a request asks of memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Read,
    Write,
    Swap,
    NoData,
}

const READ: Option<Effect> = Some(Effect::Read);
const WRITE: Option<Effect> = Some(Effect::Write);
const NO_DATA: Option<Effect> = Some(Effect::NoData);

/// `MemCmd::Command`, with the version that brought each run of entries. `None` is no request.
const COMMANDS: &[(Gem5Version, &[Option<Effect>])] = &[
    // ReadReq and WriteReq, with their responses.
    (Of2017, &[None, READ, None, None, WRITE, None]),
    // WriteCompleteResp.
    (V20_1, &[None]),
    // WritebackDirty and WritebackClean; WriteClean.
    (Of2017, &[WRITE, WRITE]),
    (Of2018, &[WRITE]),
    // CleanEvict and SoftPFReq; SoftPFExReq; HardPFReq, and then WriteLineReq.
    (Of2017, &[NO_DATA, READ]),
    (V19, &[READ]),
    (Of2017, &[READ, None, None, WRITE]),
    // Upgrades. One that fails fetches the line.
    (Of2017, &[NO_DATA, NO_DATA, None, READ, None]),
    // ReadExReq, ReadCleanReq, ReadSharedReq, LoadLockedReq, and conditional stores.
    (Of2017, &[READ, None, READ, READ, READ, WRITE, WRITE, None]),
    // The halves of a locked read-modify-write.
    (V22, &[READ, None, WRITE, None]),
    // SwapReq, messages and MemFenceReq; MemSyncReq; the fence's response.
    (Of2017, &[Some(Effect::Swap), None, NO_DATA, None, NO_DATA]),
    (V20_1, &[NO_DATA, None]),
    (Of2017, &[None]),
    // CleanSharedReq and CleanInvalidReq.
    (Of2018, &[NO_DATA, None, NO_DATA, None]),
    // Errors, and then PrintReq, FlushReq and InvalidateReq.
    (V22_1, &[None, None]),
    (Of2017, &[None, None, None, None, NO_DATA, NO_DATA, NO_DATA, None]),
    // Transactional memory; TlbiExtSync.
    (V20_1, &[NO_DATA, None, NO_DATA]),
    (V22, &[NO_DATA]),
];

fn effect_in(version: Gem5Version, command: u32) -> Option<Effect> {
    let present = COMMANDS.iter().filter(|(since, _)| *since <= version);
    *present.flat_map(|(_, effects)| *effects).nth(command as usize)?
}

/// The versions that can have written the commands so far.
pub struct Numbering {
    versions: Vec<Gem5Version>,
    settled: [Option<Effect>; 64],
}

impl Numbering {
    pub fn new(given: Gem5Version) -> Self {
        let all = Gem5Version::ALL[1..].iter().copied();
        let versions = all.filter(|&it| given == Gem5Version::Auto || it == given).collect();
        Self { versions, settled: [None; 64] }
    }

    /// Rules out the versions in which `command` is no request, unless it is none in any.
    pub fn foresee(&mut self, command: u32) {
        let has_it = |version: &Gem5Version| effect_in(*version, command).is_some();
        if self.versions.iter().any(has_it) {
            self.versions.retain(has_it);
        }
    }

    #[inline]
    pub fn effect(&mut self, command: u32) -> Result<Effect, String> {
        match self.settled.get(command as usize) {
            Some(&Some(effect)) => Ok(effect),
            _ => self.settle(command),
        }
    }

    /// Versions from before the first numbered release count only if no other fits.
    #[cold]
    fn settle(&mut self, command: u32) -> Result<Effect, String> {
        self.foresee(command);
        let has_release = self.versions.iter().any(|&version| version >= V19);
        let likely = self.versions.iter().filter(|&&version| !has_release || version >= V19);
        let effects: Vec<_> = likely.map(|&version| effect_in(version, command)).collect();
        let Some(&Some(effect)) = effects.first() else {
            return Err(format!(
                "command {command}, which is a response or unknown in each gem5 that fits the \
                 other commands and trace.gem5_version,"
            ));
        };
        if effects.iter().any(|&other| other != Some(effect)) {
            return Err(format!(
                "command {command}, whose meaning depends on gem5's version (give it, as in \
                 --set trace.gem5_version=v19 or v20.1),"
            ));
        }
        self.versions.retain(|&version| effect_in(version, command) == Some(effect));
        self.settled[command as usize] = Some(effect);
        Ok(effect)
    }
}
