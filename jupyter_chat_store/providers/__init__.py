"""What model providers say about their calls: reading it, and listening for it."""
