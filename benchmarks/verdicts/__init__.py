"""How often the verdicts are wrong and how soon they are right, with no configuration."""
