"""The HTML pages of a replay: self-contained, with charts as inline SVG."""
