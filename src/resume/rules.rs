//! The pinned rules, which come with every start and every `resume`.

use crate::base::{Result, limits};
use crate::recall::Recalled;
use crate::render::agent_note;
use crate::workspace::Context;

/// No more than this many can fit, however short they are.
const MOST_READ: usize = 32;

/// The newest pinned records whose notes fit in `limits::RULES` together.
#[derive(Default)]
pub struct Rules {
    pub fitting: Vec<Recalled>,
    /// How many more there are.
    pub left_out: usize,
}

impl Rules {
    pub fn load(context: &Context) -> Result<Self> {
        let (total, newest) = context.read(|store| {
            let keys = store.pinned()?;
            let newest = store.records(keys.iter().copied().take(MOST_READ))?;
            Ok((newest.len() + keys.len().saturating_sub(MOST_READ), newest))
        })?;
        let all = Vec::from_iter(newest.into_iter().map(|record| Recalled::new(context, record)));
        let size = |line: String| agent_note::BULLET.len() + line.len();
        let mut room = limits::RULES;
        if total > all.len() || all.iter().map(agent_note::rule).map(size).sum::<usize>() > room {
            room -= size(agent_note::more_rules(total));
        }
        let mut fitting = Vec::new();
        for rule in all {
            if let Some(left) = room.checked_sub(size(agent_note::rule(&rule))) {
                room = left;
                fitting.push(rule);
            }
        }
        Ok(Self { left_out: total - fitting.len(), fitting })
    }

    /// The line that says how many are left out, if any are.
    pub fn more(&self) -> Option<String> {
        (self.left_out > 0).then(|| agent_note::more_rules(self.left_out))
    }

    pub fn has(&self, id: &str) -> bool {
        self.fitting.iter().any(|rule| rule.record.id == id)
    }
}
