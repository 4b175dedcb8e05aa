"""The method, applied to a problem: pre-training, guided sampling and the search."""
