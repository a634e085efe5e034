"""Operations on images of pixels: repairs, lines, rays and topology. Nothing here knows of an axis or a network."""
