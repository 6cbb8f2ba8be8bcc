"""Writes the event files and history.csv beside this script, with Keras on TensorFlow."""

from pathlib import Path

import keras
import numpy

folder = Path(__file__).parent
keras.utils.set_random_seed(0)
inputs = numpy.random.rand(64, 2)
model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)])
model.compile(optimizer="sgd", loss="mse")
callbacks = [keras.callbacks.TensorBoard(folder), keras.callbacks.CSVLogger(folder / "history.csv")]
model.fit(inputs, inputs.sum(axis=1), epochs=3, validation_split=0.25, callbacks=callbacks, verbose=0)
for path in folder.glob("*/events.*"):
    path.rename(path.with_name("events.out.tfevents.1.example.v2"))
