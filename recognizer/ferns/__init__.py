"""The ferns classifier alone, from leaf indices to a class.

It follows Rodriguez and Sequeira, "Improving ferns ensembles by sparsifying and quantising posterior probabilities",
whose equation numbers the modules cite: count (`counts`), give each count a value (`values`), quantise and sparsify
(`compression`), and predict from the result (`store`). Leaf indices are always (ferns, samples) uint16.
"""
