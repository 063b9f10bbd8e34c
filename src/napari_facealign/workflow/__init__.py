"""The labelling loop and the jobs around it, with no window."""
