"""A worker, its tasks, and the stages that each batch goes through."""
