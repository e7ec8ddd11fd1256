// The sparse store of the ferns' votes, and prediction straight from it.
/** @import {Flags} from "../arrays.js" */

/** Each leaf as a list of entries. Leaf j of fern i is row i * 2^tests + j. */
export class SparseFerns {
  /**
   * @param {number} tests
   * @param {number} classCount
   * @param {Int32Array} starts Where each row's entries begin, and where the last one's end.
   * @param {Int32Array} entries A class times 256, plus its vote.
   */
  constructor(tests, classCount, starts, entries) {
    this.tests = tests;
    this.classCount = classCount;
    this.starts = starts;
    this.entries = entries;
    this.ferns = (starts.length - 1) >> tests;
  }

  /**
   * Returns the ensemble with only the votes for the chosen classes, which keep their numbers.
   * @param {Flags} chosen
   */
  only(chosen) {
    const [starts, entries] = [new Int32Array(this.starts.length), new Int32Array(this.entries.length)];
    let kept = 0;
    for (let row = 1; row < starts.length; row++) {
      for (let at = this.starts[row - 1]; at < this.starts[row]; at++) {
        entries[kept] = this.entries[at];
        kept += chosen[this.entries[at] >> 8];
      }
      starts[row] = kept;
    }
    return new SparseFerns(this.tests, this.classCount, starts, entries.slice(0, kept));
  }

  /**
   * Returns each sample's best class, and its sum of votes. Of equals, the first wins.
   * @param {Uint16Array} leaves Of the first sample's ferns, then of the second's, and so on.
   */
  predict(leaves) {
    const { starts, entries, ferns, tests } = this;
    const [best, scores] = [new Int32Array(leaves.length / ferns), new Int32Array(leaves.length / ferns)];
    const sums = new Uint16Array(this.classCount);
    const spans = new Int32Array(2 * ferns);
    for (let sample = 0; sample < best.length; sample++) {
      // These reads do not wait for each other, so their cache misses overlap.
      for (let fern = 0; fern < ferns; fern++) {
        const row = (fern << tests) + leaves[sample * ferns + fern];
        spans[2 * fern] = starts[row];
        spans[2 * fern + 1] = starts[row + 1];
      }
      let top = 0;
      let winner = 0;
      for (let fern = 0; fern < ferns; fern++) {
        for (let at = spans[2 * fern], end = spans[2 * fern + 1]; at < end; at++) {
          const entry = entries[at];
          const total = sums[entry >> 8] + (entry & 255);
          sums[entry >> 8] = total;
          if (total >= top && (total > top || entry >> 8 < winner)) {
            top = total;
            winner = entry >> 8;
          }
        }
      }
      best[sample] = winner;
      scores[sample] = top;
      sums.fill(0);
    }
    return { best, scores };
  }
}
