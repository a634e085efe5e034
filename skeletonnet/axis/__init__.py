"""Geometry proposes lines for a shape, and the best-scoring connected part of them is selected."""
