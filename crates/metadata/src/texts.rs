//! Many short strings in two allocations. A segment's rows wait in memory until it is written.

/// A list of strings.
#[derive(Debug)]
pub(crate) struct Texts {
    joined: String,
    ends: Vec<usize>,
}

impl Texts {
    pub(crate) fn list<'a>(texts: impl Iterator<Item = &'a str> + Clone) -> Self {
        let mut joined = String::with_capacity(texts.clone().map(str::len).sum());
        let append = |text: &str| {
            joined.push_str(text);
            joined.len()
        };
        let ends: Vec<usize> = texts.map(append).collect();
        Self { joined, ends }
    }

    /// Each of `texts` once, in ascending order.
    pub(crate) fn set<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let mut sorted: Vec<&str> = texts.collect();
        sorted.sort_unstable();
        sorted.dedup();
        Self::list(sorted.iter().copied())
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &str> {
        let starts = std::iter::once(&0).chain(&self.ends);
        starts.zip(&self.ends).map(|(&start, &end)| &self.joined[start..end])
    }
}
