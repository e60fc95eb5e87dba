//! An fst whose nodes are checksummed as they are visited. Verifying it whole would cost as much as
//! a thousand look-ups, and `fst`'s own traversals cannot return an error.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use fst::raw::{CompiledAddr, Fst, Node};

use crate::{Bytes, Paged, Result};

/// An fst starts with its version and type.
const HEAD_BYTES: usize = 16;
/// An fst ends with its number of keys, its root's address and, from version 3 on, a checksum.
const TAIL_BYTES: usize = 20;
/// A node is read backwards from its end; this many bytes there determine its length.
const NODE_HEAD_BYTES: usize = 3;

/// A sorted map from byte strings to numbers.
#[derive(Clone)]
pub struct Keys {
    fst: Fst<Bytes>,
    section: Paged<u8>,
    /// Where in `section` the fst starts.
    start: usize,
}

/// A node on the path to the current key.
struct Step<'a> {
    node: Node<'a>,
    value: u64,
    next_transition: usize,
}

impl Keys {
    /// Opens the fst at `range` of `section`.
    pub fn open(section: Paged<u8>, range: Range<usize>) -> Result<Self> {
        let (start, bytes) = (range.start, section.unchecked().narrow(range.clone())?);
        section.slice(start..range.end.min(start + HEAD_BYTES))?;
        // The root is the last node.
        let tail = range.end.saturating_sub(TAIL_BYTES + NODE_HEAD_BYTES);
        section.slice(tail.max(start)..range.end)?;
        let fst = Fst::new(bytes).map_err(|cause| section.unchecked().corrupt(cause))?;
        Ok(Self { fst, section, start })
    }

    /// The value of a key.
    pub fn get(&self, key: &[u8]) -> Result<Option<u64>> {
        self.guard(|| Ok(self.descend(key)?.as_ref().and_then(Step::final_value)))
    }

    /// Visits, in order, every key that starts with `prefix`, with its value.
    pub fn scan(
        &self,
        prefix: &[u8],
        mut visit: impl FnMut(&[u8], u64) -> Result<()>,
    ) -> Result<()> {
        let Some(first) = self.guard(|| self.descend(prefix))? else { return Ok(()) };
        if let Some(value) = first.final_value() {
            visit(prefix, value)?;
        }
        let (mut key, mut path) = (prefix.to_vec(), vec![first]);
        while let Some(value) = self.guard(|| self.advance(&mut key, &mut path))? {
            visit(&key, value)?;
        }
        Ok(())
    }

    /// The fst, verified in full by its own checksum, which even files without page checksums have.
    pub(crate) fn whole(&self) -> Result<&Fst<Bytes>> {
        self.guard(|| self.fst.verify().map_err(|cause| self.section.unchecked().corrupt(cause)))?;
        Ok(&self.fst)
    }

    fn descend(&self, key: &[u8]) -> Result<Option<Step<'_>>> {
        let (mut node, mut value) = (self.checked(self.fst.root())?, 0_u64);
        for &byte in key {
            let Some(index) = node.find_input(byte) else { return Ok(None) };
            let transition = node.transition(index);
            value = value.wrapping_add(transition.out.value());
            node = self.node(transition.addr)?;
        }
        Ok(Some(Step { node, value, next_transition: 0 }))
    }

    /// Moves on to the next key below the first step of `path`, and returns its value.
    #[inline]
    fn advance<'a>(&'a self, key: &mut Vec<u8>, path: &mut Vec<Step<'a>>) -> Result<Option<u64>> {
        while let Some(last) = path.last_mut() {
            if last.next_transition == last.node.len() {
                path.pop();
                key.pop();
                continue;
            }
            let transition = last.node.transition(last.next_transition);
            last.next_transition += 1;
            let value = last.value.wrapping_add(transition.out.value());
            let step = Step { node: self.node(transition.addr)?, value, next_transition: 0 };
            let found = step.final_value();
            key.push(transition.inp);
            path.push(step);
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }

    #[inline(always)]
    fn node(&self, address: CompiledAddr) -> Result<Node<'_>> {
        let end = self.start + address + 1;
        self.section.slice(end.saturating_sub(NODE_HEAD_BYTES)..end)?;
        let node = self.fst.node(address);
        if node.as_slice().len() <= NODE_HEAD_BYTES { Ok(node) } else { self.checked(node) }
    }

    #[inline(always)]
    fn checked<'a>(&self, node: Node<'a>) -> Result<Node<'a>> {
        let end = self.start + node.addr() + 1;
        self.section.slice(end - node.as_slice().len()..end)?;
        Ok(node)
    }

    /// Turns a panic in `read` into an error: `fst` panics on damage that no checksum has caught.
    #[inline]
    fn guard<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| {
            Err(self.section.unchecked().corrupt("its dictionary cannot be read"))
        })
    }
}

impl Step<'_> {
    /// The value of the key that ends here, if one does.
    #[inline]
    fn final_value(&self) -> Option<u64> {
        self.node.is_final().then(|| self.value.wrapping_add(self.node.final_output().value()))
    }
}
