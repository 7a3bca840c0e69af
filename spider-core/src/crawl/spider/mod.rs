//! What users implement: the traits, routes, callbacks and pipelines.

pub(crate) mod handler;
mod route;
mod traits;

pub(crate) use handler::{AnyItem, HandMade, Handler, Yield, erase};
pub use route::table::{Automaton, Rule, RuleTable, Trigger};
pub use traits::callback::{
    Call, Carried, Group, IsAsync, Json, NothingCarried, OptionalGroup, bind, yield_items,
};
pub use traits::output::{Carries, HasNamed, Output, Returned, returning};
pub use traits::pipeline::Pipeline;
pub use traits::starts::Starts;
pub use traits::{Condition, Repairer, Rules, Spider};
