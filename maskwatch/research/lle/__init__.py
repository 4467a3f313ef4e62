"""LLE-CNNs (Ge, Li, Ye and Luo, 2017) as a second stage over any detector's proposals."""
