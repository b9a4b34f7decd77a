//! A synchronous circuit as wires, registers and memories, and a way to build pipelines of them.

use super::bits::{Bits, Node, zeros};
use std::collections::HashSet;

/// The synchronous reset.
pub const RESET: &str = "rst";

#[derive(Default)]
pub struct Circuit {
    /// Every port but the clock.
    pub ports: Vec<Port>,
    pub memories: Vec<Memory>,
    /// In the order that a reader should meet them.
    pub items: Vec<Item>,
    /// The registers that only delay a signal.
    delays: HashSet<String>,
}

pub struct Port {
    pub name: String,
    pub width: u32,
    /// What drives it, if it is an output.
    pub value: Option<Bits>,
}

/// A memory that is read and written on the clock edge, as block RAM is.
pub struct Memory {
    pub name: String,
    pub width: u32,
    pub depth: usize,
    /// The words of a ROM. Empty for a RAM.
    pub content: Vec<u128>,
}

pub enum Item {
    Comment(&'static str),
    Wire(String, Bits),
    /// A register that takes this value at each clock.
    Register(String, Bits),
    /// A register that takes a word of a memory.
    Read {
        name: String,
        width: u32,
        memory: String,
        address: Bits,
    },
    Write {
        memory: String,
        enable: Bits,
        address: Bits,
        value: Bits,
    },
}

impl Item {
    /// The name and the width of the signal that it drives.
    pub fn signal(&self) -> Option<(&str, u32)> {
        match self {
            Self::Wire(name, value) | Self::Register(name, value) => Some((name, value.width)),
            Self::Read { name, width, .. } => Some((name, *width)),
            Self::Comment(_) | Self::Write { .. } => None,
        }
    }
}

/// A signal that belongs to the row of the program that was issued `stage` clocks ago.
#[derive(Clone)]
pub struct Staged {
    name: String,
    pub width: u32,
    pub stage: usize,
    /// Whether the signal is a valid flag, which a reset must clear at every stage.
    is_flag: bool,
}

impl Staged {
    pub fn new(name: &str, width: u32, stage: usize) -> Self {
        Self { name: name.into(), width, stage, is_flag: false }
    }

    pub fn flag(self) -> Self {
        Self { is_flag: true, ..self }
    }

    pub fn bits(&self) -> Bits {
        signal(&format!("{}_{}", self.name, self.stage), self.width)
    }
}

/// A wire or a register, which may be driven later.
pub fn signal(name: &str, width: u32) -> Bits {
    Bits::new(width, Node::Signal(name.into(), None))
}

pub fn reset() -> Bits {
    Bits::new(1, Node::Port(RESET.into()))
}

fn name_of(signal: &Bits) -> String {
    let Node::Signal(name, None) = &*signal.node else {
        unreachable!("only a whole signal is driven")
    };
    name.clone()
}

impl Circuit {
    pub fn input(&mut self, name: &str, width: u32) -> Bits {
        self.ports.push(Port { name: name.into(), width, value: None });
        Bits::new(width, Node::Port(name.into()))
    }

    pub fn output(&mut self, name: &str, value: Bits) {
        self.ports.push(Port { name: name.into(), width: value.width, value: Some(value) });
    }

    pub fn comment(&mut self, text: &'static str) {
        self.items.push(Item::Comment(text));
    }

    pub fn wire(&mut self, name: &str, value: Bits) -> Bits {
        let wire = signal(name, value.width);
        self.items.push(Item::Wire(name.into(), value));
        wire
    }

    pub fn drive(&mut self, register: &Bits, value: Bits) {
        assert_eq!(register.width, value.width);
        self.items.push(Item::Register(name_of(register), value));
    }

    /// Like `drive`, for a register that a reset clears.
    pub fn drive_from_reset(&mut self, register: &Bits, value: Bits) {
        self.drive(register, reset().choose(zeros(value.width), value));
    }

    /// A register that holds the word at `address` of the memory `{name}_memory`, one clock later.
    pub fn memory(
        &mut self,
        name: &str,
        (width, depth): (u32, usize),
        address: Bits,
        stage: usize,
    ) -> Staged {
        let (word, memory) = (Staged::new(name, width, stage), format!("{name}_memory"));
        self.memories.push(Memory { name: memory.clone(), width, depth, content: Vec::new() });
        self.items.push(Item::Read { name: name_of(&word.bits()), width, memory, address });
        word
    }

    pub fn fill(&mut self, name: &str, content: Vec<u128>) {
        if let Some(memory) =
            self.memories.iter_mut().find(|own| own.name.strip_suffix("_memory") == Some(name))
        {
            memory.content = content;
        }
    }

    pub fn write(&mut self, name: &str, [enable, address, value]: [Bits; 3]) {
        self.items.push(Item::Write { memory: format!("{name}_memory"), enable, address, value });
    }

    /// A signal at a later stage, through as many registers as that takes.
    pub fn at(&mut self, signal: &Staged, stage: usize) -> Bits {
        assert!(stage >= signal.stage);
        let staged = |stage| Staged { stage, ..signal.clone() }.bits();
        for stage in signal.stage..stage {
            let (from, to) = (staged(stage), staged(stage + 1));
            match self.delays.insert(name_of(&to)) {
                true if signal.is_flag => self.drive_from_reset(&to, from),
                true => self.drive(&to, from),
                false => {}
            }
        }
        staged(stage)
    }

    /// A wire at the stage of the latest of `sources`, which are delayed to meet there.
    pub fn now<const N: usize>(
        &mut self,
        name: &str,
        sources: [&Staged; N],
        value: impl FnOnce([Bits; N]) -> Bits,
    ) -> Staged {
        let (stage, value) = self.meet(sources, value);
        let wire = Staged::new(name, value.width, stage);
        self.wire(&name_of(&wire.bits()), value);
        wire
    }

    /// Like `now`, but a register instead of a wire, and so one stage later.
    pub fn next<const N: usize>(
        &mut self,
        name: &str,
        sources: [&Staged; N],
        value: impl FnOnce([Bits; N]) -> Bits,
    ) -> Staged {
        let (stage, value) = self.meet(sources, value);
        let register = Staged::new(name, value.width, stage + 1);
        self.drive(&register.bits(), value);
        register
    }

    fn meet<const N: usize>(
        &mut self,
        sources: [&Staged; N],
        value: impl FnOnce([Bits; N]) -> Bits,
    ) -> (usize, Bits) {
        let stage = sources.iter().map(|source| source.stage).max().unwrap_or(0);
        (stage, value(sources.map(|source| self.at(source, stage))))
    }

    /// Wires for the fields of a word, the lowest first.
    pub fn fields<const N: usize>(
        &mut self,
        word: &Staged,
        prefix: &str,
        layout: [(&str, u32); N],
    ) -> [Staged; N] {
        let mut low = 0;
        layout.map(|(name, width)| {
            low += width;
            self.now(&format!("{prefix}{name}"), [word], |[word]| word.slice(low - width, width))
        })
    }
}

/// The word whose fields, laid out as for [`Circuit::fields`], have these values.
pub fn packed<const N: usize>(layout: [(&str, u32); N], values: [usize; N]) -> u128 {
    layout.iter().zip(values).rev().fold(0, |word, (field, value)| word << field.1 | value as u128)
}

pub fn width_of<const N: usize>(layout: [(&str, u32); N]) -> u32 {
    layout.iter().map(|field| field.1).sum()
}
