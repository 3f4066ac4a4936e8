"""One file for each stage, from files to files, and what the stages share."""
