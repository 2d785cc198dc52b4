"""Running a user's module as a classifier, and leaving it as it was."""
