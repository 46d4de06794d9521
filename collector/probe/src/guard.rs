//! Guards that end a transaction or a scope, and the token that moves a transaction to another thread.

use std::marker::PhantomData;

use crate::backend::{Site, new_link};
use crate::protocol::role;
use crate::value::Value;

#[inline(always)]
pub(crate) fn hit(site: &Site, role: u8) {
    if let Some(active) = site.active() {
        active.hit(role, []);
    }
}

/// Takes a transaction off its thread, and returns the link to it: zero if nothing was recorded.
#[inline]
pub(crate) fn leave(site: &Site, role: u8) -> u64 {
    let Some(active) = site.active() else { return 0 };
    let link = new_link();
    active.hit(role, [Value::link(link)]);
    link
}

#[inline]
pub(crate) fn enter(site: &Site, role: u8, link: u64) {
    if let Some(active) = site.active() {
        active.hit(role, [Value::link(link)]);
    }
}

/// An open transaction, made by [`txn!`](crate::txn). It ends when this drops.
///
/// It belongs to its thread. To move it, [`suspend`](Self::suspend) it; for a future, use [`task!`](crate::task).
#[derive(Debug)]
#[must_use = "the transaction ends when this drops: bind it, as in `let _order = txn!(\"order\");`"]
pub struct Transaction {
    site: &'static Site,
    not_send: PhantomData<*const ()>,
}

impl Transaction {
    #[doc(hidden)]
    #[inline(always)]
    pub fn begun(site: &'static Site) -> Self {
        Self { site, not_send: PhantomData }
    }

    /// Hits `NAME:suspend` and takes the transaction off this thread without ending it.
    #[inline]
    pub fn suspend(self) -> Token {
        let site = std::mem::ManuallyDrop::new(self).site;
        Token { site, link: leave(site, role::SUSPEND) }
    }
}

impl Drop for Transaction {
    #[inline(always)]
    fn drop(&mut self) {
        hit(self.site, role::END);
    }
}

/// A suspended transaction, which any thread of the process can resume.
#[derive(Clone, Copy, Debug)]
#[must_use = "a transaction that is never resumed is reported as unfinished"]
pub struct Token {
    site: &'static Site,
    link: u64,
}

impl Token {
    /// Hits `NAME:resume` and continues the transaction on this thread.
    ///
    /// Each copy of the token that is resumed gives a transaction of its own, measured from the common begin.
    #[inline]
    pub fn resume(self) -> Transaction {
        enter(self.site, role::RESUME, self.link);
        Transaction::begun(self.site)
    }
}

/// An open scope, made by [`scope!`](crate::scope). It hits `NAME:end` when this drops.
#[derive(Debug)]
#[must_use = "the scope ends when this drops: bind it, as in `let _lookup = scope!(\"lookup\");`"]
pub struct Scope {
    site: &'static Site,
}

impl Scope {
    #[doc(hidden)]
    #[inline(always)]
    pub fn begun(site: &'static Site) -> Self {
        Self { site }
    }
}

impl Drop for Scope {
    #[inline(always)]
    fn drop(&mut self) {
        hit(self.site, role::SCOPE_END);
    }
}
