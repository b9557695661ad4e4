//! Keeps the analyses of one function's flow graph until an edge changes.

use std::rc::Rc;

use super::{Dominators, Loops};
use crate::lir::Function;

#[derive(Default)]
pub struct Cache {
    graph_version: u32,
    dominators: Option<Rc<Dominators>>,
    loops: Option<Rc<Loops>>,
}

impl Cache {
    pub fn dominators(&mut self, function: &Function) -> Rc<Dominators> {
        if self.graph_version != function.graph_version() {
            *self = Cache { graph_version: function.graph_version(), ..Cache::default() };
        }
        self.dominators.get_or_insert_with(|| Rc::new(Dominators::new(function))).clone()
    }

    /// Declares that the edits since the last request left the analyses true.
    pub fn keep(&mut self, function: &Function) {
        self.graph_version = function.graph_version();
    }

    pub fn loops(&mut self, function: &Function) -> Rc<Loops> {
        let dominators = self.dominators(function);
        self.loops.get_or_insert_with(|| Rc::new(Loops::new(function, &dominators))).clone()
    }
}
