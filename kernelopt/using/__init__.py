"""Put a fitted model to work: predictions with their doubts, and settings to try."""
