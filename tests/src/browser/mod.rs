//! Opens reports in a headless browser, as a user would.

mod driver;
mod host;
mod page;

pub use driver::Browser;
pub use host::StaticHost;
pub use page::Page;
