"""From a cloud that fills a flat shape to that shape's mask."""
