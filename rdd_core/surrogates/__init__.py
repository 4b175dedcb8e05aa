"""Regression on arrays: XGBoost, the Gaussian process, and the error of a solver."""
