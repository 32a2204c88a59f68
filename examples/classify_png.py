"""Names the digit in a picture, with the model that resume.py saved. The digit should fill the picture's height."""

import argparse

import numpy as np

import clarinet as keras

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("picture")
parser.add_argument("--model", default="digits.keras", help="default: %(default)s")
options = parser.parse_args()

model = keras.models.load_model(options.model)

picture = keras.utils.load_img(options.picture, "grayscale", model.input_shape[1:3], interpolation="box")
pixels = keras.utils.img_to_array(picture) / 255
if pixels.mean() > 0.5:  # The model knows light strokes on a dark ground.
    pixels = 1 - pixels

(probabilities,) = model.predict_on_batch(pixels[np.newaxis])
print(f"With probability {probabilities.max():.2f}, the digit is {probabilities.argmax()}")
