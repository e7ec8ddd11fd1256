"""Rodriguez and Sequeira, "Improving ferns ensembles by sparsifying and quantising posterior probabilities", rerun.

docs/internals/ferns-paper.md has the results. The equations are read as follows.

Eq. 5   As printed, a leaf is normalised over its classes. Normalised per class, as is usual for ferns, the uncounted
        entries of equally common classes would be the table's least already, and sparsifying would change no answer.
        With delta = 1 such an entry is half as likely as one that was reached once, and sparsifying drops it to that
        least value, which is much what a small delta does.
Eq. 8   A sample reaches one leaf, so the problem falls apart into one for each entry. With y in {1, 0}, the minimum is
        min(1, C * count), which the tests compare with liblinear's answer. So an entry never hears of the other
        classes, and at C = 0.25 it is full after four rows: ionosphere's 351 rows fill most of 16 leaves. The paper's
        discriminative ferns are less sparse than this before compression, which suggests labels of 1 and -1.
Eq. 9   The largest value would map to 2^q, so it is clipped. min(L) is the value that the rarest class would have if it
        were uncounted in the fullest leaf. With few classes, that can lie below every entry.
Eq. 15  Counted entries that quantise to zero are left out of the minimum. They would make lambda_0 zero, at which
        nothing is dropped.

The paper's megabytes are MiB. Its sizes in Table 1 are always those of lists, so they show less than the 75% saving of
its text, and on ionosphere some growth.
"""
