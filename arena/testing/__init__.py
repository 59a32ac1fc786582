"""Property tests for learners."""
