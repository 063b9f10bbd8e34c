"""Enlarged training sets: changed copies of images, with landmarks that follow exactly."""
