"""Pictures to faces.

`Detector` decodes each picture, runs the `stages` of a model on it to get `Detections`, and lets the model's `rule`
turn those into counted `Face`s. `models` finds and reads model files, `layouts` reads other families' graphs, and
`runtime` runs graphs on a device.
"""
