"""The deliberation gate: a conclusion is released only once it is verified, challenged, scored and coherent."""
