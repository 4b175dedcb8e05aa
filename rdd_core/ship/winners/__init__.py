"""What the model of winners learns from: random briefs, and the best hulls of each."""
