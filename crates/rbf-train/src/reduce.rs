use std::ops::Range;

/// Operations that make a task worth handing to another thread, and worth its own scratch memory.
const WORK_PER_TASK: usize = 4 << 20;
/// With fewer rows, a task's fixed costs, which grow with the model, outweigh its work.
const LEAST_ROWS: usize = 1024;
const MOST_ROWS: usize = 1 << 16;

/// Maps chunks of `0..rows` in parallel and merges the results.
///
/// The chunks and the order of merging depend only on `rows` and `cost` (operations per row),
/// so the result is the same bits on any number of threads. One partial result is held per level
/// of a binary tree, not one per chunk.
pub fn reduce_rows<R: Send, E: Send>(
    rows: usize,
    cost: usize,
    leaf: &(impl Fn(Range<usize>) -> Result<R, E> + Sync),
    merge: &(impl Fn(R, R) -> Result<R, E> + Sync),
) -> Result<R, E> {
    halve(0..rows, (WORK_PER_TASK / cost.max(1)).clamp(LEAST_ROWS, MOST_ROWS) * 2, leaf, merge)
}

fn halve<R: Send, E: Send>(
    range: Range<usize>,
    most: usize,
    leaf: &(impl Fn(Range<usize>) -> Result<R, E> + Sync),
    merge: &(impl Fn(R, R) -> Result<R, E> + Sync),
) -> Result<R, E> {
    if range.len() <= most {
        return leaf(range);
    }
    // Split at a multiple of the kernels' widest SIMD strip of rows, so that only the last chunk has a
    // partial strip.
    let middle = range.start + (range.len() / 2).next_multiple_of(64);
    let (left, right) = rayon::join(
        || halve(range.start..middle, most, leaf, merge),
        || halve(middle..range.end, most, leaf, merge),
    );
    merge(left?, right?)
}
