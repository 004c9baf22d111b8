//! What a core schedules on the timeline.

use cipherline_engine::Request;

use crate::caches::Errand;

#[derive(Clone, Copy)]
pub(super) enum Action {
    Wake { core: u8 },
    Read { core: u8, request: Request },
    Post { core: u8, errand: Errand, request: Request },
}
