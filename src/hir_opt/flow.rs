//! The flow graph of a function, with a node for each full expression.
//!
//! Control inside an expression is not shown, except that a jump out of a statement expression has its edges. Every
//! edge into a join comes from a [`Step::Landing`], so code can be put on the edge where the source has a place for it.

use rustc_hash::FxHashMap;

use crate::define_index;
use crate::hir::{Expr, ExprKind, Function, Label, LabelKind, Loop, LoopForm, Node, Stmt, StmtKind, Unit};
use crate::support::graph::{Digraph, Graph};
use crate::support::index::{EntityRef, PrimaryMap};

define_index! {
    pub struct Point = "p";
}

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Nothing,
    /// An edge. No code can stand on one without a position.
    Landing(Option<Position>),
    /// An expression whose value is used.
    Compute(Expr),
    /// An expression that is evaluated for its effects.
    Discard(Expr),
    /// A declaration or inline assembly.
    Execute(Stmt),
}

#[derive(Clone, Copy, Debug)]
pub enum Position {
    /// The missing `else` of this statement.
    Else(Stmt),
    /// The end of this loop's start.
    Start(Stmt),
    Before(Stmt),
    After(Stmt),
}

impl Position {
    pub fn statement(self) -> Stmt {
        let (Self::Else(stmt) | Self::Start(stmt) | Self::Before(stmt) | Self::After(stmt)) = self;
        stmt
    }
}

impl Step {
    pub fn root(self) -> Option<Node> {
        match self {
            Self::Nothing | Self::Landing(_) => None,
            Self::Compute(expr) | Self::Discard(expr) => Some(expr.into()),
            Self::Execute(stmt) => Some(stmt.into()),
        }
    }
}

pub struct FlowGraph {
    pub graph: Digraph<Point>,
    pub steps: PrimaryMap<Point, Step>,
}

impl FlowGraph {
    pub fn new(unit: &Unit, function: Function) -> Self {
        let entry = Point::new(0);
        let flow = FlowGraph { graph: Digraph::new(1, entry), steps: [Step::Nothing].into_iter().collect() };
        let mut builder = Builder {
            unit,
            flow,
            current: entry,
            labels: FxHashMap::default(),
            dispatch: None,
            breaks: Vec::new(),
            continues: Vec::new(),
        };
        builder.statement(unit[function].body);
        if let Some(dispatch) = builder.dispatch {
            let mut addressed: Vec<_> = builder
                .labels
                .iter()
                .filter(|&(&label, _)| unit[label].is_address_taken)
                .map(|(_, &point)| point)
                .collect();
            addressed.sort_unstable();
            addressed.into_iter().for_each(|target| builder.link(dispatch, None, target));
        }
        builder.flow
    }

    /// The point before this one in its basic block.
    pub fn previous_in_block(&self, point: Point) -> Option<Point> {
        let &[previous] = self.graph.predecessors(point) else { return None };
        (self.graph.successors(previous).len() == 1).then_some(previous)
    }
}

struct Builder<'a> {
    unit: &'a Unit,
    flow: FlowGraph,
    current: Point,
    labels: FxHashMap<Label, Point>,
    /// Where every computed goto leads.
    dispatch: Option<Point>,
    breaks: Vec<Point>,
    continues: Vec<Point>,
}

impl Builder<'_> {
    fn point(&mut self, step: Step) -> Point {
        self.flow.steps.push(step);
        self.flow.graph.add_node()
    }

    fn append(&mut self, step: Step) {
        let point = self.point(step);
        self.flow.graph.add_edge(std::mem::replace(&mut self.current, point), point);
    }

    fn link(&mut self, from: Point, position: Option<Position>, to: Point) {
        let landing = self.point(Step::Landing(position));
        self.flow.graph.add_edge(from, landing);
        self.flow.graph.add_edge(landing, to);
    }

    fn fall_into(&mut self, position: Option<Position>, join: Point) {
        self.link(self.current, position, join);
        self.current = join;
    }

    fn label(&mut self, label: Label) -> Point {
        self.labels.get(&label).copied().unwrap_or_else(|| {
            let point = self.point(Step::Nothing);
            self.labels.insert(label, point);
            point
        })
    }

    /// Where a statement may jump. A return leads to a point without successors.
    fn targets(&mut self, stmt: Stmt) -> Vec<Point> {
        match self.unit[stmt].kind {
            StmtKind::Goto(label) => vec![self.label(label)],
            StmtKind::GotoAddress(_) => {
                self.dispatch = self.dispatch.or_else(|| Some(self.point(Step::Nothing)));
                self.dispatch.into_iter().collect()
            }
            StmtKind::Break => self.breaks.last().copied().into_iter().collect(),
            StmtKind::Continue => self.continues.last().copied().into_iter().collect(),
            StmtKind::Return(_) => vec![self.point(Step::Nothing)],
            StmtKind::Asm(asm, _) => self.unit[asm].labels.iter().map(|&label| self.label(label)).collect(),
            _ => Vec::new(),
        }
    }

    /// A step may be left half done, so each jump out of it has an edge from before it and one from after it.
    fn step(&mut self, step: Step) {
        if let Step::Compute(expr) | Step::Discard(expr) = step
            && let ExprKind::Sequence(first, second) = self.unit[expr].kind
        {
            self.step(Step::Discard(first));
            return self.step(if matches!(step, Step::Compute(_)) {
                Step::Compute(second)
            } else {
                Step::Discard(second)
            });
        }
        let statements = step.root().into_iter().flat_map(|root| self.unit.stmts_in(root));
        let escapes: Vec<Point> = statements.flat_map(|stmt| self.targets(stmt)).collect();
        for step in [Step::Nothing, step].into_iter().skip(escapes.is_empty().into()) {
            self.append(step);
            escapes.iter().for_each(|&target| self.link(self.current, None, target));
        }
    }

    fn statement(&mut self, stmt: Stmt) {
        let unit = self.unit;
        match unit[stmt].kind {
            StmtKind::Evaluate(expr) => self.step(Step::Discard(expr)),
            StmtKind::Declare(..) | StmtKind::Asm(..) => self.step(Step::Execute(stmt)),
            StmtKind::Block(statements) => unit[statements].iter().for_each(|&inner| self.statement(inner)),
            StmtKind::If(condition, then, otherwise) => {
                self.step(Step::Compute(condition));
                let (fork, join) = (self.current, self.point(Step::Nothing));
                for arm in [Some(then), otherwise.expand()] {
                    self.current = fork;
                    arm.into_iter().for_each(|arm| self.statement(arm));
                    self.fall_into(Some(arm.map_or(Position::Else(stmt), Position::After)), join);
                }
            }
            StmtKind::Loop(data) => self.repetition(stmt, data),
            StmtKind::Switch(value, body, labels) => {
                self.step(Step::Compute(value));
                let end = self.point(Step::Nothing);
                let mut targets: Vec<Point> = unit[labels].iter().map(|&label| self.label(label)).collect();
                targets.extend(
                    (!unit[labels].iter().any(|&label| matches!(unit[label].kind, LabelKind::Default))).then_some(end),
                );
                targets.into_iter().for_each(|target| self.link(self.current, None, target));
                self.current = self.point(Step::Nothing);
                self.breaks.push(end);
                self.statement(body);
                self.breaks.pop();
                self.fall_into(Some(Position::After(body)), end);
            }
            StmtKind::Label(label) => {
                let point = self.label(label);
                self.fall_into(Some(Position::Before(stmt)), point);
            }
            jump => {
                let operand = match jump {
                    StmtKind::GotoAddress(address) => Some(address),
                    StmtKind::Return(value) => value.expand(),
                    _ => None,
                };
                operand.into_iter().for_each(|operand| self.step(Step::Compute(operand)));
                for target in self.targets(stmt) {
                    self.link(self.current, operand.is_none().then_some(Position::Before(stmt)), target);
                }
                self.current = self.point(Step::Nothing);
            }
        }
    }

    fn repetition(&mut self, stmt: Stmt, data: Loop) {
        self.unit[data.start].iter().for_each(|&start| self.statement(start));
        let [top, next, end] = [(); 3].map(|()| self.point(Step::Nothing));
        self.fall_into(Some(Position::Start(stmt)), top);
        let test = |builder: &mut Self, is_due: bool| {
            if let Some(condition) = data.condition.expand().filter(|_| is_due) {
                builder.step(Step::Compute(condition));
                builder.link(builder.current, None, end);
            }
        };
        test(self, data.form != LoopForm::DoWhile);
        self.breaks.push(end);
        self.continues.push(next);
        self.statement(data.body);
        self.breaks.pop();
        self.continues.pop();
        self.fall_into(Some(Position::After(data.body)), next);
        data.step.expand().into_iter().for_each(|step| self.step(Step::Discard(step)));
        test(self, data.form == LoopForm::DoWhile);
        self.link(self.current, None, top);
        self.current = end;
    }
}
