"""Row-wise arrays, root finding and special functions."""
