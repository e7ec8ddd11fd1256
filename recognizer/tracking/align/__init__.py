"""From a hypothesis to a place: patches, alignment, and telling look-alikes apart."""
