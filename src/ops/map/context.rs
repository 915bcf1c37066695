//! `map context`: the code that a task is about, within a budget of bytes.

use std::fmt::Write;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::lines::Lines;
use crate::base::text::counted;
use crate::base::{Error, RepoPath, Result, limits, text};
use crate::map::graph::{Confidence, Edge, Graph, Link, Node};
use crate::map::search::Hit;
use crate::ops::block::Block;
use crate::ops::{Reply, Request};
use crate::recall::{self, Recalled};
use crate::render;
use crate::runner::sessions::Session;
use crate::workspace::Context;

const DEFAULT_BUDGET: usize = 8000;
const BUDGETS: std::ops::RangeInclusive<usize> = 300..=1_000_000;
/// The keys around the spans, and the line ending.
const FRAME_BYTES: usize = 32;
/// One more file is searched for each so many bytes of the budget.
const BYTES_PER_FILE: usize = 1000;
/// A function must score at least this share of the best one.
const LEAST_SHARE: f32 = 0.004;
/// A function is not cut to fewer lines than this.
const FEWEST_LINES: usize = 6;
/// No function is given less of the budget than this, while so much is left.
const LEAST_SPAN_BYTES: usize = 1000;
const MOST_LINKS: usize = 3;
const MOST_RECORDS: usize = 2;

/// Give the code that a task is about: the best functions, with their callers, tests and records
#[derive(Deserialize, JsonSchema)]
pub struct CodeContext {
    /// The task, a bug report or a name
    query: String,
    /// The most bytes of the reply [default: 8000]
    budget: Option<usize>,
}

#[derive(Serialize)]
struct ContextReply {
    spans: Vec<Span>,
    /// How many more functions matched and did not fit.
    dropped: usize,
}

#[derive(Serialize)]
struct Span {
    path: RepoPath,
    symbol: String,
    /// The first and last lines of `text`.
    line: u32,
    end_line: u32,
    text: String,
    /// How many lines of the symbol follow the text.
    #[serde(skip_serializing_if = "is_zero")]
    more_lines: u32,
    callers: Vec<Link>,
    tests: Vec<Link>,
    records: Vec<Recalled>,
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}

impl Request for CodeContext {
    const TRAILING: Option<&'static str> = Some("query");

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let budget = self.budget.unwrap_or(DEFAULT_BUDGET);
        if !BUDGETS.contains(&budget) {
            let hint = format!("give from {} to {}", BUDGETS.start(), BUDGETS.end());
            return Err(Error::usage(format!("a budget of {budget} bytes is out of range"), hint));
        }
        let hits = context.code.search(&self.query, (budget / BYTES_PER_FILE).clamp(3, 50))?;
        let graph = context.code.graph()?;
        let mut reply = ContextReply { spans: Vec::new(), dropped: 0 };
        let mut room = budget - FRAME_BYTES;
        let best = best_symbols(&graph, &hits);
        for (rank, &node) in best.iter().enumerate() {
            // A long function leaves room for the next ones.
            let share = (budget * 3 / if rank == 0 { 5 } else { 10 }).max(LEAST_SPAN_BYTES);
            let share = if rank + 1 == best.len() { room } else { room.min(share) };
            let Some(mut span) = Span::read(context, &graph, node) else { continue };
            if reply.spans.iter().any(|it| it.overlaps(&span)) {
                continue;
            }
            // What is known of a function is worth more than its last lines.
            if span.cut_to(share - (share.saturating_sub(LEAST_SPAN_BYTES) / 4).min(600), rank == 0)
            {
                span.add_links(context, &graph, node, room)?;
                room -= span.bytes();
                reply.spans.push(span);
            } else {
                reply.dropped += 1;
            }
        }
        let paths = reply.spans.iter().map(|span| &span.path);
        Session::log_lookup(context, "map context", &self.query, paths);
        Ok(reply)
    }
}

fn best_symbols(graph: &Graph, hits: &[Hit]) -> Vec<Node> {
    let of_hit = |hit: &Hit| {
        let file = graph.file(&hit.path);
        let scored = hit.symbols.iter().zip(&hit.symbol_scores);
        scored
            .filter_map(|(symbol, score)| Some((graph.node_of(file?, Some(symbol)), *score)))
            .collect_vec()
    };
    let all = hits.iter().flat_map(of_hit).sorted_by(|a, b| b.1.total_cmp(&a.1)).collect_vec();
    let floor = all.first().map_or(0.0, |(_, best)| best * LEAST_SHARE);
    all.into_iter().filter(|(_, score)| *score >= floor).map(|(node, _)| node).collect()
}

impl Span {
    /// Of a long type, only the lines before its first member are given.
    fn read(context: &Context, graph: &Graph, node: Node) -> Option<Self> {
        const LONGEST_WHOLE_TYPE: u32 = 40;
        let (path, symbol) = (graph.path(node), graph.symbol(node)?);
        let member = graph.with_members(node).nth(1).and_then(|it| graph.symbol(it));
        let is_long =
            !symbol.kind.is_callable() && symbol.last_line - symbol.first_line > LONGEST_WHOLE_TYPE;
        let end_line = member
            .filter(|_| is_long)
            .map_or(symbol.last_line, |it| (it.first_line - 1).max(symbol.line));
        let whole = context.code.text(path)?;
        let lines = Lines::new(&whole);
        let [first, last] =
            [symbol.first_line, end_line].map(|line| lines.span(line as usize - 1, &whole));
        Some(Self {
            path: path.clone(),
            line: symbol.first_line,
            end_line,
            text: whole.get(first.start..last.end)?.into(),
            more_lines: symbol.last_line - end_line,
            symbol: symbol.qualified,
            callers: Vec::new(),
            tests: Vec::new(),
            records: Vec::new(),
        })
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.path == other.path && self.line <= other.end_line && other.line <= self.end_line
    }

    /// As JSON, with the comma after it.
    fn bytes(&self) -> usize {
        serde_json::to_vec(self).map_or(0, |json| json.len()) + 1
    }

    /// Drops lines from the end until it fits, and says whether enough of them are left.
    fn cut_to(&mut self, bytes: usize, is_best: bool) -> bool {
        let lines = Lines::new(&self.text);
        let fewest = if is_best { 1 } else { FEWEST_LINES };
        let mut kept = lines.count();
        while let size = self.bytes()
            && size > bytes
        {
            if kept <= fewest {
                return false;
            }
            let fewer = (kept * bytes / size).clamp(fewest, kept - 1);
            self.text.truncate(lines.starts()[fewer]);
            self.text.truncate(self.text.len() - if self.text.ends_with("\r\n") { 2 } else { 1 });
            self.end_line -= (kept - fewer) as u32;
            self.more_lines += (kept - fewer) as u32;
            kept = fewer;
        }
        true
    }

    /// Adds as many records, callers and tests as fit.
    fn add_links(
        &mut self,
        context: &Context,
        graph: &Graph,
        node: Node,
        bytes: usize,
    ) -> Result<()> {
        let keys = recall::at_symbol(
            context,
            &self.path,
            &graph.outline(node),
            graph.symbol(node).as_ref(),
        )?;
        self.records = recall::load(context, keys.iter().take(MOST_RECORDS))?;
        // A record of the whole file would be repeated at each of its functions.
        self.records
            .retain(|it| it.living_places().any(|at| at.path == self.path && at.symbol.is_some()));
        let tests = graph.near_tests(&[node]);
        let is_caller =
            |it: &&Edge| it.confidence != Confidence::Low && !graph.is_test_code(it.node);
        let callers = graph.links_to(&[node]).callers;
        self.callers =
            callers.iter().filter(is_caller).take(MOST_LINKS).map(|it| graph.link(it)).collect();
        self.tests = tests.iter().take(MOST_LINKS).map(|it| graph.link(it)).collect();
        while self.bytes() > bytes {
            let longer = if self.tests.len() >= self.callers.len() {
                &mut self.tests
            } else {
                &mut self.callers
            };
            if longer.pop().is_none() && self.records.pop().is_none() {
                break;
            }
        }
        Ok(())
    }

    fn heading(&self) -> String {
        format!("{}:{}-{} {}\n", self.path, self.line, self.end_line, self.symbol)
    }

    fn notes(&self) -> String {
        let mut notes = String::new();
        if self.more_lines > 0 {
            let _ = writeln!(notes, "… and {}", counted(self.more_lines as usize, "more line"));
        }
        for (label, links) in [("used by", &self.callers), ("test", &self.tests)] {
            notes.extend(
                links.iter().map(|link| format!("  {label}: {}\n", render::link::text(link))),
            );
        }
        for recalled in &self.records {
            let summary = text::line(&recalled.record.latest.summary, limits::ECHO);
            let _ =
                writeln!(notes, "  on record ({}): {summary}", render::record::caption(recalled));
        }
        notes + "\n"
    }
}

impl Reply for ContextReply {
    fn text(&self) -> String {
        self.blocks().iter().map(Block::to_text).collect()
    }

    fn blocks(&self) -> Vec<Block> {
        let of_span = |span: &Span| {
            [
                Block::Text(span.heading()),
                Block::Verbatim(format!("{}\n", span.text)),
                Block::Text(span.notes()),
            ]
        };
        let last = match self.dropped {
            0 if self.spans.is_empty() => {
                "No function matches; `aictx map query` also searches other files.\n".into()
            }
            0 => String::new(),
            dropped => format!(
                "{} did not fit; --budget allows more.\n",
                counted(dropped, "more function")
            ),
        };
        self.spans.iter().flat_map(of_span).chain([Block::Text(last)]).collect()
    }
}
