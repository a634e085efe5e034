"""Scores for skeletons."""
