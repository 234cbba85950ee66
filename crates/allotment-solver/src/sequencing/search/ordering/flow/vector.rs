//! Floats side by side. The compiler turns each loop here into a few vector instructions.

use std::ops::{Add, Div, Mul, Sub};

use crate::common::vectors::WIDTH;

/// One number, or one for each of many schedules.
pub(super) trait Number:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    fn all(value: f32) -> Self;
    fn larger(self, other: Self) -> Self;
    /// The entry of the table at this whole number.
    fn look_up(self, table: &[f32]) -> Self;
}

impl Number for f32 {
    #[inline(always)]
    fn all(value: f32) -> Self {
        value
    }

    #[inline(always)]
    fn larger(self, other: Self) -> Self {
        if self > other { self } else { other }
    }

    /// Adding 2^23 leaves the number in the low bits, which is faster than a cast that saturates.
    #[inline(always)]
    fn look_up(self, table: &[f32]) -> Self {
        table[((self + (1 << 23) as f32).to_bits() & ((1 << 23) - 1)) as usize]
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(super) struct Vector(pub(super) [f32; WIDTH]);

impl Vector {
    #[inline(always)]
    pub(super) fn from_fn(value: impl Fn(usize) -> f32) -> Self {
        let (mut all, mut at) = ([0.0; WIDTH], 0);
        while at < WIDTH {
            all[at] = value(at);
            at += 1;
        }
        Self(all)
    }

    /// Turns rows of one length into a vector for each column.
    #[inline(always)]
    pub(super) fn transpose<'r>(row: impl Fn(usize) -> &'r [f32], columns: &mut [Self]) {
        for at in 0..WIDTH {
            columns.iter_mut().zip(row(at)).for_each(|(column, &value)| column.0[at] = value);
        }
    }
}

impl Number for Vector {
    #[inline(always)]
    fn all(value: f32) -> Self {
        Self([value; WIDTH])
    }

    #[inline(always)]
    fn larger(self, other: Self) -> Self {
        Self::from_fn(|at| self.0[at].larger(other.0[at]))
    }

    #[inline(always)]
    fn look_up(self, table: &[f32]) -> Self {
        Self::from_fn(|at| self.0[at].look_up(table))
    }
}

macro_rules! operators {
    ($($name:ident $method:ident),*) => {$(
        impl $name for Vector {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::from_fn(|at| self.0[at].$method(other.0[at]))
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);
