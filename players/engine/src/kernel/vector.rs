//! The vector arithmetic of the neural network that evaluates a position. Each kernel (the engine's
//! code for one instruction set) has its own vector type, and all of them give the same results.

use std::array::from_fn;

use zerocopy::{FromBytes, Immutable, IntoBytes, transmute};

/// The size in bytes of the smallest vector. Every vector consists of *blocks* of this size.
pub const BLOCK_BYTES: usize = 16;

/// A SIMD vector of small integers. The name of each method says how it reads the bytes. Sums wrap
/// around, unless the name says that they saturate.
pub trait Vector: Copy + FromBytes + IntoBytes + Immutable {
    const BYTES: usize = size_of::<Self>();

    fn splat_i32(value: i32) -> Self;
    fn and_bits(self, other: Self) -> Self;
    /// Replaces each byte of `indices`, which must be below 16, with that byte of the same block of
    /// `self`.
    fn look_up_bytes(self, indices: Self) -> Self;
    fn min_u8(self, other: Self) -> Self;
    fn max_i8(self, other: Self) -> Self;
    fn saturating_add_i8(self, other: Self) -> Self;
    fn add_i16(self, other: Self) -> Self;
    fn add_i32(self, other: Self) -> Self;
    fn multiply_i16(self, other: Self) -> Self;
    /// Divides by 8, and rounds down.
    fn eighth_i16(self) -> Self;
    /// Multiplies the unsigned bytes of `self` by the signed bytes of `other`, and adds each two
    /// neighbouring products. Each sum must fit an `i16`.
    fn dot_pairs_u8_i8(self, other: Self) -> Self;
    /// Multiplies the `i16` lanes, and adds each two neighbouring products into an `i32`.
    fn dot_pairs_i16(self, other: Self) -> Self;

    /// Returns vector number `index` of `data`.
    #[inline(always)]
    fn load(data: &(impl IntoBytes + Immutable + ?Sized), index: usize) -> Self {
        match Self::read_from_bytes(&data.as_bytes()[index * Self::BYTES..][..Self::BYTES]) {
            Ok(vector) => vector,
            Err(_) => unreachable!("the slice has the size of a vector"),
        }
    }

    /// Overwrites vector number `index` of `data`.
    #[inline(always)]
    fn store_in(self, data: &mut (impl FromBytes + IntoBytes), index: usize) {
        data.as_mut_bytes()[index * Self::BYTES..][..Self::BYTES].copy_from_slice(self.as_bytes());
    }
}

/// A vector that needs no particular instructions.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(transparent)]
pub struct PortableVector([u8; BLOCK_BYTES]);

/// Applies `$operation` to the lanes of two portable vectors, which it reads as `$lane`.
macro_rules! lanewise {
    ($lane:ty, $a:expr, $b:expr, $operation:expr) => {{
        type Lanes = [$lane; BLOCK_BYTES / size_of::<$lane>()];
        let [a, b]: [Lanes; 2] = transmute!([$a, $b]);
        let lanes: Lanes = from_fn(|lane| $operation(a[lane], b[lane]));
        transmute!(lanes)
    }};
}

impl Vector for PortableVector {
    #[inline(always)]
    fn splat_i32(value: i32) -> Self {
        transmute!([value; 4])
    }

    #[inline(always)]
    fn and_bits(self, other: Self) -> Self {
        lanewise!(u8, self, other, |a, b| a & b)
    }

    #[inline(always)]
    fn look_up_bytes(self, indices: Self) -> Self {
        Self(from_fn(|lane| self.0[usize::from(indices.0[lane]) % BLOCK_BYTES]))
    }

    #[inline(always)]
    fn min_u8(self, other: Self) -> Self {
        lanewise!(u8, self, other, u8::min)
    }

    #[inline(always)]
    fn max_i8(self, other: Self) -> Self {
        lanewise!(i8, self, other, i8::max)
    }

    #[inline(always)]
    fn saturating_add_i8(self, other: Self) -> Self {
        lanewise!(i8, self, other, i8::saturating_add)
    }

    #[inline(always)]
    fn add_i16(self, other: Self) -> Self {
        lanewise!(i16, self, other, i16::wrapping_add)
    }

    #[inline(always)]
    fn add_i32(self, other: Self) -> Self {
        lanewise!(i32, self, other, i32::wrapping_add)
    }

    #[inline(always)]
    fn multiply_i16(self, other: Self) -> Self {
        lanewise!(i16, self, other, i16::wrapping_mul)
    }

    #[inline(always)]
    fn eighth_i16(self) -> Self {
        lanewise!(i16, self, self, |a, _| a >> 3)
    }

    #[inline(always)]
    fn dot_pairs_u8_i8(self, other: Self) -> Self {
        let product = |lane: usize| i16::from(self.0[lane]) * i16::from(other.0[lane] as i8);
        let sums: [i16; 8] = from_fn(|pair| product(2 * pair) + product(2 * pair + 1));
        transmute!(sums)
    }

    #[inline(always)]
    fn dot_pairs_i16(self, other: Self) -> Self {
        let [a, b]: [[i16; 8]; 2] = transmute!([self, other]);
        let product = |lane: usize| i32::from(a[lane]) * i32::from(b[lane]);
        let sums: [i32; 4] = from_fn(|pair| product(2 * pair) + product(2 * pair + 1));
        transmute!(sums)
    }
}
