"""The template context. Code here makes each decision; templates only choose the words."""
