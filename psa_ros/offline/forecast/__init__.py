"""A priori proficiency: what a set of sensors can do, before any driving."""
