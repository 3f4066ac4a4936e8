"""One file a command: parse, call, print. Heavy imports are made inside the command."""
