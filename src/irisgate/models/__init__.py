"""Models behind two protocols: a generator writes to a schema, and a judge scores evidence against claims."""
