"""Text for a terminal."""


def printable(line: str) -> str:
    """Mask control characters: names come from bags, and must not steer the terminal."""
    return "".join(c if c.isprintable() else "?" for c in line)
