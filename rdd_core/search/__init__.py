"""The optimiser around the diffusion model. Like `diffusion`, it knows only tensors."""
