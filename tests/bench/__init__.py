"""Benchmarks, for scripts/bench. They print figures, and assert only that the work was done."""
