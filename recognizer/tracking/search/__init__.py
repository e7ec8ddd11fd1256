"""From a frame to hypotheses: rounds of looks, matching, and growing maps from matches."""
