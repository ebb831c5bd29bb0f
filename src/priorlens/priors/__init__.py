"""Prior schemas and their typed factories, shared by the models."""
