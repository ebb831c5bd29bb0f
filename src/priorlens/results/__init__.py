"""The immutable results of an evaluation: the only input of the documents."""
