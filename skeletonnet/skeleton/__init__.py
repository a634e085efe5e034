"""The result of every extraction, with its edits, measures, files and pictures, in any number of dimensions."""
