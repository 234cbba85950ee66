//! Disjoint sets of numbers, joined by size, so that no path is longer than a logarithm.

#[derive(Clone, Debug)]
pub(crate) struct DisjointSets {
    parents: Vec<u32>,
    sizes: Vec<u32>,
}

impl DisjointSets {
    /// Each number below `count` on its own.
    pub(crate) fn new(count: usize) -> Self {
        Self { parents: (0..count as u32).collect(), sizes: vec![1; count] }
    }

    /// The same for all the members of a set.
    pub(crate) fn root(&self, mut member: usize) -> usize {
        while self.parents[member] as usize != member {
            member = self.parents[member] as usize;
        }
        member
    }

    pub(crate) fn size(&self, member: usize) -> usize {
        self.sizes[self.root(member)] as usize
    }

    pub(crate) fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        let (small, large) = if self.sizes[a] <= self.sizes[b] { (a, b) } else { (b, a) };
        if small != large {
            self.parents[small] = large as u32;
            self.sizes[large] += self.sizes[small];
        }
    }
}
