"""The action gate: a model proposes, a person sees the real effect, and exactly that is applied."""
