"""Reward-directed diffusion for engineering design."""
