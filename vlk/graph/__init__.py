"""The connectivity graph, on NumPy."""
