//! A value that is worked out when it is first read or saved.
//!
//! It is for what costs much and is seldom needed: a hook before a call quotes no command unless a
//! rule matches, and `audit` saves no state.

use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

type Work<T> = Box<dyn FnOnce() -> T + Send>;

/// Its clones share the work.
pub struct Deferred<T>(Arc<LazyLock<T, Work<T>>>);

impl<T> Deferred<T> {
    pub fn new(work: impl FnOnce() -> T + Send + 'static) -> Self {
        Self(Arc::new(LazyLock::new(Box::new(work))))
    }
}

impl<T: Send + Sync + 'static> Deferred<T> {
    pub fn map<U>(&self, work: impl FnOnce(&T) -> U + Send + 'static) -> Deferred<U> {
        let this = self.clone();
        Deferred::new(move || work(&this))
    }
}

impl<T> Deref for Deferred<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> Clone for Deferred<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T: Send + 'static> From<T> for Deferred<T> {
    fn from(value: T) -> Self {
        Self::new(move || value)
    }
}

impl<T: Default + 'static> Default for Deferred<T> {
    fn default() -> Self {
        Self::new(T::default)
    }
}

impl<T: PartialEq> PartialEq for Deferred<T> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T: fmt::Debug> fmt::Debug for Deferred<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        T::fmt(self, formatter)
    }
}

impl<T: fmt::Display> fmt::Display for Deferred<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        T::fmt(self, formatter)
    }
}

impl<T: Serialize> Serialize for Deferred<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        T::serialize(self, serializer)
    }
}

impl<'de, T: Deserialize<'de> + Send + 'static> Deserialize<'de> for Deferred<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::deserialize(deserializer).map(Self::from)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};

    use super::*;

    #[test]
    fn the_work_is_done_once_and_only_when_the_value_is_needed() {
        static RUNS: AtomicU32 = AtomicU32::new(0);
        let first = Deferred::new(|| RUNS.fetch_add(1, Ordering::Relaxed) + 7);
        let doubled = first.map(|number| number * 2);
        assert_eq!(RUNS.load(Ordering::Relaxed), 0);
        assert_eq!(serde_json::to_string(&(&doubled, &first)).unwrap(), "[14,7]");
        assert_eq!(RUNS.load(Ordering::Relaxed), 1);
    }
}
