"""The layouts of platforms' exports."""
