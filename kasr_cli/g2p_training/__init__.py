"""Neural G2P by token-level ensemble distillation (Sun et al., 2019)."""
