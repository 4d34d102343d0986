"""ComStreamClust: the engine, the agent set, its index and kernels, and their tuning."""
