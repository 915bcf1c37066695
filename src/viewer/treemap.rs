//! Divides a rectangle into tiles whose areas follow some weights.

/// A rectangle, in the units of the picture.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Area {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

/// One tile for each weight, in the same order. It splits the weights as evenly as it can, splits
/// the longer side in the same ratio, and recurses. Sorted weights give nearly square tiles.
pub fn lay_out(weights: &[f64], area: Area) -> Vec<Area> {
    if weights.len() < 2 {
        return vec![area; weights.len()];
    }
    let whole: f64 = weights.iter().sum();
    let share_of = |count: usize| weights[..count].iter().sum::<f64>() / whole;
    let count = (1..weights.len())
        .min_by(|a, b| (share_of(*a) - 0.5).abs().total_cmp(&(share_of(*b) - 0.5).abs()))
        .unwrap_or(1);
    let mut first = area;
    let mut second = area;
    if area.width > area.height {
        first.width = (area.width * share_of(count)).round();
        second.x += first.width;
        second.width -= first.width;
    } else {
        first.height = (area.height * share_of(count)).round();
        second.y += first.height;
        second.height -= first.height;
    }
    [lay_out(&weights[..count], first), lay_out(&weights[count..], second)].concat()
}
