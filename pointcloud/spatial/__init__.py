"""Clouds in space: their skeleton runs through the centres of their cross-sections."""
