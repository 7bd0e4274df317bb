"""``psa calibrate``: sensor models from healthy recordings, and what they mean in words."""
