"""The scikit-learn faces of the ferns and the online forest."""
