"""Speed and memory beside their baselines. docs/speed.md gives the method of each figure."""
