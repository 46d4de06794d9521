//! The questions that the terminal and the page ask about a set of runs, and their typed answers.

mod analysis;
mod calls;
mod categories;
mod charts;
mod context;
mod explain;
mod outline;
mod pairing;
mod rows;
mod scope;
mod selection;
mod sides;
mod statistics;
#[cfg(test)]
mod tests;
mod timeline;
mod waterfall;
mod workspace;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::compare::AskComparison;
use crate::expr::ExprError;
pub use crate::session::Run;
pub use analysis::{Analysis, Frames};
pub use calls::*;
pub use categories::*;
pub use charts::*;
pub use context::*;
pub use explain::*;
pub use outline::*;
pub use pairing::Pairing;
pub use rows::*;
pub use scope::{Band, Focus, Scope, Settings};
pub use sides::Sides;
pub use statistics::*;
pub use timeline::*;
pub use waterfall::*;
pub use workspace::Workspace;

#[derive(Clone, Debug, thiserror::Error, PartialEq, Eq, Serialize, Deserialize)]
pub enum QueryError {
    /// `setting` is the name of the option that holds the expression, such as `filter`.
    #[error("in the {setting}: {error}")]
    Expression { setting: String, error: ExprError },
    #[error("{0}")]
    Invalid(String),
}

/// Wherever an answer has a list by run, the current run is first and the baselines follow, in their order.
pub trait Question: Into<Query> {
    type Answer: Serialize + DeserializeOwned;

    fn answer(&self, workspace: &mut Workspace) -> Result<Self::Answer, QueryError>;
}

macro_rules! queries {
    ($($question:ident,)*) => {
        /// Any question, as it travels to the page's worker.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub enum Query {
            $($question($question),)*
        }

        impl Query {
            /// The result of [`Question::answer`], in postcard.
            pub fn encoded_answer(&self, workspace: &mut Workspace) -> postcard::Result<Vec<u8>> {
                match self {
                    $(Self::$question(question) => postcard::to_stdvec(&question.answer(workspace)),)*
                }
            }
        }

        $(impl From<$question> for Query {
            fn from(question: $question) -> Self {
                Self::$question(question)
            }
        })*
    };
}

queries! {
    AskOutline,
    AskHeadline,
    AskHistogram,
    AskPercentiles,
    AskColumns,
    AskCategories,
    AskTimeline,
    AskRoutes,
    AskStatistics,
    AskRows,
    AskWaterfall,
    AskEnvironment,
    AskProfile,
    AskComparison,
    AskDisclosure,
    AskExplanation,
    AskSlowStacks,
    AskCalls,
    AskCallTable,
    AskHotPath,
    AskRowByThread,
    AskFlameGraph,
}
