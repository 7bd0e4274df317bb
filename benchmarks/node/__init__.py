"""What the node costs as a whole process, and how it lasts."""
