//! Analyses of LIR that passes and the back end share. Each describes a function as it was when it was made.

mod frequencies;

pub use frequencies::Frequencies;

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
