//! Analyses of LIR that passes and the back end share. Each describes a function as it was when it was made.

mod alias;
mod cache;
mod call_graph;
mod dataflow;
mod effects;
mod events;
mod frequencies;
mod induction;
mod knowledge;
mod ranges;
mod uses;

pub use alias::{Aliases, Base, Origin, Place};
pub use cache::Cache;
pub use call_graph::{CallGraph, code_references, data_references, is_root, needed_symbols};
pub use dataflow::{Expression, Expressions, available_expressions, liveness, reaching_definitions};
pub use effects::{ClassSet, Effects, ModuleFacts, ObjectUsage};
pub use events::{Event, EventKind, Events};
pub use frequencies::Frequencies;
pub use induction::{Affine, CountedExit, Counter, Step, is_finite, is_invariant};
pub use knowledge::{Knowledge, Test};
pub use ranges::{Range, has_range};
pub use uses::{Use, Uses, count_uses, find_uses};

use crate::lir::{Block, Function};
use crate::support::graph::{DominatorTree, Graph, LoopForest};
pub use crate::support::graph::{Loop, reverse_postorder};

pub type Dominators = DominatorTree<Block>;
pub type Loops = LoopForest<Block>;

impl Graph for Function {
    type Node = Block;

    fn node_count(&self) -> usize {
        self.block_count()
    }

    fn entry(&self) -> Block {
        Function::entry(self)
    }

    fn successors(&self, block: Block) -> &[Block] {
        Function::successors(self, block)
    }

    fn predecessors(&self, block: Block) -> &[Block] {
        Function::predecessors(self, block)
    }
}
