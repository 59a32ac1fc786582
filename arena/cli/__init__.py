"""The `arena` command. Each sub-command imports what it needs only when it runs."""
