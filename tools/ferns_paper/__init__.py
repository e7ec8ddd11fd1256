"""Rodriguez and Sequeira, "Improving ferns ensembles by sparsifying and quantising posterior probabilities", rerun."""
