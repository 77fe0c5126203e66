"""Benchmarks. Run them through scripts/benchmark."""
