"""What a run writes. Comparing its models needs no PyTorch, so their names stand apart."""

LLE, NO_EMBEDDING, PROPOSALS = MODELS = ("lle.maskwatch", "no-embedding.maskwatch", "proposals.maskwatch")
RECORD = "training.json"
