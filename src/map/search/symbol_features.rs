//! The features by which the model ranks the symbols of one file.

use itertools::Itertools;

use super::candidates::Search;
use super::model::Features;
use super::parts::ByPart;
use super::parts::Part::{Title, Whole};
use super::signals::UnitSignals;
use crate::base::{hash, words};
use crate::map::{Outline, SymbolKind};

const CONSTRUCTORS: &str = "__init__ new constructor initialize __construct";

/// The index and the features of each symbol that holds a word of the query.
pub fn measure(search: &Search, file: usize, outline: &Outline) -> Vec<(usize, Features)> {
    let Search { corpus, query, signals } = *search;
    let symbols = &outline.symbols;
    let units = signals.units(corpus, file).skip(1).collect_vec();
    // A score is divided by the best in the file, and by no less than one.
    let best = |field: fn(&UnitSignals) -> ByPart| {
        units.iter().map(|unit| field(unit)).fold(ByPart([1.0; _]), ByPart::max)
    };
    let (body, local, name) = (best(|u| u.body), best(|u| u.local), best(|u| u.name));
    let relative = |index: usize| units.get(index).map_or(0.0, |u| u.body[Whole] / body[Whole]);
    let longest = units.iter().map(|unit| unit.length).fold(1, u32::max) as f32;
    let spelled = |name: &str| query.spellings.name(hash::short(name)).unwrap_or_default();
    let members = symbols.iter().filter_map(|symbol| symbol.parent).counts();
    let mut references = vec![0.0f32; units.len() + 1];
    for reference in corpus.references(file).references {
        references[reference.unit.get() as usize] += 1.0;
    }

    let features = |index: usize| {
        let (symbol, unit) = (&symbols[index], units[index]);
        let (usage, owner) = (spelled(symbol.name()), spelled(symbol.owner_name()));
        let parent = symbol.parent.map_or_else(UnitSignals::default, |parent| *units[parent]);
        let name_share = unit.name_terms as f32 / words::part_count(symbol.name()).max(1) as f32;
        let is_constructor =
            words::is_in(CONSTRUCTORS, symbol.name()) || symbol.name() == symbol.owner_name();
        vec![
            ("body_title", unit.body[Title] / body[Title]),
            ("body_whole", relative(index)),
            ("local_title", unit.local[Title] / local[Title]),
            ("local_whole", unit.local[Whole] / local[Whole]),
            ("name_title", unit.name[Title] / name[Title]),
            ("name_whole", unit.name[Whole] / name[Whole]),
            ("name_share", name_share.min(1.0)),
            ("coverage", signals.unit_coverage(file, unit)),
            ("named", (usage.count as f32).ln_1p()),
            ("named_title", f32::from(usage.in_title)),
            ("named_code", f32::from(usage.is_code)),
            ("named_title_code", f32::from(usage.in_title && usage.is_code)),
            ("with_owner", f32::from(query.spellings.has_with_owner(symbol))),
            ("owner_named", f32::from(owner.count > 0)),
            ("owner_title", f32::from(owner.in_title)),
            ("parent_title", parent.name[Title] / name[Title]),
            ("parent_whole", parent.body[Whole] / body[Whole]),
            ("neighbours", relative(index + 1).max(relative(index.wrapping_sub(1)))),
            ("references", references[index + 1].ln_1p()),
            ("length", (unit.length as f32).ln_1p()),
            ("length_share", unit.length as f32 / longest),
            ("lines", (symbol.last_line.saturating_sub(symbol.first_line) as f32).ln_1p()),
            ("members", members.get(&index).map_or(0.0, |count| (*count as f32).ln_1p())),
            ("position", index as f32 / symbols.len() as f32),
            ("is_callable", f32::from(symbol.kind.is_callable())),
            ("is_type", f32::from(symbol.kind.is_type())),
            ("is_module", f32::from(symbol.kind == SymbolKind::Module)),
            ("is_constructor", f32::from(is_constructor)),
            ("is_test", f32::from(symbol.is_test)),
            ("is_nested", f32::from(symbol.parent.is_some_and(|p| symbols[p].kind.is_callable()))),
            ("has_doc", f32::from(!symbol.doc.is_empty())),
            ("has_body", f32::from(query.has_body())),
        ]
    };
    let matching = (0..symbols.len().min(units.len())).filter(|index| units[*index].length > 0);
    matching.map(|index| (index, features(index))).collect()
}
