//! A counter format in Python, where a node is one integer.

use std::cell::RefCell;
use std::ops::Range;

use cipherline_base::{Picos, Result};
use cipherline_engine::{CounterFormat, Node, Preference};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyInt};

use super::instance::{Instance, Method, require};

const NODE_BITS: usize = 512;

type Converted = (Node, Py<PyAny>);

pub(super) struct Format {
    object: Instance,
    arity: usize,
    bits: usize,
    decode_latency: Picos,
    get: Method,
    try_raise: Method,
    group: Method,
    relevel: Method,
    /// The latest two nodes as integers. Most calls are on one of them, and converting is slow.
    latest: RefCell<[Option<Converted>; 2]>,
    from_bytes: Py<PyAny>,
}

impl Format {
    pub fn new(object: Instance) -> Result<Self> {
        let within = |name, range: std::ops::RangeInclusive<usize>| {
            object.get(name, |value| {
                let value = value.extract()?;
                let fault = || format!("it must be from {} to {}", range.start(), range.end());
                require(range.contains(&value), fault).map(|()| value)
            })
        };
        Ok(Self {
            arity: within("arity", 2..=NODE_BITS)?,
            bits: within("bits", 1..=NODE_BITS)?,
            decode_latency: Picos(within("decode_ps", 0..=100_000_000)? as u64),
            get: object.method("get")?,
            try_raise: object.method("try_raise")?,
            group: object.method("group")?,
            relevel: object.method("relevel")?,
            latest: RefCell::default(),
            from_bytes: object.get("bits", |it| {
                Ok(it.py().get_type::<PyInt>().getattr("from_bytes")?.unbind())
            })?,
            object,
        })
    }

    /// Takes a method's `answer` into `node`, unless that is `None`.
    fn take(&self, answer: &Bound<'_, PyAny>, node: &mut Node) -> PyResult<bool> {
        if answer.is_none() {
            return Ok(false);
        }
        let py = answer.py();
        require(answer.is_exact_instance_of::<PyInt>(), || format!("{answer:?} is not a node"))?;
        let bytes =
            answer.call_method1(intern!(py, "to_bytes"), (NODE_BITS / 8, intern!(py, "little")))?;
        let words = bytes.cast::<PyBytes>()?.as_bytes().as_chunks().0;
        *node = Node(std::array::from_fn(|at| u64::from_le_bytes(words[at])));
        require(node.low_bits(self.bits) == *node, || {
            format!("the node has over {} bits", self.bits)
        })?;
        self.remember(node, answer);
        Ok(true)
    }

    fn integer<'py>(&self, py: Python<'py>, node: &Node) -> PyResult<Bound<'py, PyAny>> {
        if let Some((_, known)) = self.latest.borrow().iter().flatten().find(|it| it.0 == *node) {
            return Ok(known.bind(py).clone());
        }
        let bytes = PyBytes::new(py, node.0.map(u64::to_le_bytes).as_flattened());
        let integer = self.from_bytes.bind(py).call1((bytes, intern!(py, "little")))?;
        self.remember(node, &integer);
        Ok(integer)
    }

    fn remember(&self, node: &Node, integer: &Bound<'_, PyAny>) {
        let mut latest = self.latest.borrow_mut();
        latest.swap(0, 1);
        latest[0] = Some((*node, integer.clone().unbind()));
    }

    fn group_of(&self, node: &Node, slot: usize) -> Range<usize> {
        self.object.call(&self.group, |group| {
            let slots = group.call1((self.integer(group.py(), node)?, slot))?;
            let range = slots.getattr("start")?.extract()?..slots.getattr("stop")?.extract()?;
            let is_sound =
                range.contains(&slot) && range.end <= self.arity && slots.len()? == range.len();
            require(is_sound, || format!("{slots} is no run of slots around {slot}"))
                .map(|()| range)
        })
    }

    fn level(&self, node: &mut Node, slots: &Range<usize>, value: u64) -> bool {
        self.object.call(&self.relevel, |relevel| {
            let py = relevel.py();
            let slots = pyo3::types::PyRange::new(py, slots.start as isize, slots.end as isize)?;
            self.take(&relevel.call1((self.integer(py, node)?, slots, value))?, node)
        })
    }
}

impl CounterFormat for Format {
    fn arity(&self) -> usize {
        self.arity
    }

    fn bits(&self) -> usize {
        self.bits
    }

    fn decode_latency(&self) -> Picos {
        self.decode_latency
    }

    fn get(&self, node: &Node, slot: usize) -> u64 {
        self.object
            .call(&self.get, |get| get.call1((self.integer(get.py(), node)?, slot))?.extract())
    }

    fn try_raise(&self, node: &mut Node, slot: usize, value: u64) -> bool {
        self.object.call(&self.try_raise, |raise| {
            self.take(&raise.call1((self.integer(raise.py(), node)?, slot, value))?, node)
        })
    }

    fn relevel(
        &self,
        node: &mut Node,
        slot: usize,
        prefer: Preference<'_>,
    ) -> Option<Range<usize>> {
        let slots = self.group_of(node, slot);
        let least = slots.clone().map(|slot| self.get(node, slot)).max()?.checked_add(1)?;
        self.level(node, &slots, prefer(least).unwrap_or(least)).then_some(slots)
    }

    fn scatter(&self, random: &mut dyn FnMut() -> u64) -> Node {
        let (mut node, mut slot) = (Node::default(), 0);
        while slot < self.arity {
            let slots = self.group_of(&node, slot);
            self.level(&mut node, &slots, random() >> 33);
            slot = slots.end;
        }
        for slot in 0..self.arity {
            let value =
                self.get(&node, slot).saturating_add(1 + (random() >> (33 + random() % 31)));
            self.try_raise(&mut node, slot, value);
        }
        node
    }
}
