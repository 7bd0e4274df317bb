"""Cross-checks of a planar vehicle's sensors and estimators."""
