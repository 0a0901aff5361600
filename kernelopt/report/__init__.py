"""Say how good a model is, in figures with their uncertainty and on one self-contained page."""
