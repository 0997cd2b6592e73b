# Only its name matters.
