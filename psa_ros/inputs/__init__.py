"""Messages to measurements, with the same code live and offline."""
