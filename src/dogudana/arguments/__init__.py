"""Reading, repairing and judging the arguments that a model sent."""
