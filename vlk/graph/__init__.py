"""Pure NumPy: strengths, settling, regions and spreading."""
