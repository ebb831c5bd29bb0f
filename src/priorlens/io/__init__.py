"""File formats and tool adapters: from files to columns."""
