"""The process and its machine: threads, memory, progress, signals and files."""
