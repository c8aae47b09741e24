"""Run directories: writing, finding and loading them. docs/run-format.md describes the files."""
