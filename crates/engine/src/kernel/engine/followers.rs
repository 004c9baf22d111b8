//! Further engines that get the same requests, untimed, so that one pass can try many settings.

use super::Engine;
use crate::Fault;

impl Engine {
    /// Gives every later request to an untimed `follower` too.
    pub fn add_follower(&mut self, follower: Self) {
        self.followers.push(follower);
    }

    /// Those that were added, in order.
    pub fn followers(&self) -> &[Self] {
        &self.followers
    }

    #[inline(always)]
    pub(super) fn lead(
        &mut self,
        submit: impl Fn(&mut Self) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        if self.followers.is_empty() { Ok(()) } else { self.lead_followers(&submit) }
    }

    #[cold]
    fn lead_followers(
        &mut self,
        submit: &dyn Fn(&mut Self) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        self.followers.iter_mut().try_for_each(|follower| {
            follower.advance(self.cx.now());
            submit(follower)
        })
    }
}
