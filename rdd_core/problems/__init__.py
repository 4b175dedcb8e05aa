"""From a brief to a problem: its bounds, its reward, and the training data under it."""
