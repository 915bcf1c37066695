//! Dividing a rectangle by weights.

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Area {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

/// Halves the weights and the longer side, over and over. Sorted weights give nearly square tiles.
pub fn lay_out(weights: &[f64], area: Area) -> Vec<Area> {
    if weights.len() < 2 {
        return vec![area; weights.len()];
    }
    let whole: f64 = weights.iter().sum();
    let share_of = |count: usize| weights[..count].iter().sum::<f64>() / whole;
    let count = (1..weights.len())
        .min_by(|a, b| (share_of(*a) - 0.5).abs().total_cmp(&(share_of(*b) - 0.5).abs()))
        .unwrap_or(1);
    let (mut first, mut second) = (area, area);
    if area.width > area.height {
        first.width = (area.width * share_of(count)).round();
        (second.x, second.width) = (area.x + first.width, area.width - first.width);
    } else {
        first.height = (area.height * share_of(count)).round();
        (second.y, second.height) = (area.y + first.height, area.height - first.height);
    }
    [lay_out(&weights[..count], first), lay_out(&weights[count..], second)].concat()
}
