"""The command, the workspace file, and the stages that wire the other packages together."""
