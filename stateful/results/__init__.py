"""The tables that a detector gives out."""
