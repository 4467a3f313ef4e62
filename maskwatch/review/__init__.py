"""`maskwatch review`: a person checks sampled heads by eye, in a page that only their own machine can open."""
