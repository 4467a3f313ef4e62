"""The steps of one frame's way: tick, collect, analyse, count, totals."""
