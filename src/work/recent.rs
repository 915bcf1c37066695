//! A list that keeps only its latest distinct items.

/// Appends an item that is not there yet, and returns whether it did. The oldest items make room,
/// so that there are never more than `most`.
pub fn push_new<T: PartialEq>(items: &mut Vec<T>, item: T, most: usize) -> bool {
    let is_new = !items.contains(&item);
    if is_new {
        items.drain(..(items.len() + 1).saturating_sub(most));
        items.push(item);
    }
    is_new
}
