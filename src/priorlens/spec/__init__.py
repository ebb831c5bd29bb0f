"""From YAML or a mapping to validated objects with their source locations."""
