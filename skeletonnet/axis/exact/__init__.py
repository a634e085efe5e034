"""The exact medial axis of a 2D shape, from the Voronoi diagram of its outline."""
