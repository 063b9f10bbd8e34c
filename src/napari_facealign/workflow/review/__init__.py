"""Judging labels, proposals and the model, and choosing what to label next."""
