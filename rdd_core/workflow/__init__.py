"""The verbs: all that pages, commands and the Python API call. Their options are in `options`.

Each long verb takes `report`, which is told of progress and may cancel by raising. Nothing is
written until the work is complete, and nothing that exists is overwritten.
"""
