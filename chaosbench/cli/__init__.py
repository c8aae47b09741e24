"""Commands and terminal output. No numerics, and no slow import before a command needs it."""
