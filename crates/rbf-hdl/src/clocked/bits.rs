//! Expressions on unsigned vectors of bits. Every width is explicit, so each HDL reads them alike.

use std::ops::{Add, BitAnd, BitOr, BitXor, Not, Sub};
use std::rc::Rc;

#[derive(Clone)]
pub struct Bits {
    pub width: u32,
    pub node: Rc<Node>,
}

pub enum Node {
    Constant(u128),
    /// An input port.
    Port(String),
    /// A wire or a register by name, and the lowest bit of the slice that is read. `None` reads all of it.
    Signal(String, Option<u32>),
    /// A concatenation, with the most significant part first.
    Join(Vec<Bits>),
    Not(Bits),
    Binary(Operator, [Bits; 2]),
    /// A multiplexer: `[select, value if 1, value if 0]`.
    Choose([Bits; 3]),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    /// The full-width product. Verilog keeps every bit only if the product is the whole right side
    /// of an assignment.
    Multiply,
    And,
    Or,
    Xor,
    Equal,
    Less,
    ShiftUp,
    ShiftDown,
}

/// The number of bits that holds every number up to `greatest`.
pub fn width_for(greatest: usize) -> u32 {
    greatest.max(1).ilog2() + 1
}

pub fn constant(width: u32, value: impl TryInto<u128>) -> Bits {
    Bits::new(width, Node::Constant(value.try_into().unwrap_or_default()))
}

pub fn zeros(width: u32) -> Bits {
    constant(width, 0)
}

pub fn ones(width: u32) -> Bits {
    constant(width, (1u128 << width) - 1)
}

/// Concatenates the parts, the most significant first.
pub fn join(parts: impl IntoIterator<Item = Bits>) -> Bits {
    let mut parts: Vec<Bits> = parts.into_iter().filter(|part| part.width > 0).collect();
    match parts.len() {
        1 => parts.remove(0),
        _ => Bits::new(parts.iter().map(|part| part.width).sum(), Node::Join(parts)),
    }
}

impl Bits {
    pub fn new(width: u32, node: Node) -> Self {
        Self { width, node: Rc::new(node) }
    }

    /// `width` bits, from bit `low` up. No HDL slices an expression, so `self` must be a signal or
    /// a slice of one.
    pub fn slice(&self, low: u32, width: u32) -> Self {
        let Node::Signal(name, start) = &*self.node else {
            unreachable!("only a signal is sliced")
        };
        assert!(low + width <= self.width);
        let start = if width == self.width { *start } else { Some(start.unwrap_or(0) + low) };
        Self::new(width, Node::Signal(name.clone(), start))
    }

    pub fn top(&self, width: u32) -> Self {
        self.slice(self.width - width, width)
    }

    pub fn bottom(&self, width: u32) -> Self {
        self.slice(0, width)
    }

    /// Zero-extended to `width` bits.
    pub fn widened(&self, width: u32) -> Self {
        join([zeros(width - self.width), self.clone()])
    }

    /// Sign-extended to `width` bits.
    pub fn extended(&self, width: u32) -> Self {
        let added = width - self.width;
        join([self.top(1).choose(ones(added), zeros(added)), self.clone()])
    }

    /// Padded with low zeros to `width` bits.
    pub fn padded(&self, width: u32) -> Self {
        join([self.clone(), zeros(width - self.width)])
    }

    pub fn choose(&self, value: Self, otherwise: Self) -> Self {
        assert_eq!((self.width, value.width), (1, otherwise.width));
        Self::new(value.width, Node::Choose([self.clone(), value, otherwise]))
    }

    pub fn is(&self, value: impl TryInto<u128>) -> Self {
        self.equals(constant(self.width, value))
    }

    pub fn equals(&self, other: Self) -> Self {
        Self { width: 1, ..self.clone().with(Operator::Equal, other) }
    }

    pub fn is_below(&self, value: Self) -> Self {
        Self { width: 1, ..self.clone().with(Operator::Less, value) }
    }

    pub fn times(&self, other: Self) -> Self {
        Self::new(self.width + other.width, Node::Binary(Operator::Multiply, [self.clone(), other]))
    }

    pub fn shifted_up(&self, places: Self) -> Self {
        Self::new(self.width, Node::Binary(Operator::ShiftUp, [self.clone(), places]))
    }

    pub fn shifted_down(&self, places: Self) -> Self {
        Self::new(self.width, Node::Binary(Operator::ShiftDown, [self.clone(), places]))
    }

    /// Whether shifting it up would lose a bit.
    pub fn overflows(&self, places: Self) -> Self {
        !(self.clone() & !ones(self.width).shifted_down(places)).is(0)
    }

    /// Shifted down, with `above` moving in at the top, as in a shift register.
    pub fn pushed(&self, above: Self) -> Self {
        let kept = self.top(self.width - above.width);
        join([above, kept])
    }

    fn with(self, operator: Operator, other: Self) -> Self {
        assert_eq!(self.width, other.width);
        Self::new(self.width, Node::Binary(operator, [self, other]))
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $operator:ident),+) => {$(
        impl $trait for Bits {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.with(Operator::$operator, other)
            }
        }
    )+};
}
operators!(Add add Add, Sub sub Subtract, BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);

impl Not for Bits {
    type Output = Self;

    fn not(self) -> Self {
        Self::new(self.width, Node::Not(self))
    }
}
