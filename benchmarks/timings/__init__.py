"""Times every command, route and Python call, on three sizes of input.

python -m benchmarks.timings FOLDER [--only REGEX] [--sizes small usual tenfold] [--cpu]

FOLDER keeps the generated inputs between runs. Linux only.
"""
