"""What failures have taught: patterns and fixes."""
