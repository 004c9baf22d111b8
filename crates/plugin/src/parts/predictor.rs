//! A pad predictor in Python. It is told the line, and never the answer.

use cipherline_base::{Archive, Result};
use cipherline_engine::{Nonce, PadPredictor};
use pyo3::prelude::*;

use super::instance::{Instance, Method, require};

const WIDEST: u32 = 256;

pub(super) struct Predictor {
    object: Instance,
    width: u32,
    guess: Method,
    learn: Option<Method>,
}

impl Predictor {
    pub fn new(object: Instance) -> Result<Self> {
        let width = object.get("width", |width| {
            let width = width.extract()?;
            require((1..=WIDEST).contains(&width), || format!("it must be from 1 to {WIDEST}"))?;
            Ok(width)
        })?;
        Ok(Self { width, guess: object.method("guess")?, learn: object.optional("learn")?, object })
    }
}

impl PadPredictor for Predictor {
    fn width(&self) -> u32 {
        self.width
    }

    fn guess(&mut self, nonce: Nonce, guesses: &mut Vec<u64>) {
        self.object.call(&self.guess, |guess| {
            for value in guess.call1((nonce.line.0,))?.try_iter()? {
                let width = self.width as usize;
                require(guesses.len() < width, || format!("more guesses than its width, {width}"))?;
                // A guess below zero is merely wrong.
                guesses.push(value?.extract::<i128>()? as u64);
            }
            Ok(())
        });
    }

    fn learn(&mut self, nonce: Nonce) -> bool {
        let call = |learn: &Bound<'_, PyAny>| learn.call1((nonce.line.0, nonce.counter)).map(drop);
        self.learn.as_ref().map(|learn| self.object.call(learn, call)).is_some()
    }

    fn checkpoint(&mut self, archive: &mut Archive) {
        self.object.checkpoint(archive);
    }
}
