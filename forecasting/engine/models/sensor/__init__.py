"""What `auto` uses at daily and hourly steps: one pooled linear model, with features for each step.

An untrained forecast (the climatology or the daily profile, plus a decaying anomaly) is corrected by a Huber
ridge regression, pooled over the network and then shrunk for each station. `fit.py` adapts it to the engine.
"""
