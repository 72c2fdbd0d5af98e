"""An example package. It imports nothing of vrworkbench but `vrworkbench.api`."""
