//! Noise and colour arithmetic for textures. It uses no function such as `sin`, whose last digit
//! may differ between machines.

use crate::canvas::{Point, Rgb};

/// Returns a number from -1 to 1 that is unrelated to those of other whole coordinates.
pub fn speckle(x: i32, y: i32) -> f32 {
    let mut bits = (x as u32).wrapping_mul(0x9e37_79b1) ^ (y as u32).wrapping_mul(0x85eb_ca77);
    for _ in 0..2 {
        bits = (bits ^ (bits >> 15)).wrapping_mul(0x2c1b_3c6d);
    }
    (bits >> 16) as f32 / 32768.0 - 1.0
}

/// Returns a number from -1 to 1 that changes smoothly, over distances of about 1.
pub fn noise(x: f32, y: f32) -> f32 {
    let (left, top) = (x.floor(), y.floor());
    let (across, down) = (smoothstep(x - left), smoothstep(y - top));
    let row = |y: i32| lerp(speckle(left as i32, y), speckle(left as i32 + 1, y), across);
    lerp(row(top as i32), row(top as i32 + 1), down)
}

/// Returns how dark wood is at a point, from 0 to 1. The fibres run along x, and the growth rings
/// are about a third of a unit apart.
pub fn wood_grain((x, y): Point) -> f32 {
    let rings = y * 3.0 + 2.6 * noise(x * 0.17, y * 0.45) + 0.3 * noise(x * 0.7, y * 2.1);
    // A growth ring darkens slowly, and then ends abruptly.
    let phase = rings - rings.floor();
    let ring = phase * phase * smoothstep((1.0 - phase) * 5.0);
    let fibres = noise(x * 1.1, y * 26.0);
    (0.28 + 0.55 * ring + 0.16 * fibres + 0.18 * noise(x * 0.1, y * 0.9 + 40.0)).clamp(0.0, 1.0)
}

/// Rises smoothly from 0 to 1 as `value` does, and is constant outside that range.
pub fn smoothstep(value: f32) -> f32 {
    let value = value.clamp(0.0, 1.0);
    value * value * (3.0 - 2.0 * value)
}

pub fn lerp(from: f32, to: f32, share: f32) -> f32 {
    from + (to - from) * share
}

pub fn mix(from: Rgb, to: Rgb, share: f32) -> Rgb {
    std::array::from_fn(|index| (lerp(from[index].into(), to[index].into(), share) + 0.5) as u8)
}

pub fn brighten(colour: Rgb, factor: f32) -> Rgb {
    colour.map(|channel| (f32::from(channel) * factor + 0.5) as u8)
}
